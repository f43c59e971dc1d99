"""Fills a call log, and times the queries that a report on it needs.

python -m benchmarks.call_log [--turns N]
"""

import random
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ivr.records.entries import OUTCOMES, CallEntry, Entry, StepEntry, TurnEntry, new_call_id
from ivr.records.reader import LogReader, Selection
from ivr.records.schema import FILE
from ivr.records.writer import MAX_UNSAVED, LogWriter

_TURNS_A_CALL, _DAYS, _STATES = 5, 90, 40
_WORDS = "i lost my card and need a new one what is the balance of that account please".split()
_QUERIES = {
    "calls by hour": "SELECT hour, outcome, sum(count) FROM hourly_calls GROUP BY 1, 2",
    "results by state": "SELECT state, status, sum(count) FROM daily_turns GROUP BY 1, 2",
    "traffic on edges": "SELECT from_state, state, sum(count) FROM daily_steps GROUP BY 1, 2",
    "reply times": "SELECT reply_ms, sum(count) FROM daily_replies GROUP BY 1",
    "500 answers at a state": """SELECT * FROM turns WHERE dialog = 'bank' AND state = 's1'
        ORDER BY at DESC LIMIT 500""",
    "2,000 answers to review": """SELECT * FROM turns
        WHERE input = 'speech' AND NOT masked AND (status = 'nomatch' OR confidence < 0.8)
        ORDER BY at DESC LIMIT 2000""",
}
_SELECTIONS = {
    "latest calls": Selection(limit=50),
    "live calls": Selection(outcome="live"),
    "a common word": Selection(words="card", limit=50),
    "words that nobody said": Selection(words="giraffe", limit=50),
}


def entries(turns: int) -> Iterator[Entry]:
    choose, calls = random.Random(0), turns // _TURNS_A_CALL
    for index in range(calls):
        at = time.time() - _DAYS * 86400 * (1 - index / calls)
        call, caller, state = new_call_id(at), str(choose.getrandbits(32)), ""
        yield CallEntry(call, "", call, caller, "line", "bank", at, at, choose.choice(OUTCOMES))
        for number in range(_TURNS_A_CALL):
            previous, state = state, f"s{(index + number + choose.randrange(3)) % _STATES}"
            text, confidence = " ".join(choose.sample(_WORDS, 5)), choose.random() ** 0.2
            yield StepEntry(call, number, at, "bank", state, "bank", previous)
            yield TurnEntry(
                *(call, number, at, "bank", state, "listen", "What are you calling about?"),
                status="match" if confidence > 0.5 else "nomatch",
                input="speech",
                text=text,
                confidence=confidence,
                nbest=[{"value": "fraud", "text": text, "confidence": confidence}] * 3,
                reply_ms=choose.randrange(200, 900),
            )


def show(name: str, work: Callable[[], object]) -> None:
    began_s = time.process_time()
    work()
    print(f"{name}: {1000 * (time.process_time() - began_s):.0f} ms of CPU", flush=True)


def fill(folder: Path, turns: int) -> None:
    with closing(LogWriter(folder)) as log:
        for entry in entries(turns):
            while log.unsaved >= MAX_UNSAVED:
                time.sleep(0.01)
            log.put(entry)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    turns = parser.parse_args().turns
    with TemporaryDirectory() as folder:
        show(f"making and writing {turns} turns", partial(fill, Path(folder), turns))
        print(f"size: {Path(folder, FILE).stat().st_size / 1e6:.0f} MB")
        with LogReader(Path(folder)) as log:
            for name, query in _QUERIES.items():
                show(name, partial(lambda query: log.database.execute(query).fetchall(), query))
            for name, selection in _SELECTIONS.items():
                show(name, partial(list, log.calls(selection)))


if __name__ == "__main__":
    main()
