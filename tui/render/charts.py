"""Small charts as numbers, and drawn in signs so that they read without colour."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from rich.text import Text

from ...db.stats import Estimate, Interval
from .text import fitted, spread, styled

_CURVE_HEIGHT = 7
_WIDEST_STEP = 14
_ROOM_FOR_INTERVAL = 3

AxisLabel = Callable[[float], str]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float]) -> "Axis":
        """An axis with round ends that hold the values."""
        finite = [value for value in values if abs(value) < 1e300] or [0.0]
        low, high = min(finite), max(finite)
        step = 10.0 ** math.floor(math.log10(max(high - low, abs(high) / 1000, 0.02) / 1.6))
        low = math.floor(low / step + 1e-9) * step
        return cls(low, max(math.ceil(high / step - 1e-9) * step, low + step))

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        share = (value - self.low) / (self.high - self.low)
        return min(share, 1) if share > 0 else 0

    def place(self, value: float, cells: int) -> int:
        return round(self.share(value) * (cells - 1))

    def title(self, label: AxisLabel, width: int) -> str:
        return spread(styled(label(self.low)), styled(label(self.high)), width).plain


@dataclass(frozen=True)
class ChartBar:
    """A table's cell that shows an estimate within its interval, or else an amount."""

    value: float
    axis: Axis
    width: int
    """Its width in terminal cells."""
    interval: Interval | None = None
    style: str = "accent"
    marks_zero: bool = False

    @classmethod
    def of(cls, it: Estimate, axis: Axis, width: int) -> "ChartBar":
        return cls(it.mean, axis, width, it.ci95)

    def drawn(self) -> Text:
        axis, width = self.axis, self.width
        if self.interval is None:  # any amount above zero shows
            return styled(("█" * math.ceil(axis.share(self.value) * width), self.style))
        low, high = (axis.place(end, width) for end in self.interval)
        cells = [("━", self.style) if low <= at <= high else ("·", "rule") for at in range(width)]
        if self.marks_zero:
            cells[axis.place(0, width)] = ("│", "quiet")
        cells[axis.place(self.value, width)] = ("●", self.style)
        return styled(*cells)


class Point(NamedTuple):
    step: float
    mean: float
    interval: Interval | None = None


@dataclass(frozen=True)
class Trace:
    """One line of a curve."""

    points: Sequence[Point]
    name: str = ""
    is_sparse: bool = False
    """Whether its points stand alone, with no line between them."""
    figure: str = ""
    """A value to show beside its name."""


@dataclass(frozen=True)
class Curve:
    """A figure against steps."""

    traces: Sequence[Trace]
    steps: Axis
    label: AxisLabel
    axis: Axis | None = None
    """The vertical axis. None fits it to the points."""
    title: str = ""
    onsets: Sequence[int] = ()
    """The steps at which its alerts began."""

    def axis_for(self, *, with_intervals: bool) -> Axis:
        points = (point for trace in self.traces for point in trace.points)
        ends = ((with_intervals and it.interval) or [it.mean] for it in points)
        return self.axis or Axis.around(end for pair in ends for end in pair)


def curve_lines(curve: Curve, width: int) -> Iterator[Text]:
    """The first trace's means, joined by dots, and with their intervals where there is room."""
    points, label = curve.traces[0].points, curve.label
    is_sparse = len(points) * _ROOM_FOR_INTERVAL <= width
    axis = curve.axis_for(with_intervals=is_sparse)
    ends = {0: label(axis.low), _CURVE_HEIGHT - 1: label(axis.high)}
    margin = max(map(len, ends.values()))
    columns = max(min(width - margin - 3, _WIDEST_STEP * (len(points) - 1) + 1), 2)
    placed = [(curve.steps.place(point.step, columns), point) for point in points]
    signs: dict[tuple[int, int], tuple[str, str]] = {}
    for (left, before), (right, after) in pairwise(placed):
        for x in range(left + 1, right):
            mean = before.mean + (after.mean - before.mean) * (x - left) / (right - left)
            signs[x, axis.place(mean, _CURVE_HEIGHT)] = ("·", "accent")
    for x, point in placed:
        if is_sparse and point.interval:
            low, high = (axis.place(end, _CURVE_HEIGHT) for end in point.interval)
            signs |= {(x, y): ("│", "quiet") for y in range(low, high + 1)}
    signs |= {(x, axis.place(it.mean, _CURVE_HEIGHT)): ("●", "accent") for x, it in placed}
    for y in reversed(range(_CURVE_HEIGHT)):
        tick = fitted(styled((ends.get(y, ""), "quiet")), margin, right=True)
        plot = (signs.get((x, y), " ") for x in range(columns))
        yield styled(tick, (" ┤ " if y in ends else " │ ", "rule"), *plot)
    marks = [(x, str(point.step)) for x, point in placed]
    yield styled((ticks(marks, margin + 3, width), "quiet"))


def ticks(marks: list[tuple[int, str]], margin: int, width: int) -> str:
    """Labels under their places, from the last backwards, leaving out those with no room."""
    line, free_before = [" "] * width, width + 2
    for x, text in reversed(marks):
        start = max(min(margin + x - len(text) // 2, width - len(text)), 0)
        if start + len(text) + 2 <= free_before:
            line[start : start + len(text)], free_before = text, start
    return "".join(line).rstrip()
