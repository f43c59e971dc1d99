import asyncio
import shutil

import pytest

from ivr.audio import from_pcm
from ivr.dialog import readout
from ivr.dialog.prompts import Speech
from ivr.grammar import builtin
from ivr.site.example import examples
from ivr.site.site import load_site
from ivr.voice import voice as voices


@pytest.fixture(scope="module")
def voice(models):
    voice = voices.Voice()
    voice.prepare([])
    return voice


def render(voice, part):
    async def run():
        future = voice.render(part)
        return future.done(), await future

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("grammar", "value", "words"),
    [
        ("currency", "1284.20", readout.money("1284.20")),
        ("date", "1968-06-18", "June eighteenth, nineteen sixty eight"),
        ("time", "09:05", readout.time("09:05")),
        ("digits", "0123456789", "0123456789"),
        ("letters", "PQRST", readout.spell("pqrst")),
    ],
)
def test_read_outs_need_no_synthesis_and_can_be_understood(
    voice, interpreter, grammar, value, words
):
    at_once, pcm = render(voice, Speech(words, fixed=False))
    assert at_once
    assert interpreter.hear(from_pcm(pcm), [builtin.load(grammar)]).nbest[0].value == value


def test_a_callers_words_never_reach_the_disk(voice, monkeypatch):
    stored = []
    monkeypatch.setattr(voices, "cached", lambda _, key, make: stored.append(key) or make())
    parts = [
        Speech("Hello."),
        Speech("Pat Doe", fixed=False),
        Speech("Rex", fixed=False, secret=True),
    ]
    voice.prepare(parts)
    assert all(render(voice, part)[1] for part in parts)
    assert stored == [b"Hello."]


def test_a_call_keeps_the_recording_that_it_began_with(voice, write):
    recordings = examples()["utility"] / "audio_prompts/es"
    path = write("d.yaml", "states: {a: {say: {audio: a.wav}, hangup: true}}")
    versions = []
    for name in ("adios.wav", "su_saldo.wav"):
        shutil.copyfile(recordings / name, "a.wav")
        versions.append(load_site(path).fixed_parts[-1])
        voice.prepare(versions[-1:])
    assert render(voice, versions[0])[1] != render(voice, versions[1])[1]
    voice.keep_only(versions[1:])
    assert [render(voice, version)[0] for version in versions] == [False, True]
