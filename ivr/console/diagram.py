"""A dialog's graph with its traffic, ready to be drawn."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from ivr.console.atlas import graph_names
from ivr.console.layout import NODE_HEIGHT, NODE_WIDTH, Link, Point, lay_out
from ivr.console.traffic import Where
from ivr.dialog.graph import Edge, Graph
from ivr.dialog.model import Dialog

_LABEL_LETTERS, _LETTER_WIDTH = 20, 6


class Box(NamedTuple):
    name: str  # empty for "any state"
    kind: str
    says: str
    x: float
    y: float
    visits: int
    results: Counter[str]


class Arrow(NamedTuple):
    link: Link
    kind: str
    label: str
    full_label: str
    path: str
    label_at: Point
    calls: int
    width: float


@dataclass(frozen=True)
class Diagram:
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]
    box_width = NODE_WIDTH
    box_height = NODE_HEIGHT


def draw(
    dialog: Dialog,
    steps: Mapping[tuple[Where, Where], int],
    results: Mapping[Where, Counter[str]],
) -> Diagram:
    graph, names = dialog.graph, graph_names(dialog)
    edges: dict[Link, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        edges[_anywhere(edge.target) if edge.common else edge.source, edge.target].append(edge)
    visits: Counter[str] = Counter()
    calls: Counter[Link] = Counter()
    for (source, target), count in steps.items():
        if target in names and (source in names or names[target] == graph.start):
            visits[names[target]] += count
            if source in names:
                ways = ((start, names[target]) for start in _starts(graph, names[source]))
                unlisted = _anywhere(names[target]), names[target]
                calls[next((link for link in ways if link in edges), unlisted)] += count
    labels = {link: _label(same) for link, same in edges.items() if link[0] != link[1]}
    shared = [source for source, _ in labels if source not in graph.states]
    layout = lay_out(
        tuple(dict.fromkeys([graph.start, *graph.states, *shared])),
        tuple((link, max(7, len(_cut(text))) * _LETTER_WIDTH) for link, text in labels.items()),
    )
    tallies = {names[where]: tally for where, tally in results.items() if where in names}
    boxes = []
    for name, (x, y) in layout.centres.items():
        state = graph.states.get(name)
        kind, says = (state.kind, state.says or state.target) if state else ("any", "")
        corner = x - NODE_WIDTH / 2, y - NODE_HEIGHT / 2
        tally = tallies.get(name, Counter())
        boxes.append(Box(name if state else "", kind, says, *corner, visits[name], tally))
    busiest, arrows = max(calls.values(), default=1), []
    for link, (points, label_at) in layout.routes.items():
        kind, text, count = edges[link][0].kind, labels[link], calls[link]
        width = round(1.2 + 6 * sqrt(count / busiest), 1)
        ends = link[0] if link[0] in graph.states else "", link[1]
        arrows.append(Arrow(ends, kind, _cut(text), text, _path(points), label_at, count, width))
    return Diagram(layout.width, layout.height, boxes, arrows)


def _anywhere(target: str) -> str:
    """The source of a way that `always` or `defaults` gives to many states."""
    return f"\0{target}"


def _starts(graph: Graph, source: str) -> Iterator[str]:
    """A call leaves a shared flow by an edge of the state that used it."""
    yield source
    flow = source.rpartition("/")[0]
    for edge in graph.edges if flow else ():
        if edge.kind == "dialog" and edge.target.rpartition("/")[0] == flow:
            yield from _starts(graph, edge.source)


def _label(edges: list[Edge]) -> str:
    texts = (edge.label or ("failed" if edge.kind == "failed" else "") for edge in edges)
    return ", ".join(dict.fromkeys(filter(None, texts)))


def _cut(text: str) -> str:
    return text if len(text) <= _LABEL_LETTERS else text[: _LABEL_LETTERS - 1] + "…"


def _path(points: list[Point]) -> str:
    """It stops short of the box, to leave room for its head."""
    *others, (x, y) = points
    curves = (
        f"C{x0},{(y0 + y1) / 2} {x1},{(y0 + y1) / 2} {x1},{y1}"
        for (x0, y0), (x1, y1) in pairwise([*others, (x, y - 9 if y > points[0][1] else y + 9)])
    )
    return f"M{points[0][0]},{points[0][1]} {' '.join(curves)} v{1 if y > points[0][1] else -1}"
