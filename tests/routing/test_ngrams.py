import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.grammar.arpa import END, START
from ivr.recognizer.transcription import network
from ivr.recognizer.transcription.language_model import LanguageModel
from ivr.recognizer.transcription.ngrams import fit_weights, interpolate, kneser_ney, ngrams_of

sentence = st.lists(st.sampled_from("abcde"), min_size=1, max_size=6).map(tuple)
corpora = st.lists(sentence, min_size=1, max_size=40)
TWO = "examples:\n  a: [pay my bill, pay the bill now]\n  b: [lost my card, the card is lost]\n"


def trained(sentences):
    return kneser_ney(ngram for words in sentences for ngram in ngrams_of(words))


def total(model, history):
    return sum(model.probability((*history, word)) for word in [*"abcde", END])


@given(corpora, corpora, sentence)
def test_probabilities_sum_to_one_after_any_history(first, second, words):
    mixed = interpolate([trained(first), trained(second)], [0.3, 0.7])
    for ngram in ngrams_of(words):
        assert total(trained(first), ngram[:-1]) == pytest.approx(1)
        assert total(mixed, ngram[:-1]) == pytest.approx(1)


def test_a_small_model_worked_by_hand():
    model = trained([("a", "b"), ("a", "b"), ("c", "b")])
    # The words follow 1, 2, 1 and 1 others. Discounts of 0.5 and 1 free 2.5 of those 5.
    unigram = (2 - 1 + 2.5 / 4) / 5
    bigram = (1 - 0.5) + 0.5 * unigram
    assert model.probability(("b",)) == pytest.approx(unigram)
    assert model.probability((START, "a", "b")) == pytest.approx((2 - 1 + 1 * bigram) / 2)


def test_a_word_that_is_common_in_one_place_only_is_unlikely_elsewhere():
    model = trained([("san", "francisco")] * 9 + [(word, "glasses") for word in "abc"])
    assert model.probability(("new", "glasses")) > model.probability(("new", "francisco"))


def test_weights_are_the_likeliest():
    assert fit_weights([[0.1, 0]] * 3 + [[0, 0.2], [0, 0]]) == pytest.approx([0.75, 0.25])


def test_the_text_that_is_like_the_examples_weighs_more(examples, write):
    write("calls.txt", "pay my bill now\nmy card is lost\nlost the card\npay the bill")
    write("poem.txt", "the owl and the pussycat went to sea")
    model = LanguageModel(examples(TWO + "texts: [calls.txt, poem.txt]"))
    _, calls, poem = model.weights
    assert calls > 0.5 > 0.05 > poem
    assert model.ngrams.probability(("pussycat",)) > 0


def test_a_value_in_an_example_stands_for_its_class(examples):
    grammar = examples(TWO + "  c: [send fifty dollars home]\nslots: {amount: currency}")
    assert ("send", "{amount}", "home") in LanguageModel(grammar).ngrams.listed


@given(corpora, sentence)
def test_the_search_scores_a_sentence_as_the_model_does(sentences, words):
    model, ids = trained(sentences), {word: i for i, word in enumerate([*"abcde", END])}
    compiled = network.compile_network(model, {}, ids, np.full(len(ids), 2, np.float32))
    odds = math.exp(2 + network._WORD_ODDS)
    wanted = sum(math.log1p(odds * model.probability(ngram)) for ngram in ngrams_of(words))
    assert network.sentence_gain(compiled, [ids[w] for w in words]) == pytest.approx(wanted, 1e-4)
