"""Phrase files: `phrases`, with the `rules` and `slots` that they name."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from ivr.errors import unknown
from ivr.grammar.expression import (
    Expression,
    Match,
    Rule,
    Value,
    choice,
    constant,
    last_value,
)
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.grammar.notation import parse_phrase
from ivr.grammar.rules import Rules
from ivr.source.document import Items, Mapping
from ivr.source.problems import Problems
from ivr.source.schema import OneOrMore, Schema, validate
from ivr.source.text import Text

MAX_DEPTH = 20

Phrases = Annotated[OneOrMore[Text], Field(min_length=1)]


class _PhraseFile(Schema):
    phrases: Phrases
    rules: dict[Text, Phrases] = Field(default_factory=dict)
    slots: dict[Text, Any] = Field(default_factory=dict)


def _slots_said(match: Match) -> Value:
    return {part.name: part.value for part in match.parts}


class PhraseBook:
    """The named parts of one phrase file, each built once."""

    def __init__(self, document: Mapping, load: Callable[[Text], Rules]) -> None:
        self._file = validate(_PhraseFile, document)
        self._load = load
        self._built: dict[str, Expression] = {}
        self._slots: dict[str, Rules] = {}
        self._open: list[str] = []

    def grammar(self, locale: Locale = DEFAULT_LOCALE) -> Rules:
        problems, phrases = Problems(), []
        for phrase in self._file.phrases:
            with problems.gather(phrase):
                phrases.append(self._any_of([phrase]))
        for name in self._file.rules:
            with problems.gather(name):
                self.rule(name)
        for name in self._file.slots:
            with problems.gather(name):
                self.slot(name)
        problems.raise_any()
        slots = {str(name): replace(slot, locale=locale) for name, slot in self._slots.items()}
        secret = any(slot.secret for slot in slots.values())
        root = Rule("phrases", choice(phrases), _slots_said)
        return Rules(root, locale=locale, secret=secret, slots=slots)

    def rule(self, name: Text) -> Expression:
        if name not in self._file.rules:
            raise name.error(unknown("rule", name, self._file.rules))
        return self._once(name, f"<{name}>", lambda: self._any_of(self._file.rules[name]))

    def slot(self, name: Text) -> Expression:
        if name not in self._file.slots:
            raise name.error(unknown("slot", name, self._file.slots))
        return self._once(name, f"{{{name}}}", lambda: self._slot(name))

    def _once(self, name: Text, key: str, build: Callable[[], Expression]) -> Expression:
        if key in self._open:
            raise name.error(f"{key} contains itself; write + after what may be repeated")
        if len(self._open) >= MAX_DEPTH:
            raise name.error(f"rules are nested more than {MAX_DEPTH} deep")
        if key not in self._built:
            self._open.append(key)
            try:
                self._built[key] = build()
            finally:
                self._open.pop()
        return self._built[key]

    def _any_of(self, phrases: list[Text]) -> Expression:
        return choice(parse_phrase(phrase, self.slot, self.rule) for phrase in phrases)

    def _slot(self, name: Text) -> Expression:
        definition = self._file.slots[name]
        if not definition:
            raise name.error(f"slot {name!r} is empty")
        if isinstance(definition, Text):
            self._slots[name] = self._load(definition)
            return Rule(str(name), self._slots[name].speech, last_value)
        entries = definition if isinstance(definition, Items) else [definition]
        ways: list[tuple[Any, Any]] = []
        for entry in entries:
            ways += entry.items() if isinstance(entry, Mapping) else [(entry, entry)]
        speech = choice(self._value(name, value, phrases) for value, phrases in ways)
        self._slots[name] = Rules(speech, values=tuple(str(value) for value, _ in ways))
        return speech

    def _value(self, name: Text, value: Text, said_as: Any) -> Expression:
        phrases = said_as if isinstance(said_as, Items) else [said_as or value]
        if not (phrases and all(isinstance(text, Text) for text in (value, *phrases))):
            raise name.error(f"slot {name!r}: write each entry as `value` or `value: [phrases]`")
        return constant(str(name), self._any_of(phrases), str(value))  # type: ignore[arg-type]
