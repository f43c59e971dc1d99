"""A grammar made of example sentences, for free-form questions."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import Field

from ivr.errors import Place, Problem, SourceError, unknown
from ivr.grammar.arpa import Ngrams, read_arpa
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.grammar.phrases import PhraseBook
from ivr.grammar.rules import Rules
from ivr.grammar.words import readings
from ivr.source.document import Items, Mapping
from ivr.source.problems import Problems
from ivr.source.schema import OneOrMore, Schema, validate
from ivr.source.table import read_table
from ivr.source.text import Text, read_text

MAX_EXAMPLES = 50_000
MAX_LABELS = 1000
MAX_TEXT_WORDS = 500_000

_SLOT = re.compile(r"\{\s*([^{}]*?)\s*\}")
_SLOT_NAME = re.compile(r"[A-Za-z]\w*")
_SENTENCE_END = re.compile(r"(?<=[a-z]{3})[.?!]+\s|\n")


@dataclass(eq=False, repr=False)
class Examples:
    #: By label, as the recognizer would write them, but for each `{slot}`.
    sentences: dict[str, tuple[Text, ...]]
    titles: dict[str, str]  # how to name each label to a caller
    slots: dict[str, Rules] = field(default_factory=dict)
    #: More for the language model to learn from, by file name: sentences, or a finished model.
    texts: dict[str, tuple[str, ...] | Ngrams] = field(default_factory=dict)
    locale: Locale = DEFAULT_LOCALE
    threshold: float | None = None  # the confidence to accept from, where it is not the usual one


_Sentences = Annotated[OneOrMore[Text], Field(min_length=1)]


class _Options(Schema):
    titles: dict[Text, Text] = Field(
        default_factory=dict, description="How to name a label in: Is that about X, or Y?"
    )
    slots: dict[Text, Any] = Field(
        default_factory=dict, description="Values that a caller may give along with the request."
    )
    texts: OneOrMore[Text] = Field(
        default_factory=list, description="More .txt or .arpa files for the language model."
    )
    threshold: float | None = Field(
        None, gt=0, lt=1, description="The least confidence to accept; `ivr evaluate` suggests one."
    )


class ExamplesFile(_Options):
    examples: dict[Text, _Sentences]


class _ExamplesInTable(_Options):
    examples: Text


def plain(text: str) -> str:
    """`text` as the recognizer would write it."""
    return " ".join(next(readings(text)))


def name_words(name: str) -> str:
    """`lost_card` and `LostCard` are both "lost card"."""
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def read_examples(
    document: Mapping,
    load: Callable[[Text], Rules],
    find: Callable[[Text], Path],
    locale: Locale,
) -> Examples:
    file: ExamplesFile | _ExamplesInTable
    written, problems = document[Text("examples", document.place)], Problems()
    if isinstance(written, Text) and written.lower().endswith(".csv"):
        file = validate(_ExamplesInTable, document)
        examples = _table(find(file.examples))
    else:
        file = validate(ExamplesFile, document)
        examples = file.examples
    for label in file.titles:
        if label not in examples:
            problems.add(label, unknown("label", label, examples))
    slots, texts = {}, {}
    for name, definition in file.slots.items():
        with problems.gather(name):
            slots[str(name)] = _slot(name, definition, load, locale)
    for name in file.texts:
        with problems.gather(name):
            texts[str(name)] = _text(name, find)
    sentences = _sentences(examples, list(file.slots), document.place, problems)
    titles = {**_titles(examples), **{str(k): str(v) for k, v in file.titles.items() if v}}
    return Examples(sentences, titles, slots, texts, locale, file.threshold)


def read_example_table(path: Path, locale: Locale = DEFAULT_LOCALE) -> Examples:
    examples = _table(path)
    sentences = _sentences(examples, [], Place(path), Problems())
    return Examples(sentences, _titles(examples), locale=locale)


def _table(path: Path) -> dict[Text, list[Text]]:
    examples: dict[Text, list[Text]] = {}
    spelled: dict[str, Text] = {}  # in a spreadsheet, Billing and billing are one label
    for row in read_table(path, ["text", "label"]):
        label = spelled.setdefault(
            normalize("NFKC", row["label"]).casefold().rstrip("."), row["label"]
        )
        examples.setdefault(label, []).append(row["text"])
    return examples


def _titles(examples: dict[Text, list[Text]]) -> dict[str, str]:
    return {str(label): name_words(label) or str(label) for label in examples}


def _sentences(
    examples: dict[Text, list[Text]], slots: list[Text], place: Place, problems: Problems
) -> dict[str, tuple[Text, ...]]:
    """Raises the `problems` so far, along with its own."""
    if not 2 <= len(examples) <= MAX_LABELS:
        wanted = "need at least two" if len(examples) < 2 else f"may have up to {MAX_LABELS:,}"
        raise SourceError(Problem(place, f"examples {wanted} labels"))
    if sum(map(len, examples.values())) > MAX_EXAMPLES:
        raise SourceError(Problem(place, f"there are more than {MAX_EXAMPLES:,} examples"))
    sentences = {}
    for label, texts in examples.items():
        if not label:
            problems.add(texts[0], "this example has no label")
        found = (Text(" ".join(_words(text, slots, problems)), text.place) for text in texts)
        sentences[str(label)] = tuple(dict.fromkeys(found))
    problems.raise_any()
    return sentences


def _words(example: Text, slots: list[Text], problems: Problems) -> Iterator[str]:
    parts = [part if i % 2 else plain(part) for i, part in enumerate(_SLOT.split(example))]
    if not any(parts):
        problems.add(example, "an example has no words")
    for index, part in enumerate(parts):
        if index % 2 and part not in slots:
            problems.add(example, unknown("slot", part, slots))
        elif not part.isascii():
            problems.add(example, "the recognizer hears English; write examples in Latin letters")
        elif part:
            yield f"{{{part}}}" if index % 2 else part


def _slot(name: Text, definition: Any, load: Callable[[Text], Rules], locale: Locale) -> Rules:
    """Written as in a phrase file, so it is read as one whose only phrase is the slot."""
    if not _SLOT_NAME.fullmatch(name):
        raise name.error(f"slot {name!r}: a name is made of letters, digits and underscores")
    phrases, slots = Items([Text(f"{{{name}}}", name.place)]), Mapping({name: definition})
    document = Mapping({Text("phrases", name.place): phrases, Text("slots", name.place): slots})
    return PhraseBook(document, load).grammar(locale).slots[name]


def _text(name: Text, find: Callable[[Text], Path]) -> tuple[str, ...] | Ngrams:
    suffix = Path(name).suffix.lower()
    if suffix not in (".txt", ".arpa", ".lm"):
        raise name.error(f"{name}: expected a .txt file of sentences, or an .arpa file")
    if suffix != ".txt":
        return read_arpa(find(name))
    text = read_text(find(name))
    if len(text.split()) > MAX_TEXT_WORDS:
        raise name.error(f"{name}: a text may have up to {MAX_TEXT_WORDS:,} words")
    sentences = map(plain, _SENTENCE_END.split(text))
    if found := tuple(sentence for sentence in sentences if sentence and sentence.isascii()):
        return found
    raise name.error(f"{name}: there are no sentences in it")
