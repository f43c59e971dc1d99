"""Lays a directed graph out in rows, after Sugiyama: rank, order, then place."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

NODE_WIDTH, NODE_HEIGHT = 148, 58
_ROW_PITCH = 76  # rows alternate between boxes and the labels of links
_GAP, _MARGIN, _LINE_WIDTH = 14, 14, 4
_SWEEPS = 4

Link = tuple[str, str]
Point = tuple[float, float]
_Item = str | tuple[Link, int]  # a node, or where a link crosses a row


class Route(NamedTuple):
    points: list[Point]  # from its source to its target
    label: Point


class Layout(NamedTuple):
    width: float
    height: float
    centres: dict[str, Point]
    routes: dict[Link, Route]


@lru_cache(maxsize=32)
def lay_out(nodes: tuple[str, ...], links: tuple[tuple[Link, int], ...]) -> Layout:
    """Each link comes with the width of its label. None leads from a node to itself."""
    downward = _downward(nodes, [link for link, _ in links])
    ranks = _ranks(nodes, list(downward.values()))
    rows: list[list[_Item]] = [[] for _ in range(max(ranks.values()) + 1)]
    widths: dict[_Item, float] = dict.fromkeys(nodes, NODE_WIDTH)
    for node in nodes:
        rows[ranks[node]].append(node)
    chains: dict[Link, list[_Item]] = {}
    for link, label_width in links:
        top, bottom = downward[link]
        crossings = [(link, rank) for rank in range(ranks[top] + 1, ranks[bottom])]
        for crossing in crossings:
            rows[crossing[1]].append(crossing)
            widths[crossing] = _LINE_WIDTH
        widths[crossings[-1]] = label_width
        chains[link] = [top, *crossings, bottom]
    xs = _arrange(rows, [pair for chain in chains.values() for pair in pairwise(chain)], widths)
    left = min(x - widths[item] / 2 for item, x in xs.items()) - _MARGIN
    at = {
        item: (round(xs[item] - left, 1), _MARGIN + NODE_HEIGHT / 2 + rank * _ROW_PITCH)
        for rank, row in enumerate(rows)
        for item in row
    }
    width = max(x + widths[item] / 2 for item, (x, _) in at.items()) + _MARGIN
    height = 2 * _MARGIN + NODE_HEIGHT + (len(rows) - 1) * _ROW_PITCH
    return Layout(width, height, {node: at[node] for node in nodes}, dict(_routes(chains, at)))


def _downward(nodes: tuple[str, ...], links: list[Link]) -> dict[Link, Link]:
    """Turns round the links that close a cycle, as a depth-first walk meets them."""
    following = defaultdict(list)
    for source, target in reversed(links):
        following[source].append(target)
    finished: dict[str, int] = {}
    seen, pending = set(), [(node, False) for node in reversed(nodes)]
    while pending:
        node, is_done = pending.pop()
        if is_done:
            finished[node] = len(finished)
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *((after, False) for after in following[node])]
    return {(a, b): (a, b) if finished[a] > finished[b] else (b, a) for a, b in links}


def _ranks(nodes: tuple[str, ...], links: list[Link]) -> dict[str, int]:
    above: dict[str, list[str]] = {node: [] for node in nodes}
    for top, bottom in links:
        above[bottom].append(top)
    ranks: dict[str, int] = {}
    for node in TopologicalSorter(above).static_order():
        ranks[node] = max((ranks[other] + 2 for other in above[node]), default=0)
    for node in nodes[1:]:  # what nothing leads to stands just above where it leads
        if not above[node]:
            ranks[node] = min((ranks[b] - 2 for a, b in links if a == node), default=0)
    return ranks


def _arrange(
    rows: list[list[_Item]], pairs: list[tuple[_Item, _Item]], widths: dict[_Item, float]
) -> dict[_Item, float]:
    """Sweeps down and up, moving each item towards its neighbours in the row before."""
    above: dict[_Item, list[_Item]] = defaultdict(list)
    below: dict[_Item, list[_Item]] = defaultdict(list)
    for top, bottom in pairs:
        above[bottom].append(top)
        below[top].append(bottom)
    both = {item: above[item] + below[item] for item in widths}
    for item in widths:  # a label keeps to the less crowded end of its link
        if not isinstance(item, str):
            fan_out, fan_in = len(below[above[item][0]]), len(above[below[item][0]])
            if fan_out != fan_in:
                both[item] = below[item] if fan_out > fan_in else above[item]
    xs = dict.fromkeys(widths, 0.0)
    sweeps = [(rows, above), (rows[::-1], below)] * _SWEEPS + [(rows, above)]
    for order, neighbours in [*sweeps, *[(rows[::-1], both), (rows, both)] * _SWEEPS]:
        for row in filter(None, order):
            wanted = {item: fmean([xs[n] for n in neighbours[item] or [item]]) for item in row}
            if neighbours is not both:
                row.sort(key=wanted.__getitem__)
            # The nearest places that keep the order and leave room are an isotonic regression.
            room = np.array([widths[item] + _GAP for item in row])
            packed = room.cumsum() - room / 2
            shifts = isotonic_regression([wanted[item] for item in row] - packed).x
            xs.update(zip(row, (packed + shifts).tolist(), strict=True))
    return xs


def _routes(
    chains: dict[Link, list[_Item]], at: dict[_Item, Point]
) -> Iterator[tuple[Link, Route]]:
    """Links leave and reach a box side by side, in the order in which they fan out."""
    fans: dict[tuple[_Item, int], list[float]] = defaultdict(list)
    for chain in chains.values():
        fans[chain[0], 1].append(at[chain[1]][0])
        fans[chain[-1], -1].append(at[chain[-2]][0])

    def port(node: _Item, side: int, towards: _Item) -> Point:
        fan, (x, y) = sorted(fans[node, side]), at[node]
        share = (fan.index(at[towards][0]) + 1) / (len(fan) + 1)
        return round(x + (share - 0.5) * NODE_WIDTH, 1), y + side * NODE_HEIGHT / 2

    for link, chain in chains.items():
        points = [port(chain[0], 1, chain[1])]
        for row, item in enumerate(chain[1:-1]):
            x, y = at[item]
            points += [(x, y - NODE_HEIGHT / 2), (x, y + NODE_HEIGHT / 2)] if row % 2 else [(x, y)]
        points.append(port(chain[-1], -1, chain[-2]))
        yield link, Route(points if chain[0] == link[0] else points[::-1], at[chain[-2]])
