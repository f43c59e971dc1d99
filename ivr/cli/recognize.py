import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ivr.audio.files import read_audio
from ivr.call.interpreter import Interpreter
from ivr.cli.answers import show
from ivr.errors import UserError
from ivr.grammar.loader import load_grammar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--grammar", required=True, help="a built-in's name, or a file")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each input")


def run(options: Namespace) -> int:
    grammars, interpreter, status = [load_grammar(options.grammar)], Interpreter(), 0
    for path in options.files:
        try:
            samples = read_audio(path)
        except UserError as error:  # the other files are still worth hearing
            print(f"ivr: {error}", file=sys.stderr)
            status = 1
        else:
            show(str(path), interpreter.hear(samples, grammars), as_json=options.json)
    return status
