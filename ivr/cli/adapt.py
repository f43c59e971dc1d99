import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from rich.progress import Progress

from ivr.errors import UserError
from ivr.evaluation.adapting import FOLDS, Adapter, keep, recordings, undo
from ivr.evaluation.cases import read_cases
from ivr.grammar.rules import Rules
from ivr.site.grammars import command_loader


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--grammar", required=True, help="a built-in's name, or a file")
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument(
        "cases",
        type=Path,
        nargs="?",
        help="a CSV with audio and value, and text and speaker if known",
    )
    either.add_argument("--undo", action="store_true", help="go back to what was there before")


def run(options: Namespace) -> None:
    loader = command_loader()
    path = loader.adaptation_path(options.grammar)
    if options.undo:
        print(undo(path))
        return
    if not isinstance(grammar := loader.load(options.grammar), Rules):
        raise UserError("a router learns from its examples; adapting is for a grammar of rules")
    cases, adapter = recordings(read_cases(options.cases), options.cases), Adapter(grammar)
    with Progress(transient=True, disable=not sys.stdout.isatty()) as progress:
        task = progress.add_task("adapting", total=len(cases) + FOLDS + 1)
        trial = adapter.trial(cases, partial(progress.advance, task))
    print("\n".join(trial.lines()))
    if not trial.is_better:
        raise UserError("the adapted model is no better, so nothing was changed")
    keep(trial.adaptation, path)
    print(f"Wrote {path}. To go back: ivr adapt --grammar {options.grammar!r} --undo")
