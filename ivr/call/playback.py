"""Plays prompts on a leg."""

import asyncio
import logging
import time

from ivr.audio import RATE_HZ
from ivr.dialog.prompts import Prompt
from ivr.telephony.leg import Leg
from ivr.telephony.wire import Kind, Packet
from ivr.voice.voice import Voice

_log = logging.getLogger(__name__)

_SYNTHESIS_S = 10.0
_LATE_S = 2.0  # a leg with no audio stream plays nothing, and never says that it has finished


class Playback:
    """The first parts play while later ones are still being synthesized."""

    def __init__(self, leg: Leg, voice: Voice) -> None:
        self._leg = leg
        self._voice = voice
        self._feeder: asyncio.Task[None] | None = None
        self._mark: bytes | None = None
        self._due_s = 0.0

    def start(self, prompt: Prompt) -> None:
        self._mark = None
        self._feeder = asyncio.create_task(self._feed(prompt))

    def stop(self) -> None:
        if self._feeder:
            self._feeder.cancel()
            self._leg.stop()
        self._feeder = self._mark = None

    def ends_with(self, event: Packet) -> bool:
        """True once for each prompt that plays to its end."""
        marked = event.kind is Kind.MARK and event.payload == self._mark
        if self._mark is None or not (marked or event.at_s > self._due_s + _LATE_S):
            return False
        self._feeder = self._mark = None
        return True

    async def _feed(self, prompt: Prompt) -> None:
        clips = [self._voice.render(part) for part in prompt]
        self._due_s = time.monotonic()
        try:
            for clip in clips:
                pcm = clip.result() if clip.done() else await asyncio.wait_for(clip, _SYNTHESIS_S)
                self._leg.play(pcm)
                self._due_s = max(self._due_s, time.monotonic()) + len(pcm) / 2 / RATE_HZ
        except Exception as error:  # the turn must go on without the rest of its prompt
            _log.error("a prompt could not be synthesized: %s", type(error).__name__)
        finally:
            for clip in clips:
                clip.cancel()
        self._mark = self._leg.mark()
