"""Sounds and stand-ins for tests of timing, which need no model."""

import asyncio

import numpy as np

from ivr.audio import RATE_HZ, silence, to_pcm
from ivr.audio.dtmf import KEYS, TONES_HZ


def babble(seconds, level_db=-20):
    hiss = np.random.default_rng(0).normal(size=round(seconds * RATE_HZ))
    return (hiss * 10 ** (level_db / 20)).astype(np.float32)


def tone(key, seconds, level_db=-16, twist_db=0, offsets=(0, 0)):
    """`twist_db` is how much louder the low tone is."""
    times = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    places, gains = divmod(KEYS.index(key), 4), (twist_db / 2, -twist_db / 2)
    return sum(
        10 ** ((level_db + gain) / 20) * np.sin(2 * np.pi * group[place] * (1 + offset) * times + 1)
        for group, place, offset, gain in zip(TONES_HZ, places, offsets, gains, strict=True)
    ).astype(np.float32)


class Humming:
    """A voice in which every part of a prompt is a second of sound, and a short gap."""

    def __init__(self):
        self.parts = []

    def render(self, part):
        self.parts.append(part)
        hum = 0.1 * np.sin(np.arange(RATE_HZ) / 4 + 1)
        clip = asyncio.get_running_loop().create_future()
        clip.set_result(to_pcm(np.append(hum, silence(0.12))))
        return clip


class Scripted:
    """An interpreter that gives `result`, or what it makes of the samples if it is a function."""

    def __init__(self, result):
        self._result = result

    def hear(self, samples, grammars, confirmed=()):
        return self._result(samples) if callable(self._result) else self._result
