"""Where a call is in its dialog, and where it has been."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from ivr.dialog.memory import Memory, Snapshot
from ivr.dialog.model import Always, Flowchart, Form, Outcome, Step
from ivr.dialog.templates import Template

_HISTORY = 50  # questions that can be gone back to


@dataclass
class Frame:
    chart: Flowchart
    state: str  # the chart's machine moves it

    @property
    def step(self) -> Step:
        return self.chart.steps[self.state]

    @property
    def name(self) -> str:
        return self.chart.prefix + self.state

    def move(
        self, trigger: str, keys: tuple[str, ...], holds: Callable[[Template], bool] = bool
    ) -> bool:
        """False if the state has no way for `keys`."""
        event = self.chart.machine.events.get(trigger)
        leaves = event and event.transitions.get(self.state)
        return bool(event and leaves and event.trigger(self, Outcome(keys, holds)))


class Position:
    def __init__(self, main: Flowchart, memory: Memory) -> None:
        self.frames = [Frame(main, main.start)]  # the last is the innermost flow
        self.visits: Counter[str] = Counter()
        self._memory = memory
        self._history: list[tuple[list[Frame], Snapshot]] = []

    @property
    def here(self) -> Frame:
        return self.frames[-1]

    def fail(self, reasons: tuple[str, ...]) -> bool:
        """A failure that a shared flow has no way for is a failure of the state that uses it."""
        for depth in range(len(self.frames), 0, -1):
            if self.frames[depth - 1].move("failed", reasons):
                del self.frames[depth:]
                return True
        return False

    def divert(self, always: Always, key: str) -> None:
        while self.here.chart.always is not always:
            self.frames.pop()
        self.here.move("always", (key,))

    def remember(self, before: Snapshot) -> None:
        """The question here has been answered."""
        self._history = [*self._history[-_HISTORY:], ([*map(replace, self.frames)], before)]

    def forbid_going_back(self) -> None:
        self._history.clear()

    def go_back(self) -> None:
        """To the last question answered; or if there is none, to the start of this one."""
        self.visits[self.here.name] -= 1
        while self._history and self._history[-1][0] == self.frames:
            self._history.pop()
        if self._history:
            self.frames, before = self._history.pop()
            step, answered = self.here.step, self._memory.variables
            self._memory.restore(before)
            if isinstance(form := step.task, Form):  # only its last field is asked for again
                *kept, last = form.fields
                for name in [step.save] if step.save else kept:
                    if name in answered:
                        self._memory.save(name, answered[name], secret=form.secret)
                self._memory.forget(f"{step.save}.{last}" if step.save else last)
