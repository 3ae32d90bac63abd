"""A grid's values as shades and figures, and its lines as text."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from ...db.columns import Column
from ...db.queries.grid import SHARE, Cell, Grid
from ...db.queries.selection import Range
from .figures import WRITTEN, Scale, decimals_for, number, percent, slice_name, steps_text
from .look import LEVELS, SHADE_SIGNS, Look
from .text import elided, joined, one_line, styled

ORDER_NAMES = {"name": "by name", "worst": "worst first", "disagreement": "most disagreement first"}

_RAMP = ("worst", "bad", "middling", "nearly", "best")
_SHARE_EDGES = (0.4, 0.2, 0.07, 0.02)
_TILE = "▇"
_FIGURE_WIDTH = 3
_COLUMNS_SAMPLED = 200


@dataclass(frozen=True)
class Shading:
    """How a grid's values become shades.

    Shares keep to fixed steps. Anything else is spread between the grid's best and worst.
    """

    is_share: bool
    worst: float
    best: float
    written: Callable[[float | None], str]
    is_score: bool = False
    edges: tuple[float, ...] = ()
    """The values between the shades, from the worst, where they are not spread evenly."""
    ramp: tuple[str, ...] = _RAMP
    lacks: str = "score"
    """What a cell without a value has none of."""

    @classmethod
    def of(cls, grid: Grid, scale: Scale) -> "Shading":
        metric = grid.metric
        is_of_scores = metric.name == "passed" or metric.unit in ("score", "part")
        lacks = "answer" if metric.question else "score" if is_of_scores else "value"
        return replace(cls._of(grid, scale), lacks=lacks)

    @classmethod
    def _of(cls, grid: Grid, scale: Scale) -> "Shading":
        metric, low, high = grid.metric, grid.low or 0, grid.high or 0
        shares = {"score": scale.is_share, "part": Scale.spanning(low, high).is_share}
        is_share = shares.get(metric.unit, metric.unit == "share")
        is_score = metric.name == "score"
        if not is_share:
            written = WRITTEN.get(metric.unit) or _aligned(grid)
        else:
            written = partial(scale.score if metric.unit == "score" else percent, decimals=0)
        if metric is SHARE:
            ramp = _RAMP if grid.spec.rows == "cause" and not scale.is_reward else LEVELS
            return cls(False, high, low, _share, edges=_SHARE_EDGES, ramp=ramp)
        if scale.is_reward and metric.unit in ("score", "part"):
            return cls(False, low, high, _aligned(grid), is_score, ramp=LEVELS)
        if metric.more_is_worse:
            return cls(False, high, low, written)
        return cls(is_share, *((0, 1) if is_share else (low, high)), written, is_score)

    def verdict(self, cell: Cell) -> str:
        """The sign of a cell that has verdicts in place of scores."""
        if not (self.is_score and cell.value is None and cell.judged):
            return ""
        return "✗" if cell.failing else "✓"

    def blank(self, cell: Cell) -> str:
        """The sign of a cell without a value. Only a missing score is put down to an error."""
        return self.verdict(cell) or (
            "!" if cell.unscored_failures and self.lacks == "score" else "?"
        )

    def shade(self, cell: Cell) -> str:
        if cell.value is None:
            return {"✓": "best", "?": "unknown"}.get(self.blank(cell), "worst")
        if self.edges:
            return self.ramp[sum(cell.value <= edge for edge in self.edges)]
        span = self.best - self.worst
        goodness = (cell.value - self.worst) / span if span else 1
        if not self.is_share:
            return self.ramp[max(0, min(4, int(goodness * 5)))]
        if goodness < 0:
            return "below"
        return (
            "best"
            if goodness >= 1 - 1e-9 and not cell.unscored_failures
            else _RAMP[min(3, int(goodness * 4))]
        )

    def steps(self) -> list[tuple[str, str]]:
        """Each shade, and what it stands for."""
        if self.is_share:
            return list(
                zip(
                    ("below", *_RAMP),
                    ("below 0", "<25%", "<50%", "<75%", "<100%", "100%"),
                    strict=True,
                )
            )
        if self.worst == self.best and not self.edges:
            return [(self.ramp[-1], self.written(self.best))]
        even = (self.worst + (self.best - self.worst) * at / 5 for at in range(1, 5))
        edges = [self.written(it) for it in self.edges or even]
        short, beyond = "<≥" if self.worst < self.best else ">≤"
        texts = [*(short + it for it in edges), beyond + edges[-1]]
        return list(zip(self.ramp, texts, strict=True))


def metric_title(metric: Column, scale: Scale) -> str:
    return f"mean {scale.noun}" if metric.name == "score" else one_line(metric.title)


def _share(value: float | None) -> str:
    return "<1%" if value and value < 0.01 else percent(value, 0)


def _aligned(grid: Grid) -> Callable[[float | None], str]:
    """Writes a grid's figures with as many decimals each, so that its ends tell their width."""
    decimals = max(1, decimals_for((grid.high or 0) - (grid.low or 0)))
    plain = partial(number, decimals=decimals, digits=3)
    cells = (it for column in grid.columns[:_COLUMNS_SAMPLED] for it in column.cells.values())
    used = (len(plain(value).partition(".")[2]) for value in {it.value for it in cells})
    padding = min(max(used, default=0), max(decimals, 2))

    def written(value: float | None) -> str:
        text = plain(value)
        if value is None or "e" in text or not padding:
            return text
        whole, _, fraction = text.partition(".")
        return f"{whole}.{fraction:0<{padding}}"

    return written


def cell_look(cell: Cell | None, shading: Shading, width: int, look: Look) -> tuple[str, str]:
    """A cell's text, of exactly this width, and its style."""
    if cell is None:
        return " " * width, "none"
    shade = shading.shade(cell)
    note = "•" if cell.labelled else "+" if cell.new else ""
    verdict = shading.verdict(cell)
    sign = shading.blank(cell) if cell.value is None else SHADE_SIGNS[shade]
    if width < _FIGURE_WIDTH:
        is_tiled, is_special = look.has_tiles and not look.is_ascii, bool(verdict) or sign in "✗?!"
        if note or is_special:
            text = note + (sign if is_special or not is_tiled else "")
            return text[:width].ljust(width), f"shade.{shade}"
        return (_TILE if is_tiled else sign) * width, f"tile.{shade}"
    figure = sign if cell.value is None else shading.written(cell.value)
    if shade == "best" and shading.is_share and width < 5:
        figure = sign
    elif len(figure) >= width or (shading.edges and width == _FIGURE_WIDTH):
        shorter = figure.rstrip("%s").lstrip("$").removeprefix("0") or "0"
        # Decimals that touched their neighbour's would read as one number.
        room = width - 1 if note or "." in shorter[1:] else width
        figure = shorter if len(shorter) <= room else sign
    return f"{figure:>{width - 1}}{note}".ljust(width), f"shade.{shade}"


def legend(grid: Grid, shading: Shading, look: Look) -> Text:
    def sample(shade: str, sign: str = "") -> tuple[str, str]:
        sign = sign or SHADE_SIGNS[shade]
        if sign in "✗?!":
            return sign, f"shade.{shade}"
        return _TILE if look.has_tiles and not look.is_ascii else sign, f"tile.{shade}"

    cells = [cell for column in grid.columns for cell in column.cells.values()]
    shades = {shading.shade(cell) for cell in cells if cell.value is not None}
    steps = [(sample(shade), text) for shade, text in shading.steps() if shade in shades]
    blanks = {shading.blank(it) for it in cells if it.value is None}
    others = {
        (("✓", "shade.best"), "passed"): "✓" in blanks,
        (("✗", "shade.worst"), "failed"): "✗" in blanks,
        (sample("unknown"), f"no {shading.lacks}"): "?" in blanks,
        (sample("worst", "!"), "error"): "!" in blanks,
        (("•", "accent"), "labelled"): any(it.labelled for it in cells),
        (("+", "accent"), "new"): any(it.new for it in cells),
    }
    steps += [entry for entry, is_used in others.items() if is_used]
    return joined([styled(sign, (f" {text}", "quiet")) for sign, text in steps], "  ")


def column_label(grid: Grid, column: int) -> str:
    """The label over a column. A task's environment is left out, as the preview gives it."""
    slice = grid.columns[column].slice
    if grid.spec.columns == "checkpoint" and (steps := slice[-1][1]) is not None:
        return steps_text(steps) if isinstance(steps, Range) else str(steps)
    named = slice if grid.spec.columns == "model" else slice[-1:]
    return one_line(slice_name(named, grid.questions), 200)


def labels_line(
    labels: list[tuple[int, str]], cell_width: int, width: int, *, are_steps: bool = False
) -> str:
    """Labels at their places. One that would run into another is left out, or cut if wide.

    A name that reaches over other cells is tied to its own by a corner.
    """
    line = ""
    for x, label in labels:
        label = elided(label, cell_width - 1 if cell_width > 6 else 16)
        if cell_len(label) >= cell_width + are_steps and not (
            cell_width <= 2 and label.isdecimal()
        ):
            label = f"┌{label}"
        elif cell_width > 2:
            label = " " * (cell_width - 1 - cell_len(label)) + label
        if (not line or x > cell_len(line)) and x + cell_len(label) <= width:
            line = set_cell_size(line, x) + label
    return line
