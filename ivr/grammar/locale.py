"""What a site's grammars depend on, beyond their own files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True, eq=False)
class Locale:
    today: Callable[[], date] = date.today
    day_first: bool = False
    #: The administrator's own, as respellings: `{"nguyen": ("win", "new yen")}`.
    pronunciations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


DEFAULT_LOCALE = Locale()
