"""Collects what the caller says in a turn, from its onset."""

from collections import deque

import numpy as np

from ivr.audio import FRAME_S, Samples

_LEAD_FRAMES = round(0.5 / FRAME_S)  # kept from before the onset, for a soft first sound
_ONSET_FRAMES, _ONSET_WINDOW = 3, 5  # fewer than this is a click


class Utterance:
    def __init__(self) -> None:
        self.started_s: float | None = None
        self.last_speech_s = 0.0
        self.speech_s = 0.0  # how much of it was speech; grows whenever there is more to hear
        self._frames: deque[Samples] = deque()
        self._recent: deque[bool] = deque(maxlen=_ONSET_WINDOW)

    def add(self, frame: Samples, is_speech: bool, now_s: float) -> None:
        self._frames.append(frame)
        self._recent.append(is_speech)
        if is_speech and sum(self._recent) >= _ONSET_FRAMES:
            self.speech_s += FRAME_S
            self.last_speech_s = now_s
            if self.started_s is None:
                self.started_s = now_s
        elif self.started_s is None and len(self._frames) > _LEAD_FRAMES:
            self._frames.popleft()

    def samples(self) -> Samples:
        return np.concatenate(self._frames)
