"""Checks a dialog file, and compiles it to a `transitions` machine."""

import re
from collections.abc import Callable
from pathlib import Path

from transitions import Machine

from ivr.dialog import schema, stock
from ivr.dialog.model import Dialog, Question, Step, route_key
from ivr.dialog.prompts import Part, Recording, Script, Template
from ivr.errors import unknown
from ivr.grammar import builtin
from ivr.grammar.answer import Grammar
from ivr.grammar.choices import Option, menu
from ivr.grammar.rules import Rules
from ivr.source.document import Node
from ivr.source.problems import Problems
from ivr.source.schema import validate
from ivr.source.text import Text

_REASONS = ("no_input", "no_match", "busy", "no_answer", "timeout", "else")
_URI = re.compile(r"(sip|tel):[^\s<>\"]+", re.ASCII)


def compile_dialog(
    document: Node, load_grammar: Callable[[str], Grammar], find_audio: Callable[[str], Path]
) -> Dialog:
    """Raises a `SourceError` with every mistake found."""
    return _Compiler(validate(schema.DialogFile, document), load_grammar, find_audio).dialog()


class _Compiler:
    def __init__(
        self,
        file: schema.DialogFile,
        load_grammar: Callable[[str], Grammar],
        find_audio: Callable[[str], Path],
    ) -> None:
        self._file = file
        self._load_grammar = load_grammar
        self._find_audio = find_audio
        self._problems = Problems()
        self._parts: list[Part] = list(stock.ALL)
        self._variables = {"call", *(state.save for state in file.states.values() if state.save)}
        # With no model of its own, one machine serves every call.
        self._machine = Machine(None, list(file.states), initial=None, auto_transitions=False)

    def dialog(self) -> Dialog:
        file = self._file
        start = file.start or next(iter(file.states))
        self._check_state(start)
        for name, uri in file.destinations.items():
            if not _URI.fullmatch(uri):
                self._problems.add(uri, f"{name}: expected an address such as sip:100@pbx.example")
        always = self._menu(file.always)
        for choice in file.always:
            if not choice.goto:
                self._problems.add(choice.name, "an entry of `always` needs a goto")
        steps = {str(name): self._step(name, state) for name, state in file.states.items()}
        self._problems.raise_any()

        asked = (g for step in steps.values() if step.question for g in step.question.grammars)
        grammars = dict.fromkeys([*asked, always, builtin.load("boolean")])
        parts = dict.fromkeys(self._parts)
        return Dialog(
            start.place.path.stem,
            self._machine,
            str(start),
            steps,
            always,
            tuple(grammars),
            tuple(parts),
        )

    def _step(self, name: Text, state: schema.State) -> Step:
        if mistake := _shape_mistake(state):
            self._problems.add(name, f"state {name!r} {mistake}")
        self._route("done", name, {**_gotos(state.choices or []), **state.goto})
        self._route("always", name, _gotos(self._file.always) if state.ask else {})
        failed = dict(state.failed)
        if "else" not in failed:
            # The state that catches everyone's failures would otherwise retry itself for ever.
            inherited = {k: to for k, to in self._file.defaults.failed.items() if to != name}
            failed = inherited | failed
        for reason in failed:
            if reason not in _REASONS and not re.fullmatch(r"[3-6]\d\d", reason):
                self._problems.add(reason, unknown("failure", reason, _REASONS))
        self._route("failed", name, failed)
        return Step(
            self._script(state.say or []),
            self._question(state, state.ask) if state.ask else None,
            self._destination(state.transfer) if state.transfer else None,
            state.hangup,
        )

    def _route(self, trigger: str, source: str, routes: dict[Text, Text]) -> None:
        # The machine tries transitions in order: status codes, then names, then `else`.
        for key in sorted(routes, key=lambda key: (key == "else", not key.isdecimal())):
            self._check_state(routes[key])
            condition = None if key == "else" else _among(route_key(key))
            self._machine.add_transition(trigger, source, str(routes[key]), condition)

    def _check_state(self, name: Text) -> None:
        if name not in self._file.states:
            self._problems.add(name, unknown("state", name, self._file.states))

    def _destination(self, name: Text) -> str:
        if name not in self._file.destinations:
            self._problems.add(name, unknown("destination", name, self._file.destinations))
        return str(self._file.destinations.get(name))

    def _question(self, state: schema.State, prompts: list[schema.Prompt]) -> Question:
        defaults = self._file.defaults
        grammars: list[Grammar] = [self._menu(state.choices)] if state.choices else []
        if state.grammar:
            with self._problems.gather(state.grammar):
                grammars.append(self._load_grammar(state.grammar))
        scripts = [self._script(prompt) for prompt in prompts]
        tries = range(state.setting("tries", defaults))
        return Question(
            tuple(scripts[min(attempt, len(scripts) - 1)] for attempt in tries),
            tuple(grammars),
            state.save,
            state.setting("confirm", defaults),
            state.setting("no_input_timeout", defaults),
            state.setting("key_timeout", defaults),
            state.setting("barge_in", defaults),
        )

    def _menu(self, choices: list[schema.Choice]) -> Rules:
        options: list[Option] = []
        for choice in choices:
            option = Option(str(choice.name), choice.phrases, choice.key)
            if choice.key and any(other.key == choice.key for other in options):
                self._problems.add(choice.key, f"two choices have the key {choice.key}")
            if any(route_key(other.value) == route_key(option.value) for other in options):
                self._problems.add(choice.name, f"two choices have the value {choice.name!r}")
            with self._problems.gather(choice.name):
                menu([option])
                options.append(option)
        return menu(options)

    def _script(self, prompt: schema.Prompt) -> Script:
        script: list[Template | Recording] = []
        for part in prompt:
            if part.audio:
                with self._problems.gather(part.audio):
                    recording = Recording(self._find_audio(part.audio))
                    script.append(recording)
                    self._parts.append(recording)
            elif part.text:
                with self._problems.gather(part.text):
                    template = Template(part.text)
                    for name in template.variables - self._variables:
                        self._problems.add(part.text, unknown("variable", name, self._variables))
                    script.append(template)
                    self._parts += template.fixed
        return tuple(script)


def _among(key: str) -> Callable[[tuple[str, ...]], bool]:
    return lambda outcome: key in outcome


def _gotos(choices: list[schema.Choice]) -> dict[Text, Text]:
    return {choice.name: choice.goto for choice in choices if choice.goto}


def _shape_mistake(state: schema.State) -> str | None:
    doing = [verb for verb in ("ask", "transfer", "hangup") if getattr(state, verb)]
    if len(doing) > 1:
        return f"has both {doing[0]} and {doing[1]}; a state does one thing"
    if state.ask and not (state.grammar or state.choices):
        return "asks, but has no grammar or choices"
    if not state.ask and (extra := state.model_fields_set & {"grammar", "choices", "save"}):
        return f"has {min(extra)}, but does not ask"
    if state.transfer or state.hangup:
        return f"ends the call with {doing[0]}, so its goto is never taken" if state.goto else None
    if not state.ask and set(state.goto) - {"else"}:
        return "has a goto by value, but does not ask"
    routed = state.choices and not state.grammar and all(c.goto for c in state.choices)
    return None if state.goto or routed else "leads nowhere; add goto, transfer or hangup"
