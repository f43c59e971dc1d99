"""What a site's grammars depend on, beyond their own files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from ivr.pronunciation.dictionary import Pronouncer


@dataclass(frozen=True, eq=False)
class Locale:
    today: Callable[[], date] = date.today
    day_first: bool = False
    #: The administrator's own, as respellings: `{"nguyen": ("win", "new yen")}`.
    pronunciations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def pronouncer(self) -> Pronouncer:
        return Pronouncer(self.pronunciations)


DEFAULT_LOCALE = Locale()
