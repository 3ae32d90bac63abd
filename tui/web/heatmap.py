"""The heatmap as small tables, which flow to any width."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from ...db.queries.catalog import totals
from ...db.queries.grid import Cell, Grid, GridSpec, grid, opening_spec
from ...db.queries.selection import Selection, Slice
from ...db.store.store import Store
from ..render.figures import Scale, counted, slice_name, slice_names
from ..render.heat import Shading, column_label, metric_title
from ..render.text import one_line
from ..render.training.figure_names import rounded
from .links import Lead, Links

_MOST_CELLS = 6000
_MOST_ROWS = 40
_MOST_NAMED_TASKS = 240
_ACROSS, _DOWN = 10, 15
_SHORT_NAME = 4
_BLANKS = {"✓": "passed", "✗": "failed", "!": "error", "?": "no score"}


@dataclass
class Tile:
    figure: str
    shade: str
    title: str
    slice: Slice
    address: str | None = None
    is_labelled: bool = False


@dataclass
class Edge:
    """A row or a column of one table."""

    name: str
    slice: Slice
    tiles: list[Tile | None] = field(default_factory=list)


@dataclass
class PageBand:
    """The tasks of one category, or the whole grid."""

    title: str
    slice: Slice
    tables: list[tuple[list[Edge], list[Edge]]]
    """Each table as its columns and its rows."""


class PageHeatmap:
    def __init__(self, store: Store, selection: Selection, scale: Scale, links: Links) -> None:
        spec = opening_spec(store, selection, GridSpec(), is_reward=scale.is_reward)
        counts = totals(store, selection)
        if spec.columns != "checkpoint" and counts.tasks * counts.models <= _MOST_CELLS:
            spec = GridSpec()
        self._grid, self.left_out = _bounded(store, selection, spec)
        self._shading = Shading.of(self._grid, scale)
        self._scale, self._has_categories = (
            scale,
            spec.columns == "task"
            and any(it.group != dict(it.slice)["env"] for it in self._grid.columns),
        )
        self.is_by_task = spec.columns == "task"
        self.remark = f"{metric_title(self._grid.metric, scale)} by {spec.rows} and " + (
            "step" if spec.columns == "checkpoint" else spec.columns
        )
        self._rows = [
            Edge(one_line(name), it.slice)
            for it, name in zip(
                self._grid.rows[:_MOST_ROWS],
                slice_names([it.slice for it in self._grid.rows]),
                strict=False,
            )
        ]
        self._columns = [self._column(at) for at in range(len(self._grid.columns))]
        self.tiles = [it for column in self._columns for it in column.tiles if it]
        for tile in () if self.is_by_task else self.tiles:
            tile.address = links.to(Lead(Selection(slice=tile.slice)), section="Heatmap")

    @property
    def follows(self) -> list[str]:
        """The dimensions by which the filter can hide parts of it."""
        edges = (*self._rows[:1], *self._columns[:1])
        names = [name for edge in edges for name, _ in edge.slice]
        return [*names, *(["category"] if self._has_categories else [])]

    @cached_property
    def shape(self) -> Literal["across", "down", "steps"]:
        """Which way the columns run. Long names go down the side, unless too many to read."""
        if self._grid.spec.columns == "checkpoint":
            return "steps"
        if any(len(it.figure) > _SHORT_NAME for it in self.tiles):
            return "down"
        is_named = len(self._columns) <= _MOST_NAMED_TASKS or not self.is_by_task
        return "down" if is_named and not (self.is_by_task and self.has_short_names) else "across"

    @property
    def has_short_names(self) -> bool:
        return all(len(it.name) <= _SHORT_NAME for it in self._columns)

    @property
    def legend(self) -> list[tuple[str, str, str]]:
        """Each shade that is used, with its sign, if it has one, and what it stands for."""
        blanks = {(it.shade, it.figure) for it in self.tiles if it.figure in _BLANKS}
        used = {it.shade for it in self.tiles if it.figure not in _BLANKS}
        signs = {"best": "·"} if self._shading.is_share and self.is_by_task else {}
        steps = [(it, signs.get(it, ""), text) for it, text in self._shading.steps() if it in used]
        return [*steps, *((shade, sign, _BLANKS[sign]) for shade, sign in sorted(blanks))]

    def tie(self, page_of: Callable[[Slice], str | None]) -> None:
        for tile in self.tiles if self.is_by_task else ():
            tile.address = page_of(tile.slice)

    def bands(self) -> Iterator[PageBand]:
        pairs = zip(self._grid.columns, self._columns, strict=True)
        groups = [
            (it, [edge for _, edge in run]) for it, run in groupby(pairs, lambda it: it[0].group)
        ]
        for group, columns in groups:
            title = one_line(group or "") if len(groups) > 1 else ""
            rows = {at: it for at, it in enumerate(self._rows) if any(c.tiles[at] for c in columns)}
            if title and self.shape == "across" and len(self._rows) == 1:
                rows, title = {at: Edge(title, it.slice) for at, it in rows.items()}, ""
            size = (
                (_ACROSS if self.shape == "across" else _DOWN) if self.is_by_task else len(columns)
            )
            tables = [
                self._table(rows, columns[at : at + size]) for at in range(0, len(columns), size)
            ]
            yield PageBand(title, (("category", group),) if self._has_categories else (), tables)

    def _table(self, rows: dict[int, Edge], columns: list[Edge]) -> tuple[list[Edge], list[Edge]]:
        """One table's columns and rows. `rows` are keyed by their places in the grid."""
        if self.shape == "down":
            turned = [Edge(it.name, it.slice, [it.tiles[at] for at in rows]) for it in columns]
            return [*rows.values()], turned
        return columns, [
            Edge(row.name, row.slice, [it.tiles[at] for it in columns]) for at, row in rows.items()
        ]

    def _column(self, at: int) -> Edge:
        column, label = self._grid.columns[at], column_label(self._grid, at)
        name = f"Task {label}" if self.is_by_task else one_line(slice_name(column.slice))
        tiles = [
            self._tile(cell, f"{row.name} · {name}", row.slice + column.slice) if cell else None
            for row, cell in ((it, column.cells.get(n)) for n, it in enumerate(self._rows))
        ]
        return Edge(label, column.slice, tiles)

    def _tile(self, cell: Cell, name: str, slice: Slice) -> Tile:
        shading = self._shading
        value = _BLANKS[shading.blank(cell)] if cell.value is None else shading.written(cell.value)
        count = counted(cell.rollouts, "rollout")
        if cell.judged and not self._scale.is_reward:
            count = f"{cell.passed:,} of {count} passed"
        if cell.unscored_failures:
            count += f", {counted(cell.unscored_failures, 'error')} with no score"
        title = f"{name}: {value}, {count}{', labelled' if cell.labelled else ''}"
        return Tile(self._figure(cell), shading.shade(cell), title, slice, None, cell.labelled > 0)

    def _figure(self, cell: Cell) -> str:
        shading = self._shading
        if cell.value is None:
            return shading.blank(cell)
        if not self.is_by_task:
            return shading.written(cell.value)
        if shading.is_share and cell.value >= 1:
            return "!" if cell.unscored_failures else "·"
        return shading.written(cell.value)[:-1] if shading.is_share else rounded(cell.value, 2)


def _bounded(store: Store, selection: Selection, spec: GridSpec) -> tuple[Grid, str]:
    """The grid, cut to what the page can hold, and what was left out, in words."""
    found, said = grid(store, selection, spec), list[str]()
    most = _MOST_CELLS // min(len(found.rows) or 1, _MOST_ROWS)
    if len(found.columns) > most:
        found = grid(store, selection, replace(spec, order="worst"))
        means = [
            [c.value for c in it.cells.values() if c.value is not None] for it in found.columns
        ]
        ranked = sorted(range(len(means)), key=lambda at: sum(means[at]) / (len(means[at]) or 1))
        said.append(f"Only the worst {most:,} of {len(found.columns):,} columns are drawn.")
        found = replace(found, columns=[found.columns[at] for at in sorted(ranked[:most])])
    if len(found.rows) > _MOST_ROWS:
        said.append(f"Only the first {_MOST_ROWS} of {len(found.rows):,} rows are drawn.")
    return found, " ".join(said)
