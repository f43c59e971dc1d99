"""The language model of an open question, in which each slot is one word: its class."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from ivr.grammar.arpa import Ngrams
from ivr.grammar.examples import Examples, plain
from ivr.grammar.spotting import Spotter, with_slots
from ivr.grammar.words import Words
from ivr.recognizer.transcription.ngrams import fit_weights, interpolate, kneser_ney, ngrams_of

_FOLDS = 5


class LanguageModel:
    def __init__(self, examples: Examples) -> None:
        self._spotter = Spotter(examples)
        self._sentences = [self._classed(s) for s in chain(*examples.sentences.values())]
        # A caller may say no more than a destination's name, or a slot's value.
        names = filter(str.isascii, map(plain, examples.titles.values()))
        self._alone = [tuple(name.split()) for name in names if name]
        self._alone += [(f"{{{slot}}}",) for slot in examples.slots]
        self._others = [
            text if isinstance(text, Ngrams) else _trained(tuple(s.split()) for s in text)
            for text in examples.texts.values()
        ]

    def _classed(self, sentence: str) -> Words:
        words = tuple(sentence.split())
        return with_slots(words, self._spotter.spots(words))

    @cached_property
    def _held_out(self) -> list[list[float]]:
        """For each word of the examples: its probability by the other folds, and by each text."""
        return [
            [model.probability(ngram) for model in (own, *self._others)]
            for own, sentences in self._folds()
            for sentence in sentences
            for ngram in ngrams_of(sentence)
        ]

    def _folds(self) -> Iterator[tuple[Ngrams, list[Words]]]:
        for fold in range(_FOLDS):
            rest = (s for index, s in enumerate(self._sentences) if index % _FOLDS != fold)
            yield _trained(chain(rest, self._alone)), self._sentences[fold::_FOLDS]

    @cached_property
    def weights(self) -> list[float]:
        """Of the examples, and then of each text."""
        return fit_weights(self._held_out) if self._others else [1.0]

    @cached_property
    def ngrams(self) -> Ngrams:
        return interpolate([_trained(self._sentences + self._alone), *self._others], self.weights)

    def probabilities(self, texts: Sequence[str] | None) -> list[float]:
        """Of each word and each end of `texts`, or else of the examples, cross-validated."""
        if texts is None:
            return list(np.array(self._held_out) @ self.weights)
        sentences = (self._classed(plain(text)) for text in texts)
        return [self.ngrams.probability(ngram) for s in sentences for ngram in ngrams_of(s)]


def _trained(sentences: Iterable[Words]) -> Ngrams:
    return kneser_ney(ngram for sentence in sentences for ngram in ngrams_of(sentence))
