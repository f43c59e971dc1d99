"""G.711, the telephone network's codec."""

from functools import cache
from io import BytesIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from ivr.audio import RATE_HZ, Samples, to_pcm

_SUBTYPES = {"PCMU": "ULAW", "PCMA": "ALAW"}


@cache
def _tables(codec: str) -> tuple[NDArray[np.uint8], Samples]:
    raw = {"samplerate": RATE_HZ, "format": "RAW", "subtype": _SUBTYPES[codec]}
    codes = BytesIO()
    soundfile.write(codes, np.arange(1 << 16, dtype=np.uint16).view(np.int16), **raw)
    values, _ = soundfile.read(BytesIO(bytes(range(256))), dtype="float32", channels=1, **raw)
    return np.frombuffer(codes.getvalue(), np.uint8), values


def encode(samples: Samples, codec: str) -> bytes:
    return _tables(codec)[0][np.frombuffer(to_pcm(samples), np.uint16)].tobytes()


def decode(payload: bytes, codec: str) -> Samples:
    return _tables(codec)[1][np.frombuffer(payload, np.uint8)]
