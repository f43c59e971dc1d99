"""Turns written text into the words that a caller would say."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice, product

from num2words import num2words

from ivr.errors import UserError
from ivr.grammar.expression import Expression, Word, choice, sequence

Words = tuple[str, ...]

DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

_TOKEN = re.compile(r"\d+(?:st|nd|rd|th)\b|\d{1,3}(?:,\d{3})+\b|\d+|[^\W\d_]+(?:'[^\W\d_]+)*|[&%@]")
_SIGNS = {"&": "and", "%": "percent", "@": "at"}
_LATIN = str.maketrans({"’": "'", "ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i"})  # noqa: RUF001
_MAX_READINGS = 64
_MAX_CARDINAL_DIGITS = 9


def _tokens(text: str) -> list[str]:
    plain = text.casefold()
    if not plain.isascii():
        decomposed = unicodedata.normalize("NFKD", plain).translate(_LATIN)
        plain = "".join(c for c in decomposed if not unicodedata.combining(c))
    return _TOKEN.findall(plain)


def _number(number: int, form: str) -> list[Words]:
    spoken = tuple(re.findall(r"[a-z]+", num2words(number, to=form)))
    return [tuple(word for word in spoken if word != "and"), spoken]


def _ways(token: str) -> list[Words]:
    """The ways to say a token, the likeliest first."""
    if not token[0].isdecimal():
        return [(_SIGNS.get(token, token),)]
    digits = "".join(filter(str.isdecimal, token))
    spelled = tuple(DIGIT_NAMES[int(digit)] for digit in digits)
    ways = [spelled, tuple("oh" if word == "zero" else word for word in spelled)]
    if len(digits) <= _MAX_CARDINAL_DIGITS:
        if token[-1].isalpha():
            ways = _number(int(digits), "ordinal")
        elif digits[0] != "0":
            ways = [*_number(int(digits), "cardinal"), *ways, *_number(int(digits), "year")]
    return list(dict.fromkeys(ways))


def readings(text: str) -> Iterator[Words]:
    """The ways to read typed text aloud: `12` may be "twelve" or "one two"."""
    ways = [_ways(token) for token in _tokens(text)]
    mixed = (tuple(chain.from_iterable(picked)) for picked in product(*ways))
    return islice(mixed, _MAX_READINGS)


def spoken(text: str) -> Expression:
    """Matches `text` however it is read aloud."""
    tokens = _tokens(text)
    for token in tokens:
        if not token.isascii():
            raise UserError(f"the recognizer hears English; write {token!r} in Latin letters")
    return sequence(choice(sequence(map(Word, way)) for way in _ways(t)) for t in tokens)


def keyed(keys: str) -> Expression:
    return sequence(map(Word, keys))
