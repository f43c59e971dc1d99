"""Values as a person would read them out, in words that the voice keeps as clips."""

import datetime
import operator
import re
from collections.abc import Callable, Mapping
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from string import ascii_uppercase
from typing import Any, Self
from zoneinfo import ZoneInfo

from num2words import num2words

from ivr.grammar.words import DIGIT_NAMES

_LARGEST = 10**12
_LONGEST_QUANTITY = 10**7  # a bare number beyond this is an account or a telephone
_UTC_MOMENT = re.compile(r"(19|20)\d\d-\d\d-\d\d[T ]\d\d:[\d:.]+(Z|\+00:?00)")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _as_number(compare: Callable[[Any, Any], bool]) -> Callable[[str, Any], bool]:
    def method(self: str, other: Any) -> bool:
        if isinstance(other, int | float) and re.fullmatch(r"-?\d+(\.\d+)?", self):
            return compare(Decimal(self), Decimal(str(other)))
        return compare(str(self), other)

    return method


class Typed(str):
    """Text that remembers which grammar gave it, and that can be compared with a number."""

    kind: str

    def __new__(cls, text: str, kind: str) -> Self:
        typed = super().__new__(cls, text)
        typed.kind = kind
        return typed

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return str(self), self.kind

    __eq__, __ne__ = _as_number(operator.eq), _as_number(operator.ne)
    __lt__, __le__ = _as_number(operator.lt), _as_number(operator.le)
    __gt__, __ge__ = _as_number(operator.gt), _as_number(operator.ge)
    __hash__ = str.__hash__


def _decimal(value: Any) -> Decimal:
    try:
        amount = Decimal(re.sub(r"[$\s]|,(?=\d{3}(?!\d))", "", str(value)))
    except InvalidOperation:
        raise ValueError("expected a number") from None
    if not amount.is_finite() or abs(amount) >= _LARGEST or amount.adjusted() < -20:
        raise ValueError("the number is out of range")
    return amount


def _words(whole: int, form: str = "cardinal") -> str:
    return " ".join(w for w in re.findall(r"[a-z]+", num2words(whole, to=form)) if w != "and")


def number(value: Any) -> str:
    amount = round(_decimal(value), 6)
    whole, _, fraction = f"{abs(amount):f}".rstrip("0").partition(".")
    point = ["point", *(DIGIT_NAMES[int(digit)] for digit in fraction)] if fraction else []
    return " ".join([*["minus"] * (amount < 0), _words(int(whole)), *point])


def ordinal(value: Any) -> str:
    return _words(abs(int(_decimal(value))), "ordinal")


def money(value: Any, unit: str = "dollar", small_unit: str = "cent") -> str:
    amount = _decimal(value).quantize(Decimal("0.01"), ROUND_HALF_UP)
    whole, cents = divmod(int(abs(amount) * 100), 100)
    counts = [(whole, unit)] * bool(whole or not cents) + [(cents, small_unit)] * bool(cents)
    said = " and ".join(f"{_words(count)} {_plural(name, count)}" for count, name in counts)
    return f"minus {said}" if amount < 0 else said


def _plural(unit: str, count: int) -> str:
    return unit if count == 1 else "pence" if unit == "penny" else f"{unit}s"


def local(value: Any, now: datetime.datetime) -> Any:
    """A backend's timestamp in UTC, on the site's clock. Any other value is left as it is."""
    if not (isinstance(value, str) and _UTC_MOMENT.fullmatch(value)):
        return value
    zone = now.tzinfo if isinstance(now.tzinfo, ZoneInfo) else None  # a bare offset has no summer
    return f"{datetime.datetime.fromisoformat(value).astimezone(zone):%Y-%m-%dT%H:%M}"


def date(value: Any, today: datetime.date) -> str:
    """With the day of the week if it is near, and otherwise with the year."""
    try:
        day = datetime.date.fromisoformat(str(value)[:10])
    except ValueError:
        raise ValueError("expected a date such as 2027-03-02") from None
    said = f"{_MONTHS[day.month - 1]} {ordinal(day.day)}"
    if -60 <= (day - today).days <= 300:
        return f"{_DAYS[day.weekday()]}, {said}"
    return f"{said}, {_words(day.year, 'year')}"


def time(value: Any) -> str:
    found = re.search(r"(?<![\d:])(\d\d?):([0-5]\d)(?::\d\d)?(?: ?([ap])m)?", str(value).lower())
    if not found or int(found[1]) > 24:
        raise ValueError("expected a time such as 14:30")
    hour, minute = int(found[1]) % 24, int(found[2])
    if found[3]:
        hour = hour % 12 + 12 * (found[3] == "p")
    if not minute and hour in (0, 12):
        return "twelve noon" if hour else "midnight"
    minutes = [*["oh"] * (minute < 10), _words(minute)] if minute else []
    return " ".join([_words(hour % 12 or 12), *minutes, "AM" if hour < 12 else "PM"])


def digits(value: Any) -> str:
    """One character at a time, with a pause between groups."""
    text = "".join(filter(str.isalnum, str(value))).upper()
    names = [DIGIT_NAMES[int(sign)] if sign.isdecimal() else sign for sign in text]
    if len(names) <= 5:
        return " ".join(names)
    sizes = {7: [3, 4], 10: [3, 3, 4], 11: [1, 3, 3, 4], 15: [4, 6, 5]}.get(len(names))
    size = 4 if len(names) % 3 else 3
    groups = []
    while names:
        count = sizes.pop(0) if sizes else size + (len(names) == size + 1)
        groups.append(" ".join(names[:count]))
        names = names[count:]
    return ", ".join(groups)


def spell(value: Any) -> str:
    return ", ".join(digits(sign) for sign in str(value) if sign.isalnum())


_BY_KIND: dict[str, Callable[[Any], str]] = {
    "currency": money,
    "letters": spell,
    "alphanumeric": spell,
}


def speakable(value: Any, now: datetime.datetime) -> str:
    """A value that was given no filter. Strings of digits are left for the voice to read."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return ", ".join(speakable(item, now) for item in value)
    if value is None or isinstance(value, bool):
        return {None: "", True: "yes", False: "no"}[value]
    if isinstance(value, Typed) and value.kind in _BY_KIND:
        return _BY_KIND[value.kind](value)
    if isinstance(value, int | float) and abs(value) < _LONGEST_QUANTITY:
        return number(value)
    text = str(local(value, now))
    if re.fullmatch(r"\+\d{7,}", text):
        return text[1:]
    if re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d(:00)?", text):
        return time(text)
    if moment := re.fullmatch(r"\d{4}-[01]\d-[0-3]\d([T ]\d\d:\d\d\S*)?", text):
        return date(text, now.date()) + (f", at {time(moment[1])}" if moment[1] else "")
    return text.replace("_", " ")


def vocabulary() -> list[str]:
    """All that numbers, dollars, dates, times and spellings are made of.

    Words that would be unclear alone are kept with a neighbour.
    """
    counts = [*range(1, 20), *range(20, 100, 10)]
    others = "zero hundred thousand million billion point minus at dollar dollars AM PM midnight"
    return [
        *map(_words, counts),
        *(money(count / 100) for count in counts),
        *map(ordinal, [*range(1, 21), 30]),
        *(f"oh {name}" for name in DIGIT_NAMES[1:]),
        *("dollar and", "dollars and", "one cents", "twelve noon", *others.split()),
        *(*_MONTHS, *_DAYS, *ascii_uppercase),
    ]
