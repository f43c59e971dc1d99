"""The administrator's labels, kept beside the call log."""

import math
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ivr.console.atlas import Asked
from ivr.errors import UserError

FILE = "labels.sqlite"

_TABLES = """
CREATE TABLE IF NOT EXISTS labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT, batch INTEGER NOT NULL, at REAL NOT NULL,
    dialog TEXT NOT NULL, state TEXT NOT NULL, grammar TEXT NOT NULL,
    text TEXT NOT NULL, words TEXT NOT NULL, value TEXT NOT NULL, answers INTEGER NOT NULL,
    is_pending INTEGER NOT NULL, folder TEXT NOT NULL, expected TEXT NOT NULL, audio TEXT NOT NULL
);
"""
_COLUMNS = "text words value answers is_pending folder expected".split()


@dataclass(frozen=True)
class Label:
    asked: Asked
    text: str  # as it was heard
    words: str  # as it goes into the grammar
    value: str  # empty if it is no answer to this question
    answers: int
    is_pending: bool  # a grammar could learn it, and has not yet
    folder: str  # of its grammar's cases
    expected: str  # of that grammar, which may not be the one that has `value`
    audio: tuple[str, ...] = ()  # files in that folder
    id: int = 0
    batch: int = 0  # those given with one keystroke
    at: float = 0.0

    @property
    def covers_until(self) -> float:
        """Words that still fail after the grammar has learned them are worth another look."""
        return math.inf if self.is_pending or not self.value else self.at


class Labels:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def all(self) -> list[Label]:
        """The oldest first."""
        if not (self.folder / FILE).exists():
            return []
        with self._database() as database:
            return [
                Label(
                    Asked(row["dialog"], row["state"], row["grammar"]),
                    audio=tuple(row["audio"].split()),
                    **{name: row[name] for name in (*_COLUMNS, "id", "batch", "at")},
                )
                for row in database.execute("SELECT * FROM labels ORDER BY id")
            ]

    def add(self, labels: Sequence[Label], recordings: Mapping[str, bytes]) -> None:
        """`recordings` has the content of their audio files, which outlive the log's retention."""
        names = ", ".join(("batch", "at", *Asked._fields, "audio", *_COLUMNS))
        with self._database() as database:
            (batch,) = database.execute("SELECT coalesce(max(batch), 0) + 1 FROM labels").fetchone()
            for label in labels:
                for name in label.audio:
                    (path := self.folder / label.folder / name).parent.mkdir(0o700, True, True)
                    path.write_bytes(recordings[name])
                row = [batch, time.time(), *label.asked, " ".join(label.audio)]
                row += [getattr(label, name) for name in _COLUMNS]
                marks = ", ".join("?" * len(row))
                database.execute(f"INSERT INTO labels ({names}) VALUES ({marks})", row)

    def remove(self, batch: int) -> list[Label]:
        removed = [label for label in self.all() if label.batch == batch]
        with self._database() as database:
            database.execute("DELETE FROM labels WHERE batch = ?", [batch])
        for label in removed:
            for name in label.audio:
                (self.folder / label.folder / name).unlink(missing_ok=True)
        return removed

    def mark_applied(self, labels: Sequence[Label]) -> None:
        with self._database() as database:
            query = "UPDATE labels SET is_pending = 0, at = ? WHERE id = ?"
            database.executemany(query, [(time.time(), label.id) for label in labels])

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.folder / FILE)) as database, database:
                database.row_factory = sqlite3.Row
                database.executescript(_TABLES)
                yield database
        except sqlite3.Error as error:
            raise UserError(f"{self.folder / FILE}: {error}") from None
