"""The first pass: a beam-pruned Viterbi search that keeps its surviving paths as a lattice."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.models.acoustic import Scores
from ivr.recognizer.graph import SearchGraph

NO_WORD = -1
#: The last two nodes: where paths end that stop after a word in mid-sentence, and the others.
UNFINISHED, FINISHED = -2, -1


class Lattice(NamedTuple):
    """Links in time order. Node 0 is the start."""

    source: NDArray[np.int64]
    target: NDArray[np.int64]
    score: NDArray[np.float64]
    word: NDArray[np.int64]  # the word that ended just before the link
    token: NDArray[np.int64]  # of each node
    forward: NDArray[np.float64]  # the best score up to each node


@njit(cache=True, nogil=True)
def viterbi(scores: Scores, blank: int, graph: SearchGraph, beam: float, width: int) -> Lattice:
    """A node is a state of the graph at one frame, with the token last emitted or the blank.

    A negative token label counts from the end of a frame's scores. At most `width` nodes of a
    frame go on to the next.
    """
    states, lasts, forward = [graph.start], [blank], [0.0]
    links: list[Any] = [(0, 0, 0.0, NO_WORD)][:0]
    moves = [(0, 0, 0.0, NO_WORD)]
    nodes = {(0, 0): 0}
    first = 0
    for frame in scores:
        active = first + np.argsort(-np.array(forward[first:]))[:width]
        first, floor = len(forward), -np.inf
        nodes.clear()
        for node in active:
            if forward[node] < forward[active[0]] - beam:
                break
            best = _moves(
                frame, blank, graph, states[node], lasts[node], floor - forward[node], moves
            )
            floor = max(floor, forward[node] + best - beam)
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

    words, end = graph.words, len(forward)
    forward += [-np.inf, -np.inf]
    lasts += [blank, blank]
    for node in range(first, end):
        for arc in range(words.first[states[node]], words.first[states[node] + 1]):
            final_cost = graph.final_cost[words.target[arc]]
            target = end + (final_cost < np.inf)
            score = -np.float64(words.cost[arc]) - (final_cost if final_cost < np.inf else 0.0)
            links.append((node, target, score, np.int64(words.label[arc])))
            forward[target] = max(forward[target], forward[node] + score)
    return Lattice(
        np.array([link[0] for link in links]),
        np.array([link[1] for link in links]),
        np.array([link[2] for link in links]),
        np.array([link[3] for link in links]),
        np.array(lasts),
        np.array(forward),
    )


@njit(cache=True, nogil=True, inline="always")
def _moves(
    frame: Scores,
    blank: int,
    graph: SearchGraph,
    state: int,
    last: int,
    floor: float,
    moves: list[Any],
) -> Any:
    """The CTC topology: a blank, the same token held, or a new token, perhaps of a new word.

    Fills `moves` with those that score above `floor`, and gives the best score.
    """
    tokens, words, joins = graph.tokens, graph.words, graph.joins
    moves.clear()
    moves.append((state, blank, np.float64(frame[blank]), NO_WORD))
    if last != blank:
        moves.append((state, last, np.float64(frame[last]), NO_WORD))
    best = max(moves[0][2], moves[-1][2])
    for way in range(words.first[state] - 1, words.first[state + 1]):
        after, spent, word = state, 0.0, NO_WORD
        if way >= words.first[state]:
            after, spent, word = words.target[way], words.cost[way], words.label[way]
        for join in range(joins.first[after] - 1, joins.first[after + 1]):
            origin, cost = after, spent
            if join >= joins.first[after]:
                origin, cost = joins.target[join], spent + joins.cost[join]
            for arc in range(tokens.first[origin], tokens.first[origin + 1]):
                token = tokens.label[arc]
                score = frame[token] - tokens.cost[arc] - cost
                if score >= floor and (token != last or token < 0):
                    moves.append((np.int64(tokens.target[arc]), np.int64(token), score, word))
                    best = max(best, score)
    return best
