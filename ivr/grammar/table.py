"""A table as a grammar: phrases made of its columns, whose value is the rows that they name."""

import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from pydantic import Field

from ivr.errors import UserError, unknown
from ivr.grammar.expression import (
    EMPTY,
    NOTHING,
    Choice,
    Expression,
    Match,
    Repeat,
    Rule,
    Said,
    Sequence,
    Value,
    choice,
    constant,
)
from ivr.grammar.locale import Locale
from ivr.grammar.notation import parse_phrases
from ivr.grammar.parser import Parser
from ivr.grammar.phrases import Phrases
from ivr.grammar.rules import Rules
from ivr.grammar.words import keyed, readings, spoken
from ivr.source.document import Mapping
from ivr.source.schema import Schema, validate
from ivr.source.table import Row, read_table
from ivr.source.text import Text

MAX_ROWS = 100_000


class TableFile(Schema):
    table: Text
    phrases: Phrases
    rules: dict[Text, Phrases] = Field(default_factory=dict)
    keys: Text | None = Field(None, description="The column that a caller may key instead.")


def read_table_grammar(document: Mapping, find: Callable[[Text], Path], locale: Locale) -> Rules:
    file = validate(TableFile, document)
    columns: dict[str, Rule] = {}

    def column(name: Text) -> Expression:
        return columns.setdefault(str(name), Rule(str(name), NOTHING))

    def rule(name: Text) -> Expression:
        if name not in file.rules:
            raise name.error(unknown("rule", name, file.rules))
        return parse_phrases(file.rules[name], column, _no_rule)

    template = parse_phrases(file.phrases, column, rule)
    if not columns:
        raise file.phrases[0].error("no phrase names a column, such as {Last Name}")
    rows = read_table(find(file.table), [*columns, *([file.keys] if file.keys else [])])
    if not 0 < len(rows) <= MAX_ROWS:
        raise file.table.error(f"a table has from 1 to {MAX_ROWS:,} rows; this has {len(rows):,}")
    table = _Table(rows, template, list(columns), locale)
    keys = table.keys(file.keys) if file.keys else NOTHING
    return Rules(Rule("table", table.speech, table.rows_named), keys, locale, kind="table")


def _no_rule(name: Text) -> Expression:
    raise name.error("in a table's grammar, one rule cannot use another")


class _Table:
    def __init__(
        self, rows: list[Row], template: Expression, columns: list[str], locale: Locale
    ) -> None:
        self._rows = rows
        self._columns = columns
        self._locale = locale
        self._cell = cache(self._spoken_cell)
        self.speech = self._fill((template,), rows)
        self._parser = Parser(self.speech)

    def _spoken_cell(self, column: str, cell: Text) -> Expression:
        try:
            return constant(column, spoken(cell), str(cell))
        except UserError as error:
            raise cell.error(str(error)) from None

    def _fill(self, template: tuple[Expression, ...], rows: list[Row]) -> Expression:
        """`template` for each of `rows`. Rows that begin alike share a branch."""
        if not template:
            return EMPTY
        head, rest = template[0], template[1:]
        if not _has_column(head):
            return Sequence((head, self._fill(rest, rows)))
        match head:
            case Sequence(items):
                return self._fill(items + rest, rows)
            case Choice(items, costs):
                return Choice(tuple(self._fill((item, *rest), rows) for item in items), costs)
            case Repeat(item, 0, 1):
                return Choice((self._fill((item, *rest), rows), self._fill(rest, rows)))
            case Rule(column):
                groups: dict[Text, list[Row]] = {}
                for row in rows:
                    groups.setdefault(row[column], []).append(row)
                return choice(
                    Sequence((self._cell(column, cell), self._fill(rest, group)))
                    for cell, group in groups.items()
                    if re.search(r"[^\W_]", cell)
                )
        raise UserError("a column cannot be repeated with +")

    def keys(self, column: str) -> Expression:
        by_keys: dict[str, list[int]] = {}
        for number, row in enumerate(self._rows):
            by_keys.setdefault(re.sub(r"[^0-9]", "", row[column]), []).append(number)
        by_keys.pop("", None)
        entries = choice(map(keyed, by_keys))
        return Rule("table", entries, lambda match: self._value(by_keys["".join(match.words)]))

    def rows_named(self, match: Match) -> Value:
        """By any of the phrases, and whichever way the name is spelled."""
        parses = (parse.parts for parse in self._parser.parse(match.words) if parse.parts)
        found = (set.intersection(*map(self._rows_like, parts)) for parts in parses)
        return self._value(sorted(set[int]().union(*found))) or None

    def _value(self, numbers: list[int]) -> Value:
        return [{name: str(cell) for name, cell in self._rows[n].items()} for n in numbers]

    def _rows_like(self, said: Said) -> set[int]:
        index = self._by_sound[said.name]
        return {number for sound in self._sounds(said.value) for number in index[sound]}

    def _sounds(self, cell: str) -> list[str]:
        return self._locale.pronouncer.phrase_sounds(next(readings(cell)))

    @cached_property
    def _by_sound(self) -> dict[str, dict[str, list[int]]]:
        cells = {str(row[column]) for row in self._rows for column in self._columns}
        self._locale.pronouncer.learn(word for cell in cells for word in next(readings(cell)))
        sounds = {cell: self._sounds(cell) for cell in cells}
        index: dict[str, dict[str, list[int]]] = {column: {} for column in self._columns}
        for number, row in enumerate(self._rows):
            for column in self._columns:
                for sound in sounds[row[column]]:
                    index[column].setdefault(sound, []).append(number)
        return index


def _has_column(node: Expression) -> bool:
    match node:
        case Sequence(items) | Choice(items):
            return any(map(_has_column, items))
        case Repeat(item):
            return _has_column(item)
    return isinstance(node, Rule)
