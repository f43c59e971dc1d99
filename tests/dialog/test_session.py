import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.dialog.messages import Hangup, Listen, Transfer
from ivr.dialog.prompts import Speech
from ivr.site.site import load_site
from tests.dialog.talk import Talk

DIALOG = """
destinations: {desk: "sip:desk@127.0.0.1", help: "sip:0@127.0.0.1"}
defaults: {failed: operator}
always:
  - {phrases: [operator, stop], key: 0, goto: operator}
states:
  welcome: {say: Hello., goto: menu}
  menu:
    ask: [Which?, Account or stop?]
    choices:
      - {phrases: [account, my account], key: 1, goto: account}
      - {phrases: stop, goto: bye}
  account:
    ask: Number?
    grammar: digits?length=3
    save: number
    tries: 2
    goto: {010: desk, else: tell}
    failed: {no_input: bye}
  tell: {say: "Number {{ number }}, from {{ call.from }}.", goto: menu}
  desk: {transfer: desk, failed: {486: bye, busy: menu}}
  operator: {transfer: help}
  bye: {say: Bye., hangup: true}
"""


@pytest.fixture(scope="module")
def dialog(tmp_path_factory):
    path = tmp_path_factory.mktemp("dialog") / "line.yaml"
    path.write_text(DIALOG)
    return load_site(path)


def test_tries_escalate_and_then_fail(dialog):
    talk = Talk(dialog)
    assert talk.prompt == "Hello. Which?"
    assert talk.says("pizza").prompt == "Sorry, I didn't get that. Account or stop?"
    assert talk.waits().prompt == "Sorry, I didn't hear anything. Account or stop?"
    assert talk.waits().action == Transfer((), "sip:0@127.0.0.1", destination="help")


def test_goto_by_value_keeps_leading_zeros(dialog):
    assert Talk(dialog).presses("1").presses("010").action.uri == "sip:desk@127.0.0.1"


def test_a_callers_values_stay_text_and_apart_from_the_fixed_words(dialog):
    talk = Talk(dialog, caller="{{ 7 * 7 }}").says("my account").says("four five six")
    assert talk.action.prompt[:4] == (
        Speech("Number"),
        Speech("456", fixed=False, end=","),
        Speech("from"),
        Speech("{{ 7 * 7 }}", fixed=False, end="."),
    )


def test_a_states_own_choice_wins_over_always(dialog):
    assert Talk(dialog).says("stop").prompt == "Bye."
    assert Talk(dialog).presses("1").says("stop").session.state == "operator"


def test_an_unsure_answer_is_confirmed(dialog):
    talk = Talk(dialog).presses("1").says("four five six", 0.6)
    assert talk.prompt == "I heard, 456. Is that right?"
    assert talk.says("no").prompt == "Sorry about that. Number?"
    assert "number" not in talk.session.variables
    assert talk.says("four five nine", 0.6).presses("1").session.variables["number"] == "459"


def test_failures_are_told_apart(dialog):
    assert Talk(dialog).presses("1").waits().waits().prompt == "Bye."
    assert Talk(dialog).presses("1").says("x").says("x").session.state == "operator"
    assert Talk(dialog).presses("1").presses("010").fails("486", "busy").prompt == "Bye."
    assert Talk(dialog).presses("1").presses("010").fails("600", "busy").prompt == "Which?"


def test_the_last_resort_apologizes_instead_of_retrying_itself(dialog):
    talk = Talk(dialog).presses("0").fails("404")
    assert isinstance(talk.action, Hangup)
    assert talk.prompt.startswith("Sorry, I can't help")


@pytest.mark.parametrize(
    "states",
    [
        "{a: {say: '{{ now.nothing }}', hangup: true}}",
        "{a: {say: '{{ now.__class__.__mro__ }}', hangup: true}}",
    ],
)
def test_a_template_that_fails_ends_the_call_with_an_apology(write, states):
    talk = Talk(load_site(write("d.yaml", f"states: {states}")))
    assert talk.action.fault.startswith("d.yaml:1:19: in the template")
    assert talk.prompt.startswith("Sorry")


@given(st.lists(st.sampled_from(["account", "stop", "010", "777", "yes", "no", "?", ""])))
def test_whatever_was_said_a_caller_who_goes_silent_is_let_go(dialog, script):
    talk = Talk(dialog)
    for text in [*script, *[""] * 60]:
        if isinstance(talk.action, Listen):
            assert talk.action.prompt
            talk.says(text, 0.7)
        elif isinstance(talk.action, Transfer):
            talk.fails("busy")
    assert isinstance(talk.action, Hangup)
