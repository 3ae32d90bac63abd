"""The cursor of the Training tab: one figure, and one stretch of steps across all figures."""

from bisect import bisect_right

from ...db.queries.courses import stretch_size
from ...db.queries.selection import Range
from ...db.queries.training.histories import SCORE, Figure, Trend

_STRETCHES = 40


class CurvesView:
    def __init__(self, step: int | None = None) -> None:
        self.trend: Trend | None = None
        self.wanted: Figure = SCORE
        """The figure that was last chosen. It may not have been drawn yet."""
        self.step = step
        """A step in the cursor's stretch. None is the newest, and stays so as the run grows."""
        self._most = _STRETCHES
        self.steps: list[int] = []
        self._stretches: list[Range] = []
        """The stretches that hold a checkpoint."""

    @property
    def figures(self) -> list[Figure]:
        return self.trend.figures if self.trend and self.steps else []

    @property
    def figure(self) -> Figure:
        return self.wanted if self.wanted in self.figures else next(iter(self.figures), SCORE)

    @property
    def stretch(self) -> Range:
        return self._stretches[self._place]

    def show(self, trend: Trend) -> None:
        self.trend = trend
        self.steps = sorted({step for it in trend.histories for step in it.steps})
        self._cut()

    def across(self, by: int) -> None:
        if self.steps:
            at = max(self._place + by, 0)
            self.step = int(self._stretches[at].low or 0) if at < len(self._stretches) - 1 else None

    def down(self, by: int) -> None:
        if figures := self.figures:
            self.wanted = figures[max(0, min(figures.index(self.figure) + by, len(figures) - 1))]

    def resize(self, *, finer: bool) -> None:
        """Make the stretches shorter or longer, to the next round number of steps."""
        before = len(self._stretches)
        while len(self._stretches) == before and (
            before < len(self.steps) if finer else self._most > 2
        ):
            self._most = self._most * 3 // 2 if finer else max(self._most * 2 // 3, 2)
            self._cut()

    @property
    def _place(self) -> int:
        if self.step is None:
            return len(self._stretches) - 1
        return max(bisect_right(self._stretches, self.step, key=lambda it: it.low or 0) - 1, 0)

    def _cut(self) -> None:
        self._stretches = []
        if self.steps:
            first, last = self.steps[0], self.steps[-1]
            size = stretch_size(first, last, self._most)
            starts = dict.fromkeys(step - (step - 1) % size for step in self.steps)
            self._stretches = [Range(max(it, first), min(it + size, last + 1)) for it in starts]
