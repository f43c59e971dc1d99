"""A tree as a finite automaton over words. The search graph is made from it."""

from collections.abc import Iterable
from functools import cached_property

from ivr.errors import UserError
from ivr.grammar.expression import Choice, Expression, Repeat, Rule, Sequence, Word
from ivr.grammar.words import Words

MAX_STATES = 1_000_000
FINAL = 0

Arc = tuple[str | None, int]  # a word, or None for no word; and the next state


class Automaton:
    """Built from the end backwards, so that phrases which end alike share their states."""

    def __init__(self, root: Expression) -> None:
        self.arcs: list[list[Arc]] = [[]]
        self._entries: dict[tuple[Expression, int], int] = {}
        self.start = self._state([self._arc(root, FINAL)])
        self._entries.clear()

    def _state(self, arcs: list[Arc]) -> int:
        if len(self.arcs) >= MAX_STATES:
            raise UserError(f"the grammar is too large: it needs over {MAX_STATES:,} states")
        self.arcs.append(arcs)
        return len(self.arcs) - 1

    def _arc(self, node: Expression, then: int) -> Arc:
        """An arc that matches `node` and goes on to the state `then`."""
        match node:
            case Word(text):
                return text, then
            case Rule(_, body):
                return self._arc(body, then)
            case Sequence(items):
                arc: Arc = None, then
                for item in reversed(items):
                    arc = self._arc(item, self._source(arc))
                return arc
        if (node, then) not in self._entries:
            entry = self._entries[node, then] = self._state([])
            if isinstance(node, Choice):
                self.arcs[entry] += [self._arc(item, then) for item in node.items]
            else:
                self.arcs[entry].append(self._repeat(node, then))
        return None, self._entries[node, then]

    def _source(self, arc: Arc) -> int:
        return arc[1] if arc[0] is None else self._state([arc])

    def _repeat(self, node: Repeat, then: int) -> Arc:
        state = then
        if node.most is None:
            state = self._state([(None, then)])
            self.arcs[state].append(self._arc(node.item, state))
        else:
            for _ in range(node.most - node.least):
                state = self._state([(None, then), self._arc(node.item, state)])
        for _ in range(node.least):
            state = self._source(self._arc(node.item, state))
        return None, state

    def _closure(self, states: Iterable[int]) -> set[int]:
        reached = set(states)
        stack = list(reached)
        while stack:
            for word, target in self.arcs[stack.pop()]:
                if word is None and target not in reached:
                    reached.add(target)
                    stack.append(target)
        return reached

    def _moves(self, states: Iterable[int]) -> dict[str, list[int]]:
        moves: dict[str, list[int]] = {}
        for state in states:
            for word, target in self.arcs[state]:
                if word is not None:
                    moves.setdefault(word, []).append(target)
        return moves

    @cached_property
    def _first_moves(self) -> dict[str, list[int]]:
        return self._moves(self._closure([self.start]))

    @property
    def has_sentences(self) -> bool:
        return bool(self._first_moves)

    def after(self, words: Words) -> set[int]:
        states = self._closure(self._first_moves.get(words[0], ()))
        for word in words[1:]:
            states = self._closure(self._moves(states).get(word, ()))
        return states

    def may_follow(self, words: Words) -> bool:
        return bool(self._moves(self.after(words)))

    def extensions(self, words: Words, limit: int) -> list[Words] | None:
        """The sentences that start with `words`, or None if they take over `limit` steps."""
        found, stack = [], [(words, self.after(words))]
        for _ in range(limit):
            words, states = stack.pop()
            if FINAL in states:
                found.append(words)
            stack += (((*words, w), self._closure(to)) for w, to in self._moves(states).items())
            if not stack:
                return found
            if len(stack) > limit:
                break
        return None
