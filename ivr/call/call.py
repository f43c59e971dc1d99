"""Runs one call: carries out the dialog's actions on a leg."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

from ivr.audio import Samples, from_pcm, silence, to_pcm
from ivr.audio.detector import SpeechDetector
from ivr.call.interpreter import Interpreter
from ivr.call.playback import Playback
from ivr.call.report import Acted, Began, Ended, Heard, Report
from ivr.call.turn import PromptOrder, Recognize, Turn
from ivr.dialog import stock
from ivr.dialog.messages import Event, Failure, Hangup, Listen, Transfer
from ivr.dialog.model import Dialog
from ivr.dialog.prompts import Prompt
from ivr.dialog.session import Session
from ivr.grammar.answer import Answer
from ivr.telephony.leg import Leg
from ivr.telephony.wire import Kind, Packet
from ivr.voice.voice import Voice

_log = logging.getLogger(__name__)

_LEAD_IN_S = 0.2  # for the caller's audio path to open
_LEAD_OUT_S = 0.2  # for the caller's jitter buffer to empty
_TICK_S = 0.1
_RECOGNITION_S = 10.0
_TRANSFER_S = 60.0
_FAILURES = {486: "busy", 600: "busy", 408: "no_answer", 480: "no_answer", 487: "no_answer"}


@dataclass(frozen=True)
class Engines:
    """What all calls share."""

    voice: Voice
    interpreter: Interpreter
    passes: Executor


class _HungUpError(Exception):
    pass


class Call:
    def __init__(
        self, leg: Leg, dialog: Dialog, engines: Engines, report: Callable[[Report], None]
    ) -> None:
        self._leg = leg
        self._engines = engines
        self._report = report
        self._session = Session(dialog, {"from": leg.caller, "to": leg.callee, "id": leg.call_id})
        self._playback = Playback(leg, engines.voice)
        self._detector = SpeechDetector()
        self._last_answer: Answer | None = None

    async def run(self) -> None:
        outcome = "failed"
        self._report(Began(self._leg.caller, self._leg.callee))
        try:
            try:
                outcome = await self._converse()
            except _HungUpError:
                raise
            except Exception:
                _log.exception("a call failed in state %r", self._session.state)
                self._playback.stop()
                await self._say((stock.APOLOGY,))
        except _HungUpError:
            outcome = "abandoned"
        finally:
            self._playback.stop()
            self._leg.hang_up()
            self._report(Ended(outcome))

    async def _converse(self) -> str:
        self._leg.play(to_pcm(silence(_LEAD_IN_S)))
        action = self._session.start()
        while True:
            self._report(Acted(self._session.state, action))
            event: Event | None
            match action:
                case Listen():
                    event = self._last_answer = await self._listen(action)
                case Transfer(prompt, uri):
                    await self._say(prompt)
                    if (event := await self._transfer(uri)) is None:
                        return "transferred"
                case Hangup(prompt, fault):
                    await self._say(prompt)
                    return "failed" if fault else "completed"
            self._report(Heard(self._session.state, event))
            action = self._session.handle(event)

    async def _next(self) -> Packet:
        """The next event, or a tick if the leg has gone quiet, so that every timer still runs."""
        try:
            async with asyncio.timeout(_TICK_S):
                event = await self._leg.events.get()
        except TimeoutError:
            if self._leg.events.empty():
                return Packet(Kind.TICK, 0, time.monotonic(), b"")
            event = self._leg.events.get_nowait()
        if event.kind is Kind.ENDED:
            raise _HungUpError
        return event

    async def _say(self, prompt: Prompt) -> None:
        """Plays to the end, whatever the caller does."""
        self._playback.start(prompt)
        while not self._playback.ends_with(event := await self._next()):
            pass
        while (await self._next()).at_s < event.at_s + _LEAD_OUT_S:
            pass

    async def _transfer(self, uri: str) -> Failure | None:
        self._leg.transfer(uri)
        deadline_s = time.monotonic() + _TRANSFER_S
        try:
            while (event := await self._next()).kind is not Kind.TRANSFER_ENDED:
                if event.at_s > deadline_s:
                    return Failure(("timeout",))
        except _HungUpError:
            return None  # many phones and PBXs hang up as soon as they accept a REFER
        status = int(event.payload)
        if 200 <= status < 300:
            return None
        return Failure((str(status), _FAILURES[status]) if status in _FAILURES else (str(status),))

    async def _listen(self, listen: Listen) -> Answer:
        now_s = time.monotonic()
        turn = Turn(listen, self._last_answer, now_s)
        recognition: asyncio.Task[None] | None = None
        try:
            while True:
                match turn.poll(now_s):
                    case None:
                        event = await self._next()
                        now_s = event.at_s
                        self._tell(turn, event)
                    case PromptOrder.PLAY:
                        self._playback.start(listen.prompt)
                    case PromptOrder.STOP:
                        self._playback.stop()
                    case Recognize(samples):
                        recognition = asyncio.create_task(self._recognize(turn, samples, listen))
                    case Answer() as answer:
                        return answer
        finally:
            self._playback.stop()
            if recognition:
                recognition.cancel()

    def _tell(self, turn: Turn, event: Packet) -> None:
        if self._playback.ends_with(event):
            turn.prompt_ended(event.at_s)
        if event.kind is Kind.AUDIO:
            frame = from_pcm(event.payload)
            turn.hear(frame, self._detector.is_speech(frame), event.at_s)
        elif event.kind is Kind.KEY:
            turn.press(event.payload.decode(), event.at_s)

    async def _recognize(self, turn: Turn, samples: Samples, listen: Listen) -> None:
        try:
            async with asyncio.timeout(_RECOGNITION_S):
                answer = await asyncio.get_running_loop().run_in_executor(
                    self._engines.passes, self._engines.interpreter.hear, samples, listen.grammars
                )
        except Exception:
            _log.exception("recognition failed")
            answer = Answer("?")  # a no-match, so the caller is asked again and can use keys
        turn.recognized(answer)
        self._leg.events.put_nowait(Packet(Kind.TICK, 0, time.monotonic(), b""))
