import json
import socket

import pytest
import soundfile
import soxr

from ivr.audio import silence
from ivr.audio.files import write_audio
from tests.processes import ivr


def test_demo_puts_a_fraud_call_through(models, tmp_path):
    result = ivr("demo", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "Transferred to sip:fraud@" in result.stdout


def test_init_writes_a_site_and_never_overwrites(tmp_path):
    assert ivr("init", tmp_path / "site").returncode == 0
    dialog = tmp_path / "site/dialogs/bank.yaml"
    dialog.write_text("mine")
    again = ivr("init", tmp_path / "site")
    assert again.returncode == 1
    assert "already exists" in again.stderr
    assert dialog.read_text() == "mine"


def test_recognize_hears_every_format_alike_and_carries_on_past_a_bad_file(speak, tmp_path):
    speech = speak("four, one, two, seven.")
    wide = soxr.resample(speech, 8000, 44100)
    soundfile.write(tmp_path / "a.flac", wide[:, None].repeat(2, axis=1), 44100)
    soundfile.write(tmp_path / "b.mp3", wide, 44100)
    (tmp_path / "c.wav").write_text("not audio")
    write_audio(tmp_path / "d.wav", silence(1))
    write_audio(tmp_path / "e.wav", speak("What a lovely morning."))
    files = sorted(path.name for path in tmp_path.iterdir())
    result = ivr("recognize", "--grammar", "digits", "--json", *files, cwd=tmp_path)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["input"], line["status"], line["value"]) for line in lines] == [
        ("a.flac", "match", "4127"),
        ("b.mp3", "match", "4127"),
        ("d.wav", "noinput", None),
        ("e.wav", "nomatch", None),
    ]
    assert lines[-1]["nbest"]
    assert result.stderr == "ivr: c.wav: not a WAV, FLAC, MP3, Ogg or AIFF recording\n"
    assert result.returncode == 1


def test_parse_answers_each_line_of_input():
    result = ivr("parse", "--grammar", "boolean", "--json", input="\ufeffYes!\r\n\nmaybe\n")
    statuses = [json.loads(line)["status"] for line in result.stdout.splitlines()]
    assert (result.returncode, statuses) == (0, ["match", "noinput", "nomatch"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("serve gone.yaml", "gone.yaml: No such file or directory"),
        ("serve", "no dialog in dialogs; `ivr init DIR` writes a site"),
        ("serve ok.yaml --listen 5060:x", "'5060:x' is not HOST:PORT, such as 127.0.0.1:5060"),
        ("recognize --grammar digits gone.wav", "gone.wav: No such file or directory"),
        ("parse --grammar digit 1", "unknown grammar 'digit'; did you mean 'digits'?"),
        ("call bank", "'bank' is not a SIP address, such as sip:bank@127.0.0.1:5060"),
        ("call sip:127.0.0.1 --press 1x", "cannot press '1x': the keys are 0123456789*#"),
    ],
)
def test_a_mistake_gets_one_line(write, arguments, message):
    write("ok.yaml", "states: {bye: {hangup: true}}")
    result = ivr(*arguments.split())
    assert (result.returncode, result.stderr) == (1, f"ivr: {message}\n")


def test_a_busy_port_gets_one_line(write):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*taken.getsockname())
        result = ivr("serve", write("ok.yaml", "states: {a: {hangup: true}}"), "--listen", address)
    assert result.stderr == f"ivr: cannot listen on {address}: Address already in use\n"
