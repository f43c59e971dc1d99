import json
from argparse import ArgumentParser, Namespace
from itertools import islice

from ivr.errors import UserError
from ivr.grammar.audit import MAX_SENTENCES, Phrase, audit, phrases
from ivr.grammar.examples import Examples
from ivr.site.grammars import load_grammar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--grammar", required=True, help="a built-in's name, or a file")
    parser.add_argument(
        "--limit", type=int, default=50, metavar="N", help="lines of each kind (default: 50)"
    )


def _line(phrase: Phrase) -> str:
    values = " or ".join(json.dumps(value, ensure_ascii=False) for value in phrase.values)
    return f"{' '.join(phrase.words)}: {values}"


def run(options: Namespace) -> None:
    grammar, limit = load_grammar(options.grammar), max(options.limit, 0)
    if isinstance(grammar, Examples):
        raise UserError("a grammar of examples accepts any words; `ivr evaluate` reviews one")
    found = audit(grammar)
    sections = {
        "Accepts, shortest first": list(map(_line, islice(phrases(grammar), limit + 1))),
        "Ambiguous": list(map(_line, found.ambiguous)),
        "Sound alike": [" / ".join(map(" ".join, pair)) for pair in found.alike],
    }
    for title, lines in sections.items():
        print(f"{title}:" if lines else f"{title}: none")
        for line in lines[:limit] + ["and more"] * (len(lines) > limit):
            print(f"  {line}")
    if not found.whole:
        print(f"Only the {MAX_SENTENCES:,} shortest sentences, and each slot, were compared.")
