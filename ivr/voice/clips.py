"""Joins numbers, money, dates, times and spellings from one clip for each word."""

import re
from collections.abc import Mapping

from ivr.audio import silence, to_pcm
from ivr.dialog import readout

_BETWEEN_WORDS = to_pcm(silence(0.03))
_AT_A_COMMA = to_pcm(silence(0.2))
#: What the synthesizer would misread as a word standing alone.
_RESPELLED = {"A": "eh", "AM": "A.M.", "PM": "P.M."}


def texts() -> dict[str, str]:
    """What to synthesize for each word. The comma keeps the voice from falling."""
    return {word: f"{_RESPELLED.get(word, word)}," for word in readout.vocabulary()}


def join(text: str, clips: Mapping[str, bytes]) -> bytes | None:
    """None if some word of `text` has no clip."""
    spelled = re.sub(r"(?<![^ ,])[0-9]+(?![^ ,])", lambda number: readout.digits(number[0]), text)
    pieces = []
    for word in re.findall(r",|[^\s,]+", spelled):
        if word != "," and word not in clips:
            return None
        pieces.append(_AT_A_COMMA if word == "," else clips[word] + _BETWEEN_WORDS)
    return b"".join(pieces)
