"""The geometry of a chart of stacked columns."""

from collections.abc import Mapping, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

_TICKS = 4
_MAX_LABELS = 8


class Slice(NamedTuple):
    """Heights are percentages of the chart's."""

    series: str
    amount: int
    top: float
    height: float


class Column(NamedTuple):
    title: str
    label: str  # empty for most, so that the others have room
    slices: list[Slice]


class Chart(NamedTuple):
    columns: list[Column]
    ticks: list[tuple[int, float]]  # a count, and how far down it is


def stack(columns: Sequence[tuple[str, str, Mapping[str, int]]], every: int = 1) -> Chart:
    """Each column has a title, a label, and counts from the bottom up."""
    step = _round_up(max(1, max(sum(counts.values()) for *_, counts in columns) / _TICKS))
    full, stacked = step * _TICKS, []
    every *= ceil(len(columns) / every / _MAX_LABELS)
    for index, (title, label, counts) in enumerate(columns):
        slices, top = [], 100.0
        for series, count in counts.items():
            if count:
                top -= (height := 100 * count / full)
                slices.append(Slice(series, count, round(top, 2), round(height, 2)))
        stacked.append(Column(title, "" if index % every else label, slices))
    return Chart(stacked, [(step * n, 100 - 100 * n / _TICKS) for n in range(_TICKS + 1)])


def _round_up(count: float) -> int:
    unit = 10 ** floor(log10(count))
    return int(next(ceil(unit * n) for n in (1, 1.5, 2, 2.5, 3, 4, 5, 8, 10) if unit * n >= count))
