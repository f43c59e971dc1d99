"""The first pass: a CTC prefix beam search that may spell anything, and scores the words it knows.

Paths with the same letters are added up, however they split them into tokens or frames.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.models.acoustic import Scores
from ivr.recognizer.transcription.network import OUTSIDE, UNKNOWN, Ids, Network, successors
from ivr.recognizer.transcription.vocabulary import NOWHERE, ROOT, Letters, Tree, descend

NO_WORD = -2

# In nats.
_BEAM = 16.0
_UNKNOWN_BEAM = 6.0  # a token this far behind a frame's best is tried only within a known word
_MAX_TOKENS = 48  # a frame
_MAX_PATHS = 40
_PLAIN_PATHS = 8  # more are kept for what they have scored, in case no promise comes true
_SPLIT_COST = 1.0
_HASH = 1_000_003


class Tokens(NamedTuple):
    letters: Letters
    bounds: Ids
    starts_word: NDArray[np.bool_]


class Path(NamedTuple):
    score: float
    gain: float  # the language model's part of the score
    said: int  # a hash of the words and letters so far
    state: int
    inside: int
    node: int
    split: bool  # whether a space has been passed over in this word
    step: int  # the last in the trail
    closed: int  # the word that it has ended since that step


Move = tuple[Path, int, bool]  # with the token that it now holds, and whether that is new
Step = tuple[int, int, int]  # the step before, the word that ended, and the token that followed


@njit(cache=True, nogil=True)
def search(
    scores: Scores, tokens: Tokens, tree: Tree, network: Network, weight: float
) -> tuple[list[Path], list[Step]]:
    """The paths that survive, and the trail that they lead back along."""
    blank = scores.shape[1] - 1
    start = Path(0.0, 0.0, 0, network.ends[0], OUTSIDE, ROOT, False, 0, NO_WORD)
    paths, lasts, trail = [start], [blank], [(0, NO_WORD, blank)]
    for frame in scores:
        best = frame.max()
        likely = np.flatnonzero(frame[:blank] > best - _BEAM)
        likely = likely[_highest(frame[likely].astype(np.float64), _MAX_TOKENS)]
        moves = [(start, blank, False)][:0]
        for index, path in enumerate(paths):
            for held in (blank, lasts[index]):
                stayed = _moved(path, frame[held], path.said, path.node, path.split)
                moves.append((stayed, held, False))
                if lasts[index] == blank:
                    break
            ended = _ended(path, tree, network, weight)
            for token in likely:
                if token != lasts[index]:
                    strays = frame[token] > best - _UNKNOWN_BEAM
                    _emit(moves, path, ended, int(token), frame[token], strays, tokens, tree)
        paths, lasts = _survivors(moves, tree, trail)
    return [whole for path in paths for whole in _ended(path, tree, network, weight)], trail


@njit(cache=True, nogil=True, inline="always")
def _emit(
    moves: list[Move],
    path: Path,
    ended: list[Path],
    token: int,
    score: float,
    strays: bool,
    tokens: Tokens,
    tree: Tree,
) -> None:
    """Adds the ways to take a new token. One that `strays` may leave the known spellings."""
    opens = tokens.starts_word[token]
    for index in range(len(ended) if opens else 0):
        on = _spelled(ended[index], score, token, False, tokens, tree)
        if strays or on.node != NOWHERE:
            moves.append((on, token, True))
    if not opens or (path.node > ROOT and tree.splits[path.node]):
        on = _spelled(path, score - _SPLIT_COST * opens, token, opens, tokens, tree)
        if (strays and not on.split) or on.node != NOWHERE:
            moves.append((on, token, True))


@njit(cache=True, nogil=True)
def _highest(values: NDArray[np.float64], count: int) -> NDArray[np.int64]:
    return np.argsort(-values)[:count]


@njit(cache=True, nogil=True)
def _moved(path: Path, score: float, said: int, node: int, split: bool) -> Path:
    return Path(
        path.score + score,
        path.gain,
        said,
        path.state,
        path.inside,
        node,
        split,
        path.step,
        path.closed,
    )


@njit(cache=True, nogil=True, inline="always")
def _spelled(path: Path, score: float, token: int, split: bool, tokens: Tokens, tree: Tree) -> Path:
    said, node = path.said, path.node
    for at in range(tokens.bounds[token], tokens.bounds[token + 1]):
        said = said * _HASH + tokens.letters[at]
        if node != NOWHERE:
            node = descend(tree, node, tokens.letters[at])
    return _moved(path, score, said, node, split or path.split)


@njit(cache=True, nogil=True)
def _ended(path: Path, tree: Tree, network: Network, weight: float) -> list[Path]:
    """`path` with its last word ended, as each word that its letters may spell."""
    if path.node == ROOT:
        return [path]
    words, as_spelled = [(UNKNOWN, 0.0)][:0], path.split
    spelling = NOWHERE if path.node == NOWHERE else tree.ending[path.node]
    while spelling != NOWHERE:
        if tree.may_split[spelling] or not path.split:
            words.append((tree.word[spelling], np.float64(tree.cost[spelling])))
            as_spelled |= tree.cost[spelling] == 0
        spelling = tree.next_ending[spelling]
    if not as_spelled:
        words.append((UNKNOWN, 0.0))
    ended = []
    for word, cost in words:
        for gain, state, inside in successors(network, path.state, path.inside, word):
            score, said = path.score + weight * gain - cost, path.said * _HASH - word - 2
            total = path.gain + weight * gain
            ended.append(Path(score, total, said, state, inside, ROOT, False, path.step, word))
    return ended


@njit(cache=True, nogil=True)
def _survivors(moves: list[Move], tree: Tree, trail: list[Step]) -> tuple[list[Path], list[int]]:
    """Merges and prunes `moves`, and adds their new tokens to `trail`."""
    plain = np.array([move[0].score for move in moves])
    promise = np.array([float(tree.promise[max(move[0].node, ROOT)]) for move in moves])
    floor, merged = plain.max() - _BEAM, {0: 0}
    merged.clear()
    for index, (path, last, _) in enumerate(moves):
        if plain[index] + promise[index] > floor:
            key = ((path.said * _HASH + path.state) * _HASH + path.inside) * _HASH + last
            first = merged.setdefault(2 * key + path.split, index)
            if first != index:
                plain[first] = np.logaddexp(plain[first], plain[index])
    distinct = np.array(list(merged.values()))
    kept = np.zeros(len(distinct), np.bool_)
    kept[_highest(plain[distinct], _PLAIN_PATHS)] = True
    kept[_highest(plain[distinct] + promise[distinct], _MAX_PATHS)] = True
    paths, lasts = [], []
    for index in distinct[kept]:
        path, last, is_new = moves[index]
        if is_new:
            trail.append((path.step, path.closed, last))
        step = len(trail) - 1 if is_new else path.step
        paths.append(
            Path(
                plain[index],
                path.gain,
                path.said,
                path.state,
                path.inside,
                path.node,
                path.split,
                step,
                NO_WORD,
            )
        )
        lasts.append(last)
    return paths, lasts
