"""What the report and the comparison share in building their tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from ...db.filters.syntax import parse, quoted
from ...db.queries.selection import Selection
from .blocks import Paragraph, Table, TableCell, TableColumn, TableRow, drawn
from .figures import NO_NAME, Scale
from .text import width_of

Half = Literal["both", "left", "right"]
"""Which part of a page is drawn, as a wide screen shows it in two halves."""

_WIDEST_BAR = 61


@dataclass(frozen=True)
class Layout:
    scale: Scale
    width: int
    half: Half = "both"
    most_rows: int | None = None
    bars: bool = True
    is_cut: bool = True
    """Whether lines must fit the width. If not, it only sizes the charts."""


def figure_columns(*titles: str) -> list[TableColumn]:
    return [TableColumn(title, right=True) for title in titles]


def room_beside(table: Table, width: int) -> int:
    """What a table leaves for one more column."""
    titles = [column.title for column in table.columns]
    columns = zip(titles, *(row.cells for row in table.rows), strict=True)
    return width - sum(max(width_of(drawn(it)) for it in cells) + 2 for cells in columns)


def room_for_bar(table: Table, width: int) -> int:
    return min(room_beside(table, width), _WIDEST_BAR)


def with_column(table: Table, at: int, column: TableColumn, cells: Iterable[TableCell]) -> Table:
    rows = [
        TableRow([*row.cells[:at], cell, *row.cells[at:]], row.target)
        for row, cell in zip(table.rows, cells, strict=True)
    ]
    return Table([*table.columns[:at], column, *table.columns[at:]], rows)


def lost_on(component: str | None) -> Selection:
    return Selection(parse(f"component:{quoted(component or NO_NAME)}"))


def left_out(count: int, what: str = "more") -> Iterator[Paragraph]:
    if count > 0:
        yield Paragraph((f"… and {count:,} {what}", "quiet"))
