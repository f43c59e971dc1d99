"""Mistakes that show only in how states fit together."""

import re
from collections.abc import Mapping, Sequence

from ivr.dialog import schema
from ivr.dialog.graph import Edge, cycles, reachable
from ivr.dialog.model import route_key
from ivr.dialog.questions import listed_values
from ivr.errors import likeliest
from ivr.grammar.answer import Grammar
from ivr.grammar.rules import Rules
from ivr.source.problems import Problems
from ivr.source.text import Text

ENDINGS = ("transfer", "return", "hangup")
_SHAPES = {
    "date": (r"\d{4}-\d\d-\d\d", "2027-03-02"),
    "time": (r"\d\d:\d\d", "14:30"),
    "currency": (r"\d+\.\d\d", "12.50"),
    "number": (r"-?(0|[1-9]\d*)(\.\d+)?", "42"),
    "letters": (r"[A-Za-z]+", "ABC"),
    "alphanumeric": (r"[A-Za-z0-9]+", "W20AB"),
    "phone": (r"\+?\d+", "4125550100"),
}


def shape_mistake(state: schema.State) -> str | None:
    verb, verbs = state.verb, state.verbs
    if len(verbs) > 1:
        return f"has both {verbs[0]} and {verbs[1]}; a state does one thing"
    if verb == "ask" and not (state.grammar or state.choices):
        return "asks, but has no grammar or choices"
    if verb == "form" and state.choices:
        return "has both fields and choices"
    if not state.asks and (extra := state.model_fields_set & {"grammar", "choices"}):
        return f"has {min(extra)}, but does not ask"
    if isinstance(state.choices, schema.DataChoices) and not (state.ask or state.choices.say):
        return "has choices, but does not ask"
    if state.save and verb in (*ENDINGS, "pass"):
        return "has save, but does not ask"
    if verb in ENDINGS:
        ending = "the flow" if verb == "return" else "the call"
        return f"ends {ending} with {verb}, so its goto is never taken" if state.goto else None
    if verb == "pass" and any(route.value for route in state.goto):
        return "has a goto by value, but does not ask"
    routed = state.listed and not state.grammar and all(c.goto for c in state.listed)
    return (
        None
        if state.goto or routed or verb == "dialog"
        else "leads nowhere; add goto, transfer or hangup"
    )


def check_routes(problems: Problems, state: schema.State) -> None:
    for route, later in zip(state.goto, state.goto[1:], strict=False):
        if not (route.condition or route.value or later.value):
            problems.add(later.goto, "this is never reached, since the entry above has no `if`")
    last = state.goto[-1] if state.goto else None
    if last and last.condition and not state.asks:
        problems.add(last.condition, "end the list with a goto that has no `if`, for all else")


def check_values(problems: Problems, values: list[Text], grammars: Sequence[Grammar]) -> None:
    """Each of a `goto` map's values must be one that some grammar can give."""
    if not values:
        return
    listed = {route_key(v): v for grammar in grammars for v in listed_values(grammar) or ()}
    unlisted = [g for g in grammars if isinstance(g, Rules) and listed_values(g) is None]
    for value in values:
        if route_key(value) not in listed and not any(_may_give(g, value) for g in unlisted):
            kind = unlisted[0].kind if unlisted else None
            like = f"; its values look like {_SHAPES[kind][1]}" if kind in _SHAPES else ""
            problems.add(
                value, f"the grammar cannot give {value!r}{like or suggestion(value, list(listed))}"
            )


def suggestion(value: str, known: list[str]) -> str:
    if meant := likeliest(value, known):
        return f"; did you mean {meant!r}?"
    return f"; it gives {', '.join(known)}" if 0 < len(known) <= 10 else ""


def _may_give(grammar: Rules, value: str) -> bool:
    if grammar.kind == "digits":
        return bool(grammar.keyed.values(tuple(value)))
    return grammar.kind not in _SHAPES or bool(re.fullmatch(_SHAPES[grammar.kind][0], value))


def check_loops(
    problems: Problems, states: Mapping[Text, schema.State], edges: list[Edge], waiting: set[str]
) -> None:
    """`waiting` are the states that may wait for the caller."""
    names = {str(name): name for name in states}
    links = [(e.source, e.target) for e in edges if e.source in names and e.source not in waiting]
    following: dict[str, set[str]] = {}
    for source, target in links:
        following.setdefault(source, set()).add(target)
    for group in cycles(link for link in links if link[1] in names):
        members = sorted((names[name] for name in group), key=lambda name: name.place)
        inside = [states[name] for name in members]
        if any(state.max_visits for state in inside):
            continue
        leaves = any(following[name] - group or states[name].verb == "transfer" for name in members)
        shown = ", ".join(members[:8]) + (", ..." if len(members) > 8 else "")
        message = f"a loop that never waits for the caller: {shown}"
        if not leaves or not any(s.assign or s.forget or s.verb != "pass" for s in inside):
            problems.add(members[0], f"{message}; add a question, or max_visits")
        elif any(state.verb != "pass" for state in inside):
            problems.warn(members[0], f"{message}; limit it with max_visits")


def check_reach(problems: Problems, names: Sequence[Text], start: str, edges: list[Edge]) -> None:
    reached = reachable([start], ((edge.source, edge.target) for edge in edges))
    for name in names:
        if name not in reached:
            problems.warn(name, f"nothing leads to state {name!r}")


def check_coverage(problems: Problems, state: schema.State, grammars: Sequence[Grammar]) -> None:
    if state.goto and all(route.value for route in state.goto):
        routed = {route_key(route.value) for route in state.goto}
        routed |= {route_key(choice.name) for choice in state.listed if choice.goto}
        given = dict.fromkeys(route_key(v) for g in grammars for v in listed_values(g) or ())
        if (left := [value for value in given if value not in routed]) and routed <= set(given):
            shown = ", ".join(map(repr, left[:5]))
            problems.warn(state.goto[0].goto, f"goto has no way for {shown}, so that is a no-match")


def check_results(problems: Problems, name: Text, state: schema.State, results: list[Text]) -> None:
    """A shared flow's results and its caller's `goto` must agree."""
    if any("{" in result for result in results):
        return
    given = list(dict.fromkeys(map(route_key, results)))
    values = [route.value for route in state.goto if route.value]
    strange = [value for value in values if route_key(value) not in given]
    for value in strange:
        problems.add(value, f"{state.dialog} never returns {value!r}{suggestion(value, given)}")
    left = [result for result in given if result not in map(route_key, values)]
    if left and not strange and len(values) == len(state.goto):
        problems.add(
            name, f"state {name!r} has no goto for when {state.dialog} returns {left[0]!r}"
        )
