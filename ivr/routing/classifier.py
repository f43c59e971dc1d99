"""Kernel ridge regression from sentence embeddings to labels, and its scores as confidences.

Unlike a softmax, its scores all fall toward zero far from the examples, and what it would say of
an example that it had not seen has a closed form.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivr.models.embedder import Vectors, similarities

Matrix = NDArray[np.float32]
Targets = NDArray[np.int64]  # the label of each example, in ascending order

_SHARPNESS = 2.0
_RIDGE = 0.1
_MAX_SOLVED = 6000  # examples at once: memory grows with the square of this, and time with the cube
_ROWS = 1000  # of similarities at once
_SCORE_IN_FIT = 0.6
_FIT_SPREAD = 0.09


class Evidence(NamedTuple):
    """A row for each request, and a column for each label."""

    scores: Matrix  # which label it is
    fits: Matrix  # whether it is that label at all

    @property
    def fit(self) -> Matrix:
        """How well each request fits its best label."""
        return np.take_along_axis(self.fits, self.scores.argmax(axis=1)[:, None], axis=1)[:, 0]


@dataclass(frozen=True)
class Classifier:
    vectors: Vectors
    targets: Targets
    weights: Matrix

    @cached_property
    def _counts(self) -> Targets:
        return np.bincount(self.targets)

    @cached_property
    def _usual_count(self) -> float:
        return float(np.exp(np.log(self._counts).mean()))

    @cached_property
    def bar(self) -> float:
        """The fit at which a request is as likely out of scope as in it.

        With more examples, anything comes nearer to one. With more labels, each scores less.
        """
        examples, labels = np.log([min(self._usual_count, 30), len(self._counts)])
        return float(0.53 + 0.07 * examples - 0.016 * labels)

    def weigh(self, requests: Vectors) -> Evidence:
        in_meaning, overall = similarities(requests, self.vectors)
        return self._evidence(_kernel(overall) @ self.weights, self._nearest(in_meaning))

    def _nearest(self, similarity: Matrix) -> Matrix:
        return np.maximum.reduceat(similarity, self._counts.cumsum() - self._counts, axis=1)

    def _evidence(self, scores: Matrix, nearest: Matrix) -> Evidence:
        """Evens out the scores, or a label with many examples would swallow one with few."""
        evened = scores * np.sqrt(self._usual_count / self._counts, dtype=np.float32)
        return Evidence(evened, nearest + _SCORE_IN_FIT * scores)

    def held_out(self) -> Evidence:
        """For each example, by a classifier that was trained on all the others."""
        from scipy.linalg.lapack import strtri

        scores, nearest = np.empty_like(self.weights), np.empty_like(self.weights)
        for start in range(0, len(self.vectors), _ROWS):
            in_meaning, overall = similarities(self.vectors[start : start + _ROWS], self.vectors)
            np.fill_diagonal(in_meaning[:, start:], -1)
            nearest[start : start + _ROWS] = self._nearest(in_meaning)
            scores[start : start + _ROWS] = _kernel(overall) @ self.weights
        for rows, labels in _groups(self.vectors, self.targets):
            inverse, _ = strtri(_factor(self.vectors[rows]), lower=True, overwrite_c=True)
            leverage = np.einsum("ij,ij->j", inverse, inverse)[:, None]
            cells = np.ix_(rows, labels)
            scores[cells] = (self.targets[rows, None] == labels) - self.weights[cells] / leverage
        return self._evidence(scores, nearest)

    def confidences(self, evidence: Evidence) -> Matrix:
        """Each row sums to at most 1. Its best is under a half only if the request is out of scope.

        Doubt between labels is for a question to settle, so it takes the best no lower than that.
        """
        scores = evidence.scores * (9 + 2 * np.log(evidence.scores.shape[1]))
        shares = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
        second, first = np.hsplit(np.sort(shares)[:, -2:], 2)
        best = (1 + first - second) / 2
        shares *= (1 - best) / np.maximum(1 - first, 1e-6)
        np.put_along_axis(shares, scores.argmax(axis=1)[:, None], best, axis=1)
        in_scope = 1 / (1 + np.exp((self.bar - evidence.fit[:, None]) / _FIT_SPREAD))
        return np.asarray(shares * np.minimum(1, in_scope / best))


def train(vectors: Vectors, targets: Targets) -> Classifier:
    # Slow to import, and a warm start does not train.
    from scipy.linalg import cho_solve

    weights = np.zeros((len(targets), targets[-1] + 1), np.float32)
    for rows, labels in _groups(vectors, targets):
        wanted = (targets[rows, None] == labels).astype(np.float32)
        solved = cho_solve((_factor(vectors[rows]), True), wanted, check_finite=False)
        weights[np.ix_(rows, labels)] = solved
    return Classifier(vectors, targets, weights)


def _kernel(similarity: Matrix) -> Matrix:
    """In place."""
    similarity -= 1
    similarity *= _SHARPNESS
    return np.exp(similarity, out=similarity)


def _factor(vectors: Vectors) -> Matrix:
    from scipy.linalg import cholesky

    gram = _kernel(vectors @ vectors.T)
    gram[np.diag_indices_from(gram)] += _RIDGE
    return np.asarray(cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False))


def _groups(vectors: Vectors, targets: Targets) -> Iterator[tuple[Targets, Targets]]:
    """Some examples, and the labels to learn from them: their own, and the others most alike."""
    counts = np.bincount(targets)
    if len(targets) <= _MAX_SOLVED:
        yield np.arange(len(targets)), np.arange(len(counts))
        return
    centres = np.add.reduceat(vectors, counts.cumsum() - counts)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    left = np.arange(len(counts))
    while len(left):
        left = left[np.argsort(-centres[left] @ centres[left[0]])]
        taken = max(1, int((counts[left].cumsum() <= _MAX_SOLVED // 2).sum()))
        labels, left = left[:taken], left[taken:]
        is_own = np.isin(targets, labels)
        own, others = np.flatnonzero(is_own), np.flatnonzero(~is_own)
        own = np.random.default_rng(0).permutation(own)[: _MAX_SOLVED // 2]
        likeness = (vectors @ centres[labels].T).max(axis=1)[others]
        yield np.append(own, others[np.argsort(-likeness)[: _MAX_SOLVED - len(own)]]), labels
