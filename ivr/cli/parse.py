import io
import sys
from argparse import ArgumentParser, Namespace

from ivr.call.interpreter import Interpreter
from ivr.cli.answers import show
from ivr.site.grammars import load_grammar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", help="default: each line of standard input")
    parser.add_argument("--grammar", required=True, help="a built-in's name, or a file")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each input")


def run(options: Namespace) -> None:
    grammars, interpreter = [load_grammar(options.grammar)], Interpreter()
    lines = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace")
    for line in [" ".join(options.text)] if options.text else lines:
        text = line.rstrip("\n")
        show(text, interpreter.read(text, grammars), as_json=options.json)
