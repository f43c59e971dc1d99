"""Hears an utterance under the grammars of a turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ivr.audio import RATE_HZ, Samples
from ivr.audio.levels import trim
from ivr.grammar.answer import Answer, Completeness, Hypothesis
from ivr.grammar.expression import Value
from ivr.grammar.rules import Rules
from ivr.grammar.words import Words
from ivr.models.acoustic import AcousticModel, Scores
from ivr.models.filterbank import BANDS, log_mel, normalize
from ivr.recognizer.confidence import confidences, elsewhere
from ivr.recognizer.graph import SearchGraph, TokenTrie, compile_graph
from ivr.recognizer.search import Found, search

NBEST = 5


@dataclass
class _Candidate:
    grammar: Rules
    value: Value
    words: Words
    score: float


class Recognizer:
    def __init__(self, model: AcousticModel) -> None:
        self.model = model
        self._trie = TokenTrie(model.tokens)
        self._graphs: WeakKeyDictionary[Rules, SearchGraph] = WeakKeyDictionary()

    def prepare(self, grammars: Sequence[Rules]) -> None:
        """Compiles their graphs and warms the model, so that the first caller does not wait."""
        self.decode(self.model.score(np.zeros((100, BANDS), np.float32)), grammars)

    def _graph(self, grammar: Rules) -> SearchGraph:
        if grammar not in self._graphs:
            self._graphs[grammar] = compile_graph(grammar.spoken.automaton, self._trie)
        return self._graphs[grammar]

    def score(self, samples: Samples) -> Scores | None:
        """None if there is no speech in `samples`."""
        speech = trim(samples)
        return self.model.score(normalize(log_mel(speech, RATE_HZ))) if len(speech) else None

    def decode(self, scores: Scores, grammars: Sequence[Rules]) -> Answer:
        text = self.model.transcribe(scores)
        grammars = [grammar for grammar in grammars if grammar.spoken.automaton.has_sentences]
        found = [search(self._graph(grammar), scores) for grammar in grammars]
        candidates = _by_value(grammars, found)
        rival = elsewhere(float(scores.max(axis=1).sum()), len(text.split()))
        unfinished = max((result.unfinished for result in found), default=-np.inf)
        shares = confidences([candidate.score for candidate in candidates], max(rival, unfinished))
        nbest = tuple(
            Hypothesis(candidate.grammar, candidate.value, " ".join(candidate.words), share)
            for candidate, share in zip(candidates[:NBEST], shares, strict=False)
        )
        completeness = Completeness.EXTENDABLE
        if unfinished > max([rival, *(candidate.score for candidate in candidates)]):
            completeness = Completeness.INCOMPLETE
        elif candidates and candidates[0].grammar.spoken.is_final(candidates[0].words):
            completeness = Completeness.FINAL
        return Answer(text, nbest, completeness)


def _by_value(grammars: Sequence[Rules], found: Sequence[Found]) -> list[_Candidate]:
    """Adds up the sentences that mean the same. A sentence belongs to the first grammar with it."""
    candidates: list[_Candidate] = []
    claimed: set[Words] = set()
    for grammar, result in zip(grammars, found, strict=True):
        for words, score in result.sentences:
            values = [] if words in claimed else grammar.spoken.values(words)
            if not values:
                continue
            claimed.add(words)
            for other in candidates:
                if other.grammar is grammar and other.value == values[0]:
                    other.score = float(np.logaddexp(other.score, score))
                    break
            else:
                candidates.append(_Candidate(grammar, values[0], words, score))
    return sorted(candidates, key=lambda candidate: -candidate.score)
