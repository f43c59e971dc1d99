"""What a change would have done to past calls: their words are read again, before and after."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ivr.console.atlas import Asked, Atlas
from ivr.console.review.edits import Change, checked
from ivr.console.review.labels import Label
from ivr.console.review.options import as_label, options
from ivr.console.workspace import Workspace
from ivr.grammar.answer import SURE

_TURNS = 5000  # the latest, at each question
_WORDINGS = 200  # the commonest among them


class Reading(NamedTuple):
    value: str  # empty for a no-match
    is_sure: bool


class Shift(NamedTuple):
    asked: Asked
    text: str
    answers: int
    before: Reading
    after: Reading
    verdict: str  # better, worse or changed


@dataclass
class Effect:
    answers: int = 0  # read again
    shifts: list[Shift] = field(default_factory=list)
    unlearned: list[Label] = field(default_factory=list)  # that still get another value

    def total(self, verdict: str) -> int:
        return sum(shift.answers for shift in self.shifts if shift.verdict == verdict)


def effect(workspace: Workspace, change: Change, labels: Sequence[Label]) -> Effect:
    old, new, result = workspace.atlas(), checked(workspace, change), Effect()
    known = {(label.asked, label.text): label.value for label in workspace.labels.all()}

    def read(atlas: Atlas, asked: Asked, text: str) -> Reading:
        heard = workspace.engines.interpreter.read(text, atlas.grammars(asked)).match
        if not heard:
            return Reading("", False)
        return Reading(as_label(heard.value), heard.confidence >= SURE)

    for asked in old.questions.keys() & new.questions.keys():
        if not any(o.home and o.home.file in change.contents for o in options(old, asked)):
            continue
        own = {label.text: label.answers for label in labels if label.asked == asked}
        for text, count in (own | _past(workspace, asked)).items():
            result.answers += count
            before, after = read(old, asked, text), read(new, asked, text)
            if before != after:
                verdict = _verdict(before, after, known.get((asked, text)))
                result.shifts.append(Shift(asked, text, count, before, after, verdict))
    result.shifts.sort(key=lambda shift: (shift.verdict == "better", -shift.answers, shift.text))
    result.unlearned = [
        label
        for label in labels
        if label.asked in new.questions and read(new, label.asked, label.words).value != label.value
    ]
    return result


def _past(workspace: Workspace, asked: Asked) -> dict[str, int]:
    query = f"""SELECT grammar, text FROM (SELECT * FROM turns INDEXED BY turns_by_state
            WHERE dialog = ? AND state = ? ORDER BY at DESC LIMIT {_TURNS})
        WHERE input = 'speech' AND NOT masked AND text != ''"""
    with workspace.database() as database:
        rows = database.execute(query, asked[:2]).fetchall()
    texts = (text for name, text in rows if Asked.logged(asked.dialog, asked.state, name) == asked)
    return dict(Counter(texts).most_common(_WORDINGS))


def _verdict(before: Reading, after: Reading, right: str | None) -> str:
    """With no label to go by, only losing an answer, or growing surer of one, can be judged."""
    if right is None:
        if not before.value or after.value not in (before.value, ""):
            return "changed"
        right = before.value
    if before.value == after.value:
        return "better" if after.is_sure == (after.value == right) else "worse"
    return "better" if after.value == right else "worse" if before.value == right else "changed"
