"""The grammar of a menu."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ivr.grammar.expression import Choice, Expression, Value, choice, constant
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.grammar.notation import parse_phrase
from ivr.grammar.rules import Rules
from ivr.grammar.words import keyed
from ivr.source.text import Text


class Option(NamedTuple):
    value: Value
    phrases: Sequence[Text]
    key: str | None


def menu(options: Iterable[Option], locale: Locale = DEFAULT_LOCALE) -> Rules:
    speech, keys = [], []
    for value, phrases, key in options:
        said = choice(parse_phrase(phrase, _no_names, _no_names) for phrase in phrases)
        speech.append(constant("choice", said, value))
        if key:
            keys.append(constant("choice", keyed(key), value))
    return Rules(Choice(tuple(speech)), Choice(tuple(keys)), locale)


def _no_names(name: Text) -> Expression:
    raise name.error(f"a choice cannot use a slot or rule ({name!r}); put it in a phrase file")
