"""The two ways to draw a grid: in bands across the screen, or with its tasks down the side."""

from abc import ABC, abstractmethod
from string import ascii_uppercase

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.text import Text
from textual.strip import Strip

from ...db.queries.grid import SHARE, Grid
from ..render.figures import NO_NAME, slice_names
from ..render.heat import Shading, cell_look, column_label, labels_line
from ..render.text import elided, joined, one_line, styled
from ..state.bands import Band, Bands
from ..state.ladder import Ladder
from .canvas import Canvas

_ROOMIEST_CELL = 22
_LABELS_SAMPLED = 200
_KEPT_LINES = 400
_LONGEST_NUMBER = 5
_NARROWEST_PERCENT = 3
_MOST_SERIES = 8
_MOST_NAMED_TASKS = 500
_NAME_WIDTH, _QUESTION_WIDTH, _WIDEST_NAME = 24, 44, 70

GridSpot = tuple[int, int]
"""A row and a column of the grid."""


def layout_for(canvas: Canvas, grid: Grid) -> "GridLayout":
    """The layout for a grid. Named tasks go down the side, unless they or the rows are many."""
    is_few = len(grid.rows) <= _MOST_SERIES and len(grid.columns) <= _MOST_NAMED_TASKS
    if grid.spec.columns == "task" and is_few:
        labels = [column_label(grid, at) for at in range(len(grid.columns))]
        if any(cell_len(it) > _LONGEST_NUMBER and not it.isdecimal() for it in labels):
            return _Sideways(canvas, grid, labels)
    return _Banded(canvas, grid)


class GridLayout(ABC):
    """One grid at one size, with the lines that have been drawn of it."""

    cell_width: int
    height: int

    def __init__(self, canvas: Canvas, grid: Grid) -> None:
        self.grid = grid
        self.size = canvas.size
        self._canvas = canvas
        self._shading = Shading.of(grid, canvas.shell.scale)
        self._lines: dict[int, Strip] = {}
        slices = [row.slice for row in grid.rows]
        self._names = [one_line(name) for name in slice_names(slices, grid.questions)]
        self._means = [self._shading.written(row.value) for row in grid.rows]
        self._figure_width = max(len(self._shading.written(it)) for it in (grid.low, grid.high))
        groups = [column.group for column in grid.columns]
        is_one = len(set(groups)) == 1
        self._groups = [None if is_one else group or NO_NAME for group in groups]

    def line(self, y: int) -> Strip:
        if y not in self._lines:
            if len(self._lines) > _KEPT_LINES:
                self._lines.clear()
            self._lines[y] = self._drawn(y)
        return self._lines[y]

    @abstractmethod
    def position(self, row: int, column: int) -> tuple[int, int]: ...

    @abstractmethod
    def cell_near(self, x: int, y: int) -> GridSpot: ...

    @abstractmethod
    def across(self, row: int, column: int, by: int) -> GridSpot: ...

    @abstractmethod
    def below(self, row: int, column: int, by: int) -> GridSpot: ...

    @abstractmethod
    def top_for(self, y: int, top: int) -> int:
        """The first line in view, for the cursor to be on line `y`."""

    @abstractmethod
    def _drawn(self, y: int) -> Strip: ...

    def _cell(self, row: int, column: int) -> Segment:
        canvas, cell = self._canvas, self.grid.cell(row, column)
        text, style = cell_look(cell, self._shading, self.cell_width, canvas.shell.look)
        return Segment(text, canvas.base_style + canvas.app.console.get_style(style))

    def _strip(self, segments: list[Segment]) -> Strip:
        strip = Strip(Segment.simplify(segments))
        return strip.adjust_cell_length(self.size.width, self._canvas.base_style)


class _Sideways(GridLayout):
    def __init__(self, canvas: Canvas, grid: Grid, labels: list[str]) -> None:
        super().__init__(canvas, grid)
        self._labels = labels
        longest = min(max(map(cell_len, labels)), _WIDEST_NAME)
        names = (min(longest, _QUESTION_WIDTH if grid.questions else _NAME_WIDTH), longest)
        size, rows = (self.size.width - 1, self.size.height), len(grid.rows)
        narrow = max(5, self._figure_width + 1)
        self.cell_width = max(narrow, *(cell_len(it) + 2 for it in self._names + self._means))
        self._ladder = ladder = Ladder(self._groups, rows, self.cell_width, names, size, 2)
        self._key: list[Text] = []
        self._heads = [self._names, self._means]
        # Where whole names would cost a page or cut the tasks' own, letters stand for them.
        if ladder.pages > 1 or ladder.name_width < longest or self.cell_width > _ROOMIEST_CELL:
            self.cell_width, self._key = narrow, self._lettered()
            self._heads = [list(ascii_uppercase[:rows])] if rows > 1 else []
            heading = len(self._key) + len(self._heads)
            self._ladder = ladder = Ladder(self._groups, rows, narrow, names, size, heading)
        self.height = ladder.pages * ladder.page_height

    def position(self, row: int, column: int) -> tuple[int, int]:
        return self._ladder.position(row, column)

    def cell_near(self, x: int, y: int) -> GridSpot:
        return self._ladder.cell_near(x, y)

    def across(self, row: int, column: int, by: int) -> GridSpot:
        return self._ladder.across(row, column, by)

    def below(self, row: int, column: int, by: int) -> GridSpot:
        return row, column + by

    def top_for(self, y: int, top: int) -> int:
        page = y - y % self._ladder.page_height
        return max(page, y - self.size.height + 1)

    def _lettered(self) -> list[Text]:
        """Each row's letter, name and mean, on as few lines as hold them."""
        lines, width = [styled()], self.size.width - 2
        for letter, name, mean in zip(ascii_uppercase, self._names, self._means, strict=False):
            lead = (f"{letter} " if len(self._names) > 1 else "", "heading")
            entry = styled(lead, elided(name, width - len(mean) - 3), " ", (mean, "heading"))
            if lines[-1] and lines[-1].cell_len + 3 + entry.cell_len > width:
                lines.append(styled())
            lines[-1] = joined([lines[-1], entry], "   ")
        return lines

    def _drawn(self, y: int) -> Strip:
        ladder, canvas = self._ladder, self._canvas
        page, line = divmod(y, ladder.page_height)
        if line < ladder.heading:
            return canvas.strip(self._heading(page, line), self.size.width)
        segments: list[Segment] = []
        for rung in ladder.rungs_at(y):
            if isinstance(rung, int):
                name = styled(" ", elided(self._labels[rung], ladder.name_width))
                cells = [self._cell(row, rung) for row in range(ladder.rows)]
                panel = Strip([*canvas.strip(name, ladder.name_width + 2), *cells])
            else:
                title = elided(one_line(rung or ""), ladder.panel_width - 3)
                panel = canvas.strip(styled(" ", (title, "heading")), ladder.panel_width)
            segments += panel.adjust_cell_length(ladder.panel_width, canvas.base_style)
        return self._strip(segments)

    def _heading(self, page: int, line: int) -> Text:
        ladder = self._ladder
        if line < len(self._key):
            return styled(" ", self._key[line])
        heads = self._heads[line - len(self._key)]
        over_cells = "".join(" " * (self.cell_width - 1 - cell_len(it)) + f"{it} " for it in heads)
        lead = "mean" if heads is self._means else ""
        panel = set_cell_size(f" {lead}", ladder.name_width + 2) + over_cells
        panels = set_cell_size(panel, ladder.panel_width) * ladder.panels_on(page)
        return styled((panels, "quiet" if lead and not self._key else "heading"))


class _Banded(GridLayout):
    def __init__(self, canvas: Canvas, grid: Grid) -> None:
        super().__init__(canvas, grid)
        self._name_width = min(max(map(cell_len, self._names)), max(4, self.size.width // 3))
        self._mean_width = max(4, *map(len, self._means))
        self.margin = self._name_width + self._mean_width + 4
        sampled = range(min(len(grid.columns), _LABELS_SAMPLED))
        longest = max(cell_len(column_label(grid, at)) for at in sampled)
        roomy = max(min(longest + 1, _ROOMIEST_CELL), self._figure_width + 2)
        width = max(1, self.size.width - self.margin - 1)
        # Steps read best on one line, so long as their cells can hold figures.
        in_one_band = min(roomy, width // len(grid.columns))
        is_percent = grid.metric is SHARE or self._shading.is_share
        needed = _NARROWEST_PERCENT if is_percent else self._figure_width + 1
        if grid.spec.columns == "checkpoint" and in_one_band >= needed:
            self.bands = Bands(self._groups, len(grid.rows), width, in_one_band)
        else:
            self.bands = Bands.fitting(self._groups, len(grid.rows), width, self.size.height, roomy)
        self.cell_width, self.height = self.bands.cell_width, self.bands.height

    def position(self, row: int, column: int) -> tuple[int, int]:
        x, y = self.bands.position(row, column)
        return self.margin + x, y

    def cell_near(self, x: int, y: int) -> GridSpot:
        return self.bands.cell_near(x - self.margin, y)

    def across(self, row: int, column: int, by: int) -> GridSpot:
        return row, column + by

    def below(self, row: int, column: int, by: int) -> GridSpot:
        return self.bands.below(row, column, by)

    def top_for(self, y: int, top: int) -> int:
        """The top line, moved a band or half a screen at a time, as each scroll repaints all."""
        bands, height = self.bands, self.size.height
        band = bands.band_near(y)
        titles = band.y - band.has_titles - bands.has_labels
        is_near_titles = y - titles < height - 1
        if y >= top + height or (titles if y == band.y else y) < top:
            top = titles if is_near_titles and bands.has_labels else y - height // 2
        return max(0, min(top, bands.height - height))

    def _drawn(self, y: int) -> Strip:
        band = self.bands.band_near(y)
        if y >= band.y:
            return self._cells(band, y - band.y)
        return self._canvas.strip(self._heading(band, band.y - y), self.size.width)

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
            are_steps = self.grid.spec.columns == "checkpoint"
            mean = "all" if self.grid.metric is SHARE else "mean"
            lead = f"{mean}  " if band is self.bands.bands[0] else ""
            if are_steps:
                is_cut = any("–" in it and len(it) >= size for _, it in labels)
                labels = [(x, it.partition("–")[0] if is_cut else it) for x, it in labels]
                noun = " from step" if is_cut else " step"
                room_for_noun = self.margin - len(lead)
                lead = noun.ljust(room_for_noun) + lead if len(noun) < room_for_noun else lead
            line = labels_line(labels, size, room, are_steps=are_steps)
            return styled((lead.rjust(self.margin) + line, "quiet"))
        if above == 1 + self.bands.has_labels and band.has_titles:
            line = ""
            ends = [stretch.x - 1 for stretch in band.stretches[1:]] + [room]
            for stretch, end in zip(band.stretches, ends, strict=True):
                title = elided(one_line(stretch.group or ""), end - stretch.x)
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
        base = canvas.base_style
        segments, x = list(canvas.strip(margin, self.margin)), 0
        for stretch in band.stretches:
            segments.append(Segment(" " * (stretch.x - x), base))
            segments += (self._cell(row, column) for column in stretch.columns)
            x = stretch.x + len(stretch.columns) * size
        return self._strip(segments)
