import json

from ivr.evaluation.router import review
from ivr.grammar.answer import Answer, Hypothesis

SHOP = """
examples:
  hours:
    - when do you open
    - what time do you close
    - are you open on sunday
    - what are your opening hours
  refunds:
    - i want my money back
    - can i get a refund
    - refund my order
    - what time do you open on sunday
"""


def case(grammar, label, value, confidence):
    return "when do you open", label, Answer("x", (Hypothesis(grammar, value, "x", confidence),))


def test_cross_validation_finds_a_mislabelled_example(interpreter, examples):
    found = review(examples(SHOP), interpreter)
    assert len(found.cases) == 8
    assert found.confusions[0].labels == ("hours", "refunds")
    assert (
        '  reasons.yaml:11:7: "what time do you open on sunday" is under refunds,'
        " but reads like hours (1.00)"
    ) in found.lines()
    assert json.loads(json.dumps(found.as_json()))["mislabelled"][0]["place"] == "reasons.yaml:11:7"


def test_the_threshold_is_the_lowest_that_meets_the_rate(interpreter, examples):
    grammar = examples(SHOP)
    cases = [case(grammar, "hours", "hours", sure) for sure in (0.95, 0.9, 0.75, 0.4)]
    cases += [case(grammar, "refunds", "hours", 0.705), case(grammar, None, "hours", 0.305)]
    assert review(grammar, interpreter, cases, 0.1).threshold == (0.71, 0.6, 0)
    assert review(grammar, interpreter, cases, 0.2).threshold == (0.31, 1, 0.2)
    hopeless = review(grammar, interpreter, [case(grammar, None, "hours", 1.0)])
    assert hopeless.lines()[-1] == "For at most 5% misrouted: no threshold is enough"


def test_perplexity_is_lower_for_wording_like_the_examples(interpreter, examples):
    grammar = examples(SHOP)
    like, unlike = (
        review(grammar, interpreter, [(text, "hours", Answer())]).wording
        for text in ("when do you open", "open zebra you do")
    )
    assert like.perplexity < unlike.perplexity
    assert (like.unknown, unlike.unknown) == (0, 0.25)
