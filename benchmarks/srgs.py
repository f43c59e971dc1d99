"""Checks our verdicts against those of W3C's SRGS 1.0 test suite, and explains each miss.

python -m benchmarks.srgs CORPUS
"""

import csv
import sys
from pathlib import Path

from ivr.errors import UserError
from ivr.grammar.answer import match_text
from ivr.grammar.loader import GrammarLoader


def main(corpus: Path) -> None:
    folder = corpus / "srgs"
    with (folder / "cases.csv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file))
    misses = 0
    for case in cases:
        try:
            accepted = bool(
                match_text([GrammarLoader([folder]).load(case["file"])], case["input"]).match
            )
            verdict = "accepted" if accepted else "no match"
        except UserError as error:
            accepted, verdict = False, str(error).replace(f"{folder}/", "")
        if accepted != (case["expected"] != "REJECT"):
            misses += 1
            print(f"{case['file']} {case['input']!r}: {verdict}")
    print(f"{len(cases) - misses} of {len(cases)} verdicts agree ({1 - misses / len(cases):.1%})")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
