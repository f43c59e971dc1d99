"""How the acoustic model may spell a word. It scores spellings, not sounds: "two" may be "to"."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ivr.pronunciation.dictionary import Pronouncer, is_listed, listed_as
from ivr.pronunciation.respelling import respell

# Costs, in nats.
_HOMOPHONE = 1.0
_CASUAL = 2.0
_RESPELLED = 2.0

_MAX_HOMOPHONES = 8
_SHORTEST_PART = 3
# Endings that people swallow: "iced tea", "checking", "twenty".
_SWALLOWED = [
    (re.compile(r"(?<=[cskph]e)d$"), ""),
    (re.compile(r"(?<=..in)g$"), ""),
    (re.compile(r"(?<=en)ty$"), "ny"),
]


@lru_cache(maxsize=2000)  # every list made during a call has the same carrier phrases
def spellings(word: str, pronouncer: Pronouncer) -> dict[str, float]:
    """Each spelling with its cost. The word's own is always among them."""
    ways = sorted(_ways(word, pronouncer), key=lambda way: -way[1])
    return {spelling: cost for spelling, cost in ways if spelling}


def _ways(word: str, pronouncer: Pronouncer) -> Iterator[tuple[str, float]]:
    yield word, 0.0
    yield word.replace("'", ""), _HOMOPHONE
    for own in pronouncer.respellings(word):
        yield own, 0.0
        yield own.replace(" ", ""), 0.0
    # A letter is said by its name: "a" is never "uh".
    sounds = pronouncer.sounds(word)[-1:] if len(word) == 1 else pronouncer.sounds(word)
    for phones in sounds:
        for other in listed_as(phones)[:_MAX_HOMOPHONES]:
            yield other, _HOMOPHONE
        if len(word) > _SHORTEST_PART:
            yield respell(phones), _RESPELLED
    for ending, replacement in _SWALLOWED:
        yield ending.sub(replacement, word), _CASUAL
    for cut in range(_SHORTEST_PART + 1, len(word) - _SHORTEST_PART + 1):
        if is_listed(word[:cut]) and is_listed(word[cut:]):
            yield f"{word[:cut]} {word[cut:]}", _HOMOPHONE
