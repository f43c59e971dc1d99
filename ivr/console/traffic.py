"""Figures about past calls. They come from the log's running counts, so its size is no matter."""

import json
import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ivr.records import presence

DAY_S = 86400
PERIODS = {1: "Today", 7: "7 days", 30: "30 days", 365: "A year"}
SAMPLE = 2000  # the latest turns at a state, from which its sayings are counted

Where = tuple[str, str]  # a dialog file's name, and a state's


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, as the counts have them, up to and including today."""

    days: int
    now: float

    @property
    def first_day(self) -> int:
        return int(self.now // DAY_S) - self.days + 1

    @property
    def since(self) -> float:
        return self.first_day * DAY_S

    @property
    def bucket_hours(self) -> int:
        return 1 if self.days == 1 else 6 if self.days <= 7 else 24 if self.days <= 30 else 7 * 24


class Saying(NamedTuple):
    text: str
    keyed: bool
    status: str
    value: object
    times: int
    confidence: float | None
    call: str  # the latest


def calls_now(database: sqlite3.Connection, folder: Path) -> int:
    rows = database.execute("SELECT server, count(*) FROM calls WHERE outcome = 'live' GROUP BY 1")
    return sum(count for server, count in rows if presence.is_running(folder, server))


def outcomes_over_time(database: sqlite3.Connection, period: Period) -> dict[float, Counter[str]]:
    """By the start of each of the period's buckets."""
    first, step = period.first_day * 24, period.bucket_hours
    buckets: dict[float, Counter[str]] = {
        hour * 3600: Counter() for hour in range(first, first + period.days * 24, step)
    }
    query = """SELECT (hour - ?1) / ?2, outcome, sum(count) FROM hourly_calls
        WHERE hour >= ?1 AND hour < ?3 GROUP BY 1, 2"""
    for index, outcome, count in database.execute(query, [first, step, first + period.days * 24]):
        buckets[(first + index * step) * 3600][outcome] = count
    return buckets


def reply_times(database: sqlite3.Connection, period: Period) -> dict[int, int]:
    """How many replies took each number of milliseconds, rounded down to 20."""
    query = """SELECT reply_ms, sum(count) FROM daily_replies WHERE day >= ?
        GROUP BY 1 HAVING sum(count) ORDER BY 1"""
    return dict(database.execute(query, [period.first_day]).fetchall())


def percentile(counts: dict[int, int], share: float) -> int | None:
    wanted = share * sum(counts.values())
    reached = zip(counts, accumulate(counts.values()), strict=True)
    return next((value for value, so_far in reached if so_far >= wanted), None)


def results(database: sqlite3.Connection, period: Period) -> dict[Where, Counter[str]]:
    """For each state: how often it `asked`, each status of that, and how calls ended there."""
    query = """SELECT dialog, state, action, status, sum(count) FROM daily_turns WHERE day >= ?
        GROUP BY 1, 2, 3, 4"""
    found: dict[Where, Counter[str]] = defaultdict(Counter)
    for dialog, state, action, status, count in database.execute(query, [period.first_day]):
        tally = found[dialog, state]
        if action == "listen" and status != "open":
            tally.update({"asked": count, status: count})
        if status == "hangup":
            tally["abandoned"] += count
        elif status == "done" and action in ("transfer", "hangup"):
            tally["transferred" if action == "transfer" else "completed"] += count
    return found


def steps(database: sqlite3.Connection, period: Period) -> dict[tuple[Where, Where], int]:
    """How often calls went from one state to another. A call starts from ("", "")."""
    query = """SELECT from_dialog, from_state, dialog, state, sum(count) FROM daily_steps
        WHERE day >= ? GROUP BY 1, 2, 3, 4 HAVING sum(count)"""
    rows = database.execute(query, [period.first_day])
    return {((row[0], row[1]), (row[2], row[3])): row[4] for row in rows}


def sayings(database: sqlite3.Connection, period: Period, where: Where) -> list[Saying]:
    """What callers most often gave at a state."""
    query = f"""SELECT text, input = 'keys', status, value, count(*), avg(confidence), max(call)
        FROM (SELECT * FROM turns INDEXED BY turns_by_state
            WHERE dialog = ? AND state = ? AND at >= ? ORDER BY at DESC LIMIT {SAMPLE})
        WHERE text != '' GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC, 7 DESC LIMIT 60"""
    rows = database.execute(query, [*where, period.since])
    return [Saying(*row)._replace(value=json.loads(row[3])) for row in rows]
