"""The second pass: a lattice's best sentences, each summed over its alignments and spellings."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.recognizer.lattice import NO_WORD, Lattice


class _Table(NamedTuple):
    """For each useful node, a row of its best word histories."""

    history: NDArray[np.int64]
    total: NDArray[np.float64]
    strongest: NDArray[np.float64]  # the largest part of the total,
    back: NDArray[np.int64]  # and the link and the entry that it came by


@njit(cache=True, nogil=True)
def best_paths(
    lattice: Lattice, end: int, frames: int, count: int, beam: float
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The forward score of each sentence up to `end`, best first, and its best alignment.

    As in A*, the exact score of the best way on from a node decides which links to follow.
    """
    backward = np.full(len(lattice.forward), -np.inf)
    backward[end] = 0.0
    for link in range(len(lattice.source) - 1, -1, -1):
        through = lattice.score[link] + backward[lattice.target[link]]
        backward[lattice.source[link]] = max(backward[lattice.source[link]], through)
    floor = backward[0] - beam

    rows = np.cumsum(lattice.forward + backward > floor - 1e-6)
    shape = (rows[-1] + 1, count)
    unset = np.full(shape, -np.inf)
    table = _Table(np.full(shape, -1), unset, unset.copy(), np.zeros(shape, np.int64))
    table.history[rows[0], 0], table.total[rows[0], 0] = 0, 0.0
    histories = {(0, NO_WORD): 0}  # by the history before, and the word added

    for link in range(len(lattice.source)):
        source, target, word = lattice.source[link], lattice.target[link], lattice.word[link]
        if lattice.forward[source] + lattice.score[link] + backward[target] <= floor:
            continue
        for entry in range(count):
            score = table.total[rows[source], entry] + lattice.score[link]
            if score + backward[target] > floor:
                said = table.history[rows[source], entry]
                if word != NO_WORD:
                    said = histories.setdefault((said, word), len(histories))
                _add(table, rows[target], said, score, link * count + entry)

    ranked = np.argsort(-table.total[rows[end]])[: np.sum(table.history[rows[end]] >= 0)]
    paths = np.empty((len(ranked), frames + 1), np.int64)
    for rank, entry in enumerate(ranked):
        row = rows[end]
        for step in range(frames, -1, -1):
            paths[rank, step], entry = divmod(table.back[row, entry], count)
            row = rows[lattice.source[paths[rank, step]]]
    return table.total[rows[end]][ranked], paths


@njit(cache=True, nogil=True, inline="always")
def _add(table: _Table, row: int, said: int, score: float, back: int) -> None:
    history, total = table.history[row], table.total[row]
    worst = 0
    for entry in range(len(history)):
        if history[entry] == said:
            total[entry] = np.logaddexp(total[entry], score)
            if score > table.strongest[row, entry]:
                table.strongest[row, entry], table.back[row, entry] = score, back
            return
        if total[entry] < total[worst]:
            worst = entry
    if score > total[worst]:
        history[worst], total[worst] = said, score
        table.strongest[row, worst], table.back[row, worst] = score, back
