"""Grammars named on the command line, as the site in the current folder hears them."""

from datetime import UTC, datetime
from pathlib import Path

from ivr.grammar.answer import Grammar
from ivr.grammar.loader import GrammarLoader
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.source.problems import Problems


def command_loader() -> GrammarLoader:
    return GrammarLoader([Path(), Path("grammars")], _locale(Path()))


def load_grammar(name: str) -> Grammar:
    return command_loader().load(name)


def _locale(root: Path) -> Locale:
    if not any(root.glob("ivr.y*ml")):
        return DEFAULT_LOCALE
    from ivr.site.config import LOCALE_KEYS, read_config  # slow to import

    # Trying a grammar must not need the server's secrets in the environment.
    config = read_config(root, problems := Problems(), only=LOCALE_KEYS)
    problems.raise_any()
    return config.locale(lambda: datetime.now(UTC))
