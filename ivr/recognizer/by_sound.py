"""Finds sentences by sound, for the words that the acoustic model cannot spell.

It may write Okonkwo as "a conquo", which no list of spellings foresees. So when the search is
unsure, the model's own words are pronounced, and the grammar is searched again for those sounds.
"""

import math
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ivr.grammar.automaton import ANY_WORD
from ivr.grammar.rules import Rules
from ivr.grammar.words import Words
from ivr.pronunciation.dictionary import is_listed
from ivr.pronunciation.likeness import features
from ivr.recognizer.search import Sentence

_MAX_WORDS = 25
_MAX_JOINED = 4  # of the model's words, for one of the grammar's
_MAX_DIFFERENCE = 0.4  # as a share of a word's features
_SHORTEST_INEXACT = 9  # features; a shorter word must sound exactly the same
_NEAREST = 30
_BEAM = 10
_COST = 1.0  # in nats, for each word that is not spelled as heard
_COST_OF_ALL = 14.0  # and more, for the share of its features that differ
_COST_OF_DOUBTING = 8.0  # and more again, for overruling an ordinary word that was clearly heard


class _Path(NamedTuple):
    cost: float
    words: Words
    spans: tuple[tuple[int, int], ...]
    costs: tuple[float, ...]


class SoundIndex:
    def __init__(self, grammar: Rules) -> None:
        self._language, self._pronouncer = grammar.heard, grammar.locale.pronouncer
        words = [word for word in self._language.automaton.vocabulary if word != ANY_WORD]
        self._own = frozenset(grammar.spoken.automaton.vocabulary)
        self._pronouncer.learn(words)
        entries = [(word, features(p)) for word in words for p in self._pronouncer.sounds(word)]
        self._words, self._sounds = zip(*entries, strict=True)

    def sentences(self, free: Sentence) -> list[Sentence]:
        """The grammar's sentences that sound most like `free`, the path under no grammar."""
        if not 0 < len(free.words) <= _MAX_WORDS:
            return []
        sounds = list(map(features, self._pronouncer.guess(free.words)))
        paths: list[list[_Path]] = [[_Path(0.0, (), (), ())], *([] for _ in sounds)]
        for start in range(len(sounds)):
            best = sorted(paths[start])[:_BEAM]
            following = [self._language.automaton.next_words(path.words) for path in best]
            for end in range(start + 1, min(start + _MAX_JOINED, len(sounds)) + 1) if best else ():
                span = free.spans[start][0], free.spans[end - 1][1]
                heard, sound = free.words[start:end], "".join(sounds[start:end])
                is_plain = len(heard) == 1 and is_listed(heard[0])
                certainty = math.exp(free.frame_scores[slice(*span)].sum()) * is_plain
                for word, cost in self._near(heard, sound, certainty):
                    paths[end] += (
                        _Path(
                            path.cost + cost,
                            (*path.words, word),
                            (*path.spans, span),
                            (*path.costs, cost),
                        )
                        for path, allowed in zip(best, following, strict=True)
                        if word in allowed
                    )
        sentences = []
        for cost, words, spans, costs in sorted(paths[-1])[:_BEAM]:
            if senses := self._language.senses(words):
                score = free.score - cost - senses[0].cost
                along = free.frame_scores.copy()
                along[[start for start, _ in spans]] -= costs
                sentences.append(Sentence(words, score, list(spans), along, free.skipped))
        return sentences

    def _near(self, heard: Words, sound: str, certainty: float) -> list[tuple[str, float]]:
        # A word of the grammar's own is no part of another: "five five" is not five.
        exact = len(sound) < _SHORTEST_INEXACT or not self._own.isdisjoint(heard)
        limit = 0 if exact else int(len(sound) * _MAX_DIFFERENCE)
        costs: dict[str, float] = {}
        for other, distance, index in process.extract(
            sound, self._sounds, scorer=Levenshtein.distance, score_cutoff=limit, limit=_NEAREST
        ):
            word = self._words[index]
            if not distance or len(other) >= _SHORTEST_INEXACT:
                cost = _COST + _COST_OF_ALL * distance / len(other)
                cost += _COST_OF_DOUBTING * certainty * bool(distance)
                costs.setdefault(word, 0.0 if (word,) == heard else cost)
        return list(costs.items())
