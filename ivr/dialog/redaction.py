"""Finds secrets in text, however they are spaced, escaped or read out."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import quote

from ivr.dialog.prompts import MASK
from ivr.grammar.words import DIGIT_NAMES

_SHORTEST = 3  # anything shorter is found in all text, and masking it there would show what it is
_FRAGMENT = 4  # so many digits of a secret are themselves secret
_UNMISTAKABLE = 8  # characters; a shorter secret may be part of an innocent word
_MAX_KEPT = 2000
_LONGEST = 2000  # characters of each text in a response that are searched

_DIGITS = {"oh": "0", **{name: str(digit) for digit, name in enumerate(DIGIT_NAMES)}}
_DIGIT = re.compile(rf"\d|\b(?:{'|'.join(_DIGITS)})\b", re.IGNORECASE)
_RUN = re.compile(rf"(?:{_DIGIT.pattern})(?:[ ,./-]{{0,2}}(?:{_DIGIT.pattern}))*", re.IGNORECASE)


class Redactor:
    def __init__(self) -> None:
        self._numbers: set[str] = set()
        self._texts: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, value: Any) -> None:
        for text in _leaves(value):
            if len(text) < _SHORTEST or len(self._texts) + len(self._numbers) > _MAX_KEPT:
                continue
            if _RUN.fullmatch(text) and len(number := _digits_of(text)) >= _SHORTEST:
                self._numbers.add(number)
                continue
            ways = {re.escape(text), re.escape(quote(text, safe="", errors="replace"))}
            if text.isalnum() and len(text) <= 40:  # it may be spelled out
                signs = (f"(?:{s}|{DIGIT_NAMES[int(s)]})" if s.isdecimal() else s for s in text)
                ways.add(r"[ ,.-]{0,2}".join(signs))
            alone = "{}" if len(text) >= _UNMISTAKABLE else "(?<![a-z]){}(?![a-z])"
            self._texts.update(map(alone.format, ways))
            self._pattern = None

    def finds(self, value: Any) -> bool:
        """Whether the whole of some secret is in `value`."""
        texts = islice(_leaves(value), _MAX_KEPT) if self._texts or self._numbers else ()
        return any(self._mask(text[:_LONGEST], len(text) + 1) != text[:_LONGEST] for text in texts)

    def __call__(self, text: str) -> str:
        return self._mask(text, _FRAGMENT)

    def _mask(self, text: str, fragment: int) -> str:
        if self._texts:
            if not self._pattern:
                ways = sorted(self._texts, key=len, reverse=True)
                self._pattern = re.compile("|".join(ways), re.IGNORECASE)
            text = MASK.join(self._pattern.sub(MASK, piece) for piece in text.split(MASK))
        return _RUN.sub(partial(self._mask_run, fragment), text) if self._numbers else text

    def _mask_run(self, fragment: int, run: re.Match[str]) -> str:
        number = _digits_of(run[0])
        whole = any(secret in number for secret in self._numbers)
        found = whole or (len(number) >= fragment and any(number in s for s in self._numbers))
        return MASK if found else run[0]


def _digits_of(run: str) -> str:
    return "".join(_DIGITS.get(digit.lower(), digit) for digit in _DIGIT.findall(run))


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
