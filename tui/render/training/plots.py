"""Curves in characters that every terminal font has: blocks, in eighths of a line."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.text import Text

from ..charts import Axis

BLOCKS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Pen:
    """How a curve is drawn. Each pen can be told from the others without colour."""

    style: str
    signs: str
    """The signs for the heights within a line, from the lowest."""
    is_sparse: bool = False
    """Whether it marks the points alone, and not the line between them."""

    @property
    def sample(self) -> str:
        return self.signs[len(self.signs) // 2]


AREA = Pen("area", BLOCKS)
LINES = (Pen("code.number", "_─‾"), Pen("code.keyword", ".·˙"))
MARKS = (Pen("good", "○", is_sparse=True), Pen("code.removed", "×", is_sparse=True))


@dataclass(frozen=True)
class Stroke:
    pen: Pen
    values: dict[int, float]
    """The curve's value in each column of the plot."""


def plot(strokes: Sequence[Stroke], axis: Axis, width: int, height: int) -> list[Text]:
    """The lines of a plot, from the top down. Later strokes lie over earlier ones."""
    cells: list[list[tuple[str, ...]]] = [[(" ", AREA.style)] * width for _ in range(height)]
    # The top stays free, or it would run into the row above.
    eighths = height * len(BLOCKS) - min(height, len(BLOCKS) // 2)
    for stroke in strokes:
        pen, free_before = stroke.pen, width
        for x, value in reversed(stroke.values.items()):
            y, part = divmod(axis.place(value, eighths), len(BLOCKS))
            if pen is AREA:
                for below in range(y):
                    cells[below][x] = (BLOCKS[-1], pen.style)
                cells[y][x] = (BLOCKS[part], pen.style)
            elif x < free_before:
                is_on_area = cells[y][x][0] in BLOCKS[len(BLOCKS) // 2 :]
                sign = pen.signs[part * len(pen.signs) // len(BLOCKS)]
                cells[y][x] = (sign, pen.style, "on.area") if is_on_area else (sign, pen.style)
                free_before = x - pen.is_sparse
    return [_line(row) for row in reversed(cells)]


def _line(cells: list[tuple[str, ...]]) -> Text:
    """One line of a plot, from cells that each hold a sign and its styles."""
    line, start = Text("".join(cell[0] for cell in cells), end=""), 0
    for styles, alike in groupby(cell[1:] for cell in cells):
        end = start + len(list(alike))
        for style in styles:
            line.stylize(style, start, end)
        start = end
    return line
