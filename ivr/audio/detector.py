"""Tells speech from the line's background, as it arrives."""

from collections import deque

from ivr.audio import FRAME_S, Samples
from ivr.audio.levels import levels_db, threshold_db

_MEMORY_FRAMES = round(2.5 / FRAME_S)
_FLOOR_FRAMES = 4  # the floor is the quietest run of this many, so one lost packet is not it


class SpeechDetector:
    """Follows a line frame by frame, and adapts to its noise."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=_FLOOR_FRAMES)
        self._loudest: deque[float] = deque(maxlen=_MEMORY_FRAMES)

    def is_speech(self, frame: Samples) -> bool:
        level = float(levels_db(frame)[0])
        self._recent.append(level)
        self._loudest.append(max(self._recent))
        return level > threshold_db(min(self._loudest), max(self._loudest))
