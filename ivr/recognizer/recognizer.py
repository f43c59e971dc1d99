"""Hears an utterance under the grammars of a turn."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from ivr.audio import RATE_HZ, Samples
from ivr.grammar.answer import Answer
from ivr.grammar.rules import Rules
from ivr.models.acoustic import AcousticModel, Scores
from ivr.recognizer.adaptation import Adaptation
from ivr.recognizer.by_sound import SoundIndex
from ivr.recognizer.cache import stored_graph
from ivr.recognizer.candidates import Candidates
from ivr.recognizer.graph import SearchGraph, TokenTrie, compile_graph
from ivr.recognizer.ranking import Ranking
from ivr.recognizer.search import EFFORTS, Searcher
from ivr.recognizer.speech import Speech

_CLEAR = -1.0  # a sentence with this score needs no search by sound
_UNSURE = 0.05, 0.9  # between these confidences, a second look can change the outcome
_SECOND_LOOK_S = 5.0  # longer speech is normalized well enough, and costs too much


class _Prepared:
    """All that hearing needs of one grammar. It must not refer to the grammar, which owns it."""

    def __init__(self, grammar: Rules, graph: SearchGraph) -> None:
        self.graph = graph
        self.sounds = SoundIndex(grammar)
        self.adaptation = Adaptation.read(*grammar.adaptation) if grammar.adaptation else None


class Recognizer:
    def __init__(self, model: AcousticModel) -> None:
        self.model = model
        self._trie = TokenTrie(model.tokens)
        self._searcher = Searcher(model.tokens)
        self._prepared: WeakKeyDictionary[Rules, _Prepared] = WeakKeyDictionary()

    def prepare(self, grammars: Sequence[Rules]) -> None:
        """Compiles their graphs and warms the model, so that the first caller does not wait."""
        for grammar in _spoken(grammars):
            if grammar not in self._prepared:
                self._prepared[grammar] = _Prepared(grammar, stored_graph(grammar, self._trie))
                # A grammar builds its indexes at its first parse.
                for words in islice(grammar.spoken.automaton.sentences(), 1):
                    grammar.heard.values(words)
        self.decode(self.listen(np.sin(np.arange(RATE_HZ // 2, dtype=np.float32))), grammars)

    def _ready(self, grammar: Rules) -> _Prepared:
        """A list that arrived during a call is compiled here, and never reaches the disk."""
        if grammar not in self._prepared:
            graph = compile_graph(grammar.heard.automaton, grammar.locale.pronouncer, self._trie)
            self._prepared[grammar] = _Prepared(grammar, graph)
        return self._prepared[grammar]

    def listen(self, samples: Samples) -> Speech:
        return Speech(samples, self.model)

    def decode(self, speech: Speech, grammars: Sequence[Rules]) -> Answer:
        if not speech:
            return Answer()
        ranking = Ranking(self._searcher, speech, self._searcher.free(speech.scores))
        candidates = self._candidates(speech.scores, _spoken(grammars))
        answer = ranking.answer(candidates)
        if not answer.nbest:
            return answer
        if (
            _UNSURE[0] < answer.nbest[0].confidence < _UNSURE[1]
            and speech.length_s <= _SECOND_LOOK_S
        ):
            candidates = candidates.averaged_with(
                self._candidates(speech.second_look, _spoken(grammars))
            )
            answer = ranking.answer(candidates)
        adaptation = self._ready(candidates.found[0].grammar).adaptation
        return (
            replace(answer, nbest=adaptation.recalibrated(answer.nbest)) if adaptation else answer
        )

    def _candidates(self, scores: Scores, grammars: Sequence[Rules]) -> Candidates:
        views = [(grammar, self._ready(grammar)) for grammar in grammars]
        heard = [
            ready.adaptation.apply(scores) if ready.adaptation else scores for _, ready in views
        ]
        for effort in EFFORTS:
            results = [
                self._searcher.search(ready.graph, grammar, own, effort)
                for (grammar, ready), own in zip(views, heard, strict=True)
            ]
            clear = any(found.sentences and found.sentences[0].score > _CLEAR for found in results)
            candidates = Candidates()
            for (grammar, ready), own, found in zip(views, heard, results, strict=True):
                sounded = [] if clear else ready.sounds.sentences(self._searcher.free(own))
                candidates.add(grammar, found._replace(sentences=found.sentences + sounded))
            if candidates.found:
                break
        return candidates


def _spoken(grammars: Sequence[Rules]) -> list[Rules]:
    return [grammar for grammar in grammars if grammar.spoken.automaton.has_sentences]
