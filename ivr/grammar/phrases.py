"""Phrase files: `phrases`, with the `rules` and `slots` that they name."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from ivr.errors import unknown
from ivr.grammar.expression import Expression, Match, Rule, Value, constant, last_value, weighted
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.grammar.notation import Weighted, alternatives, parse_phrases
from ivr.grammar.rules import Rules
from ivr.grammar.unscripted import repairable
from ivr.source.document import Items, Mapping
from ivr.source.problems import Problems
from ivr.source.schema import OneOrMore, Schema, validate
from ivr.source.text import Text

MAX_DEPTH = 20

Phrases = Annotated[OneOrMore[Text], Field(min_length=1)]


class PhraseFile(Schema):
    phrases: Any = Field(description="A list of phrases, or `value: [phrases]` for each value.")
    rules: dict[Text, Phrases] = Field(default_factory=dict)
    slots: dict[Text, Any] = Field(default_factory=dict)


def _slots_said(match: Match) -> Value:
    said: dict[str, list[Value]] = {}
    for part in match.parts:
        said.setdefault(part.name, []).append(part.value)
    return {name: values if len(values) > 1 else values[0] for name, values in said.items()}


class PhraseBook:
    """The named parts of one phrase file, each built once."""

    def __init__(self, document: Mapping, load: Callable[[Text], Rules]) -> None:
        self._file = validate(PhraseFile, document)
        self._phrases_key = next(key for key in document if key == "phrases")
        self._load = load
        self._built: dict[str, Expression] = {}
        self._slots: dict[str, Rules] = {}
        self._open: list[str] = []

    def grammar(self, locale: Locale = DEFAULT_LOCALE) -> Rules:
        problems, entries = Problems(), _entries(self._phrases_key, self._file.phrases)
        by_value = any(value is not ways for value, ways in entries)
        options: list[Weighted] = []
        for value, ways in entries:
            with problems.gather(value):
                options += (
                    self._valued(self._phrases_key, value, ways)
                    if by_value
                    else alternatives(value, self._repairable_slot, self.rule)
                )
        for names, build in (self._file.rules, self.rule), (self._file.slots, self.slot):
            for name in names:
                with problems.gather(name):
                    build(name)
        problems.raise_any()
        if by_value:
            return Rules(weighted(options), locale=locale, values=_values(entries))
        slots = {str(name): replace(slot, locale=locale) for name, slot in self._slots.items()}
        secret = any(slot.secret for slot in slots.values())
        root = Rule("phrases", weighted(options), _slots_said)
        return Rules(root, locale=locale, secret=secret, slots=slots)

    def rule(self, name: Text) -> Expression:
        if name not in self._file.rules:
            raise name.error(unknown("rule", name, self._file.rules))
        phrases = self._file.rules[name]
        return self._once(name, f"<{name}>", lambda: parse_phrases(phrases, self.slot, self.rule))

    def slot(self, name: Text) -> Expression:
        if name not in self._file.slots:
            raise name.error(unknown("slot", name, self._file.slots))
        return self._once(name, f"{{{name}}}", lambda: self._slot(name))

    def _repairable_slot(self, name: Text) -> Expression:
        slot = self.slot(name)

        def build() -> Expression:
            openers = self._slots[name].spoken.automaton.openers
            return Rule(str(name), repairable(slot, openers), last_value)

        return self._once(name, f"{name}, repaired", build)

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

    def _slot(self, name: Text) -> Expression:
        definition = self._file.slots[name]
        if definition and isinstance(definition, Text):
            self._slots[name] = self._load(definition)
            return Rule(str(name), self._slots[name].speech, last_value)
        entries = _entries(name, definition)
        speech = weighted(o for value, ways in entries for o in self._valued(name, value, ways))
        self._slots[name] = Rules(speech, values=_values(entries))
        return speech

    def _valued(self, name: Text, value: Text, ways: Any) -> list[Weighted]:
        phrases = ways if isinstance(ways, Items) else [ways or value]
        options: list[Weighted] = []
        for phrase in phrases or [value]:
            if not isinstance(phrase, Text):
                raise value.error(f"{value}: expected a list of the ways to say it")
            options += alternatives(phrase, self.slot, self.rule)
        return [(constant(str(name), item, _plain(value)), weight) for item, weight in options]


def _entries(name: Text, definition: Any) -> list[tuple[Text, Any]]:
    """Each value with the ways to say it. A bare phrase is both."""
    if not definition:
        raise name.error(f"{name}: cannot be empty")
    entries: list[tuple[Text, Any]] = []
    for entry in definition if isinstance(definition, Items) else [definition]:
        if isinstance(entry, Items) or (isinstance(entry, Mapping) and _is_lone_slot(entry)):
            raise name.error(f"{name}: put a phrase that starts with [ or {{ in quotes")
        entries += entry.items() if isinstance(entry, Mapping) else [(entry, entry)]
    return entries


def _is_lone_slot(entry: Mapping) -> bool:
    """YAML reads `{size}` as a mapping with no value."""
    return list(entry.values()) == [""]


def _plain(value: Text) -> str:
    return re.sub(r"^/[\d.]+/\s*", "", str(value))


def _values(entries: list[tuple[Text, Any]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_plain(value) for value, _ in entries))
