"""The language model as arrays for the search: a back-off automaton, and one for each class.

The acoustic model has learned English at large already. So a word scores by how much likelier it
is here than there, which is its *gain*, and a word that the site has never used scores zero.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.errors import UserError
from ivr.grammar.arpa import END, START, Ngrams
from ivr.grammar.automaton import ANY_WORD, FINAL, Automaton
from ivr.grammar.words import Words

Ids = NDArray[np.int64]
Logs = NDArray[np.float32]

UNKNOWN = -1  # as a word
OUTSIDE = -1  # as a state of a class
MAX_CLASS_STATES = 500_000
_CUT_SHORT = -10.0  # the log probability of leaving a class in the middle of a value
_WORD_ODDS = -2.0  # in nats, that a word comes from the site's wording and not from all English
_CACHE_SHARE = 0.1
_TINY = 1e-30


class Network(NamedTuple):
    """The arcs that leave state `s` are `first[s]` up to `first[s + 1]`, in order of word.

    State 0 has the unigrams. An n-gram state backs off to `lower`, and a class's state ends it.
    """

    first: Ids
    word: Ids
    target: Ids
    weight: Logs
    lower: Ids
    leaving: Logs  # the weight of backing off, or of ending
    classes: Ids  # a row for each: its word, and its first state
    ends: Ids  # the state that a sentence starts in, and the word that ends it
    rarity: Logs  # of each word: how unlikely it is in English at large
    confirmed: Ids  # the words in this call's cache


_State = tuple[list[tuple[int, int, float]], int, float]  # its arcs, `lower` and `leaving`


def compile_network(
    ngrams: Ngrams, classes: Mapping[str, Automaton], ids: Mapping[str, int], rarity: Logs
) -> Network:
    states, start = _ngram_states(ngrams, ids)
    entries = []
    for name, automaton in classes.items():
        entries.append((ids[name], len(states)))
        states += list(_class_states(name, automaton, ids, len(states)))
    arcs = np.array([arc for state in states for arc in sorted(state[0])])
    return Network(
        np.cumsum([0, *(len(state[0]) for state in states)], dtype=np.int64),
        arcs[:, 0].astype(np.int64),
        arcs[:, 1].astype(np.int64),
        arcs[:, 2].astype(np.float32),
        np.array([state[1] for state in states], np.int64),
        np.array([state[2] for state in states], np.float32),
        np.array(entries, np.int64).reshape(-1, 2),
        np.array([start, ids[END]], np.int64),
        rarity,
        np.zeros(0, np.int64),
    )


def _ngram_states(ngrams: Ngrams, ids: Mapping[str, int]) -> tuple[list[_State], int]:
    histories = {history: state for state, history in enumerate([(), *ngrams.backoff])}

    def state_of(words: Words) -> int:
        return histories[words] if words in histories else state_of(words[1:])

    states: list[_State] = [
        ([], state_of(history[1:]), math.log(ngrams.backoff.get(history, 1.0)))
        for history in histories
    ]
    for ngram, probability in ngrams.listed.items():
        arc = ids[ngram[-1]], state_of(ngram), math.log(probability + _TINY)
        states[histories[ngram[:-1]]][0].append(arc)
    return states, state_of((START,))


def _class_states(
    name: str, automaton: Automaton, ids: Mapping[str, int], offset: int
) -> Iterator[_State]:
    """By the subset construction, with all the ways on from a state equally likely."""
    subsets = [frozenset([automaton.start])]
    numbers = {subsets[0]: offset}
    for subset in subsets:
        moves: dict[str, set[int]] = defaultdict(set)
        reached, stack = set(subset), list(subset)
        while stack:
            for word, target, _ in automaton.arcs[stack.pop()]:
                if word is None and target not in reached:
                    reached.add(target)
                    stack.append(target)
                elif word is not None and word != ANY_WORD:
                    moves[word].add(target)
        share = -math.log(max(1, len(moves) + (FINAL in reached)))
        arcs = []
        for word, targets in moves.items():
            if (after := frozenset(targets)) not in numbers:
                numbers[after] = offset + len(subsets)
                subsets.append(after)
            arcs.append((ids[word], numbers[after], share))
        if len(subsets) > MAX_CLASS_STATES:
            raise UserError(f"slot {name} is too large: it needs over {MAX_CLASS_STATES:,} states")
        yield arcs, 0, share if FINAL in reached else _CUT_SHORT


def best_chances(network: Network) -> Logs:
    """Roughly each word's log probability where it is to be expected, for the search to aim by."""
    chances = np.full(len(network.rarity), -np.inf, np.float32)
    unigrams = slice(network.first[1])
    chances[network.word[unigrams]] = network.weight[unigrams]
    if len(network.classes):
        members = slice(network.first[network.classes[0, 1]], None)
        np.maximum.at(chances, network.word[members], network.weight[members])
    return chances


@njit(cache=True, nogil=True)
def _arc(network: Network, state: int, word: int) -> int:
    low, high = network.first[state], network.first[state + 1]
    arc = low + np.searchsorted(network.word[low:high], word)
    return int(arc) if arc < high and network.word[arc] == word else -1


@njit(cache=True, nogil=True)
def _predict(network: Network, state: int, word: int) -> tuple[float, int]:
    """The n-gram's log probability of `word`, and the state after it."""
    weight, arc = 0.0, _arc(network, state, word)
    while arc < 0 < state:
        weight += network.leaving[state]
        state = network.lower[state]
        arc = _arc(network, state, word)
    return (-np.inf, 0) if arc < 0 else (weight + network.weight[arc], network.target[arc])


@njit(cache=True, nogil=True)
def successors(
    network: Network, state: int, inside: int, word: int
) -> list[tuple[float, int, int]]:
    """Each way to take `word`, as its gain and the two states after it.

    It may be a word of its own, open a class, or go on with the class that we are `inside`.
    """
    left = 0.0 if inside == OUTSIDE else float(network.leaving[inside])
    if word == UNKNOWN:
        return [(left, 0, OUTSIDE)]
    rarity = float(network.rarity[word])
    chance, after = _predict(network, state, word)
    if len(network.confirmed):
        cached = _CACHE_SHARE * (network.confirmed == word).mean()
        chance = np.log((1 - _CACHE_SHARE) * np.exp(chance) + cached + _TINY)
    ways = [(left + np.logaddexp(0.0, _WORD_ODDS + chance + rarity), after, OUTSIDE)]
    for index in range(len(network.classes)):
        arc = _arc(network, network.classes[index, 1], word)
        if arc >= 0:
            chance, after = _predict(network, state, network.classes[index, 0])
            gain = left + chance + network.weight[arc] + rarity
            ways.append((gain, after, network.target[arc]))
    arc = -1 if inside == OUTSIDE else _arc(network, inside, word)
    if arc >= 0:
        ways.append((rarity + network.weight[arc], state, network.target[arc]))
    return ways


def sentence_gain(network: Network, words: Sequence[int]) -> float:
    """Summed over every way to read `words` as classes, and with the end of the sentence."""
    gains = {(int(network.ends[0]), OUTSIDE): 0.0}
    for word in (*words, int(network.ends[1])):
        reached: dict[tuple[int, int], float] = defaultdict(lambda: -math.inf)
        for states, before in gains.items():
            for gain, state, inside in successors(network, *states, word):
                reached[state, inside] = np.logaddexp(reached[state, inside], before + gain)
        gains = reached
    return float(np.logaddexp.reduce([*gains.values()]))
