"""Finds every mistake in a site, a dialog or a test file, without loading a model."""

from pathlib import Path

from ivr.errors import Problem, SourceError
from ivr.evaluation.testfile import dialog_of, is_test_file, load_tests, test_files
from ivr.site.config import read_config
from ivr.site.loading import dialog_files, entry_dialogs, flows_used, site_root
from ivr.site.site import Site, load_site
from ivr.source.problems import Problems


def check(path: Path) -> tuple[int, list[Problem]]:
    """The number of states, and the warnings. Raises a `SourceError` with every mistake."""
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
        for dialog in _users(path) or [path]:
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


def _users(flow: Path) -> list[Path]:
    """The dialogs that use `flow`, since it sees their variables."""
    root = site_root(flow)
    others = [path for path in root.glob("dialogs/*.y*ml") if path.resolve() != flow.resolve()]
    if not any(flow.resolve() in flows_used(path) for path in others):
        return []
    return [top for top in entry_dialogs(root) if _reaches(top, flow)]


def _reaches(dialog: Path, flow: Path) -> bool:
    seen, pending = set(), [dialog.resolve()]
    while pending:
        if (path := pending.pop()) not in seen:
            seen.add(path)
            pending += flows_used(path)
    return flow.resolve() in seen
