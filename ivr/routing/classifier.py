"""Classifies a request by its sentence embedding, and knows when it is like no example."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ivr.grammar.examples import Examples, plain
from ivr.models.embedder import Embedder

_NBEST = 5
# Similarity to a label's nearest example: at the first it is unrelated, at the second the same.
_UNRELATED, _SAME = 0.25, 0.6


class Classifier:
    def __init__(self, examples: Examples, embedder: Embedder) -> None:
        self._embedder = embedder
        self._labels = list(examples.sentences)
        groups = list(examples.sentences.values())
        self._vectors = embedder.embed([sentence for group in groups for sentence in group])
        self._targets = np.repeat(range(len(groups)), [len(group) for group in groups])
        self._model = LogisticRegression(C=200, max_iter=500, class_weight="balanced")
        self._model.fit(self._vectors, self._targets)

    def classify(self, text: str) -> list[tuple[str, float]]:
        """The likeliest labels, each with its confidence."""
        vector = self._embedder.embed([plain(text)])
        nearest = np.zeros(len(self._labels))
        np.maximum.at(nearest, self._targets, self._vectors @ vector[0])
        likeness = np.interp(nearest, [_UNRELATED, _SAME], [0, 1])
        confidence = self._model.predict_proba(vector)[0] * likeness
        return [(self._labels[i], float(confidence[i])) for i in np.argsort(-confidence)[:_NBEST]]
