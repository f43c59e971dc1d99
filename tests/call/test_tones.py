"""The in-band tone detector, against the figures of ITU-T Q.24."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from ivr.audio import FRAME_SAMPLES, g711, silence
from ivr.audio.dtmf import KEYS, ToneDetector
from ivr.audio.files import read_audio
from tests.call.sounds import babble, tone

MUSIC = Path("/usr/share/asterisk/moh")
EITHER_WAY = list(product((-0.015, 0.015), repeat=2))


def keys_in(samples):
    detector = ToneDetector()
    line = g711.decode(g711.encode(np.pad(samples, (0, 2 * FRAME_SAMPLES)), "PCMU"), "PCMU")
    frames = line[: len(line) - len(line) % FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return "".join(filter(None, map(detector.press, frames)))


def dial(keys, seconds=0.04, pause_s=0.041, snr_db=None, **options):
    """Each key falls differently across the frames."""
    tones = [tone(key, seconds, **options) for key in keys]
    samples = np.concatenate([part for sound in tones for part in (silence(pause_s), sound)])
    if snr_db is not None:
        hiss = np.random.default_rng(0).normal(size=len(samples))
        samples = samples + hiss * tones[0].std() * 10 ** (-snr_db / 20)
    return keys_in(samples.astype(np.float32))


@pytest.mark.parametrize("offsets", [(0, 0), *EITHER_WAY])
@pytest.mark.parametrize("twist_db", [8, 0, -4])
@pytest.mark.parametrize("snr_db", [None, 15])
def test_every_key_is_heard_at_all_the_limits_at_once(offsets, twist_db, snr_db):
    assert dial(KEYS * 5, offsets=offsets, twist_db=twist_db, snr_db=snr_db) == KEYS * 5


@pytest.mark.parametrize("level_db", [-7, -36])
def test_loud_and_quiet_keys(level_db):
    assert dial(KEYS, level_db=level_db) == KEYS


@pytest.mark.parametrize("offsets", [(-0.035, 0), (0.035, 0), (0, -0.035), (0, 0.035)])
@pytest.mark.parametrize("snr_db", [None, 15])
def test_a_tone_out_of_tune_is_no_key(offsets, snr_db):
    assert dial(KEYS * 2, 0.1, offsets=offsets, snr_db=snr_db) == ""


@pytest.mark.parametrize("options", [{"seconds": 0.023}, {"twist_db": 13}, {"twist_db": -9}])
def test_a_short_or_lopsided_tone_is_no_key(options):
    assert dial(KEYS * 5, **options) == ""


def test_the_same_key_again_after_40_ms_counts_again():
    assert dial("1" * 30, pause_s=0.0401) == "1" * 30


@pytest.mark.parametrize("gap_s", [0.01, 0.02])
def test_a_long_press_with_a_gap_in_it_counts_once(gap_s):
    assert dial("5" * 20, 0.0611, gap_s) == "5"


def test_a_key_that_cuts_into_speech():
    assert keys_in(np.concatenate([babble(0.2, -16), tone("7", 0.07), babble(0.2, -16)])) == "7"


def test_no_key_in_synthesized_speech(speak):
    assert keys_in(speak("Oh, hello! I'd like to know, why are you all so slow? Eee, aah.")) == ""


def test_no_key_in_real_speech(corpus):
    assert [path for path in corpus.rglob("*.wav") if keys_in(read_audio(path))] == []


@pytest.mark.skipif(not MUSIC.is_dir(), reason="needs Debian's asterisk-moh-opsound-wav")
def test_no_key_in_hold_music():
    assert [path for path in MUSIC.glob("*.wav") if keys_in(read_audio(path))] == []
