"""The answers that were not understood, or not surely."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ivr.console.atlas import Asked
from ivr.console.review.labels import Label

SAMPLE = 10_000  # the latest are the ones that today's grammars failed on

# This is the condition of the index. A live call's words may yet turn out to be secret.
_DOUBTFUL = f"""SELECT dialog, state, grammar, text, at, call, number, status, nbest
    FROM turns INDEXED BY turns_to_review
    WHERE input = 'speech' AND NOT masked AND (status = 'nomatch' OR confidence < 0.8)
    AND text != '' AND call NOT IN (SELECT id FROM calls WHERE outcome = 'live')
    ORDER BY at DESC LIMIT {SAMPLE}"""


@dataclass
class Doubt:
    """The same words at the same question."""

    asked: Asked
    text: str
    latest_nbest: str
    turns: list[tuple[str, int]] = field(default_factory=list)  # call and number, the latest first
    unmatched: int = 0

    @property
    def nbest(self) -> list[dict[str, Any]]:
        return list(json.loads(self.latest_nbest))


def doubts(database: sqlite3.Connection, labels: Iterable[Label]) -> list[Doubt]:
    """Those that no label covers, the commonest first."""
    covered = {(label.asked, label.text): label.covers_until for label in labels}
    found: dict[tuple[Asked, str], Doubt] = {}
    for dialog, state, grammar, text, at, call, number, status, nbest in database.execute(
        _DOUBTFUL
    ):
        key = Asked.logged(dialog, state, grammar), text
        if at > covered.get(key, 0):
            doubt = found.get(key) or found.setdefault(key, Doubt(*key, nbest))
            doubt.turns.append((call, number))
            doubt.unmatched += status == "nomatch"
    return sorted(found.values(), key=lambda doubt: -len(doubt.turns))
