"""How the acoustic model may spell a word. It scores spellings, not sounds: "two" may be "to"."""

from functools import lru_cache

from ivr.pronunciation.dictionary import homophones

_HOMOPHONE_COST = 1.0


@lru_cache(maxsize=100_000)
def spellings(word: str) -> dict[str, float]:
    """Each spelling with its cost, in nats."""
    others = [*homophones(word), word.replace("'", "")]
    return {**dict.fromkeys(others, _HOMOPHONE_COST), word: 0.0}
