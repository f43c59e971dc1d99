"""A dialog's states and the ways between them, as data."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ivr.errors import Place


@dataclass(frozen=True)
class State:
    name: str  # as in `Session.path`: the states of a shared flow are `flow/state`
    kind: str  # ask, form, http, record, transfer, dialog, return, hangup or pass
    place: Place
    says: str
    target: str = ""  # the destination of a transfer, or the file of a shared flow


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    kind: str  # goto, failed, always, or dialog (into a shared flow)
    label: str = ""  # the value, condition or reason; empty for any
    common: bool = False  # it comes from `always` or `defaults`, so many states have it


@dataclass
class Graph:
    start: str = ""
    states: dict[str, State] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)


def reachable(starts: Iterable[str], links: Iterable[tuple[str, str]]) -> set[str]:
    following: dict[str, list[str]] = {}
    for source, target in links:
        following.setdefault(source, []).append(target)
    found, pending = set(), list(starts)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += following.get(name, ())
    return found


def cycles(links: Iterable[tuple[str, str]]) -> list[set[str]]:
    """The sets of states that all lead to each other (Kosaraju's algorithm, with no recursion)."""
    following: dict[str, list[str]] = {}
    preceding: dict[str, list[str]] = {}
    for source, target in links:
        following.setdefault(source, []).append(target)
        preceding.setdefault(target, []).append(source)
    finished, seen = [], set()
    pending = [(name, False) for name in following]
    while pending:
        name, done = pending.pop()
        if done:
            finished.append(name)
        elif name not in seen:
            seen.add(name)
            pending += [(name, True), *((after, False) for after in following.get(name, ()))]
    found = []
    for first in reversed(finished):
        group, names = set(), [first]
        while names:
            if (name := names.pop()) in seen:
                seen.remove(name)
                group.add(name)
                names += preceding.get(name, ())
        if len(group) > 1 or (group and first in following.get(first, ())):
            found.append(group)
    return found
