"""Matches words against a tree, and gives their meanings."""

from typing import NamedTuple

from ivr.grammar.expression import (
    Choice,
    Expression,
    Match,
    Repeat,
    Rule,
    Said,
    Sequence,
    Word,
)
from ivr.grammar.words import Words

MAX_WORDS = 100
_MAX_PARSES = 8  # kept for each span, so that ambiguity cannot explode
_INDEXED_CHOICE = 8


class Parse(NamedTuple):
    end: int
    parts: tuple[Said, ...] = ()


class Parser:
    """Top down, with a chart. Earlier alternatives win."""

    def __init__(self, root: Expression) -> None:
        self._root = root
        self._indexes: dict[Choice, dict[str | None, list[int]]] = {}
        self._firsts: dict[Expression, frozenset[str | None]] = {}

    def parse(self, words: Words) -> list[Parse]:
        if len(words) > MAX_WORDS:
            return []
        return [p for p in _Chart(self, words).parses(self._root, 0) if p.end == len(words)]

    def candidates(self, node: Choice, word: str | None) -> list[int]:
        """Those alternatives that may start with `word`, found by index in a long list."""
        if len(node.items) < _INDEXED_CHOICE:
            return list(range(len(node.items)))
        if node not in self._indexes:
            index: dict[str | None, list[int]] = {}
            for position, item in enumerate(node.items):
                for first in self._first(item):
                    index.setdefault(first, []).append(position)
            self._indexes[node] = index
        return sorted({*self._indexes[node].get(word, ()), *self._indexes[node].get(None, ())})

    def _first(self, node: Expression) -> frozenset[str | None]:
        """The words that `node` may start with. None stands for "cannot tell"."""
        match node:
            case Word(text):
                return frozenset([text])
            case Sequence(items) if items:
                return self._first(items[0])
            case Rule(_, body):
                return self._first(body)
            case Choice(items):
                if node not in self._firsts:
                    self._firsts[node] = frozenset().union(*map(self._first, items))
                return self._firsts[node]
        return frozenset([None])


class _Chart:
    def __init__(self, parser: Parser, words: Words) -> None:
        self._parser = parser
        self._words = words
        self._found: dict[tuple[Expression, int], list[Parse]] = {}

    def parses(self, node: Expression, start: int) -> list[Parse]:
        word = self._words[start] if start < len(self._words) else None
        if isinstance(node, Word):
            return [Parse(start + 1)] if word == node.text else []
        if (node, start) not in self._found:
            match node:
                case Sequence(items):
                    found = [Parse(start)]
                    for item in items:
                        found = found and self._extend(found, item)
                case Choice(items):
                    picked = self._parser.candidates(node, word)
                    found = [parse for i in picked for parse in self.parses(items[i], start)]
                case Repeat():
                    found = self._repeat(node, start)
                case Rule():
                    found = self._rule(node, start)
            self._found[node, start] = _thin(found)
        return self._found[node, start]

    def _extend(self, sofar: list[Parse], node: Expression) -> list[Parse]:
        return _thin(
            [
                Parse(more.end, parse.parts + more.parts)
                for parse in sofar
                for more in self.parses(node, parse.end)
            ]
        )

    def _repeat(self, node: Repeat, start: int) -> list[Parse]:
        # An item that matches no words could go round for ever.
        rounds = max(node.least, len(self._words) - start + 1)
        found, latest = [], [Parse(start)]
        for count in range(rounds + 1):
            if count >= node.least:
                found += latest
            if count == node.most or not (latest := self._extend(latest, node.item)):
                break
        return found

    def _rule(self, node: Rule, start: int) -> list[Parse]:
        inner = self.parses(node.body, start)
        if node.meaning is None:
            return inner
        found = []
        for end, parts in inner:
            value = node.meaning(Match(self._words[start:end], parts))
            if value is not None:
                found.append(Parse(end, (Said(node.name, value, start, end),)))
        return found


def _thin(parses: list[Parse]) -> list[Parse]:
    if len(parses) < 2:
        return parses
    by_end: dict[int, list[Parse]] = {}
    for parse in parses:
        kept = by_end.setdefault(parse.end, [])
        if len(kept) < _MAX_PARSES and parse not in kept:
            kept.append(parse)
    return [parse for kept in by_end.values() for parse in kept]
