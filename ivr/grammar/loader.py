"""Finds a grammar by the name that a dialog or a command gives it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ivr.errors import Place, Problem, SourceError, UserError, unknown
from ivr.grammar import builtin
from ivr.grammar.answer import Grammar
from ivr.grammar.automaton import is_surely_small
from ivr.grammar.examples import read_example_table, read_examples
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.grammar.phrases import PhraseBook
from ivr.grammar.rules import Rules
from ivr.grammar.standard import SUFFIXES
from ivr.grammar.table import read_table_grammar
from ivr.source.document import Mapping, load_yaml
from ivr.source.problems import Problems
from ivr.source.text import Text, note_file, read_bytes

MAX_DEPTH = 10


class GrammarLoader:
    """Looks in each of `folders` in turn, and reads each file once."""

    def __init__(self, folders: Sequence[Path], locale: Locale = DEFAULT_LOCALE) -> None:
        self._locale = locale
        self._folders = folders
        self._files: dict[Path, Grammar] = {}
        self._adapted: dict[Rules, Rules] = {}
        self._open: list[Path] = []

    def load(self, name: str) -> Grammar:
        grammar, path = self._written(name), self.adaptation_path(name)
        note_file(path)  # so that a site reloads when one appears
        if not (isinstance(grammar, Rules) and path.exists()):
            return grammar
        if grammar not in self._adapted:
            self._adapted[grammar] = replace(grammar, adaptation=(str(path), read_bytes(path)))
        return self._adapted[grammar]

    def adaptation_path(self, name: str) -> Path:
        """Beside a grammar's file. A built-in's is in the last folder that exists."""
        if _kind(name) in builtin.NAMES:
            folder = next(filter(Path.is_dir, reversed(self._folders)), self._folders[0])
            return folder / f"{_kind(name)}.adapted"
        return Path(f"{self._find(name.partition('#')[0], 'grammar', builtin.NAMES)}.adapted")

    def _written(self, name: str) -> Grammar:
        if _kind(name) in builtin.NAMES:
            return builtin.load(name, self._locale)
        file, _, rule = name.partition("#")
        if Path(file).suffix.lower() in SUFFIXES:
            return self._standard(self._find(file, "grammar"), rule)
        return self._file(self._find(name, "grammar", builtin.NAMES))

    def _standard(self, path: Path, rule: str) -> Grammar:
        from ivr.grammar.standard.linker import Linker  # most sites have no such file

        key = Path(f"{path.resolve()}#{rule}")
        if key not in self._files:
            linker = Linker(lambda name: builtin.load(name, self._locale))
            self._files[key] = linker.grammar(path, rule or None, self._locale)
        return self._files[key]

    def _find(self, name: str, kind: str, other_names: Sequence[str] = ()) -> Path:
        folders = [*(path.parent for path in self._open[-1:]), *self._folders]
        for folder in folders:
            if (folder / name).is_file():
                return folder / name
        files = [path.name for folder in folders for path in folder.glob("*.*")]
        raise UserError(unknown(kind, name, [*other_names, *files]))

    def _find_file(self, name: Text) -> Path:
        try:
            return self._find(name, "file")
        except UserError as error:
            raise name.error(str(error)) from None

    def _file(self, path: Path) -> Grammar:
        key = path.resolve()
        if key in map(Path.resolve, self._open):
            raise UserError(f"{path.name} contains itself")
        if len(self._open) >= MAX_DEPTH:
            raise UserError(f"grammar files are nested more than {MAX_DEPTH} deep")
        if key not in self._files:
            self._open.append(path)
            try:
                self._files[key] = _within_limits(self._read(path), path)
            finally:
                self._open.pop()
        return self._files[key]

    def _read(self, path: Path) -> Grammar:
        if path.suffix.lower() == ".csv":
            return read_example_table(path, self._locale)
        if path.suffix.lower() not in (".yaml", ".yml"):
            raise UserError(f"{path}: expected a .yaml, .csv, {', '.join(SUFFIXES)} file")
        document = load_yaml(path)
        if not isinstance(document, Mapping):
            raise SourceError(
                Problem(document.place, "expected `phrases:`, `table:` or `examples:`")
            )
        if "examples" in document:
            return read_examples(document, self._slot, self._find_file, self._locale)
        if "table" in document:
            return read_table_grammar(document, self._find_file, self._locale)
        return PhraseBook(document, self._slot).grammar(self._locale)

    def _slot(self, name: Text) -> Rules:
        problems = Problems()
        with problems.gather(name):
            if isinstance(grammar := self.load(name), Rules):
                return grammar
        problems.raise_any()
        raise name.error("a grammar of examples cannot fill a slot")


def _within_limits(grammar: Grammar, path: Path) -> Grammar:
    if isinstance(grammar, Rules) and not is_surely_small(grammar.speech):
        try:
            _ = grammar.heard.automaton
        except UserError as error:
            raise SourceError(Problem(Place(path), str(error))) from None
    return grammar


def _kind(name: str) -> str:
    return name.partition("?")[0].strip().lower()


def load_grammar(name: str) -> Grammar:
    """Outside any site. Commands use `ivr.site.grammars`, which also reads `ivr.yaml`."""
    return GrammarLoader([Path(), Path("grammars")]).load(name)
