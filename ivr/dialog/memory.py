"""What a call has learned, and which of it is secret."""

import datetime
from collections.abc import Callable, Mapping
from typing import Any

from ivr.dialog.redaction import Redactor
from ivr.dialog.templates import Template, evaluate

#: Gives `now`, `open`, `settings` and `secrets`, as they stand.
Surroundings = Callable[[], Mapping[str, Any]]


class Memory:
    """A value is secret if it was saved as one, or was made by a template that reads one."""

    def __init__(self, call: Mapping[str, str], surroundings: Surroundings) -> None:
        self.variables: dict[str, Any] = {"call": dict(call)}
        self.in_passing: dict[str, Any] = {}  # answers to questions that are yet to be asked
        self.redact = Redactor()
        self.redact.add(surroundings()["secrets"])
        self._surroundings = surroundings
        self._secret = {"secrets"}

    @property
    def today(self) -> datetime.date:
        now: datetime.datetime = self._surroundings()["now"]
        return now.date()

    def visible(self, **local: Any) -> dict[str, Any]:
        return {**self.variables, **self._surroundings(), **local}

    def is_secret(self, template: Template) -> bool:
        return not self._secret.isdisjoint(template.reads)

    def holds_secret(self, name: str) -> bool:
        return name in self._secret

    def mark(self, name: str, *, secret: bool) -> None:
        (self._secret.add if secret else self._secret.discard)(name)

    def save(self, name: str, value: Any, *, secret: bool = False) -> None:
        self.variables[name] = value
        self.mark(name, secret=secret)
        if secret:
            self.redact.add(value)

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
