"""What holds at every question: confirming, repeating, going back, and falling back to keys."""

import pytest

from ivr.dialog.messages import Hangup
from ivr.dialog.prompts import Recording, Speech, Tone
from ivr.site.example import examples
from tests.dialog.talk import talk_to

LINE = """
always:
  - {phrases: [chest pain], anywhere: true, goto: emergency}
  - {phrases: [operator], goto: operator}
  - {key: 8, do: back}
states:
  team:
    say: Hello.
    ask: Which team?
    choices: [sales, support]
    save: team
    goto: number
  number: {ask: Number?, grammar: "digits?length=3", save: number, goto: check}
  check: {set: {checked: true, attempts: "{{ attempts | default(0) + 1 }}"}, goto: more}
  more: {ask: More?, grammar: boolean, goto: {yes: send, no: operator}}
  send: {http: {url: "http://127.0.0.1/x", method: post}, goto: more}
  emergency: {hangup: true}
  operator: {hangup: true}
"""


@pytest.fixture
def talk(write):
    return talk_to(write("line.yaml", LINE))


def test_the_next_best_is_offered_and_a_refused_value_never_again(talk):
    talk.says("sales").mumbles(("1 2 3", 0.6), ("1 2 9", 0.3))
    assert talk.prompt == "I heard, 123. Is that right?"
    assert talk.says("no").prompt == "I heard, 129. Is that right?"
    assert talk.says("no").prompt == "Sorry about that. Number?"
    talk.mumbles(("1 2 3", 0.9), ("1 2 9", 0.05), ("1 2 5", 0.01))
    assert talk.prompt == "I heard, 125. Is that right?"
    assert talk.says("yes").session.variables["number"] == "125"
    assert talk.session.confirmed == ("1 2 5",)


def test_a_refused_value_may_still_be_keyed(talk):
    talk.says("sales").says("1 2 3", 0.6).says("no")
    assert talk.says("1 2 3").prompt.startswith("Sorry, I didn't get that. Number?")
    assert talk.presses("123").state == "more"


def test_a_menu_with_no_keys_is_given_some_after_two_no_matches(talk):
    assert "press" not in talk.says("pizza").prompt
    assert talk.says("pasta").prompt.endswith("For sales, press 1. For support, press 2.")
    assert talk.action.after_error
    assert talk.presses("2").session.variables["team"] == "support"
    assert talk.says("x").says("x").prompt.endswith("You can also use your keypad.")


def test_without_a_recognizer_the_call_goes_on_by_keys(talk):
    talk.waits().waits().fails("recognizer")
    assert talk.prompt.startswith("I can't understand speech right now")
    assert talk.presses("1").state == "number"
    assert not talk.action.hears_speech


def test_repeating_costs_no_try_and_has_an_end(talk):
    assert talk.says("repeat that").presses("*").says("say again").prompt == "Hello. Which team?"
    assert talk.says("sales").says("1 2 3", 0.6).says("repeat").prompt.startswith("I heard, 123")
    for _ in range(60):
        if not isinstance(talk.action, Hangup):
            talk.says("repeat")
    assert talk.action.fault == "state 'number' has no `failed` for no_match"


def test_going_back_undoes_what_followed_but_keeps_counters(talk):
    talk.says("sales").presses("123").says("go back")
    assert talk.prompt == "Number?"
    assert {**talk.session.variables, "call": 0} == {"call": 0, "team": "sales", "attempts": 1}
    assert talk.presses("8").prompt == "Hello. Which team?"
    assert talk.says("go back").prompt == "Hello. Which team?"


def test_nobody_goes_back_past_a_post(talk):
    talk.says("sales").presses("123").says("yes").gets(None).says("go back").says("go back")
    assert talk.state == "more"


def test_a_phrase_marked_anywhere_is_heard_inside_a_sentence_even_while_confirming(talk):
    talk.says("sales").says("the operator was rude").says("1 2 3", 0.6)
    assert talk.says("wait I have chest pain now").state == "emergency"


def test_an_unsure_always_is_confirmed(talk):
    assert talk.says("operator", 0.6).prompt == "I heard, operator. Is that right?"
    assert talk.says("no").state == "team"
    assert talk.says("operator", 0.6).says("yes").state == "operator"


@pytest.fixture
def router(write):
    write(
        "why.yaml",
        """
        titles: {pay: a payment}
        slots: {amount: currency}
        examples: {pay: ["pay {amount}"], lost_card: [lost card], hours: [when open]}
        """,
    )
    dialog = """
        states:
          why: {ask: Why?, grammar: why.yaml, save: reason, goto: {pay: amount, else: end}}
          amount: {ask: How much?, grammar: "currency?max=500", save: amount, goto: again}
          again: {ask: "{{ amount }}. Again?", grammar: boolean, goto: {yes: amount, no: end}}
          end: {hangup: true}
        """
    return talk_to(write("d.yaml", dialog))


@pytest.mark.parametrize("reply", ["lost card", "the second one"])
def test_two_close_destinations_are_offered_together(router, reply):
    assert router.routed(pay=0.4, lost_card=0.35).prompt == "Is that about a payment, or lost card?"
    assert router.says(reply).session.variables["reason"] == "lost_card"


def test_neither_is_not_offered_again(router):
    assert router.routed(pay=0.5, lost_card=0.4).says("neither").prompt == "Sorry about that. Why?"
    assert router.routed(pay=0.5, lost_card=0.3, hours=0.1).prompt == "Is that about hours?"


def test_two_unlikely_destinations_are_a_no_match(router):
    assert router.routed(pay=0.22, lost_card=0.21).prompt == "Sorry, I didn't get that. Why?"


def test_a_slot_said_in_passing_skips_its_question_once(router):
    assert router.routed({"amount": "65.00"}, pay=0.9).prompt == "sixty five dollars. Again?"
    assert router.says("yes").prompt == "How much?"


def test_a_slot_said_in_passing_must_fit_the_questions_grammar(router):
    assert router.routed({"amount": "900.00"}, pay=0.9).prompt == "How much?"


def test_a_menu_from_data(write):
    dialog = """
        states:
          get: {http: "http://127.0.0.1/", save: rows, goto: pick}
          pick:
            choices: {from: rows, phrase: "{{ item.name }}", say: "{{ item.name }}, {{ key }}."}
            save: row
            goto: end
            failed: {empty: end}
          end: {hangup: true}
        """
    path = write("d.yaml", dialog)
    rows = [
        {"name": "Ann", "id": 1},
        {"name": "(Bob | x", "id": 2},
        {"name": "Ann"},
        {"name": "李"},
    ]
    assert talk_to(path).gets(rows[:2]).prompt == "Ann, one. (Bob | x, two."
    assert talk_to(path).gets(rows).says("bob x").session.variables["row"]["id"] == 2
    assert talk_to(path).gets(rows).says("ann").state == "pick"
    assert talk_to(path).gets(rows).presses("4").session.variables["row"] == rows[3]
    assert talk_to(path).gets([]).state == "end"


def test_a_shared_flow_hears_its_callers_always_and_hands_up_its_failures(write):
    write("who.yaml", "states: {pin: {ask: PIN?, grammar: digits, goto: ok}, ok: {return: known}}")
    dialog = """
        defaults: {tries: 1}
        always: [{phrases: help, goto: help}]
        states:
          who: {dialog: who.yaml, goto: {known: more}, failed: {no_input: silent}}
          more: {ask: More?, grammar: boolean, goto: help}
          help: {hangup: true}
          silent: {hangup: true}
        """
    path = write("d.yaml", dialog)
    assert talk_to(path).presses("12").session.path == ["who", "who/pin", "who/ok", "more"]
    assert talk_to(path).presses("12").says("go back").session.trail[-1] == ("who", "pin")
    assert talk_to(path).says("help").state == "help"
    assert talk_to(path).waits().state == "silent"


def test_keys_and_recordings_bring_no_stock_english(write):
    audio = examples()["utility"] / "audio_prompts/es/adios.wav"
    dialog = f"""
        defaults: {{no_match: Pardon?}}
        states:
          ask: {{ask: {{audio: {audio}}}, grammar: digits, input: keys, goto: get, failed: get}}
          get: {{http: "http://127.0.0.1/", goto: ask}}
        """
    talk = talk_to(write("d.yaml", dialog))
    for _ in range(3):
        assert [type(part) for part in talk.action.prompt] == [Recording]
        talk.presses("1*")
    assert talk.action.waiting == talk.session.apology == (Tone(),)
    assert talk.fails("timeout").action.prompt == (Tone(),)


def test_pronunciations_apply_to_fixed_and_inserted_words(write):
    write("ivr.yaml", "pronunciations: {Nguyen: [win, new yen]}")
    dialog = "states: {a: {set: {x: Ms NGUYEN}, say: 'Nguyen or {{ x }}', hangup: true}}"
    talk = talk_to(write("d.yaml", dialog))
    assert [part.respelled for part in talk.action.prompt] == ["win or", "Ms win"]
    assert Speech("Nguyen or", respelled="win or") in talk.session.dialog.fixed_parts
