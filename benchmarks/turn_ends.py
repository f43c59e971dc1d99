"""How often a turn ends while the caller is still speaking, on real speech and a fake clock.

    python -m benchmarks.turn_ends CORPUS [--snr DB]

Each file of `digits` is one answer. A turn of `telephone/calls` is a run of the caller's
transcribed segments, until a silence of 1.5 s in which the agent may have spoken.
"""

import re
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.barge_in import at_level, cases, loud_span_s, loudest_db
from benchmarks.simulation import InlinePasses, Line, ask
from ivr.audio import RATE_HZ, Samples
from ivr.audio.files import read_audio
from ivr.call.engines import Engines
from ivr.dialog.messages import Listen
from ivr.grammar.answer import Grammar
from ivr.grammar.loader import load_grammar
from ivr.site.example import SITE

_START_S = 2.0
_NEW_TURN_S = 1.5


class Said(NamedTuple):
    name: str
    samples: Samples
    grammar: Grammar
    value: str | None


def digit_strings(corpus: Path, *, with_length: bool) -> Iterator[Said]:
    for path, value in cases(corpus / "digits"):
        grammar = load_grammar(f"digits?length={len(value)}" if with_length else "digits")
        yield Said(path.name, read_audio(path), grammar, value)


def telephone_turns(corpus: Path, router: Grammar) -> Iterator[Said]:
    for call in sorted((corpus / "telephone" / "calls").glob("*.wav")):
        spans: list[list[float]] = []
        for segment in sorted((corpus / "telephone" / "audio").glob(f"{call.stem}_*.wav")):
            start_s = int(re.sub(".*_", "", segment.stem)) / 1000
            end_s = start_s + len(read_audio(segment)) / RATE_HZ
            if spans and start_s - spans[-1][1] < _NEW_TURN_S:
                spans[-1][1] = end_s
            else:
                spans.append([start_s, end_s])
        whole = read_audio(call)
        for start_s, end_s in spans:
            samples = whole[round((start_s - 0.3) * RATE_HZ) : round(end_s * RATE_HZ)]
            yield Said(f"{call.stem} at {start_s:.0f} s", samples, router, None)


def telephone_requests(corpus: Path, router: Grammar) -> Iterator[Said]:
    for path, value in cases(corpus / "telephone"):
        if value:
            yield Said(path.name, read_audio(path), router, None)


def measure(
    title: str, answers: Iterator[Said], engines: Engines, noise: Samples | None, snr_db: float
) -> None:
    early, right, waits_ms = [], [], []
    passes = engines.passes
    assert isinstance(passes, InlinePasses)
    passes.count = 0
    for index, said in enumerate(answers):
        line = Line().add(_START_S, said.samples)
        if noise is not None:
            stretch = np.roll(noise, -index * RATE_HZ)[: 20 * RATE_HZ]
            line.add(0, at_level(stretch, loudest_db(said.samples) - snr_db))
        [(ending, ended_s)] = ask(line, engines, Listen((), (said.grammar,), 9, 3, True))
        waits_ms.append(1000 * (ended_s - _START_S - loud_span_s(said.samples)[1]))
        if waits_ms[-1] < 0:
            early.append(f"{said.name}, after {ending.answer.text!r} ({ending.answer.status})")
        if said.value:
            right.append(bool(ending.answer.match and ending.answer.match.value == said.value))
    median, high = np.percentile(waits_ms, [50, 95])
    accuracy = f", right {sum(right)}" if right else ""
    print(
        f"{title}: {len(waits_ms)} turns, ended early {len(early)}{accuracy}, "
        f"wait {median:.0f} ms (95th {high:.0f}), {passes.count / len(waits_ms):.1f} passes a turn",
        *early,
        sep="\n    ",
        flush=True,
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--snr", type=float, metavar="DB", help="adds the corpus's noise")
    options = parser.parse_args()
    corpus, engines, noise = options.corpus, Engines(passes=InlinePasses()), None
    if options.snr is not None:
        noise = np.concatenate([read_audio(path) for path in sorted(corpus.glob("noise/*.wav"))])
    router = load_grammar(str(SITE / "grammars" / "reasons.yaml"))
    for title, answers in [
        ("digits", digit_strings(corpus, with_length=False)),
        ("digits?length=N", digit_strings(corpus, with_length=True)),
        ("telephone/calls, free form", telephone_turns(corpus, router)),
        ("telephone, single requests", telephone_requests(corpus, router)),
    ]:
        measure(title, answers, engines, noise, options.snr)


if __name__ == "__main__":
    main()
