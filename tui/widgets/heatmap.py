"""The grid itself."""

from collections.abc import Callable

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.strip import Strip

from ...db.queries.grid import Grid
from .. import keys
from ..render.figures import NO_NAME, slice_names
from ..render.heat import Shading, cell_look, column_label, labels_line
from ..render.text import elided, one_line, styled
from ..state.bands import Band, Bands
from ..state.heat import HeatView
from .canvas import Canvas

_ROOMIEST_CELL = 22
_LABELS_SAMPLED = 200
_KEPT_LINES = 400


class Heatmap(Canvas, can_focus=True):
    BINDINGS = keys.GRID.bindings

    def __init__(self, view: HeatView, on_move: Callable[[], None]) -> None:
        super().__init__()
        self.view = view
        self.emptiness = ""
        """What to say where there is no cell."""
        self._on_move = on_move
        self._layout: _Layout | None = None
        self._top = 0

    def action_across(self, by: int) -> None:
        self._move(self.view.row, self.view.column + by)

    def action_down(self, by: int) -> None:
        if layout := self._laid_out():
            self._move(*layout.bands.below(self.view.row, self.view.column, by))

    def action_page(self, by: int) -> None:
        if layout := self._laid_out():
            x, y = layout.bands.position(self.view.row, self.view.column)
            self._move(*layout.bands.cell_near(x, y + by * self.size.height))

    def action_edge(self, by: int) -> None:
        self.action_across(by * 10**9)

    def on_click(self, event: events.Click) -> None:
        if layout := self._laid_out():
            self._move(*layout.bands.cell_near(event.x - layout.margin, event.y + self._top))

    def on_mouse_scroll_down(self) -> None:
        self.action_down(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_down(-1)

    def draw(self, width: int, height: int) -> list[Text | Strip]:
        layout = self._laid_out()
        if layout is None:
            return [styled(), styled((f" {self.emptiness}", "quiet"))]
        bands = layout.bands
        x, y = bands.position(self.view.row, self.view.column)
        self._keep_in_view(bands, y, height)
        last = min(self._top + height, bands.height)
        lines: list[Text | Strip] = [layout.line(at) for at in range(self._top, last)]
        lines[y - self._top] = self._with_cursor(layout, layout.line(y), layout.margin + x)
        if last < bands.height and y != last - 1:
            more = self.strip(styled(("↓", "key")), 1)
            lines[-1] = Strip.join([layout.line(last - 1).crop(0, width - 1), more])
        return lines

    def _keep_in_view(self, bands: Bands, y: int, height: int) -> None:
        """By a band or half a screen at a time, since each scroll repaints the grid."""
        band = bands.band_near(y)
        titles = band.y - band.has_titles - bands.has_labels
        is_near_titles = y - titles < height - 1
        if y >= self._top + height or (titles if y == band.y else y) < self._top:
            self._top = titles if is_near_titles and bands.has_labels else y - height // 2
        self._top = max(0, min(self._top, bands.height - height))

    def _with_cursor(self, layout: "_Layout", line: Strip, x: int) -> Strip:
        size = layout.bands.cell_width
        text = line.crop(x, x + size).text.ljust(size)
        text = "◆".ljust(size) if size < 3 else text.replace(" ", "◆", 1)
        cursor = self.strip(styled((text, "cursor")), size)
        return Strip.join([line.crop(0, x), cursor, line.crop(x + size)])

    def _move(self, row: int, column: int) -> None:
        self.view.move(row, column)
        self.redraw()
        self._on_move()

    def _laid_out(self) -> "_Layout | None":
        grid, layout = self.view.grid, self._layout
        if grid is None or not grid.columns:
            return None
        if layout is None or layout.grid is not grid or layout.size != self.size:
            layout = self._layout = _Layout(self, grid)
        return layout


class _Layout:
    """One grid at one size, with the lines that have been drawn of it."""

    def __init__(self, canvas: Canvas, grid: Grid) -> None:
        self.grid = grid
        self.size = canvas.size
        self._canvas = canvas
        self._shading = Shading.of(grid, canvas.shell.scale)
        self._lines: dict[int, Strip] = {}
        self._names = [one_line(name) for name in slice_names([row.slice for row in grid.rows])]
        self._means = [self._shading.written(row.value) for row in grid.rows]
        self._name_width = min(max(map(cell_len, self._names)), max(4, self.size.width // 3))
        self._mean_width = max(4, *map(len, self._means))
        self.margin = self._name_width + self._mean_width + 4
        sampled = range(min(len(grid.columns), _LABELS_SAMPLED))
        longest = max(cell_len(column_label(grid, at)) for at in sampled)
        figure = max(len(self._shading.written(it)) for it in (grid.low, grid.high))
        roomy = max(min(longest + 1, _ROOMIEST_CELL), figure + 2)
        groups = [column.group for column in grid.columns]
        width = max(1, self.size.width - self.margin - 1)
        self.bands = Bands.fitting(groups, len(grid.rows), width, self.size.height, roomy)

    def line(self, y: int) -> Strip:
        if y not in self._lines:
            if len(self._lines) > _KEPT_LINES:
                self._lines.clear()
            band = self.bands.band_near(y)
            if y >= band.y:
                self._lines[y] = self._cells(band, y - band.y)
            else:
                self._lines[y] = self._canvas.strip(
                    self._heading(band, band.y - y), self.size.width
                )
        return self._lines[y]

    def _heading(self, band: Band, above: int) -> Text:
        size, room = self.bands.cell_width, self.size.width - self.margin
        if above == 1 and self.bands.has_labels:
            every = 1 if size > 2 else 10 if size == 1 else 5
            labels = [
                (stretch.x + offset * size, column_label(self.grid, column))
                for stretch in band.stretches
                for offset, column in enumerate(stretch.columns)
                if offset % every == 0
            ]
            mean = "mean  " * (band is self.bands.bands[0])
            return styled((mean.rjust(self.margin) + labels_line(labels, size, room), "quiet"))
        if above == 1 + self.bands.has_labels and band.has_titles:
            line = ""
            ends = [stretch.x - 1 for stretch in band.stretches[1:]] + [room]
            for stretch, end in zip(band.stretches, ends, strict=True):
                title = elided(one_line(stretch.group or NO_NAME), end - stretch.x)
                line = set_cell_size(line, stretch.x) + title
            return styled(" " * self.margin, (line, "heading"))
        return styled()

    def _cells(self, band: Band, row: int) -> Strip:
        canvas, size = self._canvas, self.bands.cell_width
        name, mean = self._names[row], self._means[row].rjust(self._mean_width)
        if not self.bands.has_labels and band is not self.bands.bands[0]:
            first = elided(
                column_label(self.grid, band.stretches[0].columns.start), self.margin - 3
            )
            margin = styled((" " * (self.margin - 2 - cell_len(first)) + first, "quiet"))
        else:
            margin = styled(
                " ", set_cell_size(elided(name, self._name_width), self._name_width), " ", mean
            )
        base, style_named = canvas.base_style, canvas.app.console.get_style
        segments, x = list(canvas.strip(margin, self.margin)), 0
        for stretch in band.stretches:
            segments.append(Segment(" " * (stretch.x - x), base))
            for column in stretch.columns:
                text, style = cell_look(
                    self.grid.cell(row, column), self._shading, size, canvas.shell.look
                )
                segments.append(Segment(text, base + style_named(style)))
            x = stretch.x + len(stretch.columns) * size
        return Strip(Segment.simplify(segments)).adjust_cell_length(self.size.width, base)
