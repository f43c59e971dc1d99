"""The built-in grammars, named like `digits?length=8`."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from ivr.errors import UserError, unknown
from ivr.grammar.builtin import amounts, boolean, dates, digits, letters, times
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.grammar.rules import Rules
from ivr.source.schema import Schema

_BUILDERS: dict[str, tuple[type[Schema], Callable[[Any, Locale], Rules]]] = {
    "boolean": (Schema, boolean.build),
    "digits": (digits.Lengths, digits.digits),
    "phone": (digits.PhoneLengths, digits.phone),
    "creditcard": (Schema, digits.creditcard),
    "letters": (digits.Lengths, letters.letters),
    "alphanumeric": (digits.Lengths, letters.alphanumeric),
    "number": (amounts.Limits, amounts.number),
    "currency": (amounts.Limits, amounts.currency),
    "date": (dates.When, dates.build),
    "time": (Schema, times.build),
}
NAMES = tuple(_BUILDERS)


@lru_cache(maxsize=128)
def load(name: str, locale: Locale = DEFAULT_LOCALE) -> Rules:
    kind, _, query = name.lower().replace(" ", "").partition("?")
    if kind not in NAMES:
        raise UserError(unknown("built-in grammar", kind, NAMES))
    schema, build = _BUILDERS[kind]
    given = dict(part.partition("=")[::2] for part in re.split("[;&]", query) if part)
    for key in given:
        if key not in schema.model_fields:
            raise UserError(f"{kind}: {unknown('parameter', key, schema.model_fields)}")
    try:
        return replace(build(schema.model_validate(given), locale), kind=kind, locale=locale)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error") or first["msg"].replace(
            "Input", str(*first["loc"])
        )
        raise UserError(f"{name}: {cause}") from None
