"""Runs one call: carries out the dialog's actions on a leg."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

from ivr.audio import RATE_HZ, Samples, from_pcm, silence, to_pcm
from ivr.audio.detector import SpeechDetector
from ivr.call.backend import Backend
from ivr.call.interpreter import Interpreter
from ivr.call.message import Message, as_wav, beep
from ivr.call.outbox import Envelope, Outbox
from ivr.call.playback import Playback
from ivr.call.report import Acted, Began, Ended, Heard, Report
from ivr.call.transfer import transfer
from ivr.call.turn import PromptOrder, Recognize, Turn
from ivr.dialog.messages import Done, Event, Failure, Fetch, Hangup, Listen, Record, Transfer
from ivr.dialog.prompts import Prompt
from ivr.grammar.answer import Answer
from ivr.site.site import Site
from ivr.telephony.leg import HungUpError, Leg
from ivr.telephony.wire import Kind, Packet
from ivr.voice.voice import Voice

_log = logging.getLogger(__name__)

_LEAD_IN_S = 0.2  # for the caller's audio path to open
_LEAD_OUT_S = 0.2  # for the caller's jitter buffer to empty
_RECOGNITION_S = 10.0


@dataclass(frozen=True)
class Engines:
    """What all calls share."""

    voice: Voice
    interpreter: Interpreter
    passes: Executor


class Call:
    def __init__(
        self,
        leg: Leg,
        site: Site,
        engines: Engines,
        backend: Backend,
        outbox: Outbox,
        report: Callable[[Report], None],
    ) -> None:
        self._backend, self._outbox = backend, outbox
        self._leg = leg
        self._engines = engines
        self._report = report
        self._session = site.session({"from": leg.caller, "to": leg.callee, "id": leg.call_id})
        self._playback = Playback(leg, engines.voice)
        self._detector = SpeechDetector()
        self._last_answer: Answer | None = None

    async def run(self) -> None:
        outcome = "failed"
        self._report(Began(self._leg.caller, self._leg.callee))
        try:
            try:
                outcome = await self._converse()
            except HungUpError:
                raise
            except Exception:
                _log.exception("a call failed in state %r", self._session.state)
                self._playback.stop()
                await self._say(self._session.apology)
        except HungUpError:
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
                case Fetch():
                    event = await self._fetch(action)
                case Record():
                    event = await self._record(action)
                case Transfer(prompt):
                    await self._say(prompt)
                    if (event := await transfer(self._leg, action)) is None:
                        return "transferred"
                case Hangup(prompt, fault):
                    await self._say(prompt)
                    return "failed" if fault else "completed"
            assert event is not None
            self._report(Heard(self._session.state, event))
            action = self._session.handle(event)

    async def _say(self, prompt: Prompt) -> None:
        """Plays to the end, whatever the caller does."""
        self._playback.start(prompt)
        while not self._playback.ends_with(event := await self._leg.next_event()):
            pass
        while (await self._leg.next_event()).at_s < event.at_s + _LEAD_OUT_S:
            pass

    async def _fetch(self, fetch: Fetch) -> Done | Failure:
        request = asyncio.create_task(self._backend.fetch(fetch.request))
        try:
            if fetch.prompt:
                await self._say(fetch.prompt)
            while not (await asyncio.wait([request], timeout=3))[0]:
                await self._say(fetch.waiting)
        finally:
            await request
        return request.result()

    async def _record(self, record: Record) -> Done | Failure:
        await self._say(record.prompt)
        self._leg.play(beep())
        await self._say(())
        message = Message(record.max_s, record.no_input_timeout_s, time.monotonic())
        try:
            while (event := await self._leg.next_event()).kind is not Kind.KEY:
                if event.kind is Kind.AUDIO:
                    frame = from_pcm(event.payload)
                    message.add(frame, self._detector.is_speech(frame), event.at_s)
                if message.is_over(event.at_s):
                    break
        finally:
            call = {"from": self._leg.caller, "to": self._leg.callee, "id": self._leg.call_id}
            envelope = Envelope(call, record.deliver_url, record.deliver_headers)
            if len(samples := message.samples()):
                kept = await self._outbox.keep(as_wav(samples), envelope, self._session.redact)
        if not len(samples):
            return Failure(("no_input",))
        return Done(round(len(samples) / RATE_HZ, 1)) if kept else Failure(("not_saved",))

    async def _listen(self, listen: Listen) -> Answer:
        now_s = time.monotonic()
        turn = Turn(listen, self._last_answer, now_s)
        recognition: asyncio.Task[None] | None = None
        try:
            while True:
                match turn.poll(now_s):
                    case None:
                        event = await self._leg.next_event()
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
        self._leg.wake()
