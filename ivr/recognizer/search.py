"""Searches an utterance's scores under one grammar."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivr.grammar.automaton import ANY_WORD, FINAL
from ivr.grammar.expression import NEGATIONS
from ivr.grammar.rules import Rules
from ivr.grammar.words import Words
from ivr.models.acoustic import Scores
from ivr.recognizer.graph import SearchGraph
from ivr.recognizer.lattice import FINISHED, NO_WORD, UNFINISHED, viterbi
from ivr.recognizer.nbest import best_paths


class Effort(NamedTuple):
    beam: float  # in nats
    width: int
    sentence_beam: float


#: The wider searches find the nearest sentence to speech that fits none.
EFFORTS = Effort(20.0, 150, 14.0), Effort(60.0, 200, 20.0), Effort(400.0, 400, 30.0)

_SENTENCES, _STARTS = 16, 4
_FILLER_COST = 2.0
_UNLIKELY = -100.0


@dataclass(frozen=True)
class Sentence:
    words: Words
    score: float  # a log probability, summed over alignments and spellings
    spans: list[tuple[int, int]]  # the frames of each word
    frame_scores: Scores  # along the best alignment
    skipped: Scores  # at each frame, what it cost to pass over the start of a word that was heard


class Found(NamedTuple):
    sentences: list[Sentence]
    starts: list[Sentence]  # of sentences that were not finished


class Searcher:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._blank = len(tokens)
        self._labels = {token: label for label, token in enumerate(tokens)}
        self._longest_token = re.compile("|".join(sorted(filter(None, tokens), key=len)[::-1]))
        negations = {f" {word.partition(chr(39))[0]}" for word in NEGATIONS} - {" can"}
        self._starts = np.array([token.startswith(" ") for token in tokens] + [False])
        self._goes_on = np.append(~self._starts[:-1], False)
        self._starts_garbage = self._starts & [token not in negations for token in [*tokens, ""]]

    def token_count(self, words: Words) -> int:
        return sum(len(self._longest_token.findall(f" {word}")) for word in words)

    def free(self, scores: Scores) -> Sentence:
        """The best path under no grammar."""
        tokens, top = scores.argmax(axis=1), scores.max(axis=1)
        heard: list[tuple[str, int, int]] = []
        for frame in np.flatnonzero((tokens != self._blank) & (np.diff(tokens, prepend=-1) != 0)):
            text = self._tokens[tokens[frame]]
            word, start, _ = heard.pop() if heard and not text.startswith(" ") else ("", frame, 0)
            heard.append((word + text.strip(), int(start), int(frame) + 1))
        heard = [entry for entry in heard if entry[0].strip("'")]
        spans = [(start, end) for _, start, end in heard]
        return Sentence(tuple(word for word, _, _ in heard), float(top.sum()), spans, top, 0 * top)

    def search(
        self,
        graph: SearchGraph,
        grammar: Rules,
        scores: Scores,
        effort: Effort,
    ) -> Found:
        automaton, fillers = grammar.heard.automaton, grammar.fillers
        best, top = scores.argmax(axis=1), scores.max(axis=1)
        # Two more columns, which the graph's ANY_REST and ANY_START name.
        garbage = [
            np.where(kind[best], top, _UNLIKELY) for kind in (self._goes_on, self._starts_garbage)
        ]
        frames = np.column_stack([scores, *garbage]).astype(np.float32)
        # A filler is as good as a blank, anywhere.
        columns = [self._labels[f" {word}"] for word in fillers if f" {word}" in self._labels]
        filler = scores[:, columns].max(axis=1, initial=_UNLIKELY) - _FILLER_COST
        frames[:, self._blank] = np.logaddexp(scores[:, self._blank], filler)
        skipping = (top - frames[:, self._blank]) * (self._starts[best] & ~np.isin(best, columns))

        lattice = viterbi(frames, self._blank, graph, effort.beam, effort.width)

        def sentences(end: int, count: int) -> Iterator[Sentence]:
            if lattice.forward[end] == -np.inf:
                return
            totals, paths = best_paths(lattice, end, len(frames), count, effort.sentence_beam)
            for total, path in zip(totals.tolist(), paths, strict=True):
                ends = np.flatnonzero(lattice.word[path] != NO_WORD)
                words = tuple(automaton.vocabulary[word] for word in lattice.word[path[ends]])
                tokens = lattice.token[lattice.target[path[:-1]]]
                along, blanks = frames[np.arange(len(frames)), tokens], tokens == self._blank
                yield Sentence(words, total, _spans(blanks, ends), along, skipping * blanks)

        starts = (
            start
            for start in sentences(UNFINISHED, _STARTS)
            if start.words[-1] != ANY_WORD and FINAL not in automaton.after(start.words)
        )
        return Found(list(sentences(FINISHED, _SENTENCES)), list(starts))


def _spans(blanks: NDArray[np.bool_], ends: NDArray[np.int64]) -> list[tuple[int, int]]:
    spoken = np.flatnonzero(~blanks)
    after = np.searchsorted(spoken, ends)
    starts, lasts = spoken[np.append(0, after[:-1])], spoken[after - 1]
    return list(zip(starts.tolist(), (lasts + 1).tolist(), strict=True))
