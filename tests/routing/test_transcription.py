import json
import subprocess
import sys

import numpy as np
import pytest

from ivr.audio import silence
from ivr.audio.files import write_audio
from ivr.grammar.answer import Status
from ivr.recognizer.transcription.transcriber import Transcriber

LETTERS = [" ", *"abcdefghijklmnopqrstuvwxyz'"]
TWO = "examples:\n  a: [pay my bill]\n  b: [lost my card]\n"


def spelled(*frames):
    """Scores for a model of single letters. A frame is its best letter and perhaps a runner-up."""
    scores = np.full((2 * len(frames), len(LETTERS) + 1), -30, np.float32)
    scores[1::2, -1] = 0
    for row, frame in zip(scores[::2], frames, strict=True):
        for rank, letter in enumerate(frame):
            row[LETTERS.index(letter)] = -2.0 * rank
    return scores


@pytest.mark.parametrize(
    ("text", "label", "slots"),
    [
        ("I need to refill atorvastatin.", "refill", {"medicine": "atorvastatin"}),
        ("Could you order more trazodone?", "refill", {"medicine": "trazodone"}),
        ("I'd like to pay sixty five dollars.", "pay", {"amount": "65.00"}),
    ],
)
def test_a_spoken_request(interpreter, speak, pharmacy, text, label, slots):
    match = interpreter.hear(speak(text), [pharmacy]).match
    assert (match.value, match.in_passing) == (label, slots)


def test_a_name_is_spelled_as_the_table_has_it(interpreter, speak, pharmacy):
    speech = speak("Can I speak to Brian Lee?")
    assert "leigh" not in interpreter.hear(speech, []).text
    assert interpreter.hear(speech, [pharmacy]).text == "can i speak to brian leigh"


def test_other_words_are_still_heard(interpreter, speak, pharmacy):
    answer = interpreter.hear(speak("The elephants are walking to the river."), [pharmacy])
    assert answer.text == "the elephants are walking to the river"
    assert answer.status is Status.NO_MATCH


def test_the_examples_settle_a_doubtful_letter_and_leave_a_clear_one(examples):
    transcriber = Transcriber(examples(TWO), LETTERS)
    lines = transcriber.transcribe(spelled(*" pay my ", "pb", *"ill"))
    assert [text for text, _ in lines[:2]] == ["pay my bill", "pay my pill"]
    assert sum(share for _, share in lines) == pytest.approx(1)
    assert transcriber.transcribe(spelled(*" pay my pill"))[0][0] == "pay my pill"


def test_a_word_may_be_heard_as_two(examples):
    transcriber = Transcriber(examples(TWO + "slots: {plan: [carepass]}"), LETTERS)
    assert transcriber.transcribe(spelled(*" care pass"))[0][0] == "carepass"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("more.txt", "Ask about Zenviva."),
        ("more.arpa", "\\1-grams:\n-0.3 ZENVIVA\n-0.3 </s>\n\\end\\"),
    ],
)
def test_other_texts_add_their_words(examples, write, name, content):
    write(name, content)
    scores = spelled(" ", "sz", *"enviva")
    assert Transcriber(examples(TWO), LETTERS).transcribe(scores)[0][0] == "senviva"
    transcriber = Transcriber(examples(f"{TWO}texts: {name}"), LETTERS)
    assert transcriber.transcribe(scores)[0][0] == "zenviva"


def test_a_confirmed_word_is_favoured_in_its_own_call_only(examples):
    transcriber, scores = Transcriber(examples(TWO), LETTERS), spelled(" ", "sz", *"enviva")
    heard = [transcriber.transcribe(scores, said)[0][0] for said in ([], ["Zenviva, yes"], [])]
    assert heard == ["senviva", "zenviva", "senviva"]


def test_scores_with_no_words_give_no_lines(examples):
    assert Transcriber(examples(TWO), LETTERS).transcribe(spelled(" ")) == []


def test_recognize_with_no_grammar_transcribes(speak, tmp_path):
    write_audio(tmp_path / "a.wav", speak("The elephants are walking to the river."))
    write_audio(tmp_path / "b.wav", silence(1))
    command = [sys.executable, "-m", "ivr", "recognize", "--json", "a.wav", "b.wav"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [
        (line["status"], line["text"]) for line in map(json.loads, output.stdout.splitlines())
    ] == [
        ("match", "the elephants are walking to the river"),
        ("noinput", ""),
    ]
