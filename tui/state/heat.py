"""What the heatmap shows and where its cursor is, through zooms and changes of the data."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from ...db.queries.grid import Cell, Grid, GridSpec
from ...db.queries.selection import Range, Slice

Spot = tuple[Slice, Slice]
"""A cell by its row's and column's values, which outlast any new order or filter."""


@dataclass
class HeatView:
    spec: GridSpec | None = None
    """The axes, metric and order. None until the size of the run has decided how it opens."""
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
        own = self._own_slice
        return tuple(it for it in self.zoom if it[0] not in dict(own)) + own

    @property
    def _own_slice(self) -> Slice:
        return self.grid.slice_at(self.row, self.column) if self.grid and self.grid.columns else ()

    @property
    def can_zoom_out(self) -> bool:
        return bool(self._outer)

    @property
    def stretch(self) -> Range | None:
        """The steps of the cursor's cell, where they are several."""
        steps = dict(self._own_slice).get("checkpoint")
        return steps if isinstance(steps, Range) else None

    def move(self, row: int, column: int) -> None:
        if self.grid and self.grid.columns:
            self.row = max(0, min(row, len(self.grid.rows) - 1))
            self.column = max(0, min(column, len(self.grid.columns) - 1))
            self._wanted = (self.grid.rows[self.row].slice, self.grid.columns[self.column].slice)

    def take(self, grid: Grid) -> None:
        """Show a new grid. The cursor comes back to a cell that a filter hid, once it shows."""
        self.grid, self.spec = grid, grid.spec
        row, column = self._wanted or (None, None)
        self.row = _place_of(row, [it.slice for it in grid.rows])
        self.column = _place_of(column, [it.slice for it in grid.columns])
        if grid.columns and not self.cell:
            self.row = min(grid.columns[self.column].cells)

    def zoom_in(self) -> None:
        """Zoom from a stretch to its steps, and from any other column to its tasks."""
        assert self.spec and self.grid
        self.move(self.row, self.column)
        self._outer.append((self.spec, self.zoom, self._wanted))
        if stretch := self.stretch:
            self.zoom = tuple((dict(self.zoom) | {"checkpoint": stretch}).items())
        else:
            self.zoom = tuple(dict(self.zoom + self.grid.columns[self.column].slice).items())
            self.spec = replace(self.spec, columns="task")

    def zoom_out(self) -> None:
        assert self.spec
        outer, self.zoom, self._wanted = self._outer.pop()
        self.spec = replace(outer, metric=self.spec.metric, order=self.spec.order)

    def go_to_failure(self, by: int) -> bool:
        """Move to the next failing cell, column by column and round. False if there is none."""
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


def _place_of(wanted: Slice | None, slices: list[Slice]) -> int:
    """The index of a slice or, as stretches are cut anew, of the first to share a step."""
    if wanted is None:
        return 0
    if wanted in slices:
        return slices.index(wanted)
    rest, (low, high) = _parted(wanted)
    found = enumerate(map(_parted, slices))
    return next((at for at, (it, (a, b)) in found if it == rest and a < high and low < b), 0)


def _parted(slice: Slice) -> tuple[Slice, tuple[float, float]]:
    rest = dict(slice)
    steps = rest.pop("checkpoint", None)
    if isinstance(steps, Range):
        return tuple(rest.items()), (steps.low or 0, steps.high or 0)
    return tuple(rest.items()), (0, 0) if steps is None else (steps, steps + 1)
