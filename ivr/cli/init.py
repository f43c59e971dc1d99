from argparse import ArgumentParser, Namespace
from pathlib import Path
from shlex import quote

from ivr.site.example import copy_example


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(options: Namespace) -> None:
    copy_example(options.folder)
    folder = quote(str(options.folder))
    print(f"Wrote a site in {folder}. Answer calls with it:\n  ivr serve {folder}")
    print('Then, in another terminal:\n  ivr call sip:127.0.0.1:5060 --say "I lost my card"')
