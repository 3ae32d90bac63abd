"""Where a figure moved by more than chance would move it, and the step at which it began to."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import median

from msgspec import Struct

from ..clustered_means import Sums, rise_in_errors
from ..selection import Range

_MOST_CELLS = 48
_REPORTED_SHARE, _FEWEST_REPORTED = 20, 40
"""Figures are quoted over a twentieth of the run, or more if that holds too few groups."""
_FEWEST_FOR_WOBBLE = 12
_MEDIAN_SQUARE = 0.455
"""The median square of a standard normal draw."""
_TRIES = 16
_UNDONE = 1 / 3

Window = tuple[int, int]
"""Places among the steps: the first, and the one after the last."""
WindowPair = tuple[Window, Window]
"""An earlier and a later window."""


class Shift(Struct, frozen=True):
    began: int
    before: float
    after: float
    peak: Range
    """The stretch in which it had gone furthest, and of which `after` is the mean."""
    now: float
    latest: Range
    """The last stretch, of which `now` is the mean."""
    has_passed: bool
    """Whether most of it has since been undone."""


def windows_of(steps: int) -> list[Window]:
    """Windows of every size from a cell to half the run, and of a few steps at either end."""
    cells = min(steps, _MOST_CELLS)
    edges = [at * steps // cells for at in range(cells + 1)]
    found: set[Window] = set()
    size = 1 if cells <= _MOST_CELLS // 2 else 2
    while size <= max(cells * 2 // 3, 1):
        starts = {*range(0, cells - size, max(size // 2, 1)), cells - size}
        found |= {(edges[start], edges[start + size]) for start in starts}
        size *= 2
    size = 1
    while size < 2 * steps // cells:
        found |= {(0, size), (steps - size, steps)}
        size *= 2
    return sorted(found)


def pairs_of(windows: Sequence[Window]) -> list[WindowPair]:
    return [(one, other) for one in windows for other in windows if one[1] <= other[0]]


class Track:
    """One figure over the steps at which a course has rollouts."""

    def __init__(self, steps: Sequence[int], sums: Sequence[Sums]) -> None:
        self._steps = steps
        self._running = list(accumulate(sums, initial=Sums()))
        self._over: dict[Window, Sums] = {}
        self.whole = self._running[-1]
        jumps = [rise_in_errors(*it) for it in pairwise(sums) if it[0].count and it[1].count]
        wobble = 1.0
        if len(jumps) >= _FEWEST_FOR_WOBBLE:
            steady = median(jumps)
            wobble = median((it - steady) ** 2 for it in jumps) / _MEDIAN_SQUARE
        self.wobble = max(wobble, 1) ** 0.5
        """How much more it jumps from step to step than its groups alone would make it."""

    def mean(self, window: Window) -> float:
        return self.over(window).mean or 0

    def over(self, window: Window) -> Sums:
        if (sums := self._over.get(window)) is None:
            sums = self._over[window] = self._running[window[1]] - self._running[window[0]]
        return sums

    def rise(self, pair: WindowPair) -> float:
        """The rise from the earlier window to the later, in standard errors."""
        return rise_in_errors(self.over(pair[0]), self.over(pair[1])) / self.wobble

    def moves(
        self, pairs: Sequence[WindowPair], holds: Callable[[float, float], bool]
    ) -> Iterator[WindowPair]:
        """The pairs of windows whose two means pass the test `holds`."""
        means = {it: self.over(it).mean for it in {window for pair in pairs for window in pair}}
        for pair in pairs:
            before, after = means[pair[0]], means[pair[1]]
            if before is not None and after is not None and holds(before, after):
                yield pair

    def ramp(self, pair: WindowPair) -> Window:
        """The places between which it moves."""
        return ramp_of([self], pair)

    def shift(self, pair: WindowPair, began: int | None = None) -> Shift:
        """The move across a pair. `began` is a place among the steps, by default the ramp's."""
        began = self.ramp(pair)[0] if began is None else began
        count = len(self._steps)
        enough = math.ceil(_FEWEST_REPORTED * count / max(self.whole.groups, 1))
        usual = max(count // _REPORTED_SHARE, min(enough, count // 4), 1)
        size = min(usual, count - began)
        sign = 1 if self.rise(pair) > 0 else -1
        later = {
            (at, at + size): mean
            for at in range(count - size, began - 1, -max(1, size // 3))
            if (mean := self.over((at, at + size)).mean) is not None
        } or {pair[1]: self.mean(pair[1])}
        peak = max(later, key=lambda it: sign * later[it])
        before = self.over((max(0, began - 2 * usual), began)).mean
        before = self.mean(pair[0]) if before is None else before
        latest = next(iter(later))
        ends = (later[latest], self.mean((latest[1] - max(size // 4, 1), latest[1])))
        has_passed = all(sign * (it - before) < _UNDONE * abs(later[peak] - before) for it in ends)
        return Shift(
            self._steps[began], before, later[peak], self._stretch(peak),
            later[latest], self._stretch(latest), has_passed,
        )  # fmt: skip

    def _stretch(self, window: Window) -> Range:
        return Range(self._steps[window[0]], self._steps[window[1] - 1] + 1)


def ramp_of(tracks: Sequence[Track], pair: WindowPair) -> Window:
    """The places between which figures move together, each in its own direction and measure."""
    start, end = pair[0][0], pair[1][1]
    moves = [track.mean(pair[1]) - track.mean(pair[0]) or 1 for track in tracks]
    points: list[Sums] = []
    for at in range(start, end):
        each = [track.over((at, at + 1)) for track in tracks]
        count = min(it.count for it in each)
        level = sum((it.mean or 0) / move for it, move in zip(each, moves, strict=True))
        points.append(Sums(level * count, count))
    low, high = _rise_in(points)
    return start + low, start + high


def _rise_in(points: Sequence[Sums]) -> Window:
    """The places between which the points rise, by the best fit of level, slope and level."""
    weight, x, xx, y, xy = (
        list(accumulate((term(at, it) for at, it in enumerate(points)), initial=0.0))
        for term in (
            lambda at, it: it.count,
            lambda at, it: it.count * at,
            lambda at, it: it.count * at * at,
            lambda at, it: it.total,
            lambda at, it: it.total * at,
        )
    )

    whole = weight[-1] or 1

    def fit(ends: Window) -> float:
        """How well a ramp fits that is 0 up to the first place, and 1 from the second."""
        low, high = ends
        span, inside, above = high - low, weight[high] - weight[low], weight[-1] - weight[high]
        along = x[high] - x[low] - low * inside
        squares = xx[high] - xx[low] - 2 * low * (x[high] - x[low]) + low * low * inside
        total = along / span + above
        spread = squares / span**2 + above - total * total / whole
        with_y = (xy[high] - xy[low] - low * (y[high] - y[low])) / span + y[-1] - y[high]
        return (with_y - total * y[-1] / whole) / spread**0.5 if spread > 0 else 0

    last = len(points) - 1
    best, reach = (0, last), last
    while reach:
        stride = max(reach // _TRIES, 1)
        lows, highs = (
            {min(max(it + by, 0), last) for by in range(-reach, reach + 1, stride)} for it in best
        )
        best = max(sorted((it, to) for it in lows for to in highs if it < to), key=fit)
        reach = stride * 2 if stride > 1 else 0
    return best[0] + 1, best[1] + 1
