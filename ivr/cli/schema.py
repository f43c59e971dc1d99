import json
from argparse import ArgumentParser, Namespace

from ivr.evaluation.editors import KINDS, json_schema


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=KINDS, default="dialog", help="default: dialog")


def run(options: Namespace) -> None:
    print(json.dumps(json_schema(options.kind), indent=2))
