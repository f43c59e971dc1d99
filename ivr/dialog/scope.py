"""What the files of one dialog share while they are compiled."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from ivr.dialog import schema
from ivr.dialog.destinations import Destinations
from ivr.dialog.graph import Graph
from ivr.dialog.prompts import Part, Recording, Speech
from ivr.dialog.scripts import Digits, Script, fixed_parts, speech
from ivr.dialog.templates import Template
from ivr.errors import unknown
from ivr.grammar.answer import Grammar
from ivr.grammar.locale import Locale
from ivr.source.document import Node, native
from ivr.source.problems import Problems
from ivr.source.text import Text


class Library(Protocol):
    """The site, as the compiler sees it. Each file is looked for from the one that names it."""

    locale: Locale
    destinations: Destinations
    given: Mapping[str, Mapping[str, Any]]  # what `settings`, `secrets` and `open` hold

    def document(self, path: Path, problems: Problems) -> Node: ...
    def dialog(self, name: Text) -> Path: ...
    def grammar(self, name: Text) -> tuple[Grammar, str]: ...
    def recording(self, name: Text) -> Recording: ...
    def recordings(self, folder: Text) -> dict[str, Recording]: ...


class Scope:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.problems = Problems()
        self.graph = Graph()
        self.parts: dict[Part, None] = {}
        self.grammars: dict[Grammar, None] = {}
        self.variables: set[str] = set(schema.GIVEN)
        self.secret_names: set[str] = set()
        self._uses: list[Text] = []

    def use(self, variable: Text) -> None:
        self._uses.append(variable)

    def check_variables(self) -> None:
        """Shared flows and their callers see the same variables, so this comes last."""
        for name in self._uses:
            self.problems.check_name("variable", name, self.variables)

    def admit(self, template: Template, *local: str) -> Template:
        place = template.source.place
        self._uses += [Text(name, place) for name in template.variables - set(local)]
        members = {**self.library.given, "call": ("from", "to", "id")}
        for owner, member in template.members:
            if owner in members and member not in members[owner] and member != "get":
                known = [f"{owner}.{name}" for name in members[owner]]
                self.problems.add(template.source, unknown("variable", f"{owner}.{member}", known))
        return template

    def template(self, source: Text, *local: str, make: Any = Template) -> Template:
        with self.problems.gather(source):
            return self.admit(make(source), *local)
        return Template(Text("", source.place))

    def data(self, node: Any) -> Any:
        """YAML as values, with a template for any text that holds one."""
        if isinstance(node, dict):
            return {str(key): self.data(item) for key, item in node.items()}
        if isinstance(node, list):
            return [self.data(item) for item in node]
        if node is None:
            return None
        return self.template(node) if "{" in node else native(node)

    def script(self, prompt: schema.Prompt | None, *local: str) -> Script:
        script: list[Template | Recording | Digits] = []
        for part in prompt or ():
            with self.problems.gather(part.audio or part.text or part.digits):  # type: ignore[arg-type]
                script.append(self._part(part, local))
        return tuple(script)

    def _part(self, part: schema.Part, local: tuple[str, ...]) -> Template | Recording | Digits:
        if part.digits:
            template = self.template(part.digits, *local)
            recordings = self.library.recordings(part.audio) if part.audio else None
            self.parts |= dict.fromkeys((recordings or {}).values())
            return Digits(template, recordings)
        if part.audio:
            self.parts[recording := self.library.recording(part.audio)] = None
            return recording
        assert part.text
        template = self.template(part.text, *local)
        self.parts |= dict.fromkeys(fixed_parts(template))
        return template

    def words(self, text: str) -> tuple[Speech, ...]:
        """Words of the system's own making, to be ready before any call."""
        parts = tuple(speech(text))
        self.parts |= dict.fromkeys(parts)
        return parts

    def settings(self, settings: schema.Settings, *, every: bool = False) -> dict[str, Any]:
        """Those that were written, or else `every` one, with their prompts compiled."""
        found: dict[str, Any] = {}
        for name in schema.Settings.model_fields:
            if name != "failed" and (every or name in settings.model_fields_set):
                value = getattr(settings, name)
                found[name] = self.script(value) if isinstance(value, list) else value
        if confirm := found.get("confirm"):
            found |= {"confirm": confirm.when, "read_back": self.script(confirm.ask, "value")}
        return found
