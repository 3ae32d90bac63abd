"""The curves of a training run. Where all cannot be tall, the one under the cursor is."""

from collections.abc import Sequence

from rich.text import Text
from textual import events

from ...db.queries.training.alerts import Alert
from .. import keys
from ..render.blocks import wrapped
from ..render.text import styled
from ..render.training.curves import Sheet
from ..render.training.figure_names import stretch_name
from ..state.curves import CurvesView
from .pane import Scroller

_LOWEST, _TALLEST = 3, 10
_LOWEST_ALONE = 4


class Curves(Scroller):
    BINDINGS = keys.CURVES.bindings

    def __init__(self, view: CurvesView) -> None:
        super().__init__("Curves", "curves")
        self._view = view
        self._alerts: Sequence[Alert] = ()
        self._sheet: Sheet | None = None
        self._heights: list[int] = []
        self._instead = ""

    @property
    def room(self) -> int:
        return max(1, super().room - 1)

    def show(self, alerts: Sequence[Alert], instead: str) -> None:
        """Draw the curves with these alerts. `instead` is said where there is nothing to draw."""
        self._alerts, self._sheet, self._instead = alerts, None, instead
        self.redraw()

    def action_down(self, by: int) -> None:
        self._view.down(by)
        self.redraw()
        self.on_move()

    def action_across(self, by: int) -> None:
        self._view.across(by)
        self.redraw()

    def action_edge(self, by: int) -> None:
        self.action_across(by * 10**9)

    def action_resize(self, finer: bool) -> None:
        self._view.resize(finer=finer)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        trend, sheet = self._view.trend, self._sheet
        if trend and sheet:
            rows = zip(trend.figures, self._heights, strict=False)
            figures = [figure for figure, height in rows for _ in range(height)]
            self._view.wanted = figures[max(0, min(self.top + event.y - 1, len(figures) - 1))]
            if 0 <= (cell := event.x - 1 - sheet.margin) < sheet.cells:
                self._view.step = trend.first + (trend.last - trend.first) * cell // sheet.cells
            self.action_down(0)

    def draw(self, width: int, height: int) -> list[Text]:
        view, trend = self._view, self._view.trend
        if not (trend and view.figures):
            self.title, self.remark = "Curves", ""
            return self.framed(wrapped(styled(self._instead), width), None, 1, width)
        if not self._sheet or self._sheet.width != width - 2:
            self._sheet = Sheet(trend, self.shell.scale, width - 2, self._alerts)
        sheet, stretch, at = self._sheet, view.stretch, trend.figures.index(view.figure)
        heights = self._heights = _heights(len(trend.figures), at, self.room)
        start = sum(heights[:at])
        self.top = min(max(self.top, start + heights[at] - self.room), start)
        self.top = max(0, min(self.top, sum(heights) - self.room))
        lines: list[Text] = []
        for figure, size in zip(trend.figures, heights, strict=True):
            is_in_view = self.top - size < len(lines) < self.top + self.room
            lines += sheet.rows(figure, size, stretch) if is_in_view else [styled()] * size
        if self.is_active:
            lines[start].stylize("key", 0, sheet.name_width)
        self.title, self.remark = sheet.legend(), (stretch_name(stretch), "key")
        onsets = [it.shift.began for it in self._alerts if it.figure == view.figure]
        shown = self.framed(lines[self.top : self.top + self.room], start, len(lines), width)
        return [*shown, styled(" ", sheet.axis(stretch, onsets))]

    @property
    def shows_cursor(self) -> bool:
        return False  # a band across a curve would hide the stretch


def _heights(count: int, chosen: int, room: int) -> list[int]:
    each = min(room // count, _TALLEST)
    if each >= _LOWEST:
        return [each + (each < _TALLEST and at < room % count) for at in range(count)]
    tall = min(max(room - count + 1, _LOWEST_ALONE), _TALLEST, room)
    return [tall if at == chosen else 1 for at in range(count)]
