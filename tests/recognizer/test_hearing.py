"""The real models, on synthesized speech."""

import numpy as np
import pytest

from ivr.audio import silence
from ivr.grammar.answer import Completeness, Status
from ivr.grammar.choices import Option, menu
from ivr.grammar.form import correction
from ivr.grammar.loader import load_grammar
from ivr.grammar.locale import Locale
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
        ("digits?length=3", "two, zero, eight, four.", None, None),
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


@pytest.mark.parametrize(
    ("grammar", "text", "value"),
    [
        ("digits", "It's five five one two, thanks.", "5512"),
        ("digits", "Fifty one, fifty six, double seven.", "515677"),
        ("digits?length=3", "Four one, sorry, four two nine.", "429"),
        ("letters", "Bravo, X as in xenon, tango.", "BXT"),
        ("currency", "Twelve dollars and fifty cents.", "12.50"),
        ("time", "Half past two in the afternoon.", "14:30"),
        ("date", "The third of March, nineteen eighty.", "1980-03-03"),
        ("date", "February thirtieth, nineteen eighty.", None),
        ("menu.yaml", "Well, I need accounts, please.", "finance"),
        ("menu.yaml", "Billing, sorry, sales.", "sales"),
        ("menu.yaml", "I don't want billing.", None),
        ("menu.yaml", "Not billing.", None),
        ("menu.yaml", "Szymanski.", "name"),
        ("menu.yaml", "Iced tea.", "tea"),
        ("spot.gram", "Could somebody from billing call me back?", "finance"),
        ("spot.gram", "I really don't want billing today.", None),
    ],
)
def test_unscripted_speech(interpreter, speak, write, grammar, text, value):
    ways = "finance: [billing, accounts], sales: sales, name: Szymanski, tea: iced tea"
    write("menu.yaml", f"phrases: {{{ways}}}")
    write("spot.gram", "#ABNF 1.0;\nlanguage en;\npublic $r = $GARBAGE billing {finance} $GARBAGE;")
    match = interpreter.hear(speak(text), [load_grammar(grammar)]).match
    assert (match and match.value) == value


def test_a_card_number_that_clearly_fails_its_checksum_is_not_mended(interpreter, speak):
    good, bad = (speak(", ".join(f"453914880343646{last}")) for last in "78")
    cards = [load_grammar("creditcard")]
    assert interpreter.hear(good, cards).match.value == "4539148803436467"
    assert interpreter.hear(bad, cards).match is None


def test_words_have_their_times(interpreter, speak):
    first, second = speak("Seven."), speak("Three.")
    samples = np.concatenate([silence(1), first, silence(1), second, silence(2)])
    answer = interpreter.hear(samples, [load_grammar("digits")])
    seven, three = answer.match.words
    assert 0.9 < seven.start_s < seven.end_s < 1.1 + len(first) / 8000 < three.start_s
    assert 2 < answer.quiet_s < 2.8


def test_each_slot_has_its_own_confidence(interpreter, speak, write):
    slots = "{size: [small, large], drink: [latte, mocha]}"
    order = write("order.yaml", f"phrases: ['a {{size}} {{drink}}']\nslots: {slots}")
    best = interpreter.hear(speak("A large water."), [load_grammar(str(order))]).nbest[0]
    assert best.slot_confidence["size"] > 0.8
    assert best.slot_confidence["drink"] < 0.5


def test_the_administrators_pronunciation_is_heard(interpreter, speak):
    options, speech = (
        [Option("x", ["Xqzt"], None), Option("y", ["Yvonne"], None)],
        speak("Biscuit."),
    )
    assert interpreter.hear(speech, [menu(options)]).match is None
    locale = Locale(pronunciations={"xqzt": ("biscuit",)})
    assert interpreter.hear(speech, [menu(options, locale)]).match.value == "x"


def test_an_answer_is_no_less_sure_for_starting_one_of_another_grammar(interpreter, speak):
    no, boolean, digits = speak("No"), load_grammar("boolean"), load_grammar("digits")
    alone = interpreter.hear(no, [boolean])
    beside, read_back = (interpreter.hear(no, [boolean, g]) for g in (digits, correction(digits)))
    for answer in beside, read_back:
        assert answer.match.value == "no"
        assert answer.match.confidence == pytest.approx(alone.match.confidence, abs=0.05)
    assert beside.completeness is Completeness.FINAL
    assert read_back.completeness is Completeness.EXTENDABLE
