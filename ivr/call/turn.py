"""Turn-taking: when to stop the prompt, when to recognize, and when the caller has finished.

Time is an argument. Tell a turn what happened, then carry out what `poll` gives until it is None.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypeAlias

from ivr.audio import Samples
from ivr.call.utterance import Utterance
from ivr.dialog.messages import Listen
from ivr.grammar.answer import Answer, Completeness, match_keys

PAUSE_S = 0.17  # after this much, recognize what is there
MAX_SPEECH_S = 30.0
_WAIT_S = {Completeness.FINAL: 0, Completeness.EXTENDABLE: 0.8, Completeness.INCOMPLETE: 3.0}
_BARGE_IN_S = 0.07  # of speech, after its onset
_TAIL_S = 0.6  # what starts this early in a turn may be the end of the last answer
_END_KEY_TAIL_S = 2.0
_MAX_FALSE_STARTS = 3
_END_KEY = "#"


class PromptOrder(Enum):
    PLAY = auto()
    STOP = auto()


@dataclass(frozen=True)
class Recognize:
    samples: Samples


Order: TypeAlias = PromptOrder | Recognize | Answer


class Turn:
    def __init__(self, listen: Listen, previous: Answer | None, now_s: float) -> None:
        self._listen = listen
        self._previous = previous
        self._opened_s = now_s
        self._prompt_due, self._playing = True, False
        self._prompt_ended_s: float | None = None
        self._false_starts = 0
        self._typed: Answer | None = None
        self._keys_end_s = 0.0
        self._forget_speech()

    def _forget_speech(self) -> None:
        self._utterance = Utterance()
        self._heard: Answer | None = None
        self._submitted_s = 0.0  # the speech that the latest pass covers
        self._waiting = False

    @property
    def _deaf(self) -> bool:
        return not self._listen.barge_in and self._prompt_ended_s is None

    def prompt_ended(self, now_s: float) -> None:
        self._playing, self._prompt_ended_s = False, now_s

    def hear(self, frame: Samples, is_speech: bool, now_s: float) -> None:
        if not (self._deaf or self._typed or self._too_long(now_s)):
            self._utterance.add(frame, is_speech, now_s)

    def press(self, key: str, now_s: float) -> None:
        if self._deaf or (key == _END_KEY and self._ends_previous_entry(now_s)):
            return
        keys = self._typed.text if self._typed else ""
        typed = match_keys(self._listen.grammars, keys + key)
        if key == _END_KEY and not typed.match and self._typed:
            typed = replace(self._typed, completeness=Completeness.FINAL)
        self._typed = typed
        final = typed.completeness is Completeness.FINAL
        self._keys_end_s = now_s if final else now_s + self._listen.key_timeout_s

    def _ends_previous_entry(self, now_s: float) -> bool:
        """People press # after a number that was already complete."""
        keyed = self._previous and self._previous.keyed and len(self._previous.text) > 1
        return bool(keyed) and not self._typed and now_s - self._opened_s < _END_KEY_TAIL_S

    def recognized(self, answer: Answer) -> None:
        self._heard, self._waiting = answer, False

    def poll(self, now_s: float) -> Order | None:
        if self._prompt_due:
            self._prompt_due, self._playing = False, True
            return PromptOrder.PLAY
        if self._playing and (self._typed or self._utterance.speech_s >= _BARGE_IN_S):
            self._playing = False
            return PromptOrder.STOP
        if self._typed:
            return self._typed if now_s >= self._keys_end_s else None
        if self._utterance.started_s is not None:
            return self._poll_speech(self._utterance.started_s, now_s)
        ended_s = self._prompt_ended_s
        if ended_s is not None and now_s - ended_s >= self._listen.no_input_timeout_s:
            return Answer()
        return None

    def _too_long(self, now_s: float) -> bool:
        started_s = self._utterance.started_s
        return started_s is not None and now_s - started_s > MAX_SPEECH_S

    def _poll_speech(self, started_s: float, now_s: float) -> Order | None:
        pause_s = now_s - self._utterance.last_speech_s
        if self._waiting or pause_s < PAUSE_S:
            return None
        if self._heard is None or self._submitted_s != self._utterance.speech_s:
            self._submitted_s, self._waiting = self._utterance.speech_s, True
            return Recognize(self._utterance.samples())
        heard = self._heard
        completeness = heard.completeness
        if completeness is Completeness.FINAL and not heard.match:
            completeness = Completeness.EXTENDABLE
        if pause_s < _WAIT_S[completeness]:
            return None
        is_tail = self._previous is not None and started_s - self._opened_s < _TAIL_S
        if heard.match or (heard.text and not is_tail):
            return heard
        return self._false_start(now_s)

    def _false_start(self, now_s: float) -> Order | None:
        """A noise, or the tail of the last answer: the question still stands."""
        self._forget_speech()
        self._false_starts += 1
        if not self._playing and self._prompt_ended_s is None:
            if self._false_starts >= _MAX_FALSE_STARTS:
                # On a line this noisy, the caller would never hear the whole question.
                self._listen = replace(self._listen, barge_in=False)
            self._prompt_due = True
        return self.poll(now_s)
