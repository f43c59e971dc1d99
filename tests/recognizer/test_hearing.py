"""The real models, on synthesized speech."""

import numpy as np
import pytest

from ivr.audio import silence
from ivr.grammar.answer import Completeness, Status
from ivr.grammar.loader import load_grammar
from ivr.site.example import SITE
from ivr.site.site import load_site


@pytest.mark.parametrize(
    ("grammar", "text", "value", "completeness"),
    [
        ("boolean", "Yes.", "yes", Completeness.FINAL),
        ("boolean", "No, that's not right.", "no", Completeness.FINAL),
        ("boolean", "Tomorrow morning.", None, None),
        ("digits?length=4", "two, zero, eight, four.", "2084", Completeness.FINAL),
        ("digits", "two, zero, eight, four.", "2084", Completeness.EXTENDABLE),
        ("digits?length=5", "two, zero, eight, four.", None, Completeness.INCOMPLETE),
        ("digits?length=8", "two, zero, eight, four.", None, Completeness.INCOMPLETE),
    ],
)
def test_the_grammar_is_enforced_but_never_forced(
    interpreter, speak, grammar, text, value, completeness
):
    answer = interpreter.hear(speak(text), [load_grammar(grammar)])
    assert (answer.match and answer.match.value) == value
    assert completeness in (None, answer.completeness)


def test_level_and_surrounding_silence_do_not_matter(interpreter, speak):
    quiet = np.concatenate([silence(3), speak("nine, one, seven.") / 20, silence(3)])
    assert interpreter.hear(quiet, [load_grammar("digits")]).match.value == "917"


def test_noise_is_no_answer(interpreter):
    noise = np.random.default_rng(1).normal(0, 0.05, 12000).astype(np.float32)
    assert interpreter.hear(noise, [load_grammar("boolean")]).status is not Status.MATCH


def test_speech_too_long_for_one_pass_is_split_at_a_pause(interpreter, speak):
    sentence = np.append(speak("The quick brown fox jumps over the lazy dog."), silence(0.4))
    assert len(sentence) * 9 > 22 * 8000
    assert interpreter.hear(np.tile(sentence, 9), []).text.count("jumps over the lazy") == 9


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("I see a charge that I never made.", "fraud"),
        ("Could you tell me how much I have in checking?", "balance"),
        ("Talk to a real person.", "operator"),
        ("I would like a large pizza with mushrooms.", None),
    ],
)
def test_the_banks_free_form_question(interpreter, speak, bank_question, text, value):
    match = interpreter.hear(speak(text), bank_question).match
    assert (match and match.value) == value


@pytest.fixture(scope="module")
def bank_question():
    return load_site(SITE).session({"from": "1", "to": "2", "id": "3"}).start().grammars
