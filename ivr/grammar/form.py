"""The grammars that take corrections: that of a form, and that of a read-back."""

from collections.abc import Mapping
from dataclasses import replace

from ivr.grammar.expression import (
    NOTHING,
    Choice,
    Expression,
    Match,
    Rule,
    Series,
    Value,
    choice,
    last_value,
    optional,
    sequence,
)
from ivr.grammar.locale import Locale
from ivr.grammar.rules import Rules
from ivr.grammar.words import spoken

_OBJECTIONS = ("no", "nope", "sorry", "actually", "no sorry", "no actually", "no wait")
_CHANGES = ("make it", "make that", "change it to", "i said", "i meant", "on", "at", "with")
_JOINTS = ("on", "at", "with", "and")


def _maybe(phrases: tuple[str, ...]) -> Expression:
    return optional(choice(map(spoken, phrases)))


def _by_slot(match: Match) -> Value:
    said = {part.name: part.value for part in match.parts}
    return said if len(said) == len(match.parts) else None  # no slot is said twice


def _changed_to(answer: Expression) -> list[Expression]:
    return [_maybe(_CHANGES), answer, _maybe(("instead",))]


def correction(grammar: Rules) -> Rules:
    """An objection, then another answer: "no, Wednesday"."""
    speech = sequence([choice(map(spoken, _OBJECTIONS)), *_changed_to(grammar.speech)])
    return replace(grammar, speech=speech, keys=NOTHING)


def several(phrases: Rules | None, slots: Mapping[str, Rules], locale: Locale) -> Rules:
    """Its value is a mapping of the slots that were said."""
    any_slot = choice(Rule(name, slot.speech, last_value) for name, slot in slots.items())
    loose = Rule("slots", Series(any_slot, choice(map(spoken, _JOINTS))), _by_slot)
    ways = Choice((phrases.speech, loose) if phrases else (loose,))
    body = sequence([_maybe(_OBJECTIONS), *_changed_to(ways)])
    secret = any(slot.secret for slot in slots.values())
    adaptation = phrases.adaptation if phrases else None
    root = Rule("form", body, last_value)
    return Rules(root, locale=locale, secret=secret, slots=slots, adaptation=adaptation)
