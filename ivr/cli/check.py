import gc
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ivr.evaluation.checking import check


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dialog", type=Path, nargs="?", default=Path(), help="a file, or a site (default: here)"
    )


def run(options: Namespace) -> None:
    gc.disable()  # all that is built is kept, so collecting would only take time
    states, warnings = check(options.dialog)
    for warning in warnings:
        print(warning, file=sys.stderr)
    count = f", {states} state{'s' * (states > 1)}" if states else ""
    print(f"{options.dialog}: ok{count}")
