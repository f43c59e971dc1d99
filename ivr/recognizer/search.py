"""Searches an utterance's scores under one grammar."""

from typing import NamedTuple

from ivr.grammar.words import Words
from ivr.models.acoustic import Scores
from ivr.recognizer.graph import SearchGraph
from ivr.recognizer.lattice import viterbi
from ivr.recognizer.nbest import best_sentences

# Beams are in nats. The wide one finds the nearest sentence to speech that fits none.
_BEAMS = (22.0, 200.0)
_MAX_ACTIVE = 200
_SENTENCES = 16
_SENTENCE_BEAM = 16.0


class Sentence(NamedTuple):
    words: Words
    score: float  # a log probability


class Found(NamedTuple):
    sentences: list[Sentence]
    unfinished: float  # the score of the best start of a sentence


def search(graph: SearchGraph, scores: Scores) -> Found:
    for beam in _BEAMS:
        lattice = viterbi(
            scores, graph.tokens, graph.words, graph.start, graph.final_cost, beam, _MAX_ACTIVE
        )
        if lattice.forward[-1] > float("-inf"):
            sentences = [
                Sentence(tuple(graph.vocabulary[word] for word in words), score)
                for score, words in best_sentences(lattice, _SENTENCES, _SENTENCE_BEAM)
            ]
            return Found(sentences, lattice.unfinished)
    return Found([], lattice.unfinished)
