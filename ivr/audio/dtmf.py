"""Finds keys in the audio itself, within the tolerances of ITU-T Q.24."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ivr.audio import FRAME_SAMPLES, RATE_HZ, Samples

KEYS = "123A456B789C*0#D"
TONES_HZ = (697, 770, 852, 941), (1209, 1336, 1477, 1633)

_HOP = 40  # a 20 ms window every 5 ms
_OFFSETS = np.linspace(-0.045, 0.045, 19)
_MAX_OFFSET = 0.025  # between the 1.5% that must pass and the 3.5% that must not
_MIN_WINDOWS = 5  # a tone of 40 ms fills six, and one of 23 ms three
_MIN_WINDOWS_IN_SOUND = 10  # a vowel may pass for a key for a moment, but has no sudden start
_RISE = 10 ** (6 / 10)
_RELEASE_WINDOWS = 8  # a lost packet spoils seven, and a pause of 40 ms nine
_QUIETEST = 10 ** (-45 / 10)
_PURITY, _MEAN_PURITY = 0.78, 0.91  # the share of the power that is in the two tones
_TWISTS = 10 ** (-6 / 10), 10 ** (9.7 / 10)  # the low tone's power over the high one's

_WINDOW = np.hanning(FRAME_SAMPLES + 2)[1:-1].astype(np.float32)
_WINDOW /= _WINDOW.sum()
_PHASES = np.outer(np.arange(FRAME_SAMPLES), np.outer(TONES_HZ, 1 + _OFFSETS)) / RATE_HZ
_BASIS = (np.exp(2j * np.pi * _PHASES) * _WINDOW[:, None] * 2**0.5).astype(np.complex64)
_BASIS_PARTS = _BASIS.view(np.float32)
_STARTS = sliding_window_view(np.arange(2 * FRAME_SAMPLES), FRAME_SAMPLES)[_HOP::_HOP].copy()


class _Pair(NamedTuple):
    """The strongest low and high tones of one window."""

    key: str
    low_offset: float
    high_offset: float
    purity: float
    twist: float


class ToneDetector:
    def __init__(self) -> None:
        self.held: str | None = None  # the key that is down
        self._previous: Samples = np.zeros(FRAME_SAMPLES, np.float32)
        self._run: list[_Pair] = []
        self._needed = _MIN_WINDOWS
        self._totals = deque([0.0], maxlen=6)  # the oldest window ends before the newest starts
        self._missed = 0

    def press(self, frame: Samples) -> str | None:
        """The key that goes down in this frame, if one does."""
        previous, self._previous = self._previous, frame
        if not (self.held or self._run) and frame.dot(frame) < _QUIETEST * FRAME_SAMPLES:
            self._totals.extend([0.0] * len(_STARTS))
            return None
        windows = np.concatenate([previous, frame])[_STARTS]
        totals = (windows * windows).dot(_WINDOW).tolist()
        pressed = None
        for total, pair in zip(totals, _pairs(windows, totals), strict=True):
            self._totals.append(total)
            pressed = self._follow(pair) or pressed
        return pressed

    def _follow(self, pair: _Pair | None) -> str | None:
        self._missed = 0 if pair and pair.key == self.held else self._missed + 1
        if self._missed >= _RELEASE_WINDOWS:
            self.held = None
        if not pair or pair.key == self.held:
            self._run = []
            return None
        if not self._run or self._run[-1].key != pair.key:
            is_sudden = self._totals[-1] > self._totals[0] * _RISE
            self._run, self._needed = [], _MIN_WINDOWS if is_sudden else _MIN_WINDOWS_IN_SOUND
        self._run = [*self._run[-_MIN_WINDOWS_IN_SOUND:], pair]
        if len(self._run) < self._needed or not _is_key(self._run):
            return None
        self.held, self._missed = pair.key, 0
        return pair.key


def _pairs(windows: Samples, totals: list[float]) -> list[_Pair | None]:
    parts = np.square(windows.dot(_BASIS_PARTS))
    powers = (parts[:, ::2] + parts[:, 1::2]).reshape(len(windows), 2, -1)
    pairs: list[_Pair | None] = []
    for index, (low, high) in enumerate(powers.max(axis=2).tolist()):
        total = totals[index]
        if total < _QUIETEST or low + high < _PURITY * total or min(low, high) < 0.04 * total:
            pairs.append(None)
            continue
        (row, column), offsets = np.divmod(powers[index].argmax(axis=1), len(_OFFSETS))
        low_offset, high_offset = _OFFSETS[offsets]
        purity = (low + high) / total
        pairs.append(_Pair(KEYS[4 * row + column], low_offset, high_offset, purity, low / high))
    return pairs


def _is_key(run: list[_Pair]) -> bool:
    measures = np.array([pair[1:] for pair in run])
    low_offset, high_offset, purity, twist = np.median(measures, axis=0)
    in_tune = max(abs(low_offset), abs(high_offset)) < _MAX_OFFSET
    return bool(in_tune and purity >= _MEAN_PURITY and _TWISTS[0] <= twist <= _TWISTS[1])
