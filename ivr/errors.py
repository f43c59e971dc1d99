"""Faults that a user can mend. Commands print them as they are, with no traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path


class UserError(Exception):
    """Its message is one line that names the cause."""


@dataclass(frozen=True, order=True)
class Place:
    path: Path
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


@dataclass(frozen=True, order=True)
class Problem:
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class SourceError(UserError):
    """Mistakes in an administrator's files, a line each."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


def likeliest(name: str, known: Iterable[str]) -> str | None:
    spellings = {other.lower(): other for other in known}
    close = get_close_matches(name.lower(), spellings, n=1)
    return spellings[close[0]] if close else None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`, with the likeliest one meant."""
    meant = likeliest(name, known)
    return f"unknown {kind} {name!r}" + (f"; did you mean {meant!r}?" if meant else "")
