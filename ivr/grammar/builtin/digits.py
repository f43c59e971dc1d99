"""A string of digits."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ivr.grammar.builtin.wording import wording
from ivr.grammar.expression import Choice, Repeat, Rule, Word
from ivr.grammar.rules import Rules
from ivr.source.schema import Schema

MAX_LENGTH = 40

Length = Annotated[int, Field(ge=1, le=MAX_LENGTH)]


class Lengths(Schema):
    length: Length | None = None
    minlength: Length = 1
    maxlength: Length = MAX_LENGTH

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.length and self.model_fields_set != {"length"}:
            raise ValueError("give either length, or minlength and maxlength")
        if self.minlength > self.maxlength:
            raise ValueError("minlength is more than maxlength")
        return self

    @property
    def bounds(self) -> tuple[int, int]:
        return self.length or self.minlength, self.length or self.maxlength


def build(lengths: Lengths) -> Rules:
    spoken = Repeat(wording("digits", "{digit}"), *lengths.bounds)
    keys = Repeat(Choice(tuple(map(Word, "0123456789"))), *lengths.bounds)
    return Rules(
        Rule("digits", spoken, lambda match: "".join(part.value for part in match.parts)),
        Rule("digits", keys, lambda match: "".join(match.words)),
    )
