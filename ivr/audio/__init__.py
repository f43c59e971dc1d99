"""Telephone audio: samples in, samples or events out."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]  # mono at RATE_HZ, from -1 to 1

RATE_HZ = 8000
FRAME_S = 0.02
FRAME_SAMPLES = 160


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * RATE_HZ), np.float32)


def from_pcm(pcm: bytes) -> Samples:
    return np.divide(np.frombuffer(pcm, np.int16), 32768, dtype=np.float32)


def to_pcm(samples: Samples) -> bytes:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16).tobytes()
