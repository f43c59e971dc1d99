"""Where a call may be sent. Nothing that a caller says or sends can add to these."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from ivr.source.schema import OneOrMore, Schema, shorthand
from ivr.source.text import Text

_NUMBER = "{number}"
_URI = re.compile(r"(sips?|tel):[^\s<>\"{}]+", re.ASCII)
_PATTERN = re.compile(r"\+?([0-9XZN*]|\[([0-9](-[0-9])?)+\])+", re.IGNORECASE)
_CLASSES = str.maketrans({"X": "[0-9]", "Z": "[1-9]", "N": "[2-9]", "+": r"\+", "*": r"\*"})


def _uri(uri: Text) -> Text:
    if not (uri.isascii() and _URI.fullmatch(uri.replace(_NUMBER, "0"))):
        raise ValueError("expected an address such as sip:100@pbx.example")
    if _NUMBER in uri.rpartition("@")[2] and not uri.startswith("tel:"):
        raise ValueError("{number} must stand before the @")
    return uri


def _pattern(pattern: Text) -> Text:
    backwards = any(low > high for low, high in re.findall(r"(\d)-(?=(\d))", pattern))
    if not _PATTERN.fullmatch(pattern) or backwards:
        raise ValueError('expected a pattern such as "[0-4]XXX", where X is any digit')
    return pattern


class Address(Schema):
    uri: Annotated[Text, AfterValidator(_uri)]
    allow: OneOrMore[Annotated[Text, AfterValidator(_pattern)]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _limited(self) -> Self:
        if self.takes_number != bool(self.allow):
            raise ValueError('{number} and `allow` go together, as in allow: "[0-4]XXX"')
        return self

    @property
    def takes_number(self) -> bool:
        return _NUMBER in self.uri

    def dial(self, number: str) -> str | None:
        """None if `number` is not allowed."""
        if not self.takes_number:
            return str(self.uri)
        number = re.sub(r"[ ()-]", "", number)
        allowed = any(re.fullmatch(p.upper().translate(_CLASSES), number) for p in self.allow)
        return self.uri.replace(_NUMBER, number) if allowed else None


Destinations = dict[Text, Annotated[Address, shorthand(lambda uri: {"uri": uri})]]
