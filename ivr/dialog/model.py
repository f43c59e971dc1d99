"""A compiled dialog. It is shared by all its calls, and never changes."""

from dataclasses import dataclass

from transitions import Machine

from ivr.dialog.prompts import Part, Script
from ivr.grammar.answer import Grammar
from ivr.grammar.expression import Value
from ivr.grammar.rules import Rules


@dataclass(frozen=True)
class Question:
    tries: tuple[Script, ...]  # the prompt of each
    grammars: tuple[Grammar, ...]
    save: str | None
    confirm: str
    no_input_timeout_s: float
    key_timeout_s: float
    barge_in: bool


@dataclass(frozen=True)
class Step:
    """What a state does: says something, then at most one other thing."""

    say: Script = ()
    question: Question | None = None
    transfer_uri: str | None = None
    hangup: bool = False


@dataclass(frozen=True)
class Dialog:
    name: str
    machine: Machine  # its triggers are `done`, `failed` and `always`, each with an outcome
    start: str
    steps: dict[str, Step]
    always: Rules
    grammars: tuple[Grammar, ...]
    fixed_parts: tuple[Part, ...]


def route_key(value: Value) -> str:
    """What a `goto` map knows a value by. A lone slot stands for its own value."""
    if isinstance(value, dict) and len(value) == 1:
        return route_key(*value.values())
    return str(value).casefold()
