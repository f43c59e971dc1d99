"""The one tree that every rule format becomes.

Nodes compare by identity, and may be shared between parents.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

Value: TypeAlias = Any  # text, a number, or lists and mappings of those; never None


class Said(NamedTuple):
    """What a rule matched: its value, and its span of words."""

    name: str
    value: Value
    start: int
    end: int


class Match(NamedTuple):
    words: tuple[str, ...]
    parts: tuple[Said, ...]  # the rules matched inside, in order


#: Gives the value of a match, or None to refuse it (the 31st of June).
Meaning: TypeAlias = Callable[[Match], Value | None]


@dataclass(eq=False, slots=True)
class Word:
    text: str


@dataclass(eq=False, slots=True)
class Sequence:
    items: tuple["Expression", ...]


@dataclass(eq=False, slots=True)
class Choice:
    items: tuple["Expression", ...]


@dataclass(eq=False, slots=True)
class Repeat:
    item: "Expression"
    least: int
    most: int | None


@dataclass(eq=False, slots=True)
class Rule:
    """Without a meaning, the rules inside it show through to its parent."""

    name: str
    body: "Expression"
    meaning: Meaning | None = None


Expression: TypeAlias = Word | Sequence | Choice | Repeat | Rule

NOTHING = Choice(())


def sequence(items: Iterable[Expression]) -> Expression:
    found = tuple(items)
    return found[0] if len(found) == 1 else Sequence(found)


def choice(items: Iterable[Expression]) -> Expression:
    found = tuple(items)
    return found[0] if len(found) == 1 else Choice(found)


def optional(item: Expression) -> Expression:
    return Repeat(item, 0, 1)


def constant(name: str, body: Expression, value: Value) -> Rule:
    return Rule(name, body, lambda _: value)


def last_value(match: Match) -> Value:
    return match.parts[-1].value
