"""Where a grid's cells stand when its tasks run down the side: in panels, a page at a time."""

import math
from collections.abc import Sequence
from itertools import groupby

_PANEL_GAP = 2

Rung = int | str | None
"""One line of a panel: a column of the grid, a group's title, or nothing."""


class Ladder:
    """A grid in panels and pages. The first `heading` lines of a page name the grid's rows."""

    def __init__(
        self,
        groups: Sequence[str | None],
        rows: int,
        cell_width: int,
        names: tuple[int, int],
        size: tuple[int, int],
        heading: int,
    ) -> None:
        """`names` are the least width that a task's name needs, and the most that it can use."""
        width, self.page_height = size
        self.rows, self.cell_width, self.heading = rows, cell_width, heading
        self.columns = len(groups)
        beside = 2 + rows * cell_width + _PANEL_GAP
        room = max(2, self.page_height - heading)
        self.page_height = room + heading
        needed = math.ceil(len(_rungs(groups, room)) / room)
        # To have all on one page, names may be a little narrower still.
        fits = needed * (names[0] * 3 // 4 + beside) <= width + _PANEL_GAP
        self.panels = needed if fits else max(1, (width + _PANEL_GAP) // (names[0] + beside))
        self.name_width = max(1, min(names[1], (width + _PANEL_GAP) // self.panels - beside))
        self.panel_width = self.name_width + beside
        self.depth = next(
            (
                depth
                for depth in range(max(2, self.columns // self.panels), room)
                if len(_rungs(groups, depth)) <= depth * self.panels
            ),
            room,
        )
        self.rungs = _rungs(groups, self.depth)
        self._places = [at for at, rung in enumerate(self.rungs) if isinstance(rung, int)]
        self.pages = math.ceil(len(self.rungs) / (self.depth * self.panels))

    def position(self, row: int, column: int) -> tuple[int, int]:
        panel, line = divmod(self._places[column], self.depth)
        page, panel = divmod(panel, self.panels)
        x = panel * self.panel_width + self.name_width + 2 + row * self.cell_width
        return x, page * self.page_height + self.heading + line

    def rungs_at(self, y: int) -> list[Rung]:
        """The rungs of one line under the heading, from left to right."""
        page, line = divmod(y, self.page_height)
        if line - self.heading >= self.depth:
            return []
        first = page * self.panels * self.depth + line - self.heading
        return self.rungs[first : (page + 1) * self.panels * self.depth : self.depth]

    def panels_on(self, page: int) -> int:
        return min(self.panels, math.ceil(len(self.rungs) / self.depth) - page * self.panels)

    def cell_near(self, x: int, y: int) -> tuple[int, int]:
        page, line = divmod(max(0, y), self.page_height)
        panel, x = divmod(max(0, min(x, self.panels * self.panel_width - 1)), self.panel_width)
        line = max(0, min(line - self.heading, self.depth - 1))
        row = (x - self.name_width - 2) // self.cell_width
        place = (page * self.panels + panel) * self.depth + line
        return max(0, min(row, self.rows - 1)), self._column_near(place)

    def across(self, row: int, column: int, by: int) -> tuple[int, int]:
        """The cell `by` places across. Past the grid's last row comes the next panel's first."""
        panels, new_row = divmod(row + by, self.rows)
        panel = self._places[column] // self.depth + panels
        if not 0 <= panel * self.depth < len(self.rungs):
            return row, column
        return new_row, self._column_near(self._places[column] + panels * self.depth)

    def _column_near(self, place: int) -> int:
        """The grid's column that is nearest to a place, in the same panel."""
        panel = min(place, len(self.rungs) - 1) // self.depth
        return min(
            range(self.columns),
            key=lambda at: (self._places[at] // self.depth != panel, abs(self._places[at] - place)),
        )


def _rungs(groups: Sequence[str | None], depth: int) -> list[Rung]:
    rungs: list[Rung] = []
    for group, members in groupby(enumerate(groups), lambda it: it[1]):
        if group is not None:
            is_last_line = len(rungs) % depth == depth - 1
            rungs += [None, group] if is_last_line else [group]
        rungs += [column for column, _ in members]
    return rungs
