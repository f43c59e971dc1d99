"""A loaded site. It never changes: a reload makes a new one."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ivr.dialog.model import Dialog
from ivr.dialog.prompts import Part
from ivr.dialog.session import Session
from ivr.grammar.answer import Grammar
from ivr.site.config import Config
from ivr.site.loading import find_dialog, load_dialog
from ivr.source.document import load_yaml
from ivr.source.schema import validate


@dataclass(frozen=True)
class Site:
    root: Path
    config: Config
    dialogs: Mapping[str, Dialog]  # by dialled number, or `else`

    @property
    def grammars(self) -> list[Grammar]:
        return [grammar for dialog in self.dialogs.values() for grammar in dialog.grammars]

    @property
    def fixed_parts(self) -> list[Part]:
        return [part for dialog in self.dialogs.values() for part in dialog.fixed_parts]

    def session(self, call: Mapping[str, str]) -> Session:
        """For a call with `from`, `to` and `id`."""
        return Session(self.dialogs.get(call["to"]) or self.dialogs["else"], call)


def site_root(path: Path) -> Path:
    """The folder of the site that `path`, a folder or a dialog, belongs to."""
    if path.is_dir():
        return path
    return path.parent.parent if path.parent.name == "dialogs" else path.parent


def load_config(root: Path) -> Config:
    path = root / "ivr.yaml"
    return validate(Config, load_yaml(path)) if path.exists() else Config()


def load_site(path: Path) -> Site:
    """`path` is a site's folder, or one of its dialogs, which then takes every call."""
    root = site_root(path)
    return Site(root, load_config(root), {"else": load_dialog(find_dialog(path))})
