"""The spellings of the language model's words, as a tree of letters."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.recognizer.transcription.network import Ids, Logs

ROOT = 0
NOWHERE = -1

Letters = NDArray[np.uint8]

_NODE_COLUMNS = 6
_WITHIN_WORD = 0.6  # a word's later tokens follow in part from its first


class Spelling(NamedTuple):
    letters: str  # with no spaces
    word: int
    cost: float  # zero for the word's own
    promise: float  # about what the word will score; the search grants it letter by letter
    splits: bool  # whether it may be heard as several words: "care pass"


class Tree(NamedTuple):
    """A node's children are a linked list, and so are the spellings that end at it."""

    letter: Letters
    child: Ids
    sibling: Ids
    promise: Logs
    splits: NDArray[np.bool_]  # whether any spelling through it may be split
    ending: Ids
    # For each spelling:
    word: Ids
    cost: Logs
    may_split: NDArray[np.bool_]
    next_ending: Ids


class Rarity:
    """How unlikely a word is in English at large, in nats, by the acoustic model's own tokens.

    They are listed from the commonest down, so Zipf's law gives each a probability.
    """

    def __init__(self, tokens: Sequence[str]) -> None:
        self._longest = max(map(len, tokens))
        self._costs = {
            token: math.log(4 * (20 + rank)) * (1 if token[0] == " " else _WITHIN_WORD)
            for rank, token in enumerate(tokens)
            if token
        }

    def __call__(self, word: str) -> float:
        text, best = f" {word}", [0.0]
        for end in range(1, len(text) + 1):
            starts = range(max(0, end - self._longest), end)
            best.append(min(best[s] + self._costs.get(text[s:end], math.inf) for s in starts))
        return best[-1]


def letters_of(texts: Sequence[str]) -> tuple[Letters, Ids]:
    """All the letters, and where each text's begin and end."""
    letters = np.frombuffer("".join(texts).encode(), np.uint8).copy()
    return letters, np.cumsum([0, *map(len, texts)], dtype=np.int64)


def bare_tree() -> Tree:
    nowhere = np.full(1, NOWHERE, np.int64)
    zero, no = np.zeros(1, np.float32), np.zeros(1, np.bool_)
    nodes = np.zeros(1, np.uint8), nowhere, nowhere, zero, no, nowhere
    return Tree(*nodes, nowhere[:0], zero[:0], no[:0], nowhere[:0])


def grown(tree: Tree, spellings: Sequence[Spelling]) -> Tree:
    """A copy of `tree` that has `spellings` too."""
    texts, words, costs, promises, splits = zip(*spellings, strict=True)
    letters, bounds = letters_of(texts)
    nodes: list[Any] = [np.pad(column, (0, len(letters))) for column in tree[:_NODE_COLUMNS]]
    added = words, costs, splits, [NOWHERE] * len(words)
    endings: list[Any] = [
        np.append(a, np.array(b, a.dtype)) for a, b in zip(tree[_NODE_COLUMNS:], added, strict=True)
    ]
    size = _insert(Tree(*nodes, *endings), len(tree.letter), letters, bounds, np.array(promises))
    return Tree(*(column[:size].copy() for column in nodes), *endings)


@njit(cache=True, nogil=True, inline="always")
def descend(tree: Tree, node: int, letter: int) -> int:
    below = tree.child[node]
    while below != NOWHERE and tree.letter[below] != letter:
        below = tree.sibling[below]
    return int(below)


@njit(cache=True, nogil=True)
def _insert(tree: Tree, size: int, letters: Letters, bounds: Ids, promises: Logs) -> int:
    for index in range(len(promises)):
        node, spelling = ROOT, len(tree.word) - len(promises) + index
        start, end = bounds[index], bounds[index + 1]
        for at in range(start, end):
            below = descend(tree, node, letters[at])
            if below == NOWHERE:
                below, size = size, size + 1
                tree.letter[below], tree.sibling[below] = letters[at], tree.child[node]
                tree.child[below] = tree.ending[below] = NOWHERE
                tree.child[node] = below
            node = below
            share = (at + 1 - start) / (end - start)
            tree.promise[node] = max(tree.promise[node], promises[index] * share)
            tree.splits[node] |= tree.may_split[spelling]
        tree.next_ending[spelling], tree.ending[node] = tree.ending[node], spelling
    return size
