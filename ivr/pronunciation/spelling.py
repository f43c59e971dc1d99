"""How much a string of letters looks like a name or a word."""

from collections import Counter
from functools import cache
from math import exp, log

from ivr.pronunciation.dictionary import listed_words

_SAMPLE = 4  # every fourth word is plenty for trigrams
_SYMBOLS = 27
_SMOOTHING = 0.3
_CODES = 0.3  # the share of spelled strings that are no word at all
_WEIGHT = 0.5  # the acoustic model has a sense of spelling of its own


@cache
def _trigrams() -> tuple[Counter[str], Counter[str]]:
    text = "  " + "  ".join(listed_words()[::_SAMPLE]) + " "
    trigrams = Counter(text[at : at + 3] for at in range(len(text) - 2))
    contexts: Counter[str] = Counter()
    for trigram, count in trigrams.items():
        contexts[trigram[:2]] += count
    return trigrams, contexts


def spelling_prior(letters: str) -> float:
    """In nats, against letters picked at random. It is never far below zero, so a code is safe."""
    (trigrams, contexts), text = _trigrams(), f"  {letters.lower()} "
    gain = sum(
        log(
            (trigrams[text[at : at + 3]] + _SMOOTHING)
            / (contexts[text[at : at + 2]] / _SYMBOLS + _SMOOTHING)
        )
        for at in range(len(text) - 2)
    )
    return _WEIGHT * log(_CODES + (1 - _CODES) * exp(gain))
