"""Reads and writes recordings."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from ivr.audio import RATE_HZ, Samples
from ivr.errors import UserError

MAX_SECONDS = 600


def read_audio(path: Path) -> Samples:
    """WAV, FLAC, MP3, Ogg or AIFF, at any rate, with any number of channels."""
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.frames > MAX_SECONDS * sound.samplerate:
                raise UserError(f"{path}: longer than the limit of {MAX_SECONDS // 60} minutes")
            channels = sound.read(sound.frames, dtype="float32", always_2d=True)
            return resample(np.nan_to_num(channels.mean(axis=1)), sound.samplerate)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except soundfile.LibsndfileError:
        raise UserError(f"{path}: not a WAV, FLAC, MP3, Ogg or AIFF recording") from None


def write_audio(path: Path, samples: Samples) -> None:
    with path.open("wb") as file:
        soundfile.write(file, samples, RATE_HZ, "PCM_16", format="WAV")


def resample(samples: Samples, rate_hz: int) -> Samples:
    return np.asarray(soxr.resample(samples, rate_hz, RATE_HZ), np.float32)
