"""Measures call routing on the corpus: by text, amid rambling, in small routers, and by voice.

python -m benchmarks.routing [--corpus DIR] [PART...]
"""

import os
import random
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.synthetic import recognizer, scores_of
from ivr.grammar.answer import ACCEPT, SURE
from ivr.grammar.examples import Examples, read_example_table
from ivr.models import catalog, store
from ivr.models.embedder import Embedder
from ivr.recognizer.transcription.transcriber import Transcriber
from ivr.routing.router import Line, Router
from ivr.source.table import read_table

Case = tuple[str, str]

SETS = "banking77", "clinc150"
_BEFORE = (
    "hi my name is patricia williams",
    "good morning this is tom baker calling",
    "yeah hello um i hope you can help me",
    "sorry i've been on hold for ages and the kids are screaming so",
    "i spoke to someone last week but we got cut off anyway",
    "hello there i'm not sure if this is the right number but",
    "my daughter told me to ring you because i'm no good with computers",
    "okay so i've been with you for about ten years now and",
)
_AFTER = (
    "thank you very much",
    "if you could let me know that would be great thank you",
    "i'm in a bit of a hurry",
    "and sorry about the noise i'm on the train",
    "i hope that makes sense",
    "",
)


@cache
def _embedder() -> Embedder:
    return Embedder(store.folder(catalog.EMBEDDER))


def cases_of(folder: Path) -> list[Case]:
    rows = read_table(folder / "cases.csv", ["text", "value"])
    return [(str(row["text"]), str(row["value"])) for row in rows]


def spoken_cases(folder: Path) -> list[Case]:
    return random.Random(0).sample([case for case in cases_of(folder) if case[1]], 200)


def _outcomes(
    examples: Examples, cases: Sequence[Case], heard: Sequence[list[Line]] = ()
) -> list[tuple[bool, bool, float, float]]:
    """For each case: whether it is in scope and ranked rightly, its confidence, and the time."""
    router, found = Router(examples, _embedder()), []
    for index, (text, label) in enumerate(cases):
        began_s = time.perf_counter()
        best = router.route(examples, heard[index] if heard else [(text, 1.0)])[0]
        took_s = time.perf_counter() - began_s
        found.append((bool(label), best.value == label, best.confidence, took_s))
    return found


def _show(name: str, outcomes: list[tuple[bool, bool, float, float]]) -> None:
    in_scope, right, confidence, took_s = map(np.array, zip(*outcomes, strict=True))
    accepted, sure = confidence >= ACCEPT, confidence >= SURE
    caught = "" if in_scope.all() else f", out of scope caught {1 - accepted[~in_scope].mean():.1%}"
    median_ms, slow_ms = 1000 * np.percentile(took_s, [50, 95])
    print(
        f"{name}: first {right[in_scope].mean():.1%}, "
        f"accepted rightly {(right & accepted)[in_scope].mean():.1%}{caught}, "
        f"right when sure {right[sure].mean():.1%}; {median_ms:.0f} ms, {slow_ms:.0f} at the 95th",
        flush=True,
    )


def text(corpus: Path) -> None:
    for name in SETS:
        for file in "examples_10.csv", "examples.csv":
            examples = read_example_table(corpus / name / file)
            _show(f"{name} {file}", _outcomes(examples, cases_of(corpus / name)))


def rambling(corpus: Path) -> None:
    for name in SETS:
        examples, chance = read_example_table(corpus / name / "examples_10.csv"), random.Random(2)
        cases = chance.sample(cases_of(corpus / name)[1::2], 400)
        _show(f"{name} bare", _outcomes(examples, cases))
        for kind, kept in ("courtesies", slice(2)), ("rambling", slice(None)):
            said = [
                (f"{chance.choice(_BEFORE[kept])} {request} {chance.choice(_AFTER[kept])}", label)
                for request, label in cases
            ]
            _show(f"{name} with {kind}", _outcomes(examples, said))


def small(corpus: Path) -> None:
    """Routers drawn at random, with CLINC's out-of-scope requests."""
    outside = [case for case in cases_of(corpus / "clinc150") if not case[1]][1::2]
    for name in SETS:
        whole = read_example_table(corpus / name / "examples_10.csv")
        cases, chance = cases_of(corpus / name), random.Random(0)
        for labels, each, routers in (2, 3, 15), (5, 10, 6):
            outcomes = []
            for _ in range(routers):
                picked = chance.sample(list(whole.sentences), labels)
                sentences = {label: whole.sentences[label][:each] for label in picked}
                asked = [case for case in cases if case[1] in picked]
                asked += chance.sample(outside, len(asked) // 2)
                outcomes += _outcomes(replace(whole, sentences=sentences), asked)
            _show(f"{name}, {labels} labels of {each}", outcomes)


def voice(corpus: Path) -> None:
    model = recognizer().model
    for name in SETS:
        examples = read_example_table(corpus / name / "examples_10.csv")
        cases, transcriber = spoken_cases(corpus / name), Transcriber(examples, model.tokens)
        scores = [scores_of(request, corpus) for request, _ in cases]
        nbest = [transcriber.transcribe(one) for one in scores]
        ways = {
            "typed": [],
            "spoken, no language model": [[(model.transcribe(one), 1.0)] for one in scores],
            "spoken, first line": [[(lines[0][0], 1.0)] for lines in nbest],
            "spoken, N-best": nbest,
        }
        for way, heard in ways.items():
            _show(f"{name} {way}", _outcomes(examples, cases, heard))


def training(corpus: Path) -> None:
    embedder, tokens = _embedder(), recognizer().model.tokens
    for file in "examples_10.csv", "examples.csv":
        with TemporaryDirectory() as empty, patch.dict(os.environ, IVR_CACHE=empty):
            for start in "cold", "warm":
                began_s = time.perf_counter()
                examples = read_example_table(corpus / "banking77" / file)
                Router(examples, embedder), Transcriber(examples, tokens)
                print(f"banking77 {file}, {start}: {time.perf_counter() - began_s:.1f} s")


def main() -> None:
    parts = {part.__name__: part for part in (text, rambling, small, voice, training)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    corpus = os.environ.get("IVR_CORPUS")
    parser.add_argument("--corpus", type=Path, default=corpus, required=not corpus)
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.corpus)


if __name__ == "__main__":
    main()
