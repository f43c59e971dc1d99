"""Plays prompts to the caller."""

import asyncio
import logging
from collections.abc import Callable

import numpy as np

from ivr.audio import FRAME_S, FRAME_SAMPLES, RATE_HZ, from_pcm
from ivr.audio.levels import levels_db
from ivr.call.channel import Channel
from ivr.dialog.prompts import Prompt
from ivr.telephony.wire import Kind, Packet
from ivr.voice.voice import Voice

_log = logging.getLogger(__name__)

_BYTES_PER_S = 2 * RATE_HZ
_SYNTHESIS_S = 10.0
_LATE_S = 2.0  # a leg with no audio stream plays nothing, and never says that it has finished
_COVERED_S = 0.3  # of the prompt, by the noise that stopped it
_REWIND_S = 4.0
_PAUSE_FRAMES, _PAUSE_DB = 5, -50.0


class Playback:
    """The first parts play while later ones are still being synthesized."""

    def __init__(self, channel: Channel, voice: Voice, on_sound: Callable[[], None]) -> None:
        self._channel = channel
        self._voice = voice
        self._on_sound = on_sound
        self._now_s = asyncio.get_running_loop().time
        self._prompt: Prompt = ()
        self._clips: list[bytes] = []
        self._feeder: asyncio.Task[None] | None = None
        self._mark: bytes | None = None
        self._due_s = self._unplayed_s = 0.0

    @property
    def is_playing(self) -> bool:
        return self._feeder is not None

    @property
    def remaining_s(self) -> float:
        return max(0.0, self._due_s - self._now_s())

    def start(self, prompt: Prompt, skip_bytes: int = 0) -> None:
        self._prompt, self._clips, self._mark = prompt, [], None
        self._feeder = asyncio.create_task(self._feed(skip_bytes))

    def play(self, pcm: bytes) -> None:
        """Queues sound that is no prompt's."""
        self._channel.play(pcm)
        self._due_s = max(self._due_s, self._now_s()) + len(pcm) / _BYTES_PER_S

    def stop(self) -> None:
        if self._feeder:
            self._feeder.cancel()
            self._channel.stop()
            self._unplayed_s, self._due_s = self.remaining_s, 0.0
        self._feeder = self._mark = None

    def resume(self) -> None:
        """From the start of the phrase in which it was stopped."""
        fed = b"".join(self._clips)
        stopped = max(0, len(fed) // 2 - round((self._unplayed_s + _COVERED_S) * RATE_HZ))
        earliest = max(0, stopped - round(_REWIND_S * RATE_HZ))
        quiet = levels_db(from_pcm(fed[2 * earliest : 2 * stopped])) < _PAUSE_DB
        runs = np.convolve(np.append(quiet, False), np.ones(_PAUSE_FRAMES))
        pauses = np.flatnonzero(runs == _PAUSE_FRAMES)
        self.start(self._prompt, 2 * (earliest + int(pauses.max(initial=0)) * FRAME_SAMPLES))

    def ends_with(self, event: Packet) -> bool:
        """True once for each prompt that plays to its end."""
        if self._mark is None:
            return False
        marked = event.kind is Kind.MARK and event.payload == self._mark
        if not marked and event.at_s <= self._due_s + _LATE_S:
            return False
        self._feeder = self._mark = None
        return True

    async def _feed(self, skip_bytes: int) -> None:
        clips: list[asyncio.Future[bytes]] = []
        try:
            clips += (self._voice.render(part) for part in self._prompt)
            for clip in clips:
                pcm = clip.result() if clip.done() else await asyncio.wait_for(clip, _SYNTHESIS_S)
                self._clips.append(pcm)
                if len(pcm) > skip_bytes:
                    self.play(pcm[skip_bytes:])
                    self._on_sound()
                skip_bytes = max(0, skip_bytes - len(pcm))
        except Exception as error:  # the turn must go on without the rest of its prompt
            _log.error("a prompt could not be synthesized: %s", type(error).__name__)
        finally:
            for clip in clips:
                clip.cancel()
        self._due_s = max(self._due_s, self._now_s() + FRAME_S)
        self._mark = self._channel.mark()
