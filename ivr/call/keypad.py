"""The caller's keys, however they arrive: each press once, and kept until a question takes it."""

import math
from collections import deque
from typing import NamedTuple

_MAX_AHEAD = 64
_TONE_AFTER_EVENT_S = 2.0  # a gateway may leave tone at both ends of a long press
_EVENT_AFTER_TONE_S = 0.5


class Press(NamedTuple):
    key: str
    at_s: float
    gap_s: float  # since the press before


class Keypad:
    """A gateway that turns tones into events often leaves some of the tone in the audio."""

    def __init__(self) -> None:
        self.waiting: deque[Press] = deque()
        self._untold = ""
        self._last_s = -math.inf
        self._events: dict[str, float] = {}
        self._tones: deque[tuple[str, float]] = deque(maxlen=_MAX_AHEAD)  # with no event yet

    def event(self, key: str, now_s: float) -> None:
        """An RFC 4733 event, or SIP INFO."""
        self._events[key] = now_s
        for tone in self._tones:
            if tone[0] == key and now_s - tone[1] < _EVENT_AFTER_TONE_S:
                self._tones.remove(tone)
                return
        self._add(key, now_s)

    def tone(self, key: str, now_s: float) -> None:
        if now_s - self._events.get(key, -math.inf) > _TONE_AFTER_EVENT_S:
            self._tones.append((key, now_s))
            self._add(key, now_s)

    def tone_goes_on(self, key: str, now_s: float) -> None:
        """SIP INFO comes only when the key is let go."""
        if self._tones and self._tones[-1][0] == key and key not in self._events:
            self._tones[-1] = key, now_s

    def take_history(self) -> str:
        """Every key since this was last asked, those that no question took as well."""
        keys, self._untold = self._untold, ""
        return keys

    def _add(self, key: str, now_s: float) -> None:
        if len(self.waiting) < _MAX_AHEAD:
            self.waiting.append(Press(key, now_s, now_s - self._last_s))
        self._untold = self._untold[-_MAX_AHEAD:] + key
        self._last_s = now_s
