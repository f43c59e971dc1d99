"""What a call tells its observer."""

from dataclasses import dataclass
from typing import TypeAlias

from ivr.dialog.messages import Action, Event


@dataclass(frozen=True)
class Began:
    caller: str
    callee: str


@dataclass(frozen=True)
class Acted:
    state: str
    action: Action


@dataclass(frozen=True)
class Heard:
    state: str
    event: Event


@dataclass(frozen=True)
class Ended:
    outcome: str  # transferred, completed, abandoned or failed


Report: TypeAlias = Began | Acted | Heard | Ended
