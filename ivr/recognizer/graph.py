"""Compiles a grammar's automaton into the graph that the search walks.

The lexicon is composed in letter by letter, and the result is determinized and minimized, so that
words share prefixes and weights come early. Tokens are then laid over the letters, which offers
every way of splitting a word into tokens. The search itself applies the CTC topology.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import kaldifst
import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.errors import UserError
from ivr.grammar.automaton import ANY_WORD, FINAL, Automaton
from ivr.grammar.locale import DEFAULT_LOCALE
from ivr.recognizer.lexicon import spellings

MAX_WORD_STATES = 200_000

_LETTERS = {letter: label for label, letter in enumerate(" 'abcdefghijklmnopqrstuvwxyz", start=1)}
_FIRST_WORD = len(_LETTERS) + 1  # labels from here on mark the end of a word


class Arcs(NamedTuple):
    """Those that leave state `s` are `first[s]` up to `first[s + 1]`."""

    first: NDArray[np.int32]
    label: NDArray[np.int32]
    target: NDArray[np.int32]
    cost: NDArray[np.float32]


@dataclass(frozen=True)
class SearchGraph:
    """A word's tokens come first, then one word arc that names it."""

    tokens: Arcs
    words: Arcs
    start: int
    final_cost: NDArray[np.float32]
    vocabulary: list[str]


class TokenTrie:
    """The model's tokens, by their letters."""

    def __init__(self, tokens: list[str]) -> None:
        prefixes = sorted({token[:end] for token in tokens for end in range(len(token) + 1)})
        nodes = {prefix: node for node, prefix in enumerate(prefixes)}
        self.child = np.zeros((len(nodes), _FIRST_WORD), np.int32)
        self.token = np.full(len(nodes), -1, np.int32)
        for prefix in prefixes[1:]:
            self.child[nodes[prefix[:-1]], _LETTERS[prefix[-1]]] = nodes[prefix]
        self.token[[nodes[token] for token in tokens]] = range(len(tokens))


def compile_graph(automaton: Automaton, trie: TokenTrie) -> SearchGraph:
    vocabulary = automaton.vocabulary
    grammar = _acceptor(_word_lines(automaton, vocabulary))
    try:
        kaldifst.determinize_star(grammar, max_states=MAX_WORD_STATES)
    except RuntimeError:
        raise UserError(
            f"the grammar is too ambiguous: it needs over {MAX_WORD_STATES:,} states"
        ) from None
    kaldifst.minimize(grammar)
    spelled = kaldifst.determinize(_acceptor(_letter_lines(grammar, vocabulary)))
    kaldifst.minimize(spelled)

    source, target, label, cost, final_cost = _table(spelled)
    is_word = label >= _FIRST_WORD

    def arcs(picked: NDArray[np.bool_], offset: int) -> Arcs:
        first = np.searchsorted(source[picked], np.arange(len(final_cost) + 1)).astype(np.int32)
        return Arcs(first, label[picked] - offset, target[picked], cost[picked])

    tokens = Arcs(*_lay_tokens(arcs(~is_word, 0), trie.child, trie.token))
    return SearchGraph(tokens, arcs(is_word, _FIRST_WORD), spelled.start, final_cost, vocabulary)


def _acceptor(lines: Iterator[str]) -> Any:
    return kaldifst.compile("\n".join(lines), acceptor=True, keep_state_numbering=True)


def _word_lines(automaton: Automaton, vocabulary: list[str]) -> Iterator[str]:
    labels = {None: 0} | {word: label for label, word in enumerate(vocabulary, start=1)}
    yield f"{len(automaton.arcs)} {automaton.start} 0"  # the first line names the start
    for state, arcs in enumerate(automaton.arcs):
        for word, target, cost in arcs:
            if word != ANY_WORD:
                yield f"{state} {target} {labels[word]} {cost}"
    yield str(FINAL)


def _letter_lines(grammar: Any, vocabulary: list[str]) -> Iterator[str]:
    *columns, final_cost = _table(grammar)
    fresh = len(final_cost)
    arcs = zip(*(column.tolist() for column in columns), strict=True)
    for source, target, label, cost in sorted(arcs, key=lambda arc: arc[0] != grammar.start):
        for spelling, extra in spellings(vocabulary[label - 1], DEFAULT_LOCALE.pronouncer).items():
            yield f"{source} {fresh} {_LETTERS[' ']} {cost + extra}"
            for letter in spelling:
                yield f"{fresh} {fresh + 1} {_LETTERS[letter]}"
                fresh += 1
            yield f"{fresh} {target} {_FIRST_WORD + label - 1}"
            fresh += 1
    for state in np.flatnonzero(np.isfinite(final_cost)):
        yield f"{state} {final_cost[state]}"


def _table(fst: Any) -> tuple[NDArray[Any], ...]:
    """The source, target, label and cost of each arc, by source; and each state's final cost."""
    text = fst.to_str(is_acceptor=True, show_weight_one=True, fst_field_separator=" ")
    rows = [line.split() for line in text.splitlines()]
    arcs = np.array([row for row in rows if len(row) == 4], float).reshape(-1, 4)
    arcs = arcs[np.argsort(arcs[:, 0], kind="stable")]
    final_cost = np.full(fst.num_states, np.inf, np.float32)
    for state, cost in (row for row in rows if len(row) == 2):
        final_cost[int(state)] = float(cost)
    return (*arcs[:, :3].T.astype(np.int32), arcs[:, 3].astype(np.float32), final_cost)


@njit(cache=True, nogil=True)
def _lay_tokens(
    letters: Arcs, child: NDArray[np.int32], token: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]:
    """An arc for every token that spells a path of `letters`."""
    first = np.zeros_like(letters.first)
    labels, targets, costs = [], [], []
    for origin in range(len(first) - 1):
        stack = [(origin, 0, 0.0)]
        while stack:
            state, node, cost = stack.pop()
            for arc in range(letters.first[state], letters.first[state + 1]):
                deeper = child[node, letters.label[arc]]
                if deeper:
                    stack.append((int(letters.target[arc]), int(deeper), cost + letters.cost[arc]))
                    if token[deeper] >= 0:
                        labels.append(token[deeper])
                        targets.append(letters.target[arc])
                        costs.append(cost + letters.cost[arc])
        first[origin + 1] = len(labels)
    return first, np.array(labels), np.array(targets), np.array(costs).astype(np.float32)
