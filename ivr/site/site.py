"""A loaded site. It never changes: a reload makes a new one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from ivr.dialog.compiler import compile_dialog
from ivr.dialog.model import Dialog
from ivr.dialog.prompts import Part
from ivr.dialog.session import Session
from ivr.errors import Problem, SourceError, UserError
from ivr.grammar.answer import Grammar
from ivr.grammar.locale import Locale
from ivr.site.config import Config, read_config
from ivr.site.hours import Hours, read_hours
from ivr.site.loading import SiteLibrary, entry_dialogs, site_root
from ivr.source.document import native
from ivr.source.problems import Problems
from ivr.source.text import noting_files

__all__ = ["Clock", "Site", "load_config", "load_site", "site_root"]

Clock = Callable[[], datetime]  # a time with no zone is taken to be the site's


@dataclass(frozen=True)
class Surroundings:
    """What templates see of the site."""

    config: Config
    hours: Mapping[str, Hours]
    settings: Mapping[str, Any]
    clock: Clock

    def now(self) -> datetime:
        return self.config.local_time(self.clock())

    def __call__(self) -> dict[str, Any]:
        now = self.now().replace(microsecond=0)
        is_open = {name: hours.is_open(now) for name, hours in self.hours.items()}
        return {
            "now": now,
            "open": is_open,
            "settings": self.settings,
            "secrets": self.config.secrets,
        }


@dataclass(frozen=True)
class Site:
    root: Path
    config: Config
    dialogs: Mapping[str, Dialog]  # by dialled number, or `else`
    locale: Locale
    surroundings: Surroundings = field(repr=False)
    files: frozenset[Path]  # all that it was loaded from, as absolute paths

    @property
    def distinct_dialogs(self) -> list[Dialog]:
        return list(dict.fromkeys(self.dialogs.values()))

    @property
    def grammars(self) -> list[Grammar]:
        return list(dict.fromkeys(g for dialog in self.distinct_dialogs for g in dialog.grammars))

    @property
    def fixed_parts(self) -> list[Part]:
        return list(
            dict.fromkeys(p for dialog in self.distinct_dialogs for p in dialog.fixed_parts)
        )

    @property
    def warnings(self) -> list[Problem]:
        return sorted({warning for dialog in self.distinct_dialogs for warning in dialog.warnings})

    def session(self, call: Mapping[str, str]) -> Session:
        """For a call with `from`, `to` and `id`."""
        dialog = self.dialogs.get(_number(call["to"])) or self.dialogs["else"]
        return Session(dialog, call, self.surroundings)


def load_config(root: Path) -> Config:
    config = read_config(root, problems := Problems())
    problems.raise_any()
    return config


def load_site(path: Path, clock: Clock = partial(datetime.now, UTC)) -> Site:  # noqa: B008
    """`path` is a site's folder, or one of its dialogs, which then takes every call."""
    root, problems = site_root(path), Problems()
    with noting_files() as files:
        config = read_config(root, problems)
        hours = {str(name): read_hours(days, problems) for name, days in config.hours.items()}
        surroundings = Surroundings(
            config, hours, {str(k): native(v) for k, v in config.settings.items()}, clock
        )
        locale = config.locale(clock)
        given = {name: value for name, value in surroundings().items() if name != "now"}
        library = SiteLibrary(root, locale, config.destinations, given)
        paths = _numbers(root, config, library, problems) if path.is_dir() else {"else": path}
        dialogs = {}
        for dialog in dict.fromkeys(paths.values()):
            try:
                dialogs[dialog] = compile_dialog(dialog, library)
            except SourceError as error:
                problems.extend(error.problems)
    problems.raise_any()
    by_number = {number: dialogs[dialog] for number, dialog in paths.items()}
    return Site(root, config, by_number, locale, surroundings, frozenset(files))


def _numbers(
    root: Path, config: Config, library: SiteLibrary, problems: Problems
) -> dict[str, Path]:
    if not config.numbers:
        first, *others = entry_dialogs(root)
        if others:
            names = ", ".join(map(str, (first, *others)))
            raise UserError(
                f"name one of these dialogs, or list them under `numbers` in ivr.yaml: {names}"
            )
        return {"else": first}
    paths: dict[str, Path] = {}
    for number, name in config.numbers.items():
        if _number(number) in paths:
            problems.add(number, f"the number {number} is listed twice")
        with problems.gather(name):
            paths[_number(number)] = library.dialog(name)
    return {"else": next(iter(paths.values())), **paths} if paths else {}


def _number(dialled: str) -> str:
    """Carriers differ over the plus sign, and people write spaces and dashes."""
    is_number = re.fullmatch(r"\+?[\d ().-]+", dialled)
    return re.sub(r"\D", "", dialled) if is_number else dialled.lower()
