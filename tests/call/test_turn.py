"""Turn-taking on a fake clock, with a recognizer that gives set answers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.simulation import InlinePasses, Line, ask
from ivr.audio import RATE_HZ
from ivr.call.endpointer import MAX_SPEECH_S
from ivr.call.engines import Engines
from ivr.dialog.messages import Listen
from ivr.dialog.prompts import Speech
from ivr.grammar.answer import Answer, Completeness, Hypothesis, Status
from ivr.grammar.choices import Option, menu
from ivr.grammar.loader import load_grammar
from tests.call.sounds import Humming, Scripted, babble, tone

DIGITS = load_grammar("digits?minlength=3;maxlength=4")
ALWAYS = menu([Option("operator", [], "0")])
SHORT = Listen((Speech("1"),), (DIGITS, ALWAYS), 5, 3, True)  # its prompt ends at 1.4 s
LONG = replace(SHORT, prompt=(Speech("1"),) * 5)  # and this one's at 5.8 s
NOISE = Answer()


def heard(completeness, confidence=0.9, **more):
    nbest = (Hypothesis(DIGITS, "123", "some words", confidence),)
    return Answer("some words", nbest, completeness, **more)


def run(line, *listens, result=NOISE):
    endings = ask(line, Engines(Humming(), Scripted(result), InlinePasses()), *listens)
    return [(ending.answer, at_s) for ending, at_s in endings]


def near(seconds):
    return pytest.approx(seconds, abs=0.07)


def played_s(line):
    return np.count_nonzero(line.played) / RATE_HZ


@pytest.mark.parametrize(
    ("result", "wait"),
    [
        (heard(Completeness.FINAL), 0.2),
        (heard(Completeness.FINAL, confidence=0.1), 0.8),
        (heard(Completeness.EXTENDABLE), 0.8),
        (heard(Completeness.INCOMPLETE, confidence=0.1), 3),
    ],
)
def test_the_grammar_ends_the_turn(result, wait):
    assert run(Line().add(2, babble(0.6)), SHORT, result=result) == [(result, near(2.6 + wait))]


def test_a_pass_made_stale_by_more_speech_does_not_end_the_turn():
    line = Line().add(2, babble(0.4)).add(2.54, babble(0.6))
    assert run(line, SHORT, result=heard(Completeness.FINAL))[0][1] == near(3.34)


def test_a_cough_does_not_cancel_the_no_input_timer():
    assert run(Line().add(2, babble(0.2)), SHORT) == [(Answer(), near(6.4))]


def test_oh_and_a_pause_before_the_answer_is_not_a_no_match():
    results = iter([Answer("oh"), final := heard(Completeness.FINAL)])
    line = Line().add(2, babble(0.3)).add(4, babble(0.5))
    assert run(line, SHORT, result=lambda _: next(results))[0][0] is final


def test_um_at_the_last_moment_earns_more_time():
    [(answer, at_s)] = run(Line().add(6, babble(0.3)), SHORT, result=Answer("um"))
    assert (answer.status, at_s > 8) == (Status.NO_INPUT, True)


def test_a_sender_that_stops_sending_in_silence_still_ends_its_turn():
    result = heard(Completeness.EXTENDABLE)
    [(answer, at_s)] = run(Line(silent_from_s=2.6).add(2, babble(0.6)), SHORT, result=result)
    assert (answer, at_s < 3.6) == (result, True)
    assert run(Line(silent_from_s=0), SHORT)[0][0].status is Status.NO_INPUT


def test_a_caller_who_puts_us_on_hold_is_asked_again_and_their_music_is_no_answer():
    line = Line(held_s=(2, 60)).add(2.1, babble(3))
    assert run(line, SHORT, result=heard(Completeness.FINAL)) == [(Answer(), near(66.15))]
    assert played_s(line) == near(2)


def test_speech_stops_the_prompt_but_a_click_does_not():
    run(click := Line().add(2, babble(0.02)), LONG)
    run(speech := Line().add(2, babble(1)), LONG, result=heard(Completeness.FINAL))
    assert (click.stops_s, speech.stops_s) == ([], [near(2.1)])


def test_after_a_cough_the_prompt_resumes_at_the_phrase_where_it_stopped():
    run(line := Line().add(3.2, babble(0.2)), LONG)
    assert len(line.stops_s) == 1
    assert played_s(line) == pytest.approx(5 + 0.85, abs=0.1)


def test_on_a_noisy_line_the_prompt_is_at_last_heard_out():
    line = Line()
    for second in range(1, 60, 3):
        line.add(second, babble(0.2, -40 + second))
    [(answer, at_s)] = run(line, LONG)
    assert (len(line.stops_s), answer.status, at_s < 20) == (3, Status.NO_INPUT, True)


def test_sound_that_goes_on_after_the_words_does_not_hold_the_turn_open():
    def result(samples):
        return heard(Completeness.FINAL, quiet_s=max(0, len(samples) / RATE_HZ - 1))

    assert run(Line().add(2, babble(20)), SHORT, result=result)[0][1] < 4.5


def test_an_answer_given_while_noise_is_being_checked_is_not_written_off_with_it():
    def result(samples):
        return heard(Completeness.FINAL) if np.abs(samples).max() > 0.3 else NOISE

    line = Line().add(2, babble(9, -40)).add(4.1, babble(0.06, -15))
    assert run(line, SHORT, result=result)[0][0].match


def test_the_tail_of_the_last_answer_costs_no_try():
    results = iter([heard(Completeness.FINAL), Answer("thank you")])
    line = Line().add(2, babble(0.4)).add(2.8, babble(0.3))
    assert run(line, SHORT, SHORT, result=lambda _: next(results))[1][0] == Answer()


def test_without_barge_in_nothing_counts_until_the_prompt_ends():
    line = Line().add(1, babble(1)).press(2, "1234")
    [(answer, _)] = run(line, replace(LONG, barge_in=False), result=heard(Completeness.FINAL))
    assert (answer, line.stops_s) == (Answer(), [])


def test_a_question_may_take_only_keys_or_only_speech():
    result = heard(Completeness.FINAL)
    line = Line().add(1, babble(1)).press(3, "1234")
    assert run(line, replace(LONG, hears_speech=False), result=result)[0][0].text == "1234"
    line = Line().press(1, "1234").add(3, babble(1))
    assert run(line, replace(LONG, hears_keys=False), result=result)[0][0] is result


def test_endless_speech_is_cut_off():
    line = Line()
    for second in range(2, 90):
        line.add(second, babble(0.5))
    assert run(line, SHORT, result=Answer("some words"))[0][1] < MAX_SPEECH_S + 4


@pytest.mark.parametrize(
    ("keys", "end_key", "value", "wait"),
    [
        ("0123", "#", "0123", 0),
        ("012#", "#", "012", 0),
        ("012*", "*", "012", 0),
        ("012#", "", None, 0),
        ("012", "#", "012", 3),
        ("0", "#", "operator", 3),
    ],
)
def test_keys_end_their_entry_and_muttering_does_not(keys, end_key, value, wait):
    line = Line().press(2, keys, every_s=0).add(2.5, babble(0.5))
    listen = replace(SHORT, end_key=end_key)
    [(answer, at_s)] = run(line, listen, result=heard(Completeness.FINAL))
    assert (answer.keyed, answer.match and answer.match.value) == (True, value)
    assert at_s == near(2 + wait)


def test_the_no_input_timer_does_not_fire_while_the_caller_types():
    assert run(Line().press(6, "1234", every_s=2.5), SHORT)[0][0].text == "1234"


def test_keys_typed_ahead_carry_over():
    answers = run(Line().press(1, "12345678", every_s=0.001), SHORT, SHORT)
    assert [answer.text for answer, _ in answers] == ["1234", "5678"]


def test_keys_typed_ahead_are_cleared_after_an_error():
    line = Line().press(1, "*1234").press(3, "5678")
    answers = run(line, SHORT, replace(SHORT, after_error=True))
    assert [answer.text for answer, _ in answers] == ["*", "5678"]


def test_a_pound_key_after_a_complete_number_is_not_the_next_answer():
    assert run(line := Line().press(2, "1234#"), SHORT, SHORT)[1][0] == Answer()
    assert line.stops_s == []


@pytest.mark.parametrize(
    ("events", "tones"),
    [
        ([], [(0, 0.06)]),
        ([0], [(0.08, 0.05)]),
        ([0.07], [(0, 0.05)]),
        ([0.07], [(0, 0.05), (0.17, 0.05)]),
        ([0.2], [(0, 0.2)]),
    ],
    ids=["tone alone", "tone after", "tone before", "tone at both ends", "info at release"],
)
def test_a_press_that_arrives_as_event_and_tone_counts_once_and_11_is_two(events, tones):
    line = Line()
    for index, key in enumerate("112"):
        for after_s in events:
            line.press(2 + 0.3 * index + after_s, key)
        for after_s, length_s in tones:
            line.add(2 + 0.3 * index + after_s, tone(key, length_s))
    assert run(line, SHORT)[0][0].text == "112"


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.floats(0, 10), st.floats(0.01, 3), st.floats(-60, -5)), max_size=6),
    st.lists(st.tuples(st.floats(0, 10), st.sampled_from("01#*")), max_size=3),
    st.sampled_from([NOISE, Answer("a"), *(heard(c, p) for c in Completeness for p in (0.1, 1))]),
    st.booleans(),
)
def test_every_turn_ends(sounds, keys, result, barge_in):
    line = Line()
    for at_s, length_s, level_db in sounds:
        line.add(at_s, babble(length_s, level_db))
    for at_s, key in keys:
        line.press(at_s, key)
    assert run(line, replace(LONG, barge_in=barge_in), result=result)[0][1] < 28
