"""The notation of a phrase: (a | b), [optional], {slot}, <rule>, and + for once or more."""

import re
from collections.abc import Callable
from functools import cache

from lark import Lark, Token, Tree, UnexpectedInput

from ivr.errors import SourceError, UserError
from ivr.grammar.expression import Expression, Repeat, choice, optional, sequence
from ivr.grammar.words import spoken
from ivr.source.text import Text

Lookup = Callable[[Text], Expression]

MAX_NESTING = 30

_SYNTAX = r"""
choice: sequence ("|" sequence)*
sequence: item+
?item: atom | atom "+" -> repeat
?atom: WORDS -> words | SLOT -> slot | RULE -> rule | "(" choice ")" | "[" choice "]" -> optional
WORDS: /[^\s()\[\]{}<>|+]+/
SLOT: /\{[^{}]+\}/
RULE: /<[^<>]+>/
%ignore /\s+/
"""


@cache
def _parser() -> Lark:
    return Lark(_SYNTAX, start="choice", parser="lalr")


def parse_phrase(phrase: Text, slot: Lookup, rule: Lookup) -> Expression:
    def build(tree: Tree[Token], depth: int) -> Expression:
        if depth > 3 * MAX_NESTING:
            raise UserError(f"brackets are nested more than {MAX_NESTING} deep")
        first = tree.children[0]
        if isinstance(first, Token):
            name = Text(first[1:-1].strip(), phrase.place)
            return spoken(first) if tree.data == "words" else lookups[tree.data](name)
        items = [build(child, depth + 1) for child in tree.children if isinstance(child, Tree)]
        if tree.data == "optional":
            return optional(items[0])
        if tree.data == "repeat":
            return Repeat(items[0], 1, None)
        return choice(items) if tree.data == "choice" else sequence(items)

    lookups = {"slot": slot, "rule": rule}
    try:
        if not re.search(r"\w", phrase):
            raise UserError("a phrase has no words")
        if not re.search(r"[()\[\]{}<>|+]", phrase):
            return spoken(phrase)  # most entries of a long list, and far quicker
        return build(_parser().parse(phrase), 0)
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
