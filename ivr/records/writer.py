"""Writes the log on a thread of its own, so that no disk ever holds up a call."""

import errno
import json
import logging
import sqlite3
import time
from collections import deque
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from secrets import token_hex
from threading import Event, Thread
from typing import Any

from ivr.errors import UserError
from ivr.records import presence
from ivr.records.entries import (
    JSON_COLUMNS,
    AudioEntry,
    CallEntry,
    Entry,
    StepEntry,
    TurnEntry,
    id_prefix,
)
from ivr.records.schema import COUNTS, FILE, migrate

_log = logging.getLogger(__name__)

MAX_UNSAVED = 5000
_EVERY_S = 0.1
_RETRY_S, _COMPLAIN_S, _PRUNE_S = 1.0, 10.0, 600.0
_PRUNED_AT_ONCE = 500
_TABLES = {CallEntry: "calls", StepEntry: "steps", TurnEntry: "turns", AudioEntry: "audio"}
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class LogWriter:
    """An entry replaces an earlier one with the same key."""

    def __init__(self, folder: Path, retention_s: float | None = None) -> None:
        self.server = token_hex(6)
        self.retention_s = retention_s
        self.lost = 0
        self.is_failing = False
        self._folder = folder
        self._unsaved: deque[Entry] = deque()
        self._database: sqlite3.Connection | None = None
        self._held = ExitStack()
        self._closing = Event()
        self._must_scrub = False
        self._complain_at_s = self._prune_at_s = 0.0
        try:
            self._open()
        except (OSError, sqlite3.Error) as error:
            if not _is_full_disk(error):
                raise UserError(f"{folder / FILE}: {_cause(error)}") from None
            self._complain(error)
        self._thread = Thread(target=self._work, name="call log", daemon=True)
        self._thread.start()

    @property
    def unsaved(self) -> int:
        return len(self._unsaved)

    def put(self, entry: Entry) -> None:
        if self.unsaved < (MAX_UNSAVED // 10 if _is_bulky(entry) else MAX_UNSAVED):
            self._unsaved.append(entry)
        else:
            self.lost += 1

    def scrub(self) -> None:
        """Leaves no trace on disk of what the entries so far have replaced."""
        self._must_scrub = True

    def close(self) -> None:
        self._closing.set()
        self._thread.join(10)
        if lost := self.lost + self.unsaved:
            _log.error("%d entries were lost from the call log", lost)

    def _open(self) -> sqlite3.Connection:
        path = self._folder / FILE
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        with ExitStack() as held:
            held.callback(presence.lock_path(self._folder, self.server).unlink, missing_ok=True)
            held.enter_context(presence.announce(self._folder, self.server))
            database = held.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
            for setting in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                database.execute(f"PRAGMA {setting}")
            migrate(database, path)
            self._close_orphans(database)
            self._database, self._held = database, held.pop_all()
        return database

    def _close_orphans(self, database: sqlite3.Connection) -> None:
        """The calls of a server that was killed."""
        live = "FROM calls WHERE outcome = 'live'"
        for (server,) in database.execute(f"SELECT DISTINCT server {live}").fetchall():
            if presence.is_running(self._folder, server):
                continue
            with database:
                database.execute(
                    f"""UPDATE turns SET status = 'interrupted'
                    WHERE status = 'open' AND call IN (SELECT id {live} AND server = ?)""",
                    [server],
                )
                database.execute(
                    """UPDATE calls SET outcome = 'interrupted'
                    WHERE outcome = 'live' AND server = ?""",
                    [server],
                )
            presence.lock_path(self._folder, server).unlink(missing_ok=True)

    def _work(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(_RETRY_S if self.is_failing else _EVERY_S)
            try:
                database = self._database or self._open()
                self._prune(database)
                self._save(database)
            except (OSError, sqlite3.Error, UserError) as error:
                self._complain(error)
        self._held.close()

    def _save(self, database: sqlite3.Connection) -> None:
        """Entries wait in memory until they are on disk, in case it has room again soon."""
        must_scrub, self._must_scrub = self._must_scrub, False
        batch = self._unsaved.copy()
        try:
            with database:
                for entry in batch:
                    database.execute(*_statement(entry))
            for _ in batch:
                self._unsaved.popleft()
            if must_scrub:
                must_scrub = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            if must_scrub:
                self._must_scrub = True
        if self.is_failing:
            self.is_failing = False
            _log.warning("the call log is being written again; %d entries were lost", self.lost)

    def _prune(self, database: sqlite3.Connection) -> None:
        """A little at a time, so that the calls in progress are still logged."""
        if self.retention_s is None or time.monotonic() < self._prune_at_s:
            return
        self._prune_at_s = time.monotonic() + _PRUNE_S
        cutoff = id_prefix(max(0, time.time() - self.retention_s))
        query = "SELECT id FROM calls WHERE id < ? ORDER BY id LIMIT 1 OFFSET ?"
        more = database.execute(query, [cutoff, _PRUNED_AT_ONCE]).fetchone()
        with database:
            for table in _TABLES.values():
                key = "id" if table == "calls" else "call"
                database.execute(f"DELETE FROM {table} WHERE {key} < ?", more or [cutoff])
            for table in () if more else COUNTS:
                database.execute(f"DELETE FROM {table} WHERE count = 0")
        if more:
            self._prune_at_s = 0
        else:
            self.scrub()

    def _complain(self, error: Exception) -> None:
        self.is_failing = True
        if time.monotonic() >= self._complain_at_s:
            self._complain_at_s = time.monotonic() + _COMPLAIN_S
            text = "the call log cannot be written (%s): %d entries wait, and %d are lost"
            _log.error(text, _cause(error), self.unsaved, self.lost)


def _is_bulky(entry: Entry) -> bool:
    return isinstance(entry, AudioEntry) and entry.wav is not None


def _is_full_disk(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))


def _cause(error: Exception) -> str:
    return str(error.strerror if isinstance(error, OSError) else error)


def _statement(entry: Entry) -> tuple[str, list[Any]]:
    if isinstance(entry, AudioEntry) and entry.wav is None:
        return "DELETE FROM audio WHERE call = ? AND number = ?", [entry.call, entry.number]
    columns = vars(entry)
    return _upsert(_TABLES[type(entry)], *columns), [_cell(*item) for item in columns.items()]


@cache
def _upsert(table: str, *columns: str) -> str:
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns)
    return f"""INSERT INTO {table} ({", ".join(columns)}) VALUES ({", ".join("?" * len(columns))})
        ON CONFLICT DO UPDATE SET {changes}"""


def _cell(column: str, value: Any) -> Any:
    if column in JSON_COLUMNS:
        value = json.dumps(value, default=str, ensure_ascii=False)
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
