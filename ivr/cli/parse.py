import io
import sys
from argparse import Namespace

from ivr.call.interpreter import Interpreter
from ivr.cli.answers import show
from ivr.grammar.loader import load_grammar


def run(options: Namespace) -> None:
    grammars, interpreter = [load_grammar(options.grammar)], Interpreter()
    lines = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace")
    for line in [" ".join(options.text)] if options.text else lines:
        text = line.rstrip("\n")
        show(text, interpreter.read(text, grammars), as_json=options.json)
