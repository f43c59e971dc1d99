"""Gathers mistakes, so that one run reports them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from ivr.errors import Problem, SourceError, UserError
from ivr.source.text import Text


class Problems:
    def __init__(self) -> None:
        self._found: list[Problem] = []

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
            raise SourceError(*self._found)
