"""Compiles a grammar's automaton into the graph that the search walks.

The lexicon is composed in letter by letter, and the result is determinized and minimized, so that
words share prefixes and weights come early. Tokens are then laid over the letters, which offers
every way of splitting a word into tokens. The search itself applies the CTC topology.
"""

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

import kaldifst
import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.errors import UserError
from ivr.grammar.automaton import ANY_WORD, FINAL, Automaton
from ivr.pronunciation.dictionary import Pronouncer
from ivr.recognizer.fst import Arcs, Fst, from_lines, input_side, to_arrays
from ivr.recognizer.lexicon import spellings

MAX_WORD_STATES = 100_000

#: Token labels that stand for the frame's best token, if it starts a word or goes on with one.
ANY_START, ANY_REST = -1, -2

_LETTERS = {letter: label for label, letter in enumerate(" 'abcdefghijklmnopqrstuvwxyz^*", start=1)}
_SPACE = _LETTERS[" "]
_FIRST_WORD = len(_LETTERS) + 1  # labels from here on mark the end of a word
_JOINED_COST = 3.0  # the model may run a word on from the last: "voicemail", "abc"


class SearchGraph(NamedTuple):
    """A word's tokens come first, then one word arc, labelled with its place in the vocabulary."""

    tokens: Arcs
    words: Arcs
    joins: Arcs  # free moves from the end of a word arc, or from the start, into a loop
    start: int
    final_cost: NDArray[np.float32]


class TokenTrie:
    """The model's tokens, by their letters."""

    def __init__(self, tokens: list[str]) -> None:
        labels = {token: label for label, token in enumerate(tokens) if token}
        labels |= {"^": ANY_START, "*": ANY_REST}
        prefixes = sorted({token[:end] for token in labels for end in range(len(token) + 1)})
        nodes = {prefix: node for node, prefix in enumerate(prefixes)}
        self.child = np.zeros((len(nodes), _FIRST_WORD), np.int32)
        self.token = np.array([labels.get(prefix, 0) for prefix in prefixes], np.int32)
        for prefix in prefixes[1:]:
            self.child[nodes[prefix[:-1]], _LETTERS[prefix[-1]]] = nodes[prefix]


def compile_graph(automaton: Automaton, pronouncer: Pronouncer, trie: TokenTrie) -> SearchGraph:
    lexicon = from_lines(_lexicon_lines(automaton, pronouncer))
    kaldifst.arcsort(lexicon, "olabel")  # unsorted, the matched side overruns a table in C++
    composed = kaldifst.compose(lexicon, _word_graph(automaton), "left", connect=False)
    spelled = kaldifst.determinize(input_side(composed))
    kaldifst.minimize(spelled)
    arcs, final_cost = to_arrays(spelled)
    is_word = arcs.label >= _FIRST_WORD
    is_join = arcs.label >= _FIRST_WORD + len(automaton.vocabulary)
    words, joins = arcs.where(is_word & ~is_join), _closed(arcs.where(is_join))
    np.minimum.at(final_cost, joins.sources(), joins.cost + final_cost[joins.target])
    tokens = Arcs(*_lay_tokens(arcs.where(~is_word), spelled.start, trie.child, trie.token))
    words = words._replace(label=words.label - _FIRST_WORD)
    return SearchGraph(tokens, words, joins, spelled.start, final_cost)


def _closed(joins: Arcs) -> Arcs:
    """With an arc for each chain of arcs, so that the search follows only one."""
    sources, closed = joins.sources(), []
    for origin in np.unique(sources).tolist():
        costs: dict[int, float] = {}
        queue = [(0.0, origin)]
        while queue:
            cost, state = heapq.heappop(queue)
            if state not in costs:
                costs[state] = cost
                for arc in range(joins.first[state], joins.first[state + 1]):
                    heapq.heappush(queue, (cost + float(joins.cost[arc]), int(joins.target[arc])))
        closed += [(origin, state, cost) for state, cost in costs.items() if state != origin]
    source, target, cost_of = np.array(closed).reshape(-1, 3).T
    first = np.searchsorted(source, np.arange(len(joins.first))).astype(np.int32)
    return Arcs(first, target.astype(np.int32), target.astype(np.int32), cost_of.astype(np.float32))


def _word_graph(automaton: Automaton) -> Fst:
    """The way into each loop gets a label of its own, as Kaldi's disambiguation symbols do.

    Without them, two loops over the same words at different costs could never be determinized,
    and a long list would be copied after each carrier phrase.
    """
    labels = {None: 0} | {word: label for label, word in enumerate(automaton.vocabulary, start=1)}
    lines = [f"{len(automaton.arcs)} {automaton.start} 0 0"]  # the first line names the start
    for state, arcs in enumerate(automaton.arcs):
        for word, target, cost in arcs:
            label = (
                len(labels) + automaton.loops[state] if state in automaton.loops else labels[word]
            )
            lines.append(f"{state} {target} {label} {label} {cost:.2f}")
    graph = from_lines([*lines, str(FINAL)])
    try:
        kaldifst.determinize_star(graph, max_states=MAX_WORD_STATES)
    except RuntimeError:
        raise UserError(
            f"the grammar is too ambiguous: it needs over {MAX_WORD_STATES:,} states"
        ) from None
    kaldifst.connect(graph)
    kaldifst.minimize(graph)
    return graph


def _lexicon_lines(automaton: Automaton, pronouncer: Pronouncer) -> Iterator[str]:
    """A loop of spellings. Each gives its word at once, and ends in a mark that names it."""
    vocabulary = automaton.vocabulary
    pronouncer.learn(word for word in vocabulary if word != ANY_WORD)
    state = 0
    for index, word in enumerate(vocabulary):
        ways = {"^": 0.0} if word == ANY_WORD else spellings(word, pronouncer)
        for spelling, cost in ways.items():
            letters = spelling if word == ANY_WORD else f" {spelling}"
            yield f"0 {state + 1} {_LETTERS[letters[0]]} {index + 1} {cost}"
            for letter in letters[1:]:
                state += 1
                yield f"{state} {state + 1} {_LETTERS[letter]} 0"
            state += 1
            yield f"{state} 0 {_FIRST_WORD + index} 0"
            if word == ANY_WORD:
                yield f"{state} {state} {_LETTERS['*']} 0"
    for index in {len(vocabulary) + number for number in automaton.loops.values()}:
        yield f"0 0 {_FIRST_WORD + index} {index + 1}"
    yield "0"


@njit(cache=True, nogil=True)
def _lay_tokens(
    letters: Arcs, start: int, child: NDArray[np.int32], token: NDArray[np.int32]
) -> tuple[NDArray[Any], ...]:
    """An arc for every token that spells a path of `letters`."""
    first = np.zeros_like(letters.first)
    labels, targets, costs = [], [], []
    for origin in range(len(first) - 1):
        stack: list[Any] = [(origin, 0, 0.0)]
        while stack:
            state, node, before = stack.pop()
            for arc in range(letters.first[state], letters.first[state + 1]):
                target, cost = np.int64(letters.target[arc]), before + letters.cost[arc]
                if letters.label[arc] == _SPACE and node == 0 and state != start:
                    stack.append((target, 0, cost + _JOINED_COST))
                deeper = child[node, letters.label[arc]]
                if deeper:
                    stack.append((target, np.int64(deeper), cost))
                    if token[deeper]:
                        labels.append(token[deeper])
                        targets.append(letters.target[arc])
                        costs.append(cost)
        first[origin + 1] = len(labels)
    return first, np.array(labels), np.array(targets), np.array(costs).astype(np.float32)
