"""Collects a message that a caller leaves."""

import io
import wave

import numpy as np

from ivr.audio import FRAME_S, RATE_HZ, Samples, silence, to_pcm

_END_SILENCE_S = 4.0
_MARGIN_FRAMES = round(0.5 / FRAME_S)
_SHORTEST_S = 0.15  # of speech: less is the click of a receiver


def beep() -> bytes:
    times = np.arange(round(0.3 * RATE_HZ)) / RATE_HZ
    fade = np.minimum(1, np.minimum(times, times[::-1]) / 0.01)
    return to_pcm((0.2 * fade * np.sin(2 * np.pi * 1000 * times)).astype(np.float32))


def as_wav(samples: Samples) -> bytes:
    with io.BytesIO() as file:
        with wave.open(file, "wb") as sound:
            sound.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
            sound.writeframes(to_pcm(samples))
        return file.getvalue()


class Message:
    def __init__(self, max_s: float, no_input_timeout_s: float, now_s: float) -> None:
        self._limit_s = now_s + max_s
        self._patience_s = now_s + no_input_timeout_s
        self._frames: list[Samples] = []
        self._speech_s = 0.0
        self._kept = 0

    def add(self, frame: Samples, is_speech: bool, now_s: float) -> None:
        self._frames.append(frame)
        if is_speech:
            self._speech_s += FRAME_S
            self._kept = len(self._frames) + _MARGIN_FRAMES
            if self._speech_s >= _SHORTEST_S:
                self._patience_s = now_s + _END_SILENCE_S

    def is_over(self, now_s: float) -> bool:
        return now_s >= min(self._limit_s, self._patience_s)

    def samples(self) -> Samples:
        """Without the silence that ended it. Empty if nothing was said."""
        if self._speech_s < _SHORTEST_S:
            return silence(0)
        return np.concatenate(self._frames[: self._kept])
