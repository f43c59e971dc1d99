"""The notation of a phrase: (a | b), [optional], {slot}, <rule>, + and /2/ weights."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedInput

from ivr.errors import SourceError, UserError
from ivr.grammar.expression import Expression, Repeat, optional, sequence, weighted
from ivr.grammar.words import spoken
from ivr.source.text import Text

Lookup = Callable[[Text], Expression]
Weighted = tuple[Expression, float]

MAX_NESTING = 30

_SYNTAX = r"""
choice: sequence ("|" sequence)*
sequence: WEIGHT? item+
?item: atom | atom "+" -> repeat
?atom: WORDS -> words | SLOT -> slot | RULE -> rule | "(" choice ")" | "[" choice "]" -> optional
WEIGHT.2: /\/\d*\.?\d+\//
WORDS: /[^\s()\[\]{}<>|+]+( +(?![^\s()\[\]{}<>|+]+\s*\+)[^\s()\[\]{}<>|+]+)*/
SLOT: /\{[^{}]+\}/
RULE: /<[^<>]+>/
%ignore /\s+/
"""


@cache
def _parser() -> Lark:
    return Lark(_SYNTAX, start="choice", parser="lalr")


class _Builder:
    def __init__(self, phrase: Text, slot: Lookup, rule: Lookup) -> None:
        self._place = phrase.place
        self._lookups = {"slot": slot, "rule": rule}

    def alternatives(self, tree: Any, depth: int) -> list[Weighted]:
        if depth > MAX_NESTING:
            raise UserError(f"brackets are nested more than {MAX_NESTING} deep")
        found = []
        for items in (child.children for child in tree.children):
            weight = float(items.pop(0)[1:-1]) if isinstance(items[0], Token) else 1.0
            found.append((sequence(self._item(item, depth + 1) for item in items), weight))
        return found

    def _item(self, tree: Any, depth: int) -> Expression:
        inner = tree.children[0]
        match tree.data:
            case "words":
                return spoken(inner)
            case "choice":
                return weighted(self.alternatives(tree, depth))
            case "optional":
                return optional(self._item(inner, depth))
            case "repeat":
                return Repeat(self._item(inner, depth), 1, None)
        return self._lookups[tree.data](Text(inner[1:-1].strip(), self._place))


def parse_phrases(phrases: Iterable[Text], slot: Lookup, rule: Lookup) -> Expression:
    return weighted(option for phrase in phrases for option in alternatives(phrase, slot, rule))


def parse_phrase(phrase: Text, slot: Lookup, rule: Lookup) -> Expression:
    return parse_phrases([phrase], slot, rule)


def alternatives(phrase: Text, slot: Lookup, rule: Lookup) -> list[Weighted]:
    try:
        if not re.search(r"[^\W_]", phrase):
            raise UserError("a phrase has no words")
        if not re.search(r"[()\[\]{}<>|+/]", phrase):
            return [(spoken(phrase), 1.0)]  # most entries of a long list, and far quicker
        return _Builder(phrase, slot, rule).alternatives(_parser().parse(phrase), 0)
    except UnexpectedInput as error:
        raise phrase.error(f"{_mistake(phrase, error)} in {phrase!r}") from None
    except SourceError:
        raise
    except UserError as error:
        raise phrase.error(str(error)) from None


def _mistake(phrase: str, error: UnexpectedInput) -> str:
    for opening, closing in ("()", "[]", "{}", "<>"):
        if phrase.count(opening) > phrase.count(closing):
            return f"{opening!r} is never closed"
    if getattr(getattr(error, "token", None), "type", None) == "$END":
        return "words are missing at the end"
    return f"unexpected {phrase[error.pos_in_stream or 0]!r}"
