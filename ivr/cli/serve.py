from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from ivr.telephony.config import MAX_CALLS

_SETTINGS = "listen", "max_calls", "data", "monitor"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dialog", type=Path, nargs="?", default=Path(), help="a file, or a site (default: here)"
    )
    parser.add_argument("--listen", metavar="HOST:PORT", help="default: 127.0.0.1:5060")
    parser.add_argument("--max-calls", type=_call_count, metavar="N", help="default: 20")
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="for the call log (default: data, in the site)"
    )
    parser.add_argument(
        "--monitor",
        metavar="HOST:PORT",
        help="for /healthz and /metrics (default: 127.0.0.1:9560, or a free port if that is taken)",
    )


def _call_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MAX_CALLS:
        raise ArgumentTypeError(f"expected a number from 1 to {MAX_CALLS}")
    return int(text)


def run(options: Namespace) -> None:
    from ivr.server.service import serve  # slow to import, and not needed for --help

    serve(options.dialog, {name: value for name in _SETTINGS if (value := getattr(options, name))})
