"""Loads YAML with every scalar as text, so that `yes`, `010` and `17:00` stay as typed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from ivr.errors import Place, Problem, SourceError
from ivr.source.text import Text, read_bytes

MAX_DEPTH = 40
MAX_NODES = 1_000_000  # counting an alias as all that it stands for


class Items(list["Node"]):
    place: Place


class Mapping(dict[Text, "Node"]):
    place: Place


Node: TypeAlias = Text | Items | Mapping


def load_yaml(path: Path) -> Node:
    content = read_bytes(path)
    try:
        return _Builder(path, yaml.parse(content, yaml.CBaseLoader)).document()
    except yaml.MarkedYAMLError as error:
        place = _place(path, error.problem_mark)
        raise SourceError(Problem(place, f"not valid YAML: {error.problem}")) from None
    except yaml.reader.ReaderError as error:
        place = Place(path, content[: error.position].count(b"\n") + 1)
        raise SourceError(Problem(place, f"{error.reason}; save the file as UTF-8")) from None


def _place(path: Path, mark: Any) -> Place:
    return Place(path, mark.line + 1, mark.column + 1)


class _Builder:
    """Builds from the parser's events, because PyYAML's composer has no limits."""

    def __init__(self, path: Path, events: Iterator[yaml.Event]) -> None:
        self._path = path
        self._events = events
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._count = 0

    def document(self) -> Node:
        roots = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        roots = [root for root in roots if root != ""]
        if not roots:
            raise SourceError(Problem(Place(self._path), "the file is empty"))
        if len(roots) > 1:
            raise SourceError(Problem(roots[1].place, "a second document; remove the '---' above"))
        return roots[0]

    def _node(self, event: Any, depth: int) -> Node:
        place, before = _place(self._path, event.start_mark), self._count
        if depth > MAX_DEPTH:
            raise SourceError(Problem(place, f"nested more than {MAX_DEPTH} levels deep"))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise SourceError(Problem(place, f"no anchor &{event.anchor} comes before this"))
            node, size = self._anchors[event.anchor]
            self._grow(size, place)
            return node
        self._grow(1, place)
        if isinstance(event, yaml.ScalarEvent):
            node = Text(event.value, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items(self._children(depth))
        else:
            node = self._mapping(self._children(depth))
        node.place = place
        if event.anchor:
            self._anchors[event.anchor] = node, self._count - before
        return node

    def _grow(self, size: int, place: Place) -> None:
        self._count += size
        if self._count > MAX_NODES:
            raise SourceError(Problem(place, f"the file holds more than {MAX_NODES:,} values"))

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _mapping(self, children: Iterator[Node]) -> Mapping:
        mapping, merged = Mapping(), Mapping()
        for key, value in zip(children, children, strict=True):
            if not isinstance(key, Text):
                raise SourceError(Problem(key.place, "put text that starts with { or [ in quotes"))
            if key in mapping:
                raise key.error(f"{key!r} appears twice")
            if key == "<<" and isinstance(value, Mapping):
                merged = value
            else:
                mapping[key] = value
        mapping.update({key: value for key, value in merged.items() if key not in mapping})
        return mapping
