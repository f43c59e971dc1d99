"""The words of the built-in grammars, which stand in the phrase files beside this one."""

from functools import cache
from pathlib import Path

from ivr.errors import Place
from ivr.grammar.expression import Expression
from ivr.grammar.notation import parse_phrase
from ivr.grammar.phrases import PhraseBook
from ivr.source.document import Mapping, load_yaml
from ivr.source.text import Text

_FOLDER = Path(__file__).parent


@cache
def _book(name: str) -> PhraseBook:
    document = load_yaml(_FOLDER / f"{name}.yaml")
    assert isinstance(document, Mapping)
    return PhraseBook(document, lambda other: _book(other).grammar())


def wording(file: str, phrase: str) -> Expression:
    """`phrase`, made of the slots and rules of `file`."""
    return parse_phrase(Text(phrase, Place(_FOLDER)), _book(file).slot, _book(file).rule)
