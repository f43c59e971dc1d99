"""Runs the tests of one dialog."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from ivr.call.interpreter import Interpreter
from ivr.dialog.messages import Hangup
from ivr.dialog.redaction import Redactor
from ivr.errors import Problem
from ivr.evaluation.expectations import disappointments
from ivr.evaluation.rehearsal import Rehearsal
from ivr.evaluation.testfile import Step, Test, dialog_of, load_tests
from ivr.evaluation.typed import TypedLine
from ivr.site.site import load_site


class Line(Protocol):
    """Each returns when the dialog next waits for the caller, or the call has ended."""

    async def say(self, text: str) -> None: ...
    async def press(self, keys: str) -> None: ...
    async def hang_up(self) -> None: ...


@dataclass(frozen=True)
class Result:
    name: str
    failure: str | None
    transcript: list[str]
    path: list[str]
    seconds: float


class Suite:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.at: datetime | None = None  # the site's clock, which a test may set
        self.site = load_site(dialog_of(path), lambda: self.at or datetime.now(UTC))
        self.tests = load_tests(path, self.site.dialogs["else"])
        self._redact = Redactor()  # what a test's caller says is made up, but these are real
        self._redact.add(self.site.config.secrets)

    async def run_typed(self, interpreter: Interpreter) -> list[Result]:
        results = []
        for test in self.tests:
            self.at = test.call.at
            call = Rehearsal(self.site, test)
            results.append(await self.run(test, call, TypedLine(call, interpreter)))
        return results

    async def run(self, test: Test, call: Rehearsal, line: Line) -> Result:
        began_s, problem = time.monotonic(), None
        for step in test.steps:
            place = (step.act or test.name).place
            try:
                problem = await _take(step, test, call, line)
            except TimeoutError:
                problem = Problem(place, "the call did not respond")
            if problem:
                break
        problem = _mishap(test, call) or problem
        failure = self._redact(str(problem)) if problem else None
        transcript = list(map(self._redact, call.transcript))
        return Result(str(test.name), failure, transcript, call.path, time.monotonic() - began_s)

    def unvisited(self, results: list[Result]) -> list[str]:
        visited = {name for result in results for name in result.path}
        return [name for name in self.site.dialogs["else"].graph.states if name not in visited]


def _mishap(test: Test, call: Rehearsal) -> Problem | None:
    """What fails a test, whatever it expects. Giving up for want of a `failed` does not."""
    if call.unmocked:
        return Problem(test.name.place, f"nothing under `http` answers {call.unmocked}")
    if isinstance(call.action, Hangup) and call.action.is_mistake:
        return Problem(test.name.place, f"the dialog could not go on: {call.action.fault}")
    return None


async def _take(step: Step, test: Test, call: Rehearsal, line: Line) -> Problem | None:
    if step.act is not None:
        if call.ended:
            return Problem(
                step.act.place, f"the call has already ended, in state {call.path[-1]!r}"
            )
        call.said, call.confidence = [], step.confidence
        if step.hangup is not None:
            await line.hang_up()
        elif step.press:
            call.transcript.append(f"caller: presses {step.press}")
            await line.press(step.press)
        else:
            call.transcript.append(f"caller: {step.says or '(silence)'}")
            await line.say(step.says or "")
    if step.expect:
        for about, message in disappointments(step.expect, call):
            return Problem((about or step.act or test.name).place, message)
    return None
