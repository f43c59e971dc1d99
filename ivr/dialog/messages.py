"""What a dialog asks the call to do, and what the call tells it back."""

from dataclasses import dataclass
from typing import TypeAlias

from ivr.dialog.prompts import Prompt
from ivr.grammar.answer import Answer, Grammar


@dataclass(frozen=True)
class Listen:
    """Answered with an `Answer`."""

    prompt: Prompt
    grammars: tuple[Grammar, ...]  # earlier ones win
    no_input_timeout_s: float
    key_timeout_s: float
    barge_in: bool


@dataclass(frozen=True)
class Transfer:
    """Answered with a `Failure`, if the caller is still there."""

    prompt: Prompt
    uri: str


@dataclass(frozen=True)
class Hangup:
    prompt: Prompt
    fault: str | None = None  # why, when the dialog could not go on


@dataclass(frozen=True)
class Failure:
    reasons: tuple[str, ...]  # keys of `failed`, the most exact first


Action: TypeAlias = Listen | Transfer | Hangup
Event: TypeAlias = Answer | Failure
