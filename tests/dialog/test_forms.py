import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.dialog.messages import Hangup, Listen
from ivr.site.site import load_site
from tests.dialog.talk import TUESDAY, Talk

GRAMMAR = """
phrases: ["[{size}] {drink} [on {day}]"]
slots: {size: [small, large], drink: [tea, coffee, cocoa], day: [monday, tuesday, wednesday]}
"""
DIALOG = """
states:
  order:
    ask: Your order?
    grammar: order.yaml
    fields: {drink: Drink?, size: Size?, day: Day?}
    save: order
    goto: more
  more: {ask: Another day?, grammar: boolean, goto: {yes: again, no: end}}
  again: {forget: order.day, goto: order}
  end: {hangup: true}
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("form")
    (folder / "order.yaml").write_text(GRAMMAR)
    (folder / "d.yaml").write_text(DIALOG)
    return load_site(folder / "d.yaml", lambda: TUESDAY)


def order(talk):
    assert talk.state == "more"
    return " ".join(talk.session.variables["order"].values())


def test_only_missing_fields_are_asked_for(site):
    talk = Talk(site).says("tea on monday")
    assert talk.prompt == "Size?"
    assert order(talk.says("large")) == "tea large monday"
    assert talk.says("yes").prompt == "Day?"
    assert order(talk.says("tuesday")) == "tea large tuesday"


def test_a_caller_who_is_lost_is_led_through_the_fields(site):
    assert Talk(site).says("what?").prompt == "Sorry, I didn't get that. Drink?"


def test_another_field_is_corrected_while_one_is_asked_for(site):
    talk = Talk(site).says("tea on monday").says("no, wednesday")
    assert talk.prompt == "Size?"
    assert order(talk.says("small")) == "tea small wednesday"


def test_an_unsure_form_is_confirmed_and_one_field_replaced(site):
    talk = Talk(site).says("large tea on tuesday", 0.6)
    assert talk.prompt == "I heard, tea, large, tuesday. Is that right?"
    assert order(talk.says("no, wednesday")) == "tea large wednesday"


def test_a_plain_no_asks_which_field(site):
    talk = Talk(site).says("large tea on tuesday", 0.6).says("no")
    assert talk.prompt.endswith("What should I change: the drink, the size, or the day?")
    assert talk.says("the drink").prompt == "Drink?"
    assert talk.says("tea").prompt == "Sorry, I didn't get that. Drink?"
    assert order(talk.says("cocoa").says("yes")) == "cocoa large tuesday"


def test_the_one_unsure_field_gets_its_next_best(site):
    talk = Talk(site).says("large on monday").mumbles(("coffee", 0.6), ("cocoa", 0.3))
    assert (
        talk.says("no").prompt == "Sorry about that. I heard, cocoa, large, monday. Is that right?"
    )
    assert talk.says("no").prompt == "Sorry about that. Drink?"


def test_going_back_undoes_one_field(site):
    talk = Talk(site).says("tea").says("small").says("go back")
    assert talk.prompt == "Size?"
    assert talk.says("large").says("monday").says("go back").prompt == "Day?"
    assert order(talk.says("tuesday")) == "tea large tuesday"


SAID = [
    "tea",
    "large",
    "monday",
    "no tuesday",
    "yes",
    "no",
    "the size",
    "go back",
    "repeat",
    "?",
    "",
]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(SAID), st.sampled_from([0.3, 0.6, 1.0])), max_size=25))
def test_a_form_is_left_only_when_whole_and_never_falls_silent(site, script):
    talk = Talk(site)
    for text, confidence in [*script, *[("", 1)] * 10]:
        if isinstance(talk.action, Listen):
            assert talk.action.prompt
            talk.says(text, confidence)
            if talk.state == "more":
                assert set(talk.session.variables["order"]) == {"drink", "size", "day"}
    assert isinstance(talk.action, Hangup)
    assert not talk.action.is_mistake


def test_a_correction_replaces_the_answer_to_a_plain_question(write):
    states = """
    states:
      day: {ask: Day?, choices: [monday, tuesday, wednesday], save: day, goto: end}
      end: {say: "{{ day }}", hangup: true}
    """
    site = load_site(write("d.yaml", states))
    assert Talk(site).says("tuesday", 0.6).says("no, wednesday").prompt == "wednesday"
    talk = Talk(site).says("tuesday", 0.6).says("no, make it monday", 0.6)
    assert talk.prompt == "I heard, monday. Is that right?"
    assert set(talk.action.grammars) <= set(site.grammars)
    assert talk.says("no, tuesday").prompt.endswith("Day?")  # it was refused


def test_a_form_keeps_the_adaptation_of_its_grammar(write):
    write("order.yaml", GRAMMAR)
    write("order.yaml.adapted", "learned")
    grammar = Talk(load_site(write("d.yaml", DIALOG))).action.grammars[0]
    assert grammar.adaptation[1] == b"learned"
