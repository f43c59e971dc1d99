"""Searches the call log, the latest call first."""

import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ivr.records.entries import CallEntry, id_prefix
from ivr.records.reader import LogReader

START = "~"  # sorts after every call's id
_STRIDE = 4000  # calls in one query


@dataclass(frozen=True)
class Search:
    """Each field that is set narrows it."""

    text: str = ""  # words heard, or part of a number or of an id
    outcome: str = ""
    state: str = ""  # where it ended
    trouble: str = ""  # nomatch or noinput, in any turn
    since: date | None = None
    until: date | None = None


class Found(NamedTuple):
    calls: list[CallEntry]
    before: str | None  # where to go on from, if there may be more


def find(log: LogReader, search: Search, before: str, limit: int, patience_s: float) -> Found:
    """Stops early once `patience_s` has passed, so that no log is too long for a quick page."""
    deadline_s = time.monotonic() + patience_s
    condition, values = _condition(search)
    floor = _midnight(search.since) if search.since else ""
    if search.until:
        before = min(before, _midnight(search.until + timedelta(1)))
    found: list[CallEntry] = []
    while True:
        query = "SELECT id FROM calls WHERE id < ? AND id >= ? ORDER BY id DESC LIMIT 1 OFFSET ?"
        edge = log.database.execute(query, [before, floor, _STRIDE]).fetchone()
        query = f"""SELECT id FROM calls WHERE id < :before AND id >= :edge AND {condition}
            ORDER BY id DESC"""
        span = {"before": before, "edge": edge[0] if edge else floor}
        for (name,) in log.database.execute(query, values | span).fetchall():
            if len(found) == limit:
                return Found(found, found[-1].id)
            # A call is stored as live even when its server has been killed.
            if search.outcome in ("", (call := log.call(name)).outcome):
                found.append(call)
        if not edge or time.monotonic() > deadline_s:
            return Found(found, edge[0] if edge else None)
        before = edge[0]


def _midnight(day: date) -> str:
    return id_prefix(datetime(day.year, day.month, day.day).timestamp())


def _condition(search: Search) -> tuple[str, dict[str, str]]:
    words = " ".join(search.text.lower().replace("\u2019", "'").split())
    number = "".join(c for c in words if c not in " ().-") or words
    tests = {
        "outcome IN (:outcome, 'live')": search.outcome,
        "state = :state": search.state,
        """(instr(lower(caller), :number) OR instr(lower(callee), :number) OR instr(id, :words)
            OR lower(sip_call_id) = :words OR instr(lower(caller), :words)
            OR id IN (SELECT call FROM turns INDEXED BY turns_words WHERE call < :before
                AND call >= :edge AND text IS NOT NULL AND instr(text, :words)))""": words,
        "EXISTS (SELECT 1 FROM turns WHERE call = id AND status = :trouble)": search.trouble,
    }
    values = {"outcome": search.outcome, "state": search.state, "trouble": search.trouble}
    condition = " AND ".join(test for test, given in tests.items() if given)
    return condition or "1", values | {"words": words, "number": number}
