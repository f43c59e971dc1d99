"""Turns the parts of a prompt into audio, and keeps synthesis out of the reply path."""

import asyncio
import hashlib
import os
import re
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np

from ivr.audio import Samples, silence, to_pcm
from ivr.audio.files import read_audio, resample
from ivr.audio.levels import speech_span
from ivr.dialog.prompts import Part, Recording, Speech
from ivr.grammar.words import DIGIT_NAMES
from ivr.models import catalog, store

if TYPE_CHECKING:
    from ivr.models.synthesizer import Synthesizer

_GAP_S = 0.12  # after each part
_RECENT = 256


def _yield_to_recognition() -> None:
    with suppress(OSError):  # only Linux gives a thread its own priority
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)


class Voice:
    """Gives 16-bit PCM. Only the administrator's own words are ever cached on disk."""

    def __init__(self) -> None:
        self._folder = store.cache_folder() / "prompts" / catalog.VOICE.folder
        self._ready: dict[Part, bytes] = {}
        self._background = ThreadPoolExecutor(1, "voice", _yield_to_recognition)
        self._recent = lru_cache(_RECENT)(self.synthesize)

    @cached_property
    def _synthesizer(self) -> "Synthesizer":
        from ivr.models.synthesizer import Synthesizer  # slow to import

        return Synthesizer(store.folder(catalog.VOICE))

    def synthesize(self, text: str) -> bytes:
        samples: Samples = resample(self._synthesizer.speak(text), self._synthesizer.rate_hz)
        return to_pcm(np.append(samples[speech_span(samples)], silence(_GAP_S)))

    def prepare(self, parts: Iterable[Part]) -> None:
        """Renders at load what can be known at load."""
        for part in (*parts, *map(_digit, range(10))):
            if isinstance(part, Recording):
                self._ready[part] = to_pcm(read_audio(part.path))
            elif part not in self._ready:
                self._ready[part] = self._cached(part.text)
        self._background.submit(self.synthesize, "Ready.")  # loads the model before it is needed

    def render(self, part: Part) -> asyncio.Future[bytes]:
        """Already done, unless the part has to be synthesized."""
        loop = asyncio.get_running_loop()
        clips = [part]
        if isinstance(part, Speech) and part not in self._ready:
            if not re.fullmatch(r"[0-9]+", part.text):
                return loop.run_in_executor(self._background, self._recent, part.text)
            clips = [_digit(int(digit)) for digit in part.text]
        done = loop.create_future()
        done.set_result(b"".join(self._ready[clip] for clip in clips))
        return done

    def _cached(self, text: str) -> bytes:
        path = self._folder / f"{hashlib.sha256(text.encode()).hexdigest()}.pcm"
        if path.exists():
            return path.read_bytes()
        pcm = self.synthesize(text)
        with suppress(OSError):  # with a full or read-only cache, the next start is only slower
            _write_whole(path, pcm)
        return pcm


def _digit(digit: int) -> Speech:
    return Speech(f"{DIGIT_NAMES[digit]},")


def _write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(uuid4().hex)
    temporary.write_bytes(content)
    temporary.replace(path)
