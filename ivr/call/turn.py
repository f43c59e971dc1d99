"""Turn-taking: when to stop the prompt, and whether what was heard is the caller's answer.

Time is an argument. Tell a turn what happened, then carry out what `poll` gives until it is None.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeAlias

from ivr.call.ear import Ear, Frame
from ivr.call.endpointer import MAX_SPEECH_S, Endpointer, Recognize
from ivr.call.entry import Entry
from ivr.call.utterance import Clip, Utterance
from ivr.dialog.messages import Listen
from ivr.grammar.answer import Answer, Completeness
from ivr.grammar.examples import Examples

_BARGE_IN_S = 0.05  # of speech, after its onset
_TAIL_S = 0.6  # what starts this early in a turn may be the end of the last answer
_MAX_FALSE_STARTS = 3
_AFTER_FALSE_START_S = 2.0  # "um" earns the caller this long
_FILLERS = frozenset(["ah", "eh", "er", "ha", "hm", "hmm", "huh", "mm", "mhm", "uh", "um"])
_LASTING_S = 0.8  # a cough or a door is over sooner
_FAINT = 10 ** (-8 / 10)  # of the caller's own voice
_CHATTER_S, _FREE_FORM_CHATTER_S = 2.0, 5.0


class Cue(Enum):
    PLAY = auto()
    STOP = auto()
    RESUME = auto()
    WITHDRAW = auto()  # the last Recognize


@dataclass(frozen=True)
class Ending:
    """How a turn ended."""

    answer: Answer
    input_ended_s: float | None = None  # the caller's last sound or key
    speech_s: float | None = None
    barged_in: bool = False
    clip: Clip | None = field(default=None, repr=False)
    recognition_s: float | None = None  # of the last pass, with its wait for a core


Order: TypeAlias = Cue | Recognize | Ending


class Turn:
    def __init__(self, listen: Listen, ear: Ear, previous: Answer | None, now_s: float) -> None:
        self._listen = listen
        self._ear = ear
        self._is_first = previous is None
        self._opened_s = now_s
        self._free_form = any(isinstance(grammar, Examples) for grammar in listen.grammars)
        self._entry = Entry(listen, previous, now_s)
        self._cues = [Cue.PLAY]
        self._playing = True
        self._prompt_ended_s: float | None = None
        self._patience_s = now_s
        self._false_starts = 0
        self._recognition_s = 0.0
        self._forget_speech()

    def _forget_speech(self) -> None:
        self._utterance = Utterance(self._ear, self._opened_s)
        self._endpointer = Endpointer(self._utterance, free_form=self._free_form)

    def prompt_ended(self, now_s: float) -> None:
        self._playing, self._prompt_ended_s = False, now_s
        self._patience_s = now_s + self._listen.no_input_timeout_s

    def hear(self, frame: Frame) -> None:
        # On a line this noisy, the caller would never hear the whole question.
        may_interrupt = self._listen.barge_in and self._false_starts < _MAX_FALSE_STARTS
        if not may_interrupt and self._prompt_ended_s is None:
            return
        if not self._listen.hears_speech or self._entry.typed:
            return
        started_s = self._utterance.started_s
        if started_s is not None and self._is_over_chatter(frame):
            self._false_start(frame.at_s - 0.1)
        if started_s is None or frame.at_s - started_s < MAX_SPEECH_S:
            self._utterance.add(frame)

    def recognized(self, order: Recognize, answer: Answer, took_s: float) -> None:
        self._recognition_s = took_s
        self._endpointer.recognized(order, answer)

    def poll(self, now_s: float) -> Order | None:
        self._take_keys()
        if self._cues:
            return self._cues.pop(0)
        entry, utterance = self._entry, self._utterance
        if self._playing and (entry.typed or utterance.speech_s >= _BARGE_IN_S):
            self._playing = False
            return Cue.STOP
        if entry.typed:
            if now_s < entry.ends_s and not entry.is_final:
                return None
            return Ending(entry.typed, entry.last_key_s, barged_in=self._prompt_ended_s is None)
        if utterance.started_s is not None:
            return self._poll_speech(utterance.started_s, now_s)
        if self._prompt_ended_s is None and not self._playing:
            self._playing = True
            return Cue.RESUME
        if self._prompt_ended_s is not None and now_s >= self._patience_s:
            return Ending(Answer())
        return None

    def _take_keys(self) -> None:
        """Those after a complete answer stay, for the next question."""
        waiting, ended_s = self._ear.keypad.waiting, self._prompt_ended_s
        while waiting and not self._entry.is_final:
            press = waiting.popleft()
            if self._listen.hears_keys and (self._listen.barge_in or ended_s is not None):
                self._entry.press(press)

    def _poll_speech(self, started_s: float, now_s: float) -> Order | None:
        endpointer = self._endpointer
        heard, covered = endpointer.heard, endpointer.covered
        if heard and covered:
            is_over = endpointer.is_over(now_s)
            if is_over and self._is_answer(heard, started_s):
                return self._ending(heard, covered.clip, started_s)
            chatter_s = _FREE_FORM_CHATTER_S if self._free_form else _CHATTER_S
            if is_over or (self._is_chatter() and covered.at_s - started_s >= chatter_s):
                self._false_start(covered.at_s - 0.2)
                return self.poll(now_s)
        if endpointer.withdraw_stale():
            return Cue.WITHDRAW
        return endpointer.next_pass(started_s, now_s)

    def _ending(self, heard: Answer, clip: Clip, started_s: float) -> Ending:
        if heard.match:
            self._ear.voice_power = self._utterance.peak_power
        last_s = self._utterance.last_speech_s
        barged_in = self._prompt_ended_s is None or started_s < self._prompt_ended_s
        return Ending(heard, last_s, last_s - started_s, barged_in, clip, self._recognition_s)

    def _is_answer(self, heard: Answer, started_s: float) -> bool:
        """Or else it is a noise, the room, or the tail of the last answer."""
        if heard.match:
            return True
        words = [word for word in heard.text.split() if word not in _FILLERS]
        is_tail = not self._is_first and started_s - self._opened_s < _TAIL_S
        fewest = 1 if self._prompt_ended_s is not None else 2  # a cough may come out as a word
        return len(words) >= fewest and not is_tail and not self._is_chatter()

    def _is_chatter(self) -> bool:
        """Faint talk that takes no notice of the prompt, and has nothing to do with it."""
        heard = self._endpointer.heard
        if not heard or heard.match or heard.completeness is Completeness.INCOMPLETE:
            return False
        heedless = self._prompt_ended_s is None or self._ear.detector.is_ignoring
        return heedless and self._utterance.peak_power < self._ear.voice_power * _FAINT

    def _is_over_chatter(self, frame: Frame) -> bool:
        """The caller speaks up before the chatter has been written off."""
        louder = frame.speech_power * _FAINT > self._utterance.peak_power
        return louder and self._utterance.speech_s > _LASTING_S / 2 and self._is_chatter()

    def _false_start(self, until_s: float) -> None:
        """The question still stands. A sound that lasted is background from now on."""
        utterance = self._utterance
        assert utterance.started_s is not None
        heard = self._endpointer.heard
        lasted = utterance.last_speech_s - utterance.started_s >= _LASTING_S
        is_room = not (heard and heard.text) or self._is_chatter()
        if is_room and (lasted or self._false_starts):
            self._ear.detector.ignore(utterance.peaks(until_s))
        self._false_starts += 1
        if self._false_starts <= _MAX_FALSE_STARTS:
            self._patience_s = max(self._patience_s, until_s + _AFTER_FALSE_START_S)
        if self._endpointer.pending:
            self._cues.append(Cue.WITHDRAW)
        self._forget_speech()
