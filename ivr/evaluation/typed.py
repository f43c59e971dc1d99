"""Typed words and keys, understood as a call would understand them."""

from ivr.call.interpreter import Interpreter
from ivr.dialog.messages import Done, Event, Failure, Listen, Record, Transfer
from ivr.evaluation.rehearsal import Rehearsal
from ivr.grammar.answer import Answer, Completeness, match_keys

_WORDS_A_SECOND = 2.5


def say(action: Listen | Record, text: str, interpreter: Interpreter) -> Event:
    """No text is silence."""
    if isinstance(action, Record):
        return Done(len(text.split()) / _WORDS_A_SECOND) if text else Failure(("no_input",))
    return interpreter.read(text, action.grammars) if text and action.hears_speech else Answer()


def press(action: Listen | Record, keys: str) -> tuple[Event, str]:
    """The event, and the keys that were typed ahead."""
    if isinstance(action, Record):
        return Failure(("no_input",)), ""
    answer = Answer()
    for count, key in enumerate(keys if action.hears_keys else "", 1):
        longer = match_keys(action.grammars, keys[:count])
        if key == action.end_key and count > 1 and not longer.match:
            return answer, keys[count:]
        answer = longer
        if answer.completeness is Completeness.FINAL:
            ahead = keys[count:].removeprefix(action.end_key) if answer.match else ""
            return answer, ahead
    return answer, ""


class TypedLine:
    """Takes a test through a dialog with no audio."""

    def __init__(self, rehearsal: Rehearsal, interpreter: Interpreter) -> None:
        self._rehearsal, self._interpreter = rehearsal, interpreter
        rehearsal.start()
        self._get_through()

    @property
    def _question(self) -> Listen | Record:
        assert isinstance(self._rehearsal.action, Listen | Record)
        return self._rehearsal.action

    async def say(self, text: str) -> None:
        self._rehearsal.handle(say(self._question, text, self._interpreter))
        self._get_through()

    async def press(self, keys: str) -> None:
        while keys:
            event, keys = press(self._question, keys)
            self._rehearsal.handle(event)
            self._get_through()
            action = self._rehearsal.action
            if not isinstance(action, Listen) or action.after_error or not action.barge_in:
                break

    async def hang_up(self) -> None:
        self._rehearsal.hung_up = True

    def _get_through(self) -> None:
        rehearsal = self._rehearsal
        while isinstance(rehearsal.action, Transfer) and rehearsal.transfer_failure:
            rehearsal.handle(rehearsal.transfer_failure)
