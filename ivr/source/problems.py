"""Gathers mistakes, so that one run reports them all."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from ivr.errors import Problem, SourceError, UserError, unknown
from ivr.source.text import Text

_SUGGESTIONS = 100


class Problems:
    def __init__(self) -> None:
        self._found: list[Problem] = []
        self.warnings: list[Problem] = []

    def __bool__(self) -> bool:
        return bool(self._found)

    def extend(self, problems: Iterable[Problem]) -> None:
        self._found += problems

    def warn(self, at: Text, message: str) -> None:
        self.warnings.append(Problem(at.place, f"warning: {message}"))

    def check_name(self, kind: str, name: Text, known: Collection[str]) -> bool:
        if name not in known:
            # Looking for a likely name is slow, and past this many nobody reads it.
            self.add(name, unknown(kind, name, known if len(self._found) < _SUGGESTIONS else ()))
        return name in known

    def add(self, at: Text, message: str) -> None:
        self._found.append(Problem(at.place, message))

    @contextmanager
    def gather(self, at: Text) -> Iterator[None]:
        """Notes a mistake made in the block, at `at` unless it has a place of its own."""
        try:
            yield
        except SourceError as error:
            self._found += error.problems
        except UserError as error:
            self.add(at, str(error))

    def raise_any(self) -> None:
        if self._found:
            raise SourceError(*self._found, *self.warnings)
