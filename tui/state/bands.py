"""Where each of a grid's columns stands: wrapped in bands, grouped, and as wide as fits."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

_GROUP_GAP = 2
_LONGEST_TITLE = 14
_NUMBERED_WIDTHS = (6, 5, 4, 3)


@dataclass(frozen=True)
class Stretch:
    """Columns of one group that stand together on a band."""

    group: str | None
    columns: range
    x: int


@dataclass(frozen=True)
class Band:
    stretches: list[Stretch]
    y: int
    """The line of its first row of cells."""
    has_titles: bool


class Bands:
    """A grid's columns wrapped in bands. With one row, narrow cells need no labels over them."""

    def __init__(
        self, groups: Sequence[str | None], rows: int, width: int, cell_width: int
    ) -> None:
        self.cell_width = cell_width
        self.rows = rows
        self.has_labels = rows > 1 or cell_width > 2
        self.bands: list[Band] = []
        self.height = 0
        per_band = max(1, width // cell_width)
        first, x = 0, width
        for group, members in groupby(groups):
            end = first + sum(1 for _ in members)
            needed = max((end - first) * cell_width, min(len(group or ""), _LONGEST_TITLE))
            # A group is split across bands only where keeping it whole would waste much room.
            if x + needed > width and (x > width * 0.6 or not self.has_labels):
                x = width
            opens = True
            while first < end:
                if x + cell_width > width:
                    self._add_band(group is not None and (opens or self.has_labels))
                    x = 0
                count = min(end - first, (width - x) // cell_width if x else per_band)
                self.bands[-1].stretches.append(Stretch(group, range(first, first + count), x))
                x += max(count * cell_width, min(len(group or ""), _LONGEST_TITLE)) + _GROUP_GAP
                first, opens = first + count, False
            x = x if self.has_labels else width
        self._firsts = [band.stretches[0].columns.start for band in self.bands]
        self._ys = [band.y for band in self.bands]

    @classmethod
    def fitting(
        cls, groups: Sequence[str | None], rows: int, width: int, height: int, roomy: int
    ) -> "Bands":
        """Bands with the widest cells that show all at once. `roomy` holds a whole label."""
        for cell_width in (*range(roomy, _NUMBERED_WIDTHS[0], -1), *_NUMBERED_WIDTHS, 2):
            if len(groups) * cell_width * rows <= width * height:
                bands = cls(groups, rows, width, cell_width)
                if bands.height <= height:
                    return bands
        # Where the rows alone overflow the screen, narrow cells would save nothing.
        return cls(groups, rows, width, max(1, min(roomy, width // max(1, len(groups)) - 1)))

    def position(self, row: int, column: int) -> tuple[int, int]:
        band = self.bands[bisect_right(self._firsts, column) - 1]
        stretch = next(it for it in band.stretches if column in it.columns)
        return stretch.x + (column - stretch.columns.start) * self.cell_width, band.y + row

    def band_near(self, y: int) -> Band:
        """The band that a line belongs to, counting the lines over its cells."""
        return self.bands[min(bisect_right(self._ys, y - self.rows), len(self.bands) - 1)]

    def cell_near(self, x: int, y: int) -> tuple[int, int]:
        band = self.band_near(y)
        return max(0, min(y - band.y, self.rows - 1)), self._column_near(band, x)

    def below(self, row: int, column: int, by: int) -> tuple[int, int]:
        """The cell `by` rows down, through the bands, keeping to the same place across."""
        line = (bisect_right(self._firsts, column) - 1) * self.rows + row + by
        band, new_row = divmod(max(0, min(line, len(self.bands) * self.rows - 1)), self.rows)
        return new_row, self._column_near(self.bands[band], self.position(row, column)[0])

    def _column_near(self, band: Band, x: int) -> int:
        stretch = next((it for it in reversed(band.stretches) if it.x <= x), band.stretches[0])
        offset = max(0, x - stretch.x) // self.cell_width
        return stretch.columns[min(offset, len(stretch.columns) - 1)]

    def _add_band(self, has_titles: bool) -> None:
        gap = bool(self.bands) and (self.has_labels or has_titles)
        y = self.height + gap + has_titles + self.has_labels
        self.bands.append(Band([], y, has_titles))
        self.height = y + self.rows
