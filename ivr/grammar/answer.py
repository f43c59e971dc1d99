"""What a caller's words or keys came to, under the grammars of one turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import TypeAlias

from ivr.grammar.examples import Examples
from ivr.grammar.expression import Value
from ivr.grammar.rules import Rules

Grammar: TypeAlias = Rules | Examples

ACCEPT = 0.5  # an answer with less confidence is a no-match
SURE = 0.8  # and one with less than this is worth confirming


class Status(StrEnum):
    MATCH = "match"
    NO_MATCH = "nomatch"
    NO_INPUT = "noinput"


class Completeness(Enum):
    FINAL = auto()  # nothing more could change the answer
    EXTENDABLE = auto()
    INCOMPLETE = auto()  # only the start of an answer


@dataclass(frozen=True)
class Hypothesis:
    grammar: Grammar
    value: Value
    text: str
    confidence: float
    slot_confidence: Mapping[str, float] = field(default_factory=dict)
    in_passing: Mapping[str, Value] = field(default_factory=dict)  # slots said beside a request


@dataclass(frozen=True)
class Answer:
    text: str = ""  # what was heard, under no grammar; or the keys
    nbest: tuple[Hypothesis, ...] = ()
    completeness: Completeness = Completeness.EXTENDABLE
    keyed: bool = False

    @property
    def match(self) -> Hypothesis | None:
        return self.nbest[0] if self.nbest and self.nbest[0].confidence >= ACCEPT else None

    @property
    def status(self) -> Status:
        if self.match:
            return Status.MATCH
        return Status.NO_MATCH if self.text else Status.NO_INPUT


def match_keys(grammars: Sequence[Grammar], keys: str) -> Answer:
    """Earlier grammars win."""
    languages = [(g, g.keyed) for g in grammars if isinstance(g, Rules)]
    found = [
        Hypothesis(grammar, value, keys, 1.0)
        for grammar, language in languages
        for value in language.values(tuple(keys))
    ]
    if not any(language.automaton.may_follow(tuple(keys)) for _, language in languages):
        completeness = Completeness.FINAL
    else:
        completeness = Completeness.EXTENDABLE if found else Completeness.INCOMPLETE
    return Answer(keys, tuple(found[:1]), completeness, keyed=True)


def match_text(grammars: Sequence[Grammar], text: str) -> Answer:
    """Typed text under the grammars that have rules. Earlier grammars win."""
    found = [
        Hypothesis(grammar, value, text, 1.0)
        for grammar in grammars
        if isinstance(grammar, Rules)
        for value in grammar.parse(text)
    ]
    return Answer(text, tuple(found[:1]))
