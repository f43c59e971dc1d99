"""Joins the rules of one or more files into a grammar."""

import re
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from urllib.parse import unquote

from ivr.errors import UserError, unknown
from ivr.grammar.automaton import NotFiniteStateError
from ivr.grammar.expression import NOTHING, Match, Rule, choice
from ivr.grammar.locale import Locale
from ivr.grammar.rules import Rules
from ivr.grammar.standard import SUFFIXES, XML_SUFFIXES
from ivr.grammar.standard.bnf import read_bnf
from ivr.grammar.standard.ruleset import Reference, RuleSet
from ivr.grammar.standard.semantics import Result
from ivr.grammar.standard.xml import read_xml
from ivr.source.text import Text

MAX_FILES = 200


class Linker:
    def __init__(self, load_builtin: Callable[[str], Rules]) -> None:
        self._files: dict[Path, RuleSet] = {}
        self._load_builtin = load_builtin
        self._unlinked: list[RuleSet] = []
        self._uses: dict[Rule, set[Rule]] = {}
        self._secret = False

    def grammar(self, path: Path, rule: str | None, locale: Locale) -> Rules:
        """The language of `rule`, else of the root, else of all the public rules."""
        main = self._file(path)
        while self._unlinked:
            self._link(self._unlinked.pop())
        self._mark_recursion()
        names = [rule or main.root] if rule or main.root else main.public
        if not names:
            raise main.error("there is no root, and no public rule")
        if rule and rule not in main.rules:
            raise main.error(unknown("rule", rule, main.rules))
        chosen = choice(found for name, found in main.rules.items() if name in names)
        root = Rule("root", chosen, lambda match: match.parts[0].value.value)
        speech, keys = (NOTHING, root) if main.dtmf else (root, NOTHING)
        grammar = Rules(speech, keys, locale, secret=self._secret)
        try:
            (grammar.keyed if main.dtmf else grammar.spoken).automaton  # noqa: B018
        except NotFiniteStateError as error:
            defined = (
                n for file in self._files.values() for n, r in file.rules.items() if r is error.rule
            )
            raise next(defined).error(str(error)) from None
        except UserError as error:
            raise main.error(str(error)) from None
        return grammar

    def _file(self, path: Path) -> RuleSet:
        if path.resolve() not in self._files:
            if len(self._files) >= MAX_FILES:
                raise UserError(f"{path}: a grammar may be made of at most {MAX_FILES} files")
            rules = (read_xml if path.suffix.lower() in XML_SUFFIXES else read_bnf)(path)
            if rules.root and rules.root not in rules.rules:
                raise rules.root.error(unknown("rule", rules.root, rules.rules))
            self._files[path.resolve()] = rules
            self._unlinked.append(rules)
        return self._files[path.resolve()]

    def _link(self, file: RuleSet) -> None:
        for reference in file.references:
            target = reference.stand_in.body = self._target(file, reference)
            self._uses.setdefault(file.rules[reference.user], set()).add(target)
        for user, name in file.named_in_tags:
            used = sorted(rule.name for rule in self._uses.get(file.rules[user], ()))
            if name not in used:
                raise name.error(f"in the tags of {user!r}: {unknown('rule', name, used)}")

    def _target(self, file: RuleSet, reference: Reference) -> Rule:
        name, uri = reference.rule, reference.uri
        if uri is None:
            if name is None:
                raise reference.user.error("a rule reference names nothing")
            return file.rules.get(name) or self._imported(file, name)
        if uri.startswith("builtin:"):
            return self._builtin(file, uri)
        other = self._beside(file, Text(file.base[: file.base.rfind("/") + 1] + uri, uri.place))
        if reference.media_type not in (None, other.media_type):
            raise uri.error(f"{uri} is {other.media_type}, not {reference.media_type}")
        if other.dtmf != file.dtmf:
            raise uri.error(f"{uri} has another mode: voice and dtmf rules cannot be mixed")
        if name is None and other.root:
            return other.rules[other.root]
        if name is None:
            raise uri.error(f"{uri} has no root; name one of its rules after a #")
        if name not in other.public:
            raise uri.error(f"{uri} has no public rule {name!r}")
        return other.rules[name]

    def _beside(self, file: RuleSet, uri: Text) -> RuleSet:
        if re.search(r"^//|[A-Za-z][\w+.-]+:", uri):
            raise uri.error(f"{uri} is remote, and is never fetched; save it beside this file")
        path = file.path.parent / unquote(uri)
        if not path.is_file() or path.suffix.lower() not in SUFFIXES:
            raise uri.error(f"there is no grammar file {path}")
        return self._file(path)

    def _imported(self, file: RuleSet, name: Text) -> Rule:
        """By JSGF's rules: `<cities.home>` is in cities.jsgf or cities.gram."""
        qualifier, _, rule = name.rpartition(".")
        for imported in [*file.imports, *([name] if qualifier else [])]:
            grammar, _, wanted = imported.rpartition(".")
            if wanted in ("*", rule) and grammar.endswith(qualifier):
                stems = grammar.replace(".", "/"), grammar, grammar.rpartition(".")[2]
                names = [stem + suffix for stem in stems for suffix in (".jsgf", ".gram")]
                found = next((n for n in names if (file.path.parent / n).is_file()), names[-2])
                other = self._beside(file, Text(found, imported.place))
                if rule in other.public:
                    return other.rules[Text(rule, name.place)]
        raise name.error(unknown("rule", name, file.rules))

    def _builtin(self, file: RuleSet, uri: Text) -> Rule:
        name = re.sub(r"^builtin:(grammar/|dtmf/)?", "", uri)
        try:
            grammar = self._load_builtin(name)
        except UserError as error:
            raise uri.error(str(error)) from None
        self._secret |= grammar.secret
        return Rule(name.partition("?")[0], grammar.keys if file.dtmf else grammar.speech, _tagged)

    def _mark_recursion(self) -> None:
        """Marks the rules of each cycle."""
        while True:
            try:
                return TopologicalSorter(self._uses).prepare()
            except CycleError as error:
                for rule in error.args[1]:
                    rule.recursive = True
                del self._uses[error.args[1][0]]


def _tagged(match: Match) -> Result:
    return Result(match.parts[-1].value, tagged=True)
