"""Turn-taking, on a clock that the test moves."""

import pytest

from ivr.audio import FRAME_S, silence
from ivr.call.turn import MAX_SPEECH_S, PromptOrder, Recognize, Turn
from ivr.dialog.messages import Listen
from ivr.grammar.answer import Answer, Completeness, Hypothesis, Status
from ivr.grammar.choices import Option, menu
from ivr.grammar.loader import load_grammar

DIGITS = load_grammar("digits?minlength=3;maxlength=4")
ALWAYS = menu([Option("operator", [], "0")])
NOISE = Answer()


def heard(completeness, confidence=0.9):
    return Answer("words", (Hypothesis(DIGITS, "123", "words", confidence),), completeness)


class Line:
    """Every recognition gives `result`."""

    def __init__(self, result=NOISE, previous=None, barge_in=True):
        self.turn = Turn(Listen((), (DIGITS, ALWAYS), 5, 3, barge_in), previous, 0)
        self.result = result
        self.now, self.prompt_orders = 0, []
        self.answer = self.answered_at = None
        self._poll()

    def _poll(self):
        while not self.answer and (order := self.turn.poll(self.now)):
            if isinstance(order, Recognize):
                self.turn.recognized(self.result)
            elif isinstance(order, Answer):
                self.answer, self.answered_at = order, self.now
            else:
                self.prompt_orders.append(order)
        return self

    def wait(self, seconds, speech=False):
        for _ in range(round(seconds / FRAME_S)):
            self.now += FRAME_S
            self.turn.hear(silence(FRAME_S), speech, self.now)
            self._poll()
        return self

    def speak(self, seconds):
        return self.wait(seconds, speech=True)

    def end_prompt(self):
        self.turn.prompt_ended(self.now)
        return self

    def press(self, keys):
        for key in keys:
            self.turn.press(key, self.now)
            self._poll()
        return self


@pytest.mark.parametrize(
    ("result", "wait"),
    [
        (heard(Completeness.FINAL), 0.18),
        (heard(Completeness.FINAL, confidence=0.1), 0.8),
        (heard(Completeness.EXTENDABLE), 0.8),
        (heard(Completeness.INCOMPLETE, confidence=0.1), 3),
    ],
)
def test_the_grammar_ends_the_turn(result, wait):
    line = Line(result).end_prompt().speak(1).wait(5)
    assert line.answer is result
    assert line.answered_at == pytest.approx(1 + wait, abs=0.03)


def test_no_input_is_timed_from_the_end_of_the_prompt_and_a_cough_does_not_stop_it():
    line = Line().wait(9).end_prompt().wait(1).speak(0.2).wait(9)
    assert line.answer.status is Status.NO_INPUT
    assert line.answered_at == pytest.approx(14, abs=0.03)


def test_speech_stops_the_prompt_but_a_click_does_not():
    assert Line().speak(0.04).wait(1).prompt_orders == [PromptOrder.PLAY]
    assert Line().speak(0.2).prompt_orders == [PromptOrder.PLAY, PromptOrder.STOP]


def test_on_a_noisy_line_the_prompt_is_replayed_and_at_last_heard_out():
    line = Line()
    for _ in range(6):
        line.speak(0.3).wait(1)
    assert line.prompt_orders == [PromptOrder.PLAY, PromptOrder.STOP] * 3 + [PromptOrder.PLAY]


def test_the_tail_of_the_last_answer_costs_no_try():
    line = Line(Answer("please"), previous=heard(Completeness.FINAL)).speak(0.3).wait(2)
    assert (line.answer, line.prompt_orders[-1]) == (None, PromptOrder.PLAY)


def test_without_barge_in_nothing_counts_until_the_prompt_ends():
    line = Line(heard(Completeness.FINAL), barge_in=False).speak(1).press("1234").wait(1)
    assert (line.answer, line.prompt_orders) == (None, [PromptOrder.PLAY])


def test_endless_speech_is_cut_off():
    assert Line(Answer("words")).end_prompt().speak(60).answered_at < MAX_SPEECH_S + 1


@pytest.mark.parametrize(
    ("keys", "value", "wait"),
    [("0123", "0123", 0), ("012#", "012", 0), ("012", "012", 3), ("0", "operator", 3)],
)
def test_keys(keys, value, wait):
    line = Line().end_prompt().press(keys).speak(9)
    assert line.answer.match.value == value
    assert line.answered_at == pytest.approx(wait, abs=0.03)


def test_a_pound_key_after_a_complete_number_is_not_the_next_answer():
    line = Line(previous=Line().press("1234").answer).wait(0.5).press("#").wait(1)
    assert (line.answer, line.prompt_orders) == (None, [PromptOrder.PLAY])
