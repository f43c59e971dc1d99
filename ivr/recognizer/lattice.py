"""The first pass: a beam-pruned Viterbi search that keeps its surviving paths as a lattice."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.models.acoustic import Scores
from ivr.recognizer.graph import Arcs

NO_WORD = -1


class Lattice(NamedTuple):
    """Links in time order. Node 0 is the start, and the last node the end of a whole sentence."""

    source: NDArray[np.int64]
    target: NDArray[np.int64]
    score: NDArray[np.float64]
    word: NDArray[np.int64]
    forward: NDArray[np.float64]  # the best score up to each node
    unfinished: float  # the best score of a path that stops after a word, in mid-sentence


@njit(cache=True, nogil=True)
def viterbi(
    scores: Scores,
    tokens: Arcs,
    words: Arcs,
    start: int,
    final_cost: NDArray[np.float32],
    beam: float,
    max_active: int,
) -> Lattice:
    """A node is a state of the graph at one frame, with the token last emitted or the blank."""
    blank = scores.shape[1] - 1
    states, lasts, forward = [start], [blank], [0.0]
    links = [(0, 0, 0.0, NO_WORD)][:0]
    nodes = {(0, 0): 0}
    first = 0
    for frame in scores:
        active = first + np.argsort(-np.array(forward[first:]))[:max_active]
        first, floor = len(forward), -np.inf
        nodes.clear()
        for node in active:
            if forward[node] < forward[active[0]] - beam:
                break
            moves = _moves(frame, tokens, words, states[node], lasts[node], floor - forward[node])
            floor = max(floor, forward[node] + max([move[2] for move in moves]) - beam)
            for state, token, score, word in moves:
                total = forward[node] + score
                if total < floor:
                    continue
                target = nodes.setdefault((state, token), len(forward))
                if target == len(forward):
                    states.append(state)
                    lasts.append(token)
                    forward.append(total)
                forward[target] = max(forward[target], total)
                links.append((node, target, score, word))

    finished, unfinished = -np.inf, -np.inf
    for node in range(first, len(forward)):
        for arc in range(words.first[states[node]], words.first[states[node] + 1]):
            score = -float(words.cost[arc] + final_cost[words.target[arc]])
            if score > -np.inf:
                links.append((node, len(forward), score, int(words.label[arc])))
                finished = max(finished, forward[node] + score)
            else:
                unfinished = max(unfinished, forward[node] - words.cost[arc])
    forward.append(finished)
    return Lattice(
        np.array([link[0] for link in links]),
        np.array([link[1] for link in links]),
        np.array([link[2] for link in links]),
        np.array([link[3] for link in links]),
        np.array(forward),
        unfinished,
    )


@njit(cache=True, nogil=True)
def _moves(
    frame: Scores, tokens: Arcs, words: Arcs, state: int, last: int, floor: float
) -> list[tuple[int, int, float, int]]:
    """The CTC topology: a blank, the same token held, or a new token, perhaps of a new word."""
    blank = len(frame) - 1
    moves: list[Any] = [(state, blank, np.float64(frame[blank]), NO_WORD)]
    if last != blank:
        moves.append((state, last, np.float64(frame[last]), NO_WORD))
    for way in range(words.first[state] - 1, words.first[state + 1]):
        origin, cost, word = state, 0.0, NO_WORD
        if way >= words.first[state]:
            origin, cost, word = words.target[way], words.cost[way], words.label[way]
        for arc in range(tokens.first[origin], tokens.first[origin + 1]):
            token = tokens.label[arc]
            score = frame[token] - tokens.cost[arc] - cost
            if score >= floor and token != last:
                moves.append((np.int64(tokens.target[arc]), np.int64(token), score, word))
    return moves
