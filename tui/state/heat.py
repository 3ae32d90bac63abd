"""What the heatmap shows and where its cursor is, through zooms and changes of the data."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from ...db.queries.grid import Cell, Grid, GridSpec
from ...db.queries.selection import Slice

Spot = tuple[Slice, Slice]
"""A cell by its row's and column's values, which outlast any new order or filter."""


@dataclass
class HeatView:
    spec: GridSpec | None = None
    """None until the size of the run has decided how it opens."""
    zoom: Slice = ()
    grid: Grid | None = None
    row: int = 0
    column: int = 0
    _wanted: Spot | None = None
    _outer: list[tuple[GridSpec, Slice, Spot | None]] = field(default_factory=list)

    @property
    def cell(self) -> Cell | None:
        return self.grid.cell(self.row, self.column) if self.grid and self.grid.columns else None

    @property
    def slice(self) -> Slice:
        has_cells = self.grid and self.grid.columns
        return self.zoom + (
            self.grid.slice_at(self.row, self.column) if self.grid and has_cells else ()
        )

    @property
    def can_zoom_out(self) -> bool:
        return bool(self._outer)

    def move(self, row: int, column: int) -> None:
        if self.grid and self.grid.columns:
            self.row = max(0, min(row, len(self.grid.rows) - 1))
            self.column = max(0, min(column, len(self.grid.columns) - 1))
            self._wanted = (self.grid.rows[self.row].slice, self.grid.columns[self.column].slice)

    def take(self, grid: Grid) -> None:
        """A cell that a filter hides is come back to when it shows again."""
        self.grid, self.spec = grid, grid.spec
        row, column = self._wanted or (None, None)
        self.row = next((at for at, it in enumerate(grid.rows) if it.slice == row), 0)
        self.column = next((at for at, it in enumerate(grid.columns) if it.slice == column), 0)
        if grid.columns and not self.cell:
            self.row = min(grid.columns[self.column].cells)

    def zoom_in(self) -> None:
        assert self.spec and self.grid
        self.move(self.row, self.column)
        self._outer.append((self.spec, self.zoom, self._wanted))
        self.zoom += self.grid.columns[self.column].slice
        self.spec = replace(self.spec, columns="task")

    def zoom_out(self) -> None:
        assert self.spec
        outer, self.zoom, self._wanted = self._outer.pop()
        self.spec = replace(outer, metric=self.spec.metric, order=self.spec.order)

    def go_to_failure(self, by: int) -> bool:
        """Down each column, then on to the next, and round at the end. False if there is none."""
        columns = self.grid.columns if self.grid else []
        for offset in range(len(columns) + 1 if columns else 0):
            at = (self.column + offset * by) % len(columns)
            rows = [row for row, cell in columns[at].cells.items() if cell.failing]
            if offset == 0:
                rows = [row for row in rows if (row - self.row) * by > 0]
            if rows:
                self.move(min(rows) if by > 0 else max(rows), at)
                return True
        return False
