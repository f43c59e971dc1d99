"""Finds every mistake in a site or in one of its files, without loading a model."""

from pathlib import Path

from ivr.errors import Problem, SourceError
from ivr.evaluation.testfile import dialog_of, is_test_file, load_tests, test_files
from ivr.grammar.loader import GrammarLoader
from ivr.site.config import read_config
from ivr.site.loading import callers_of, dialog_files, entry_dialogs, is_grammar
from ivr.site.site import Site, load_site
from ivr.source.problems import Problems


def check(path: Path) -> tuple[int, list[Problem]]:
    """The number of states, and the warnings. Raises a `SourceError` with every mistake."""
    if path.name in ("ivr.yaml", "ivr.yml") and path.exists():
        path = path.parent
    elif is_grammar(path):
        GrammarLoader([path.parent]).load(path.name)
        return 0, []
    return _check_dialogs(path)


def _check_dialogs(path: Path) -> tuple[int, list[Problem]]:
    problems = Problems()
    sites: dict[Path, Site] = {}
    tests = test_files(path) if path.is_dir() or is_test_file(path) else []

    def load(source: Path) -> Site | None:
        try:
            sites[source] = sites.get(source) or load_site(source)
        except SourceError as error:
            problems.extend(error.problems)
        return sites.get(source)

    if path.is_dir():
        if read_config(path, Problems()).numbers:
            load(path)
        for dialog in entry_dialogs(path) if dialog_files(path) or not sites else ():
            load(dialog)
    elif not tests:
        for dialog in _outermost(path):
            load(dialog)
    for file in tests:
        if site := load(dialog_of(file)):
            try:
                load_tests(file, site.dialogs["else"])
            except SourceError as error:
                problems.extend(error.problems)
    problems.warnings += [warning for site in sites.values() for warning in site.warnings]
    problems.raise_any()
    dialogs = [dialog for site in sites.values() for dialog in site.distinct_dialogs]
    states = {
        (s.place.path.resolve(), s.place.line, s.place.column)
        for d in dialogs
        for s in d.graph.states.values()
    }
    return len(states), sorted(set(problems.warnings))


def _outermost(dialog: Path) -> list[Path]:
    """A shared flow sees its callers' variables, so it is checked through them."""
    found, pending, outermost = {dialog.resolve()}, [dialog], []
    while pending:
        callers = callers_of(path := pending.pop())
        outermost += [] if callers else [path]
        pending += [caller for caller in callers if caller.resolve() not in found]
        found.update(map(Path.resolve, callers))
    return outermost or [dialog]
