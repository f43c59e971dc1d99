from argparse import ArgumentParser, Namespace
from pathlib import Path
from shlex import quote

from ivr.site.example import DEFAULT, copy_example, examples


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "--example", choices=examples(), default=DEFAULT, help=f"default: {DEFAULT}"
    )


def run(options: Namespace) -> None:
    copy_example(options.folder, options.example)
    print(f"Wrote a site in {options.folder}. Try it:\n  cd {quote(str(options.folder))}")
    if (options.folder / "backend.py").exists():
        print("  python3 backend.py &   # the web service that it asks")
    print("  ivr chat               # type through it")
    print("  ivr test               # run its tests")
    print("  ivr serve              # answer calls")
