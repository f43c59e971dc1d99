"""The grammar of a form: its own phrases, or any of its slots, perhaps as a correction."""

from collections.abc import Mapping

from ivr.grammar.expression import (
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


def several(phrases: Rules | None, slots: Mapping[str, Rules], locale: Locale) -> Rules:
    """Its value is a mapping of the slots that were said."""
    any_slot = choice(Rule(name, slot.speech, last_value) for name, slot in slots.items())
    loose = Rule("slots", Series(any_slot, choice(map(spoken, _JOINTS))), _by_slot)
    ways = Choice((phrases.speech, loose) if phrases else (loose,))
    body = sequence([_maybe(_OBJECTIONS), _maybe(_CHANGES), ways, _maybe(("instead",))])
    secret = any(slot.secret for slot in slots.values())
    return Rules(Rule("form", body, last_value), locale=locale, secret=secret, slots=slots)
