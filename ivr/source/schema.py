"""Checks a document against a pydantic model, and words each mistake for an administrator."""

import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from ivr.errors import Problem, SourceError, unknown
from ivr.source.document import Items, Mapping, Node
from ivr.source.text import Text

T = TypeVar("T")
S = TypeVar("S", bound="Schema")

_EXPECTED = {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "keys with values",
    "model_type": "keys with values",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}
_UNITS_S = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


class _UnknownKeysError(ValueError):
    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            if extra := [key for key in data if key not in known]:
                raise _UnknownKeysError([Problem(k.place, unknown("key", k, known)) for k in extra])
        return data


def shorthand(expand: Callable[[Any], Any], when: type | tuple[type, ...] = str) -> BeforeValidator:
    """Lets a field be written in a short form, which `expand` turns into the full one."""
    return BeforeValidator(lambda value: expand(value) if isinstance(value, when) else value)


def _seconds(value: Any) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?", str(value).lower())
    if not found or not float(found[1]):
        raise ValueError("expected a length of time, such as 500ms, 5s or 2m")
    return float(found[1]) * _UNITS_S[found[2] or "s"]


Seconds = Annotated[float, BeforeValidator(_seconds)]
OneOrMore = Annotated[list[T], shorthand(lambda item: [item], (str, dict))]


def validate(schema: type[S], document: Node) -> S:
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        problems = [problem for item in error.errors() for problem in _explain(item, document)]
        raise SourceError(*problems) from None


def _explain(error: ErrorDetails, document: Node) -> list[Problem]:
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, _UnknownKeysError):
        return cause.problems
    node, key = _follow(error["loc"], document)
    if error["type"] == "missing":
        return [Problem((key or node).place, f"{error['loc'][-1]!r} is missing")]
    if cause:
        message = str(cause)
    elif error["type"] in _EXPECTED:
        message = f"expected {_EXPECTED[error['type']]}"
    elif error["type"] == "too_short":
        message = "cannot be empty"
    else:
        message = error["msg"].replace("Input should be", "expected")
    place = key.place if key and isinstance(node, Mapping) else node.place
    return [Problem(place, f"{key}: {message}" if key else message)]


def _follow(path: tuple[int | str, ...], node: Node) -> tuple[Node, Text | None]:
    """The node at `path` and its key, passing over the steps that a short form left out."""
    key = None
    for step in path:
        if isinstance(node, Mapping) and step in node:
            key = next(name for name in node if name == step)
            node = node[key]
        elif isinstance(node, Items) and isinstance(step, int) and step < len(node):
            node = node[step]
    return node, key
