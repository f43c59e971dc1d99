"""The second pass: a lattice's best sentences, each summed over its alignments and spellings."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.recognizer.lattice import NO_WORD, Lattice


@njit(cache=True, nogil=True)
def best_sentences(lattice: Lattice, count: int, beam: float) -> list[tuple[float, list[int]]]:
    """Each node keeps its `count` best word histories. As in A*, the exact score of the best way
    on from a node decides which links are worth following.
    """
    backward = np.full(len(lattice.forward), -np.inf)
    backward[-1] = 0.0
    for link in range(len(lattice.source) - 1, -1, -1):
        through = lattice.score[link] + backward[lattice.target[link]]
        backward[lattice.source[link]] = max(backward[lattice.source[link]], through)
    floor = backward[0] - beam

    rows = np.cumsum(lattice.forward + backward > floor)  # only useful nodes get a row
    history = np.full((rows[-1] + 1, count), -1)
    total = np.full((rows[-1] + 1, count), -np.inf)
    history[rows[0], 0], total[rows[0], 0] = 0, 0.0
    steps = [(0, NO_WORD)]  # each history: the one before it, and the word that it adds
    known = {steps[0]: 0}

    for link in range(len(lattice.source)):
        source, target, word = lattice.source[link], lattice.target[link], lattice.word[link]
        if lattice.forward[source] + lattice.score[link] + backward[target] <= floor + 1e-6:
            continue
        for entry in range(count):
            score = total[rows[source], entry] + lattice.score[link]
            if score + backward[target] <= floor:
                continue
            said = history[rows[source], entry]
            if word != NO_WORD:
                step = (said, word)
                said = known.setdefault(step, len(steps))
                if said == len(steps):
                    steps.append(step)
            _add(history[rows[target]], total[rows[target]], said, score)

    sentences = []
    for entry in np.argsort(-total[-1]):
        words, said = [], history[-1, entry]
        while said > 0:
            said, word = steps[said]
            words.append(word)
        if words:
            sentences.append((total[-1, entry], words[::-1]))
    return sentences


@njit(cache=True, nogil=True, inline="always")
def _add(history: NDArray[np.int64], total: NDArray[np.float64], said: int, score: float) -> None:
    worst = 0
    for entry in range(len(history)):
        if history[entry] == said:
            total[entry] = np.logaddexp(total[entry], score)
            return
        if total[entry] < total[worst]:
            worst = entry
    if score > total[worst]:
        history[worst], total[worst] = said, score
