import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ivr.audio.files import read_audio
from ivr.call.interpreter import Interpreter
from ivr.cli import answers
from ivr.errors import UserError
from ivr.grammar.answer import Answer, Status
from ivr.site.grammars import load_grammar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--grammar", help="a built-in's name, or a file; with none, transcribes")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each input")


def run(options: Namespace) -> int:
    grammars = [] if options.grammar is None else [load_grammar(options.grammar)]
    interpreter, status, show = Interpreter(), 0, answers.show if grammars else _show_transcript
    for path in options.files:
        try:
            samples = read_audio(path)
        except UserError as error:  # the other files are still worth hearing
            print(f"ivr: {error}", file=sys.stderr)
            status = 1
        else:
            show(str(path), interpreter.hear(samples, grammars), as_json=options.json)
    return status


def _show_transcript(source: str, answer: Answer, *, as_json: bool) -> None:
    status = Status.MATCH if answer.text else Status.NO_INPUT
    fields = {"input": source, "status": status, "value": answer.text or None, "text": answer.text}
    print(json.dumps(fields) if as_json else f"{source}: {answer.text or 'no input'}", flush=True)
