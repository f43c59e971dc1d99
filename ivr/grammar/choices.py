"""The grammar of a menu."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ivr.errors import UserError
from ivr.grammar.expression import NOTHING, Choice, Expression, Value, choice, constant
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.grammar.notation import parse_phrase
from ivr.grammar.rules import Rules
from ivr.grammar.words import keyed, readings, spoken
from ivr.source.text import Text


class Option(NamedTuple):
    """A phrase from a file is in the phrase notation; any other is only words."""

    value: Value
    phrases: Sequence[str]
    key: str | None


def menu(options: Iterable[Option], locale: Locale = DEFAULT_LOCALE) -> Rules:
    speech, keys, values = [], [], []
    for value, phrases, key in options:
        values.append(value)
        if ways := [way for phrase in phrases for way in _ways(phrase)]:
            speech.append(constant("choice", choice(ways), value))
        if key:
            keys.append(constant("choice", keyed(key), value))
    return Rules(_any_of(speech), _any_of(keys), locale, values=tuple(values))


def _any_of(rules: Sequence[Expression]) -> Expression:
    return Choice(tuple(rules)) if rules else NOTHING


def _ways(phrase: str) -> list[Expression]:
    if isinstance(phrase, Text):
        return [parse_phrase(phrase, _no_names, _no_names)]
    with suppress(UserError):  # data in another script can still be picked by its key
        if next(readings(phrase)):
            return [spoken(phrase)]
    return []


def _no_names(name: Text) -> Expression:
    raise name.error(f"a choice cannot use a slot or rule ({name!r}); put it in a phrase file")
