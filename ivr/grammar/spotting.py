"""Finds the slots of an examples file in free speech: "pay sixty five dollars to the gas company".

A value found here is not asked for, so where there is doubt nothing is found.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ivr.grammar.automaton import ANY_WORD
from ivr.grammar.examples import Examples
from ivr.grammar.expression import Value
from ivr.grammar.words import Words, number_words

_NUMBERS = (*range(20), *range(20, 101, 10), 1000)
_COUNTING = {"oh", "a", "the", "and"}.union(
    *(number_words(number, form) for number in _NUMBERS for form in ("cardinal", "ordinal"))
)
_NUMERALS = _COUNTING - {"oh", "a", "the", "and"}
_AFTER_A_VALUE = frozenset(
    ("", "to", "for", "on", "from", "and", "at", "in", "into", "please", "thanks", "thank", "i")
)
_NAMES_TOO = frozenset(("will", "may", "bill", "mark", "sue", "long", "day", "good", "new", "page"))
_CODES = ("digits", "phone", "creditcard", "letters", "alphanumeric")
_SHORTEST_CODE = 4  # words; this many digits or letters in a row are no accident


class Spot(NamedTuple):
    slot: str
    value: Value
    start: int
    end: int
    cued: bool  # it follows a word that its slot follows in the examples


class Spotter:
    def __init__(self, examples: Examples) -> None:
        self._slots = examples.slots
        pairs = {
            pair
            for sentences in examples.sentences.values()
            for sentence in sentences
            for pair in pairwise(["", *sentence.split(), ""])
        }
        self._before = {n: {a for a, b in pairs if b == f"{{{n}}}"} for n in self._slots}
        self._after = {n: {b for a, b in pairs if a == f"{{{n}}}"} for n in self._slots}
        self._ordinary = _NAMES_TOO | {word for word, _ in pairs}
        #: The slots that some example has in braces.
        self.marked = {name for name, before in self._before.items() if before}

    def spots(self, words: Words) -> list[Spot]:
        """In order, and none overlapping. The longer wins, then the one with a cue."""
        rivals: dict[tuple[int, int], list[Spot]] = defaultdict(list)
        for spot in self._candidates(words):
            rivals[spot.start, spot.end].append(spot)
        found, taken = [], set[int]()
        for start, end in sorted(rivals, key=lambda span: (span[0] - span[1], span[0])):
            if taken.isdisjoint(range(start, end)):
                spots = [spot for spot in rivals[start, end] if self._is_clear(spot, words)]
                taken.update(range(start, end) if spots else ())
                spots = [spot for spot in spots if spot.cued] or spots
                if len(spots) == 1 and not _is_doubted(words, start, end):
                    found += spots
        return sorted(found, key=lambda spot: spot.start)

    def _candidates(self, words: Words) -> Iterator[Spot]:
        for name, slot in self._slots.items():
            openers = slot.spoken.automaton.openers
            for start, (before, word) in enumerate(pairwise(("", *words))):
                if word not in openers and ANY_WORD not in openers:
                    continue
                for end in slot.spoken.parser.spans(words, start).keys() - {start}:
                    for value in slot.spoken.values(words[start:end])[:1]:
                        yield Spot(name, value, start, end, before in self._before[name])

    def _is_clear(self, spot: Spot, words: Words) -> bool:
        """Whether the words cannot be there for another reason, as in "send me a new one"."""
        kind, said = self._slots[spot.slot].kind, words[spot.start : spot.end]
        before, after = ("", *words)[spot.start], (*words, "")[spot.end]
        if kind is None:
            return True
        if kind == "table":
            return spot.cued or len(said) > 1 or said[0] not in self._ordinary
        if before in _NUMERALS and said[0] in _NUMERALS:
            return False  # the end of a longer number
        if (
            kind not in _CODES
            and before in ("and", "to")
            and ("", "", *words)[spot.start] in _NUMERALS
            and said[0] in _NUMERALS
        ):
            return False  # the top of a range
        if kind not in (*_CODES, "boolean") and not _COUNTING.issuperset(said):
            return True
        if kind in _CODES and len(said) >= _SHORTEST_CODE:
            return after not in _NUMERALS
        return spot.cued and (after in _AFTER_A_VALUE or after in self._after[spot.slot])


def _is_doubted(words: Words, start: int, end: int) -> bool:
    return ("", *words)[start] in ("not", "or") or (*words, "")[end] == "or"


def values(spots: Iterable[Spot]) -> dict[str, Value]:
    """Leaves out a slot that was given two different values."""
    said: dict[str, list[Value]] = defaultdict(list)
    for spot in spots:
        said[spot.slot].append(spot.value)
    return {slot: found[0] for slot, found in said.items() if found.count(found[0]) == len(found)}


def with_slots(words: Words, spots: list[Spot]) -> Words:
    """`words` as an example would have them, with `{slot}` for each of `spots`."""
    for spot in reversed(spots):
        words = (*words[: spot.start], f"{{{spot.slot}}}", *words[spot.end :])
    return words
