"""The grid itself."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual import events
from textual.strip import Strip

from .. import keys
from ..render.text import styled
from ..state.heat import HeatView
from .canvas import Canvas
from .grid_layouts import GridLayout, layout_for


class Heatmap(Canvas, can_focus=True):
    BINDINGS = keys.GRID.bindings

    def __init__(self, view: HeatView, on_move: Callable[[], None]) -> None:
        super().__init__()
        self.view = view
        self.emptiness = ""
        """What to say where there is no cell."""
        self._on_move = on_move
        self._layout: GridLayout | None = None
        self._top = 0

    def action_across(self, by: int) -> None:
        if layout := self._laid_out():
            self._move(*layout.across(self.view.row, self.view.column, by))

    def action_down(self, by: int) -> None:
        if layout := self._laid_out():
            self._move(*layout.below(self.view.row, self.view.column, by))

    def action_page(self, by: int) -> None:
        if layout := self._laid_out():
            x, y = layout.position(self.view.row, self.view.column)
            self._move(*layout.cell_near(x, y + by * self.size.height))

    def action_edge(self, by: int) -> None:
        self._move(self.view.row, by * 10**9)

    def on_click(self, event: events.Click) -> None:
        if layout := self._laid_out():
            self._move(*layout.cell_near(event.x, event.y + self._top))

    def on_mouse_scroll_down(self) -> None:
        self.action_down(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_down(-1)

    def draw(self, width: int, height: int) -> Sequence[Text | Strip]:
        layout = self._laid_out()
        if layout is None:
            return [styled(), styled((f" {self.emptiness}", "quiet"))]
        x, y = layout.position(self.view.row, self.view.column)
        self._top = layout.top_for(y, self._top)
        last = min(self._top + height, layout.height)
        lines = [layout.line(at) for at in range(self._top, last)]
        lines[y - self._top] = self._with_cursor(layout, layout.line(y), x)
        if last < layout.height:
            more = self.strip(styled(("↓", "key")), 1)
            lines[-1] = Strip.join([lines[-1].crop(0, width - 1), more])
        return lines

    def _with_cursor(self, layout: GridLayout, line: Strip, x: int) -> Strip:
        size = layout.cell_width
        text = line.crop(x, x + size).text.ljust(size)
        text = "◆".ljust(size) if size < 3 else text.replace(" ", "◆", 1)
        cursor = self.strip(styled((text, "cursor")), size)
        return Strip.join([line.crop(0, x), cursor, line.crop(x + size)])

    def _move(self, row: int, column: int) -> None:
        self.view.move(row, column)
        self.redraw()
        self._on_move()

    def _laid_out(self) -> GridLayout | None:
        grid, layout = self.view.grid, self._layout
        if grid is None or not grid.columns:
            return None
        if layout is None or layout.grid is not grid or layout.size != self.size:
            layout = self._layout = layout_for(self, grid)
        return layout
