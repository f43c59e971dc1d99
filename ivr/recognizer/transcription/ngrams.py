"""Trigram models: estimating one, interpolating several, and measuring them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ivr.grammar.arpa import END, ORDER, START, Ngrams
from ivr.grammar.words import Words

_USUAL_DISCOUNTS = (0.5, 1.0, 1.5)
_EM_STEPS = 50
_LEAST_WEIGHT = 0.05  # a source that predicts no held-out example still has words to offer


def ngrams_of(sentence: Words) -> Iterator[Words]:
    """Each word, and the end, with its history."""
    padded = (START, *sentence, END)
    return (padded[max(0, end - ORDER) : end] for end in range(2, len(padded) + 1))


def kneser_ney(ngrams: Iterable[Words]) -> Ngrams:
    """Interpolated modified Kneser-Ney smoothing (Chen and Goodman), in back-off form."""
    counts: list[Counter[Words]] = [Counter() for _ in range(ORDER)]
    for ngram in ngrams:
        counts[len(ngram) - 1][ngram] += 1
    for order in range(ORDER - 1, 0, -1):  # a lower order counts contexts, not occurrences
        counts[order - 1].update(ngram[1:] for ngram in counts[order])
    model = Ngrams()
    for counted in counts:
        discounts = _discounts(counted)
        total: dict[Words, float] = defaultdict(float)
        freed: dict[Words, float] = defaultdict(float)
        for ngram, count in counted.items():
            total[ngram[:-1]] += count
            freed[ngram[:-1]] += discounts[min(count, 3) - 1]
        for ngram, count in counted.items():
            lower = model.listed[ngram[1:]] if ngram[1:] else 1 / len(counted)
            kept = count - discounts[min(count, 3) - 1]
            model.listed[ngram] = (kept + freed[ngram[:-1]] * lower) / total[ngram[:-1]]
        model.backoff |= {history: freed[history] / total[history] for history in total if history}
    return model


def _discounts(counts: Counter[Words]) -> Sequence[float]:
    """For counts of 1, 2 and more. A few sentences are too few to estimate them from."""
    n = Counter(counts.values())
    if not all(n[count] for count in (1, 2, 3, 4)):
        return _USUAL_DISCOUNTS
    y = n[1] / (n[1] + 2 * n[2])
    found = [count - (count + 1) * y * n[count + 1] / n[count] for count in (1, 2, 3)]
    return found if min(found) > 0 else _USUAL_DISCOUNTS


def fit_weights(probabilities: Sequence[Sequence[float]]) -> list[float]:
    """The likeliest mixture, by EM, from each source's probability of each held-out word."""
    table = np.array(probabilities)
    weights = np.full(table.shape[1], 1 / table.shape[1])
    table = table[table.any(axis=1)]
    for _ in range(_EM_STEPS):
        weights = (table * weights / (table @ weights)[:, None]).mean(axis=0)
    weights = np.maximum(weights, _LEAST_WEIGHT / len(weights))
    return list(map(float, weights / weights.sum()))


def interpolate(models: Sequence[Ngrams], weights: Sequence[float]) -> Ngrams:
    """One back-off model, which is exact for every n-gram that any of `models` lists."""
    if len(models) == 1:
        return models[0]
    mixed = Ngrams()
    listed = {ngram: None for model in models for ngram in model.listed if ngram[-1] != START}
    for order in range(1, ORDER + 1):
        used: dict[Words, float] = defaultdict(float)
        used_below: dict[Words, float] = defaultdict(float)
        for ngram in (ngram for ngram in listed if len(ngram) == order):
            shares = zip(weights, models, strict=True)
            mixed.listed[ngram] = sum(weight * model.probability(ngram) for weight, model in shares)
            if order > 1:
                used[ngram[:-1]] += mixed.listed[ngram]
                used_below[ngram[:-1]] += mixed.probability(ngram[1:])
        for history, mass in used.items():
            mixed.backoff[history] = max(1 - mass, 1e-9) / max(1 - used_below[history], 1e-9)
    return mixed


def perplexity(probabilities: Sequence[float]) -> float:
    """Over the words that the model knows."""
    known = [probability for probability in probabilities if probability]
    return math.exp(-sum(map(math.log, known)) / len(known))
