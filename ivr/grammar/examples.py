"""A grammar made of example sentences, for free-form questions."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ivr.errors import Problem, SourceError
from ivr.grammar.words import readings
from ivr.source.document import Mapping
from ivr.source.schema import OneOrMore, Schema, validate
from ivr.source.text import Text


@dataclass(eq=False)
class Examples:
    sentences: dict[str, tuple[str, ...]]  # by label


class _ExamplesFile(Schema):
    examples: dict[Text, Annotated[OneOrMore[Text], Field(min_length=1)]]


def plain(text: str) -> str:
    """`text` as the recognizer would write it."""
    return " ".join(next(readings(text)))


def read_examples(document: Mapping) -> Examples:
    examples = validate(_ExamplesFile, document).examples
    if len(examples) < 2:
        raise SourceError(Problem(document.place, "examples need at least two labels"))
    for sentences in examples.values():
        for sentence in sentences:
            if not plain(sentence):
                raise sentence.error("an example has no words")
    return Examples({str(label): tuple(map(plain, texts)) for label, texts in examples.items()})
