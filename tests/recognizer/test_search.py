"""The search, on made-up scores, against sums worked out the slow way."""

from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.errors import UserError
from ivr.grammar.expression import Choice, Repeat, Sequence, Word, constant
from ivr.grammar.loader import load_grammar
from ivr.grammar.rules import Rules
from ivr.recognizer import graph
from ivr.recognizer.graph import TokenTrie, compile_graph
from ivr.recognizer.search import Effort, Searcher
from tests.grammar.test_agreement import trees

TOKENS = ["", " zq", " z", "q", " xj"]
BLANK = len(TOKENS)


def compiled(grammar):
    return compile_graph(grammar.heard.automaton, grammar.locale.pronouncer, TokenTrie(TOKENS))


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_a_sentences_score_sums_every_alignment_and_every_split(seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(BLANK + 1), size=5)
    expected = 0.0
    for path in product(range(1, BLANK + 1), repeat=len(probabilities)):
        if "".join(TOKENS[token] for token, _ in groupby(path) if token != BLANK) == " zq xj":
            expected += probabilities[range(len(path)), path].prod()

    grammar = Rules(constant("", Sequence((Word("zq"), Word("xj"))), "value"))
    scores = np.log(probabilities).astype(np.float32)
    found = Searcher(TOKENS).search(compiled(grammar), grammar, scores, Effort(50, 1000, 50))
    assert found.sentences[0].words == ("zq", "xj")
    assert found.sentences[0].score == pytest.approx(np.log(expected), abs=0.01)


@settings(max_examples=30)
@given(trees, trees)
def test_loops_over_the_same_words_at_different_costs_compile(one, other):
    loops = Repeat(Choice((one, Word("a")), (0.0, 1.0)), 1, None), Repeat(other, 1, None)
    tree = Choice((Sequence((loops[0], Word("c"))), Sequence((loops[1], Word("d")))))
    assert np.isfinite(compiled(Rules(constant("", tree, "value"))).final_cost).any()


def test_a_grammar_that_would_explode_is_refused(write, monkeypatch):
    monkeypatch.setattr(graph, "MAX_WORD_STATES", 2000)  # to be quick
    phrase = "[a | b] " * 30 + "a " + "(a | b) " * 30
    with pytest.raises(UserError, match="the grammar is too ambiguous"):
        compiled(load_grammar(str(write("g.yaml", f"phrases: ['{phrase}']"))))
