"""A grammar made of example sentences, for free-form questions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ivr.errors import Place, Problem, SourceError
from ivr.grammar.rules import Rules
from ivr.grammar.words import readings
from ivr.source.document import Mapping
from ivr.source.schema import OneOrMore, Schema, validate
from ivr.source.table import read_table
from ivr.source.text import Text


@dataclass(eq=False)
class Examples:
    sentences: dict[str, tuple[str, ...]]  # by label
    titles: dict[str, str] = field(default_factory=dict)  # how to name a label to a caller


class _ExamplesFile(Schema):
    examples: dict[Text, Annotated[OneOrMore[Text], Field(min_length=1)]]


def plain(text: str) -> str:
    """`text` as the recognizer would write it."""
    return " ".join(next(readings(text)))


def read_examples(document: Mapping, load: Callable[[Text], Rules]) -> Examples:
    return _checked(validate(_ExamplesFile, document).examples, document.place)


def read_example_table(path: Path) -> Examples:
    examples: dict[Text, list[Text]] = {}
    for row in read_table(path, ["text", "label"]):
        examples.setdefault(row["label"], []).append(row["text"])
    return _checked(examples, Place(path))


def _checked(examples: dict[Text, list[Text]], place: Place) -> Examples:
    if len(examples) < 2:
        raise SourceError(Problem(place, "examples need at least two labels"))
    for sentences in examples.values():
        for sentence in sentences:
            if not plain(sentence):
                raise sentence.error("an example has no words")
    return Examples({str(label): tuple(map(plain, texts)) for label, texts in examples.items()})
