import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest

from ivr.grammar.answer import ACCEPT, SURE, Status
from ivr.grammar.loader import load_grammar
from ivr.routing import classifier
from ivr.routing.preamble import without_courtesies, without_introduction

TINY = """
examples:
  sales: [i want to buy a phone, how much is the new model, place an order]
  repairs: [my screen is cracked, it won't turn on, the battery is dead]
"""


@pytest.fixture(scope="module")
def bank():
    return load_grammar("grammars/reasons.yaml")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("I dropped my phone and it's broken", "repairs"),
        ("I'd like to purchase a handset", "sales"),
        ("repairs", "repairs"),
        ("what's the weather in Paris", None),
        ("hello", None),
        ("?", None),
    ],
)
def test_two_labels_of_three_examples(interpreter, examples, text, label):
    match = interpreter.read(text, [examples(TINY)]).match
    assert (match and match.value) == label


@pytest.mark.parametrize(
    "around",
    [
        "hi my name is patricia williams {}",
        "good morning, this is Tom Baker calling. Um, {}, thank you so much",
        "hi Elizabeth my name is Linda and {} please",
        "sorry i've been on hold for ages and the kids are screaming so {} i hope that makes sense",
    ],
)
@pytest.mark.parametrize("asked", ["what time do you shut", "i need to send money to my son"])
def test_what_is_said_around_a_request_changes_nothing(interpreter, bank, around, asked):
    bare = interpreter.read(asked, [bank]).match
    wrapped = interpreter.read(around.format(asked), [bank]).match
    assert wrapped.value == bare.value
    assert wrapped.confidence == pytest.approx(bare.confidence, abs=0.15)


@pytest.mark.parametrize("text", ["hello there", "thank you so much", "thank you for the card"])
def test_a_courtesy_alone_is_kept(text):
    assert without_courtesies(without_introduction(text)) == text


def test_a_request_about_ones_name_is_no_introduction(interpreter, examples):
    grammar = examples(TINY + "  details: [change my name, you spelled my name wrong]")
    assert (
        interpreter.read("my name is misspelled can you fix it", [grammar]).match.value == "details"
    )


def test_wording_alone_does_not_make_a_request_fit(interpreter, bank):
    for text in "i'd like to see a doctor", "i lost my dog", "my car is damaged":
        assert interpreter.read(text, [bank]).status is Status.NO_MATCH


def test_a_label_with_few_examples_is_not_swallowed(interpreter, examples):
    things = "card", "debit card", "credit card", "bank card", "visa", "new card"
    many = [f"{how} my {thing}" for thing in things for how in ("where is", "i need", "replace")]
    grammar = examples(f"examples:\n  cards: {many}\n  pin: [what is my secret code]")
    assert interpreter.read("i forgot the code for my card", [grammar]).match.value == "pin"


def test_close_destinations_share_the_confidence(interpreter, examples):
    grammar = examples("""
        examples:
          home: [insure my house, a quote for home insurance, my home policy]
          car: [insure my car, a quote for car insurance, my car policy]
          jobs: [are you hiring, i want to apply for a job]
    """)
    first, second, third = interpreter.read("i need an insurance quote", [grammar]).nbest
    assert {first.value, second.value} == {"home", "car"}
    assert SURE > first.confidence >= ACCEPT
    assert second.confidence > 0.2 > third.confidence
    assert first.confidence + second.confidence + third.confidence <= 1.0001


def test_later_lines_of_the_nbest_count(interpreter, bank):
    router, lines = (
        interpreter.router(bank),
        [("what's my ballads", 0.5), ("what's my balance", 0.5)],
    )
    assert router.route(bank, [(lines[0][0], 1.0)])[0].confidence < ACCEPT
    best = router.route(bank, lines)[0]
    assert (best.value, best.confidence >= ACCEPT) == ("balance", True)


def test_a_threshold_moves_what_is_accepted(interpreter, examples):
    text = "is the new one any good"
    usual = interpreter.read(text, [examples(TINY)]).nbest[0].confidence
    for threshold, status in (usual - 0.01, Status.MATCH), (usual + 0.01, Status.NO_MATCH):
        assert interpreter.read(text, [examples(f"{TINY}threshold: {threshold}")]).status is status


def test_a_warm_start_does_not_train(interpreter, examples):
    interpreter.router(examples(TINY))
    script = """if True:
        import sys
        from ivr.call.interpreter import Interpreter
        from ivr.grammar.loader import load_grammar
        print(Interpreter().read("repairs", [load_grammar("reasons.yaml")]).match.value)
        print("scipy.linalg" in sys.modules)
    """
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert output.stdout.split() == ["repairs", "False"]


def test_an_edit_is_trained_anew_and_the_old_router_is_freed(interpreter, examples):
    grammar = examples(TINY)
    old = weakref.ref(interpreter.router(grammar))
    grammar = examples(TINY.replace("repairs", "fixes").replace("sales", "repairs"))
    assert interpreter.read("my screen is cracked", [grammar]).match.value == "fixes"
    gc.collect()
    assert old() is None


def clusters(labels, each):
    chance = np.random.default_rng(0)
    targets = np.repeat(range(labels), each)
    vectors = chance.normal(size=(labels, 32))[targets] + chance.normal(size=(len(targets), 32)) / 2
    return np.float32(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)), targets


def test_held_out_scores_are_those_of_training_without_the_example():
    vectors, targets = clusters(4, 5)
    held_out = classifier.train(vectors, targets).held_out()
    for index in 0, 7, 19:
        without = classifier.train(np.delete(vectors, index, 0), np.delete(targets, index))
        assert held_out.fits[index] == pytest.approx(without.weigh(vectors[[index]]).fits[0], 1e-3)


@pytest.mark.parametrize(("labels", "each"), [(12, 10), (2, 60)])
def test_too_many_examples_for_one_solve_are_learned_in_groups(monkeypatch, labels, each):
    monkeypatch.setattr(classifier, "_MAX_SOLVED", 60)
    vectors, targets = clusters(labels, each)
    assert (classifier.train(vectors, targets).held_out().scores.argmax(axis=1) == targets).all()
