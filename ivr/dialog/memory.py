"""What a call has learned, and which of it is secret."""

import datetime
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from ivr.dialog.redaction import Redactor
from ivr.dialog.templates import Template, evaluate
from ivr.grammar.answer import SURE

#: Gives `now`, `open`, `settings` and `secrets`, as they stand.
Surroundings = Callable[[], Mapping[str, Any]]
Snapshot = tuple[dict[str, Any], set[str]]


class Early(NamedTuple):
    """An answer to a question that is yet to be asked."""

    value: Any
    confidence: float


class Memory:
    """A value is secret if it was saved as one, or was made by a template that reads one."""

    def __init__(self, call: Mapping[str, str], surroundings: Surroundings) -> None:
        self.variables: dict[str, Any] = {"call": dict(call)}
        self.in_passing: dict[str, Early] = {}
        self.redact = Redactor()
        self.redact.add(surroundings()["secrets"])
        self._surroundings = surroundings
        self._secret = {"secrets"}

    @property
    def now(self) -> datetime.datetime:
        now: datetime.datetime = self._surroundings()["now"]
        return now

    def visible(self, **local: Any) -> dict[str, Any]:
        return {**self.variables, **self._surroundings(), **local}

    def is_secret(self, template: Template) -> bool:
        return not self._secret.isdisjoint(template.reads)

    def mark_local(self, name: str, *, secret: bool) -> None:
        """For `value` and `item`, which hide a variable of the same name for a moment."""
        self._mark(name, secret=secret or (name in self.variables and name in self._secret))

    def _mark(self, name: str, *, secret: bool) -> None:
        (self._secret.add if secret else self._secret.discard)(name)

    def save(self, name: str, value: Any, *, secret: bool = False) -> None:
        """A value that quotes a secret, as a backend's response may, is secret too."""
        self.variables[name] = value
        self._mark(name, secret=secret or self.redact.finds(value))
        if secret:
            self.redact.add(value)

    def assign(self, name: str, data: Any, *, secret: bool) -> None:
        value, derived = self.evaluate(data)
        self.save(name, value, secret=secret)
        if derived:
            self._secret.add(name)

    def save_early_answers(self, secret_names: Collection[str]) -> None:
        for name, (value, confidence) in self.in_passing.items():
            if name in secret_names:
                self.redact.add(value)
            # What was checked earlier must not be replaced, nor anything by a guess.
            if name not in self.variables and confidence >= SURE:
                self.save(name, value, secret=name in secret_names)

    def snapshot(self) -> Snapshot:
        return dict(self.variables), set(self._secret)

    def restore(self, snapshot: Snapshot) -> None:
        """Counters keep their values, or going back would give a caller more attempts."""
        counters = {name: value for name, value in self.variables.items() if type(value) is int}
        self.variables = snapshot[0] | counters
        self._secret |= snapshot[1]

    def evaluate(self, data: Any) -> tuple[Any, bool]:
        """The value of `data`, which may hold templates, and whether any of it is secret."""
        secret = False

        def value(template: Template) -> Any:
            nonlocal secret
            result = template.value(self.visible())
            if self.is_secret(template):
                secret = True
                self.redact.add(result)
            return result

        return evaluate(data, value), secret

    def forget(self, path: str) -> None:
        """A variable, or with a dot, one part of it."""
        self.in_passing.pop(path, None)
        self.variables = _without(self.variables, path.split("."))


def _without(value: Any, path: list[str]) -> Any:
    """A copy, since another variable may hold the same mapping."""
    if not isinstance(value, dict) or path[0] not in value:
        return value
    if len(path) > 1:
        return {**value, path[0]: _without(value[path[0]], path[1:])}
    return {key: item for key, item in value.items() if key != path[0]}
