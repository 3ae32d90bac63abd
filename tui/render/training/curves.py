"""A training run's curves: a row for each figure, over one axis of steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len
from rich.text import Text

from ....db.queries.courses import stretches
from ....db.queries.selection import Range
from ....db.queries.training.alerts import Alert
from ....db.queries.training.histories import Figure, History, Trend
from ....db.queries.training.smoothing import column_of, joined_up, noise_in, smoothed
from ..charts import Axis, Curve, Point, Trace, ticks
from ..figures import NO_NAME, Scale
from ..text import fitted, joined, styled
from .figure_names import course_names, figure_name, writer_for
from .plots import AREA, BLOCKS, LINES, MARKS, Pen, Stroke, plot

_NARROWEST_NAME = 14
_WIDEST_FIGURE = 10
_RUNS = re.compile(f"([ {BLOCKS}]+)|.")
_NOISE_SHOWN = 7
"""An axis spans so many standard errors at least, so that noise looks like noise."""
_CELLS_A_TICK = 9


@dataclass
class Sheet:
    """The curves at one width. It keeps what it has drawn, as a cursor moves often."""

    trend: Trend
    scale: Scale
    width: int
    alerts: Sequence[Alert] = ()
    _drawn: dict[tuple[Figure, int], list[Text]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.pens = _pens(self.trend.histories)
        self._writers = {it: writer_for(it, self.trend, self.scale) for it in self.trend.figures}
        longest = max((cell_len(_label(it)) for it in self.trend.figures), default=0)
        self.name_width = min(longest, max(_NARROWEST_NAME, self.width // 5))
        whole, histories = Range(None, None), self.trend.histories
        usual = (write(it.mean(f, whole)) for f, write in self._writers.items() for it in histories)
        self._figure_width = min(max(map(len, usual), default=0) + 1, _WIDEST_FIGURE)
        self._figure_width = max(self._figure_width, len("100%") + 1)
        self.margin = self.name_width + self._figure_width + 2
        self.cells = max(self.width - self.margin - self._figure_width - 3, 4)

    def rows(
        self, figure: Figure, height: int, stretch: Range, *, marks: bool = True
    ) -> list[Text]:
        """A figure's lines, with each course's mean over a stretch at the right of one of them."""
        write, span = self._writers[figure], self._span(stretch)
        alerted = {it.course.slice for it in self.alerts if it.figure == figure}
        lines: list[Text] = []
        known = self._drawn_for(figure, height)
        for at, drawn in enumerate(self._plot(figure, height)):
            line = drawn.copy()
            for run in (
                _RUNS.finditer(line.plain, *(self.margin + it for it in span)) if marks else ()
            ):
                line.stylize("stretch" if run[1] is None else "area.stretch", *run.span())
            if at < len(known):
                history, pen = known[at]
                mean = write(_mean(history, figure, stretch, is_sparse=pen.is_sparse))
                style = "" if pen is AREA else pen.style
                sign = (pen.sample if style else "", style)
                sign = ("!", "signal") if history.course.slice in alerted else sign
                line.append_text(styled((f" {mean:>{self._figure_width}} ", style), sign))
            lines.append(line)
        return lines

    def axis(self, stretch: Range | None = None, onsets: Sequence[int] = ()) -> Text:
        """The axis of round steps, with `▲` under the stretch and `!` where alerts began."""
        first, last = self.trend.first, self.trend.last
        rounds = stretches(first, last, max(self.cells // _CELLS_A_TICK, 1))
        steps = [first, *(int(it.high or 0) - 1 for it in rounds if (it.high or 0) - 1 <= last)]
        marks = [(self._cell(step), str(step)) for step in dict.fromkeys(steps)]
        signs = {self.margin + self._cell(it): ("!", "signal") for it in onsets}
        if stretch:
            signs[self.margin + (sum(self._span(stretch)) - 1) // 2] = ("▲", "key")
        line = list(ticks(marks, self.margin, self.width).ljust(self.width))
        for at in signs:  # a number with a sign over one digit would read as another
            for by in (-1, 1):
                near = at
                while 0 <= near + by < len(line) and line[near + by] != " ":
                    near += by
                    line[near] = " "
        text = styled(
            ("".join(signs.get(at, it)[0] for at, it in enumerate(line)).rstrip(), "quiet")
        )
        for at, (_, style) in signs.items():
            text.stylize(style, at, at + 1)
        return text

    def legend(self) -> Text:
        names = course_names(self.trend)
        if len(names) == 1:
            return styled(*("Curves" if it == NO_NAME else it for it in names.values()))
        keys = [
            styled((pen.sample, pen.style), " ", names[it.course.slice]) for it, pen in self.pens
        ]
        rest = len(names) - len(keys)
        return joined([*keys, (f"{rest} not drawn" if rest else "", "quiet")], "  ")

    def _drawn_for(self, figure: Figure, height: int) -> list[tuple[History, Pen]]:
        """The courses drawn for a figure: one on a single line, and no validation for `flat`."""
        known = [
            (history, pen)
            for history, pen in self.pens
            if any(it.count for it in history.sums.get(figure, ()))
            and not (pen.is_sparse and figure.kind == "flat")
        ]
        if height > 1:
            return known
        alerted = {it.course.slice for it in self.alerts if it.figure == figure}
        return sorted(known, key=lambda it: it[0].course.slice not in alerted)[:1]

    def _cell(self, step: float) -> int:
        first, last = self.trend.first, self.trend.last
        return column_of(min(max(step, first), last), first, last, self.cells)

    def _span(self, stretch: Range) -> tuple[int, int]:
        return self._cell(stretch.low or 0), self._cell((stretch.high or 0) - 1) + 1

    def _plot(self, figure: Figure, height: int) -> list[Text]:
        if (figure, height) not in self._drawn:
            self._drawn[figure, height] = list(self._framed(figure, height))
        return self._drawn[figure, height]

    def curve(self, figure: Figure, stretch: Range) -> Curve:
        """A figure's curve as numbers, with the means of a stretch, for a page to draw itself."""
        strokes, axis = self._strokes(figure, 2)
        names, steps = course_names(self.trend), Axis(self.trend.first, self.trend.last)
        each = (steps.high - steps.low) / (self.cells - 1)
        traces = [
            Trace(
                [Point(steps.low + at * each, mean) for at, mean in stroke.values.items()],
                names[history.course.slice],
                pen.is_sparse,
                self._writers[figure](_mean(history, figure, stretch, is_sparse=pen.is_sparse)),
            )
            for (history, pen), stroke in zip(self._drawn_for(figure, 2), strokes, strict=True)
        ]
        onsets = [it.shift.began for it in self.alerts if it.figure == figure]
        return Curve(traces, steps, self._writers[figure], axis, figure_name(figure), onsets)

    def _strokes(self, figure: Figure, height: int) -> tuple[list[Stroke], Axis]:
        trend, strokes = self.trend, list[Stroke]()
        for history, pen in self._drawn_for(figure, height):
            means = smoothed(history, figure, trend.first, trend.last, self.cells)
            strokes.append(Stroke(pen, means if pen.is_sparse else joined_up(means)))
        return strokes, _axis(figure, strokes, noise_in(trend.histories[0], figure))

    def _framed(self, figure: Figure, height: int) -> Iterator[Text]:
        strokes, axis = self._strokes(figure, height)
        write = self._writers[figure]
        ends = {0: write(axis.high), height - 1: write(axis.low)} if height > 1 and strokes else {}
        for at, line in enumerate(plot(strokes, axis, self.cells, height)):
            name = fitted(styled("" if at else _label(figure)), self.name_width)
            end = fitted(styled((ends.get(at, ""), "quiet")), self._figure_width + 1, right=True)
            rule = "┐" if not at else "┘" if at == height - 1 else "│"
            yield styled(name, end, (rule if height > 1 else " ", "rule"), line)


def _label(figure: Figure) -> str:
    return f"  {figure_name(figure)}" if figure.kind == "component" else figure_name(figure)


def _pens(histories: Sequence[History]) -> list[tuple[History, Pen]]:
    """The pen for each course. Beside training, validation is drawn as marks."""
    lines = [it for it in histories if not it.course.is_validation] or histories
    marks = [it for it in histories if all(it is not other for other in lines)]
    return [*zip(lines, (AREA, *LINES), strict=False), *zip(marks, MARKS, strict=False)]


def _mean(history: History, figure: Figure, stretch: Range, *, is_sparse: bool) -> float | None:
    """A figure's mean over a stretch. For seldom-run validation, the latest by then stands in."""
    mean, end = history.mean(figure, stretch), history.places(stretch).stop
    if mean is None and is_sparse and end:
        return history.sums[figure][end - 1].mean
    return mean


def _axis(figure: Figure, strokes: Sequence[Stroke], noise: float) -> Axis:
    values = [value for stroke in strokes for value in stroke.values.values()] or [0]
    low, high = min(values), max(values)
    if not figure.column:
        return Axis(0, min(max(high, _NOISE_SHOWN * noise), 1) or 0.01)
    slack = max(_NOISE_SHOWN * noise - (high - low), 0) / 2 or (0 if high > low else abs(high) / 10)
    floor, ceiling = 0 if low >= 0 else low - slack, 1 if high <= 1 else high + slack
    low, high = max(low - slack, floor), min(high + slack, ceiling)
    return Axis(low, high if high > low else low + 1)
