"""Finds the phrases of a grammar that a recognizer, or a caller, would mix up."""

import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from ivr.grammar.automaton import ANY_WORD
from ivr.grammar.expression import Value
from ivr.grammar.rules import Language, Rules
from ivr.grammar.words import Words

MAX_SENTENCES = 5000  # of the grammar, and of each slot; the shortest are taken

_RIVAL_SHARE = 0.1
# Sounds that a telephone line blurs. A last N is often lost: "fifteen", "fifty".
_BLURRED = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        (r"\b(P|B|V)\b", "B"),
        (r"\b(T|D)\b", "D"),
        (r"\b(K|G)\b", "G"),
        (r"\b(F|S|TH|Z)\b", "S"),
        (r"\b(M|N|NG)\b", "N"),
        (r"\b(CH|JH)\b", "JH"),
        (r"\b(IH|AH)\b", "AH"),
        (r"\b(AA|AO)\b", "AA"),
        (r"IY N$", "IY"),
    ]
]


class Phrase(NamedTuple):
    words: Words
    values: list[Value]  # more than one if it is ambiguous


class Audit(NamedTuple):
    ambiguous: list[Phrase]
    alike: list[tuple[Words, Words]]  # only the words that differ
    whole: bool  # whether every sentence was looked at


def phrases(grammar: Rules) -> Iterator[Phrase]:
    """Shortest first. There may be no end to them."""
    language = grammar.spoken if grammar.spoken.automaton.has_sentences else grammar.keyed
    return (phrase for phrase in _sentences(language) if phrase.values)


def _sentences(language: Language) -> Iterator[Phrase]:
    for words in islice(language.automaton.sentences(), 100 * MAX_SENTENCES):
        senses = language.senses(words)
        yield Phrase(words, [sense.said.value for sense in senses if sense.share > _RIVAL_SHARE])


def audit(grammar: Rules) -> Audit:
    ambiguous, alike, whole = [], set(), True
    for part in grammar, *(slot for slot in grammar.slots.values() if slot.kind in (None, "table")):
        sentences = list(islice(_sentences(part.spoken), MAX_SENTENCES + 1))
        whole &= len(sentences) <= MAX_SENTENCES
        for words, values in sentences:
            rows = values[0] if values and part.kind == "table" else values
            ambiguous += [Phrase(words, rows)] if len(rows) > 1 else []
        alike |= _alike(part, [sentence for sentence in sentences if sentence.values])
    return Audit(ambiguous, sorted(alike), whole)


def _alike(grammar: Rules, sentences: list[Phrase]) -> set[tuple[Words, Words]]:
    pronouncer, vocabulary = grammar.locale.pronouncer, grammar.spoken.automaton.vocabulary
    pronouncer.learn(word for word in vocabulary if word != ANY_WORD)
    blurred = {word: _blur(pronouncer.sounds(word)[0]) for word in vocabulary if word != ANY_WORD}
    by_sound: dict[str, list[Phrase]] = {}
    for sentence in sentences:
        sound = " ".join(blurred.get(word, word) for word in sentence.words)
        by_sound.setdefault(sound, []).append(sentence)
    return {
        _difference(one.words, other.words)
        for group in by_sound.values()
        for one, other in combinations(group[:20], 2)
        if one.values[0] != other.values[0]
    }


def _blur(phones: str) -> str:
    for pattern, sound in _BLURRED:
        phones = pattern.sub(sound, phones)
    return phones


def _difference(one: Words, other: Words) -> tuple[Words, Words]:
    while one[0] == other[0] and min(len(one), len(other)) > 1:
        one, other = one[1:], other[1:]
    while one[-1] == other[-1] and min(len(one), len(other)) > 1:
        one, other = one[:-1], other[:-1]
    return min(one, other), max(one, other)
