"""Reads the log, beside any server that is writing it."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from ivr.errors import UserError
from ivr.records import presence
from ivr.records.entries import JSON_COLUMNS, CallEntry, StepEntry, TurnEntry, id_prefix
from ivr.records.schema import FILE, MIGRATIONS, migrate, version_of

_PAGE = 500


@dataclass(frozen=True)
class Selection:
    """Which calls. Each field that is set narrows it."""

    since: float | None = None
    until: float | None = None
    outcome: str | None = None
    caller: str | None = None
    words: str | None = None  # somewhere in what the caller said
    limit: int | None = None  # the latest so many


class LogReader:
    def __init__(self, folder: Path) -> None:
        path = folder / FILE
        if not path.is_file():
            raise UserError(f"no call log in {folder}; `ivr serve` writes one")
        self._folder = folder
        try:
            #: For queries of one's own: docs/operations.md describes the tables.
            self.database = sqlite3.connect(path)
            if version_of(self.database, path) < len(MIGRATIONS):
                migrate(self.database, path)
            self.database.execute("PRAGMA query_only = ON")
        except sqlite3.Error as error:
            raise UserError(f"{path}: {error}") from None
        self.database.row_factory = sqlite3.Row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.database.close()
        if isinstance(error, sqlite3.DatabaseError):
            raise UserError(f"{self._folder / FILE}: {error}") from None

    def calls(self, selection: Selection) -> Iterator[CallEntry]:
        """The oldest first. It reads a page at a time, so a slow export holds no lock."""
        condition, values = self._condition(selection)
        query = f"SELECT id FROM calls WHERE {condition} ORDER BY id DESC LIMIT ?"
        ids = [row[0] for row in self.database.execute(query, [*values, selection.limit or -1])]
        query = "SELECT * FROM calls WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        for start in reversed(range(0, len(ids), _PAGE)):
            page = json.dumps(ids[start : start + _PAGE])
            yield from map(self._call, self.database.execute(query, [page]).fetchall())

    def call(self, name: str) -> CallEntry:
        """By its id, or the end of its id, or its SIP Call-ID."""
        for condition in ("id = ?1", "sip_call_id = ?1 OR substr(id, -length(?1)) = ?1"):
            query = f"SELECT * FROM calls WHERE {condition} LIMIT 2"
            match self.database.execute(query, [name]).fetchall():
                case [row]:
                    return self._call(row)
                case [_, _]:
                    raise UserError(f"more than one call has an id that ends in {name!r}")
        raise UserError(f"no call {name!r} in {self._folder / FILE}")

    def path(self, call: str) -> list[StepEntry]:
        return [StepEntry(**row) for row in self._rows("steps", call)]

    def turns(self, call: str) -> list[TurnEntry]:
        return [turn_of(row) for row in self._rows("turns", call)]

    def audio(self, call: str) -> dict[int, bytes]:
        """WAV files, by turn."""
        return {row["number"]: row["wav"] for row in self._rows("audio", call)}

    def _rows(self, table: str, call: str) -> list[sqlite3.Row]:
        query = f"SELECT * FROM {table} WHERE call = ? ORDER BY number"
        return self.database.execute(query, [call]).fetchall()

    def _call(self, row: sqlite3.Row) -> CallEntry:
        call = CallEntry(**row)
        if call.outcome == "live" and not presence.is_running(self._folder, call.server):
            return replace(call, outcome="interrupted")
        return call

    def _condition(self, selection: Selection) -> tuple[str, list[Any]]:
        said = """id IN (SELECT call FROM turns INDEXED BY turns_words
            WHERE text IS NOT NULL AND instr(text, ?))"""
        tests = {
            "id >= ?": selection.since and id_prefix(selection.since),
            "id < ?": selection.until and id_prefix(selection.until),
            "caller = ?": selection.caller,
            said: selection.words and selection.words.lower(),
        }
        if selection.outcome in ("live", "interrupted"):
            query = "SELECT DISTINCT server FROM calls WHERE outcome = 'live'"
            servers = [server for (server,) in self.database.execute(query)]
            running = [s for s in servers if presence.is_running(self._folder, s)]
            is_live = "(outcome = 'live' AND server IN (SELECT value FROM json_each(?)))"
            wanted = is_live if selection.outcome == "live" else f"NOT {is_live}"
            tests[f"outcome IN ('live', 'interrupted') AND {wanted}"] = json.dumps(running)
        else:
            tests["outcome = ?"] = selection.outcome
        given = {test: value for test, value in tests.items() if value}
        return " AND ".join(given) or "1", list(given.values())


def turn_of(row: sqlite3.Row) -> TurnEntry:
    """From a whole row of `turns`."""
    columns: dict[str, Any] = dict(row) | {name: json.loads(row[name]) for name in JSON_COLUMNS}
    columns |= {name: bool(row[name]) for name in ("masked", "barged_in")}
    return TurnEntry(**columns)
