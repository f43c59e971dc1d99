"""One caller's way through a dialog."""

from collections import ChainMap, Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ivr.dialog import stock
from ivr.dialog.asking import Asking
from ivr.dialog.conversation import Conversation, Diverted, Flow, Unanswered, WentBack
from ivr.dialog.errands import Backend, Referral, Voicemail
from ivr.dialog.filling import Filling
from ivr.dialog.memory import Memory, Surroundings
from ivr.dialog.messages import Action, Done, Event, Failure, Fetch, Hangup
from ivr.dialog.model import (
    Dialog,
    End,
    Flowchart,
    Form,
    Outcome,
    Question,
    Return,
    Step,
    route_key,
)
from ivr.dialog.prompts import Prompt
from ivr.dialog.templates import Template, TemplateError

MAX_STEPS_UNHEARD = 5000  # states in a row that never wait for the caller
MAX_ERRANDS_UNHEARD = 50  # requests and transfers among them
MAX_FAILURES = 10  # in a row: by then nobody is there, or nothing works
_HISTORY = 50  # questions that can be gone back to


@dataclass
class _Frame:
    chart: Flowchart
    state: str  # the chart's machine moves it

    @property
    def step(self) -> Step:
        return self.chart.steps[self.state]

    @property
    def name(self) -> str:
        return self.chart.prefix + self.state


class _Ended(Exception):
    def __init__(self, fault: str | None = None, *, is_mistake: bool = False) -> None:
        self.fault, self.is_mistake = fault, is_mistake


class Session:
    """Call `start`, then `handle` with the event that answers each action, until a `Hangup`."""

    def __init__(self, dialog: Dialog, call: Mapping[str, str], surroundings: Surroundings) -> None:
        self.dialog = dialog
        self.path: list[str] = []  # every state entered so far, named as in the graph
        self.trail: list[tuple[str, str]] = []  # the same, as the file's name and the state's
        self._memory = Memory(call, surroundings)
        self._talk = Conversation(dialog, self._memory)
        self._frames = [_Frame(dialog.main, dialog.main.start)]  # the last is the innermost flow
        self._history: list[list[_Frame]] = []
        self._visits: Counter[str] = Counter()
        self._failures = self._errands = 0
        self._flow = self._run()

    @property
    def state(self) -> str:
        return self._frames[-1].state

    @property
    def dialog_name(self) -> str:
        """Of the file that `state` is in."""
        return self._frames[-1].chart.name

    @property
    def variables(self) -> Mapping[str, Any]:
        return self._memory.variables

    @property
    def confirmed(self) -> tuple[str, ...]:
        """The words that the caller has said yes to. None of them is secret."""
        return self._talk.confirmed

    @property
    def apology(self) -> Prompt:
        try:
            return self._talk.wording("apology")
        except TemplateError:
            return self._talk.stock(stock.APOLOGY)

    def start(self) -> Action:
        return next(self._flow)

    def handle(self, event: Event) -> Action:
        return self._flow.send(event)

    def redact(self, text: str) -> str:
        """`text` with this call's secrets masked. All that is logged or stored passes through."""
        return self._memory.redact(text)

    def _run(self) -> Flow[None]:
        is_mistake = True
        try:
            while True:
                yield from self._visit(self._frames[-1])
        except _Ended as ending:
            fault, is_mistake = ending.fault, ending.is_mistake
        except TemplateError as error:
            fault = str(error)
            if self._memory.is_secret(error.template):  # the cause may quote a value
                fault = f"{error.template.source.place}: a template that reads a secret failed"
        goodbye = self._talk.prompt(*(self.apology if fault else ()))
        yield Hangup(goodbye, fault and self.redact(fault), is_mistake)

    def _visit(self, frame: _Frame) -> Flow[None]:
        try:
            self._enter(frame)
            result = yield from self._perform(frame)
        except Unanswered as unanswered:
            result = Failure(unanswered.args)
        except Diverted as diverted:
            while self._frames[-1].chart.always is not diverted.always:
                self._frames.pop()
            self._move("always", diverted.key)
            return
        except WentBack:
            self._go_back(frame)
            return
        if isinstance(result, Failure):
            self._fail(result.reasons)
        elif result:
            self._finish(result.value)

    def _enter(self, frame: _Frame) -> None:
        talk, step, frames = self._talk, frame.step, self._frames[::-1]
        talk.steps_unheard += 1
        self._errands = self._errands * (talk.steps_unheard > 1) + isinstance(
            step.task, Backend | Referral
        )
        if (
            talk.steps_unheard > MAX_STEPS_UNHEARD
            or self._errands > MAX_ERRANDS_UNHEARD
            or self._failures >= MAX_FAILURES
        ):
            talk.prompt()  # nobody wants to hear all that it has said on the way
            raise _Ended(
                f"the dialog goes round in circles at state {frame.name!r}", is_mistake=True
            )
        self.path.append(frame.name)
        self.trail.append((frame.chart.name, frame.state))
        talk.settings = ChainMap(step.settings, *(outer.chart.defaults for outer in frames))  # type: ignore[arg-type]
        talk.always = [outer.chart.always for outer in frames if outer.chart.always]
        self._visits[frame.name] += 1
        if self._visits[frame.name] > (talk.settings["max_visits"] or float("inf")):
            raise Unanswered("max_visits")
        for path in step.forget:
            self._memory.forget(path)
        for name, data in step.assign.items():
            value, secret = self._memory.evaluate(data)
            self._memory.mark(name, secret=secret or step.secret)
            self._memory.variables[name] = value
            if step.secret:
                self._memory.redact.add(value)
        talk.say(talk.render(step.say))

    def _perform(self, frame: _Frame) -> Flow[Done | Failure | None]:
        """None if it has already moved on."""
        talk, memory = self._talk, self._memory
        match task := frame.step.task:
            case Question() | Form():
                return (yield from self._ask(frame, task))
            case Backend():
                if task.method != "GET":
                    self._history.clear()  # going back must not do it twice
                return (yield Fetch(talk.prompt(), task.request(memory), talk.wording("waiting")))  # type: ignore[no-any-return]
            case Voicemail():
                self._history.clear()
                talk.steps_unheard = 0
                return (yield task.record(talk.prompt(), talk.settings["no_input_timeout"], memory))  # type: ignore[no-any-return]
            case Referral():
                if (uri := task.uri(memory)) is None:
                    return Failure(("not_allowed",))
                return (yield task.transfer(talk.prompt(), uri, memory))  # type: ignore[no-any-return]
            case Flowchart():
                self._frames.append(_Frame(task, task.start))
                return None
            case Return(template) if len(self._frames) > 1:
                self._frames.pop()
                value, secret = memory.evaluate(template)
                self._finish(value, secret=secret)
                return None
            case End() | Return():
                raise _Ended
        return Done(None)

    def _ask(self, frame: _Frame, task: Question | Form) -> Flow[Done | None]:
        memory, step = self._memory, frame.step
        here, unheard = [replace(outer) for outer in self._frames], self._talk.steps_unheard
        if isinstance(task, Form):
            value = yield from self._fill(step, task)
            secret = task.secret
        else:
            asking = Asking(self._talk, task, lambda v: self._saving(replace(frame), v, trial=True))
            value = yield from asking.ask(step.save)
            secret = asking.question.secret
            for name, early in memory.in_passing.items():
                if name in self.dialog.secret_names:
                    memory.redact.add(early)
                if name not in memory.variables:  # what was checked earlier must not be replaced
                    memory.save(name, early, secret=name in self.dialog.secret_names)
        if self._talk.steps_unheard < unheard:  # it was really asked
            self._failures = 0
            self._history = [*self._history[-_HISTORY:], here]
        self._finish(value, secret=secret)
        return None

    def _fill(self, step: Step, form: Form) -> Flow[dict[str, Any]]:
        """Without `save`, each field is a variable of its own."""
        memory = self._memory
        saved = memory.variables.get(step.save, {}) if step.save else memory.variables
        values = (
            {k: v for k, v in saved.items() if step.save or k in form.fields}
            if isinstance(saved, dict)
            else {}
        )
        try:
            return (yield from Filling(self._talk, form, values).fill())
        except BaseException:
            values.clear()  # none of it has been confirmed
            raise
        finally:
            for name in () if step.save else values:
                memory.save(name, values[name], secret=form.secret)

    def _saving(
        self, frame: _Frame, value: Any, *, trial: bool = False, secret: bool = False
    ) -> bool:
        """Moves `frame` on by its `goto`, whose conditions see the value as already saved."""
        step = frame.step
        local = {"value": value} | ({step.save: value} if step.save else {})
        secret = secret or step.secret
        if step.save and not trial:
            self._memory.save(step.save, value, secret=secret)
        if step.task:
            self._memory.mark("value", secret=secret or self._memory.holds_secret("value"))
        return self._trigger(frame, "done", (route_key(value),), local if step.task else {})

    def _finish(self, value: Any, *, secret: bool = False) -> None:
        if not self._saving(self._frames[-1], value, secret=secret):
            self._fail(("no_match",))

    def _fail(self, reasons: tuple[str, ...]) -> None:
        """A failure that a shared flow has no way for is a failure of the state that uses it."""
        self._failures += 1
        frames = self._frames
        for depth in range(len(frames), 0, -1):
            if self._trigger(frames[depth - 1], "failed", reasons, {}):
                del frames[depth:]
                return
        raise _Ended(f"state {frames[-1].name!r} has no `failed` for {reasons[0]}")

    def _move(self, trigger: str, key: str) -> None:
        self._trigger(self._frames[-1], trigger, (key,), {})

    def _trigger(
        self, frame: _Frame, trigger: str, keys: tuple[str, ...], local: dict[str, Any]
    ) -> bool:
        def holds(condition: Template) -> bool:
            return bool(condition.value(self._memory.visible(**local)))

        event = frame.chart.machine.events.get(trigger)
        leaves = event and event.transitions.get(frame.state)
        return bool(event and leaves and event.trigger(frame, Outcome(keys, holds)))

    def _go_back(self, frame: _Frame) -> None:
        """To the last question answered; or if there is none, to the start of this one."""
        self._visits[frame.name] -= 1
        while self._history and self._history[-1] == self._frames:
            self._history.pop()
        if self._history:
            self._frames = self._history.pop()
            step = self._frames[-1].step
            if isinstance(step.task, Form):  # or it would have nothing to ask
                last = list(step.task.fields)[-1]
                self._memory.forget(f"{step.save}.{last}" if step.save else last)
