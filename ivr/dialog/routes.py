"""Compiles `goto`, `failed` and `always` to the transitions of a machine."""

import re
from collections.abc import Callable

from transitions import Machine

from ivr.dialog import graph, schema
from ivr.dialog.model import Outcome, route_key
from ivr.dialog.scope import Scope
from ivr.dialog.templates import Condition, Template
from ivr.errors import unknown
from ivr.source.text import Text

REASONS = (
    *("no_input", "no_match", "max_visits", "empty", "recognizer"),
    *("busy", "no_answer", "not_allowed", "not_saved"),
    *("timeout", "unreachable", "too_large", "bad_response", "bad_request", "else"),
)


class Routes:
    def __init__(self, scope: Scope, file: schema.DialogFile, known: set[Text]) -> None:
        # With no model of its own, one machine serves every call.
        self.machine = Machine(None, list(known), initial=None, auto_transitions=False)
        self.edges: list[graph.Edge] = []
        self.sound = True  # with a way missing, a state may only seem out of reach
        self._scope, self._problems = scope, scope.problems
        self._file, self._known = file, known

    def add(self, name: Text, state: schema.State, *, waits: bool) -> None:
        for choice in state.listed:
            if choice.goto:
                self._link("done", name, choice.goto, choice.name)
        # The machine tries transitions in order, so the one for all else goes last.
        for route in sorted(state.goto, key=lambda route: not (route.value or route.condition)):
            source = route.condition
            condition = self._scope.template(source, "value", make=Condition) if source else None
            self._link("done", name, route.goto, route.value, condition, route.condition)
        if waits and not state.record:
            for entry in self._file.always:
                if entry.goto and entry.goto in self._known:
                    self._link("always", name, entry.goto, entry.name)
        self._add_failures(name, state)

    def _add_failures(self, name: Text, state: schema.State) -> None:
        self.check_failures(state)
        failed = dict(state.failed)
        may_fail = state.verb not in ("pass", "return", "hangup") or state.max_visits
        if "else" not in failed and (may_fail or self._file.defaults.max_visits):
            # The state that catches everyone's failures would otherwise retry itself for ever.
            failed |= {
                k: to
                for k, to in self._file.defaults.failed.items()
                if to != name and k not in failed
            }
        for reason in sorted(
            failed, key=lambda r: (r == "else", r not in state.failed, not r.isdecimal())
        ):
            if failed[reason] in self._known:
                self._link("failed", name, failed[reason], None if reason == "else" else reason)

    def check_failures(self, settings: schema.Settings) -> None:
        for reason, target in settings.failed.items():
            self._problems.check_name("state", target, self._known)
            if reason not in REASONS and not re.fullmatch(r"[3-6]\d\d|[345]xx", reason):
                self._problems.add(reason, unknown("failure", reason, REASONS))

    def _link(
        self,
        trigger: str,
        source: Text,
        target: Text,
        key: Text | None,
        condition: Template | None = None,
        label: str | None = None,
    ) -> None:
        if not self._problems.check_name("state", target, self._known):
            self.sound = False
        else:
            self.machine.add_transition(trigger, str(source), str(target), _test(key, condition))
            kind = "goto" if trigger == "done" else trigger
            common = trigger == "always" or any(
                target is to for to in self._file.defaults.failed.values()
            )
            self.edges.append(
                graph.Edge(str(source), str(target), kind, str(key or label or ""), common)
            )


def _test(value: str | None, condition: Template | None) -> Callable[[Outcome], bool]:
    def test(outcome: Outcome) -> bool:
        if value is not None and route_key(value) not in outcome.keys:
            return False
        return condition is None or outcome.holds(condition)

    return test
