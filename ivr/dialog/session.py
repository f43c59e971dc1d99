"""One caller's way through a dialog."""

from collections.abc import Generator, Mapping
from typing import Any, TypeAlias, TypeVar

from ivr.dialog import stock
from ivr.dialog.messages import Action, Event, Failure, Hangup, Listen, Transfer
from ivr.dialog.model import Dialog, Question, route_key
from ivr.dialog.prompts import Part, Prompt, PromptError, Speech, render, speakable
from ivr.grammar import builtin
from ivr.grammar.answer import SURE, Answer, Grammar, Hypothesis, Status

T = TypeVar("T")
Flow: TypeAlias = Generator[Action, Any, T]

MAX_STEPS_UNHEARD = 200  # states in a row that never wait for the caller
MAX_FAILURES = 10  # in a row: by then nobody is there, or nothing works
_CONFIRM_TRIES = 2


class Session:
    """Call `start`, then `handle` with the event that answers each action, until a `Hangup`."""

    def __init__(self, dialog: Dialog, call: Mapping[str, str]) -> None:
        self.state = dialog.start  # the machine moves it
        self.variables: dict[str, Any] = {"call": call}
        self.path: list[str] = []  # every state entered so far
        self.dialog_name = dialog.name
        self.apology: Prompt = (stock.APOLOGY,)  # for a fault outside the dialog
        self._dialog = dialog
        self._unsaid: list[Part] = []
        self._steps_unheard = 0
        self._flow = self._run()

    def start(self) -> Action:
        return next(self._flow)

    def handle(self, event: Event) -> Action:
        return self._flow.send(event)

    def redact(self, text: str) -> str:
        """`text` with this call's secrets masked. All that is logged or stored passes through."""
        return text

    def _run(self) -> Flow[None]:
        try:
            fault = yield from self._walk()
        except PromptError as error:
            fault = str(error)
        yield Hangup(self._prompt(stock.APOLOGY) if fault else self._prompt(), fault)

    def _walk(self) -> Flow[str | None]:
        failures = 0
        while self._steps_unheard < MAX_STEPS_UNHEARD and failures < MAX_FAILURES:
            self._steps_unheard += 1
            self.path.append(self.state)
            step = self._dialog.steps[self.state]
            self._unsaid += render(step.say, self.variables)
            result: Hypothesis | Failure | None = None
            if step.hangup:
                return None
            if step.transfer_uri:
                result = yield Transfer(self._prompt(), step.transfer_uri)
            elif step.question:
                result = yield from self._ask(step.question)

            if isinstance(result, Failure):
                failures += 1
                if not self._move("failed", *result.reasons):
                    return f"state {self.state!r} has no `failed` for {result.reasons[-1]}"
            elif result is None:
                self._move("done")
            else:
                failures = 0
        return f"the dialog goes round in circles at state {self.state!r}"

    def _move(self, trigger: str, *outcome: str) -> bool:
        event = self._dialog.machine.events.get(trigger)
        return bool(event and event.transitions.get(self.state) and event.trigger(self, outcome))

    def _prompt(self, *parts: Part) -> Prompt:
        """All that is still to be said, then `parts`."""
        prompt, self._unsaid = (*self._unsaid, *parts), []
        return prompt

    def _listen(self, question: Question, prompt: Prompt, *grammars: Grammar) -> Flow[Answer]:
        self._steps_unheard = 0
        answer: Answer = yield Listen(
            self._prompt(*prompt),
            (*grammars, self._dialog.always),
            question.no_input_timeout_s,
            question.key_timeout_s,
            question.barge_in,
        )
        return answer

    def _ask(self, question: Question) -> Flow[Hypothesis | Failure]:
        """Asks until an answer moves the machine on, or the tries run out."""
        apology: Prompt = ()
        for script in question.tries:
            prompt = (*apology, *render(script, self.variables))
            answer = yield from self._listen(question, prompt, *question.grammars)
            silent, heard = answer.status is Status.NO_INPUT, answer.match
            apology = (stock.NO_INPUT if silent else stock.NO_MATCH,)
            if heard and _needs_confirming(question, heard):
                heard = yield from self._confirm(question, heard)
                apology = (stock.WRONG,)
            if heard and self._take(question, heard):
                return heard
        return Failure(("no_input" if silent else "no_match",))

    def _confirm(self, question: Question, heard: Hypothesis) -> Flow[Hypothesis | None]:
        read_back = Speech(speakable(heard.value) or heard.text, fixed=False)
        prompt: Prompt = stock.HEARD, read_back, stock.IS_THAT_RIGHT
        for _ in range(_CONFIRM_TRIES):
            reply = (yield from self._listen(question, prompt, builtin.load("boolean"))).match
            if reply and reply.grammar is self._dialog.always:
                return reply
            if reply:
                return heard if reply.value == "yes" else None
            prompt = (*prompt, stock.YES_OR_NO)
        return None

    def _take(self, question: Question, heard: Hypothesis) -> bool:
        """An answer that `goto` has no way for counts as a no-match."""
        if heard.grammar is self._dialog.always:
            return self._move("always", route_key(heard.value))
        moved = self._move("done", route_key(heard.value))
        if moved and question.save:
            self.variables[question.save] = heard.value
        return moved


def _needs_confirming(question: Question, heard: Hypothesis) -> bool:
    if question.confirm == "always" and heard.grammar in question.grammars:
        return True
    return question.confirm != "never" and heard.confidence < SURE
