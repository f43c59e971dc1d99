"""The part of Jinja that templates may use: it runs no code, and always ends soon."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, wraps
from typing import Any, NamedTuple

import jinja2
from jinja2 import nodes
from jinja2.nativetypes import NativeCodeGenerator
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ivr.dialog import readout
from ivr.source.table import column_key

MAX_SIZE = 1_000_000  # characters and items, in one value
MAX_ROUNDS = 10_000  # of all the loops in one template

STATEMENTS = (nodes.Output, nodes.If, nodes.For)
_FILTERS = """abs capitalize count d default first float int join last length list lower map max
    min reject rejectattr replace reverse round select selectattr sort string sum title trim unique
    upper"""
_METHODS = """date endswith get isoformat isoweekday items keys lower split startswith strftime
    strip time title upper values weekday"""


class Inserted(NamedTuple):
    """What `{{ }}` gave, kept apart from the administrator's own words."""

    value: Any
    trusted: bool  # it comes from `ivr.yaml` alone


class Missing(jinja2.StrictUndefined):
    """False in a condition and equal to nothing, but an error to say or send."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False

    def __eq__(self, other: object) -> bool:  # type: ignore[override]
        return False

    def __ne__(self, other: object) -> bool:  # type: ignore[override]
        return True


def checked(value: Any) -> Any:
    """`value`, if all of it is defined and it is not too large."""
    size, pending = 0, [value]
    while pending:
        item = pending.pop()
        if isinstance(item, jinja2.Undefined):
            item._fail_with_undefined_error()
        size += 1 + (len(item) if isinstance(item, str) else 0)
        if isinstance(item, dict | list | tuple):
            pending += item.values() if isinstance(item, dict) else item
        if size + len(pending) > MAX_SIZE:
            raise ValueError("a value is too large")
    return value


class _Sandbox(ImmutableSandboxedEnvironment):
    code_generator_class = NativeCodeGenerator  # yields values, not their text
    intercepted_binops = frozenset("*%+")

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Missing):
            return obj
        if isinstance(obj, Mapping):
            if attribute in obj:
                return obj[attribute]
            for key in obj:  # a column, however its header was typed
                if column_key(str(key)) == column_key(attribute):
                    return obj[key]
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        by_name = isinstance(argument, str) or isinstance(obj, Missing)
        return self.getattr(obj, argument) if by_name else super().getitem(obj, argument)

    def is_safe_callable(self, obj: Any) -> bool:
        return isinstance(obj, Missing) or getattr(obj, "__name__", "") in _METHODS.split()

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        left, right = checked(left), checked(right)
        numbers = [isinstance(side, int | float) for side in (left, right)]
        if any(numbers) or operator != "+":
            left, right = _number(left), _number(right)
        return checked(super().call_binop(context, operator, left, right))


def _number(value: Any) -> Any:
    if isinstance(value, readout.Typed):
        value = float(value) if "." in value else int(value)
    if not isinstance(value, int | float):
        raise TypeError("arithmetic needs numbers; use | int or | float")
    if abs(value) > 10**30:
        raise ValueError("a number is too large")
    return value


def _bounded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        given = [*arguments, *options.values()]
        if name in ("join", "replace"):  # the two that multiply their arguments
            *_, second, first = sorted(len(a) if isinstance(a, str | list) else 1 for a in given)
            if first * second > MAX_SIZE:
                raise ValueError("a value is too large")
        if name == "round" and any(isinstance(a, int) and abs(a) > 20 for a in given[1:]):
            raise ValueError("too many decimal places")
        result = function(*arguments, **options)
        return list(result) if isinstance(result, Iterator) else result

    return call


@jinja2.pass_context
def _counted(context: Context, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if next(context["_rounds"]) > MAX_ROUNDS:
            raise ValueError(f"its loops go round more than {MAX_ROUNDS:,} times")
        yield item


@jinja2.pass_context
def _date(context: Context, value: Any) -> str:
    return readout.date(readout.local(value, context["now"]), context["now"].date())


@jinja2.pass_context
def _time(context: Context, value: Any) -> str:
    return readout.time(readout.local(value, context["now"]))


@cache
def environment() -> jinja2.Environment:
    sandbox = _Sandbox(undefined=Missing, optimized=False)
    sandbox.globals.clear()
    sandbox.filters = {name: _bounded(name, sandbox.filters[name]) for name in _FILTERS.split()}
    for read in (readout.money, readout.number, readout.ordinal, readout.digits):
        sandbox.filters[read.__name__] = read
    sandbox.filters |= {
        "phone": readout.digits,
        "spell": readout.spell,
        "date": _date,
        "time": _time,
        "_inserted": jinja2.pass_context(lambda _, v, trusted: Inserted(checked(v), trusted)),
        "_counted": _counted,
    }
    return sandbox
