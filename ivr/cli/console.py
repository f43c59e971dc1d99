import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

_LOWEST_PRIORITY = 19


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dialog", type=Path, nargs="?", default=Path(), help="a file, or a site (default: here)"
    )
    parser.add_argument(
        "--listen",
        metavar="HOST:PORT",
        help="on loopback (default: 127.0.0.1:9561, or a free port if that is taken)",
    )
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="the call log's folder (default: the site's)"
    )


def run(options: Namespace) -> None:
    os.nice(_LOWEST_PRIORITY)  # before any import starts a thread, since each has its own
    from ivr.console.server import serve

    serve(options.dialog, options.data, options.listen)
