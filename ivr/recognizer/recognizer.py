"""Hears an utterance under the grammars of a turn."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ivr.audio import RATE_HZ, Samples
from ivr.grammar.answer import Answer
from ivr.grammar.rules import Rules
from ivr.models.acoustic import AcousticModel, Scores
from ivr.recognizer.by_sound import SoundIndex
from ivr.recognizer.cache import stored_graph
from ivr.recognizer.candidates import Candidates
from ivr.recognizer.graph import SearchGraph, TokenTrie, compile_graph
from ivr.recognizer.ranking import Ranking
from ivr.recognizer.search import EFFORTS, Found, Searcher, Sentence
from ivr.recognizer.speech import Speech

_CLEAR = -1.0  # a sentence with this score needs no search by sound
_UNSURE = 0.05, 0.9  # between these confidences, a second look can change the outcome
_SECOND_LOOK_S = 5.0  # longer speech is normalized well enough, and costs too much


class Recognizer:
    def __init__(self, model: AcousticModel) -> None:
        self.model = model
        self._trie = TokenTrie(model.tokens)
        self._searcher = Searcher(model.tokens)
        self._graphs: WeakKeyDictionary[Rules, SearchGraph] = WeakKeyDictionary()
        self._sounds: WeakKeyDictionary[Rules, SoundIndex] = WeakKeyDictionary()

    def prepare(self, grammars: Sequence[Rules]) -> None:
        """Compiles their graphs and warms the model, so that the first caller does not wait."""
        for grammar in _spoken(grammars):
            if grammar not in self._graphs:
                self._graphs[grammar] = stored_graph(grammar, self._trie)
                self._sounds[grammar] = SoundIndex(grammar)
        self.decode(self.listen(np.sin(np.arange(RATE_HZ // 2, dtype=np.float32))), grammars)

    def listen(self, samples: Samples) -> Speech:
        return Speech(samples, self.model)

    def decode(self, speech: Speech, grammars: Sequence[Rules]) -> Answer:
        if not speech:
            return Answer()
        ranking = Ranking(self._searcher, speech, self._searcher.free(speech.scores))
        candidates = self._candidates(speech.scores, grammars)
        answer = ranking.answer(candidates)
        unsure = answer.nbest and _UNSURE[0] < answer.nbest[0].confidence < _UNSURE[1]
        if unsure and speech.length_s <= _SECOND_LOOK_S:
            again = self._candidates(speech.second_look, grammars)
            return ranking.answer(candidates.averaged_with(again))
        return answer

    def _candidates(self, scores: Scores, grammars: Sequence[Rules]) -> Candidates:
        grammars = _spoken(grammars)
        for effort in EFFORTS:
            results = [
                self._searcher.search(self._graph(grammar), grammar, scores, effort)
                for grammar in grammars
            ]
            clear = any(found.sentences and found.sentences[0].score > _CLEAR for found in results)
            candidates = Candidates()
            for grammar, found in zip(grammars, results, strict=True):
                candidates.add(grammar, found if clear else self._by_sound(grammar, scores, found))
            if candidates.found:
                break
        return candidates

    def _graph(self, grammar: Rules) -> SearchGraph:
        """A list that arrived during a call is compiled here, and never reaches the disk."""
        if grammar not in self._graphs:
            automaton, pronouncer = grammar.heard.automaton, grammar.locale.pronouncer
            self._graphs[grammar] = compile_graph(automaton, pronouncer, self._trie)
        return self._graphs[grammar]

    def _by_sound(self, grammar: Rules, scores: Scores, spelled: Found) -> Found:
        if grammar not in self._sounds:
            self._sounds[grammar] = SoundIndex(grammar)
        sounded = self._sounds[grammar].sentences(self._searcher.free(scores))
        best: dict[tuple[str, ...], Sentence] = {}
        for sentence in sorted([*spelled.sentences, *sounded], key=lambda s: s.score):
            best[sentence.words] = sentence
        return Found(list(best.values()), spelled.unfinished)


def _spoken(grammars: Sequence[Rules]) -> list[Rules]:
    return [grammar for grammar in grammars if grammar.spoken.automaton.has_sentences]
