"""Joins numbers, money, dates, times and spellings from one clip for each word."""

import re
from collections.abc import Mapping

from ivr.audio import silence, to_pcm
from ivr.dialog import readout

_AT_A_COMMA = to_pcm(silence(0.15))
#: Where the usual way was not recognized again after a telephone line.
_CLEARER = {"E": "E?", "Q": "Q,", "V": "V,", "Z": "Z?", "AM": "A.M.", "PM": "P.M."}


def texts() -> dict[str, str]:
    """What to synthesize for each clip. A comma keeps the voice from falling."""
    usual = {name: name + ("." if len(name) == 1 else ",") for name in readout.vocabulary()}
    return usual | _CLEARER


def join(text: str, clips: Mapping[str, bytes]) -> bytes | None:
    """None if some word of `text` has no clip."""
    spelled = re.sub(r"(?<![^ ,])[0-9]+(?![^ ,])", lambda number: readout.digits(number[0]), text)
    words, pieces = re.findall(r",|[^\s,]+", spelled), []
    while words:
        count = 2 if " ".join(words[:2]) in clips else 1
        name, words = " ".join(words[:count]), words[count:]
        if name != "," and name not in clips:
            return None
        pieces.append(_AT_A_COMMA if name == "," else clips[name])
    return b"".join(pieces)
