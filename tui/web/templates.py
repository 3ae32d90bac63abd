"""The templates, and the one way from a file into the page: through them, escaped."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import groupby, pairwise
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ...db.queries.courses import stretches
from ..render.blocks import Table
from ..render.charts import ChartBar, Curve, Point, Trace
from ..render.text import Piece, elided, inert, plain, runs

_TICKS = 5
_LONGEST_GAP = 1.5


class Templates:
    """The page's templates. `clean` is applied to the figures; task pages come already clean."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self.figures = _environment(lambda text: inert(clean(text)))
        self.task: Any = _environment(inert).get_template("task.html").module


def asset(name: str) -> tuple[Markup, str]:
    """A script or style sheet of ours, and the hash by which the page's policy allows it."""
    text = (files(str(__package__)) / "assets" / name).read_text(encoding="utf-8")
    return Markup(text), f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"


def _environment(clean: Callable[[str], str]) -> Environment:
    def finalize(value: object) -> object:
        return clean(value) if type(value) is str else value

    def text(piece: Piece | list[tuple[str, str]], address: str | None = None) -> Markup:
        """Styled text as HTML, perhaps as a link. A macro would take three times as long."""
        pieces = (
            _tag(style) % escape(clean(words)) if style else escape(clean(words))
            for words, style in (piece if isinstance(piece, list) else runs(piece))
        )
        html = "".join(pieces)
        return Markup(f'<a href="#{escape(address)}">{html}</a>' if address else html)

    environment = Environment(
        loader=PackageLoader(str(__package__), "assets"),
        autoescape=True,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda it: type(it).__name__,
        "by_kind": _by_kind,
        "text": text,
        "bar_columns": _bar_columns,
        "plain": plain,
        "elided": lambda name, width: elided(clean(name), width),
        "percent": lambda share: Markup(f"{share * 100:.1f}%"),
        "commas": lambda count: Markup(f"{count:,}"),
        "ticks": _ticks,
        "lines": _lines,
    }
    return environment


@cache
def _tag(style: str) -> str:
    name = escape(style.replace(".", "-"))
    return "<mark>%s</mark>" if style == "match" else f'<span class="{name}">%s</span>'


def _bar_columns(table: Table) -> set[int]:
    return {at for row in table.rows for at, it in enumerate(row.cells) if isinstance(it, ChartBar)}


def _by_kind(parts: Sequence[object]) -> Iterator[tuple[str, list[Any]]]:
    return ((kind.__name__, list(run)) for kind, run in groupby(parts, type))


def _ticks(curve: Curve) -> list[int]:
    first, last = int(curve.steps.low), int(curve.steps.high)
    if (
        len(points := curve.traces[0].points if curve.traces else ()) <= _TICKS + 1
        and not curve.title
    ):
        return [int(it.step) for it in points]
    rounds = (int(it.high or 0) - 1 for it in stretches(first, last, _TICKS))
    return [first, *(it for it in rounds if first + (last - first) / 10 < it <= last)]


def _lines(trace: Trace) -> list[list[Point]]:
    """A trace's unbroken lines. Smoothed points are evenly spaced, so a wider gap is a break."""
    points = trace.points
    if not points or trace.is_sparse or points[0].interval:
        return [list(points)] if points else []
    usual = min((b.step - a.step for a, b in pairwise(points)), default=0)
    lines = [[points[0]]]
    for before, point in pairwise(points):
        lines += [[]] if point.step - before.step > _LONGEST_GAP * usual else []
        lines[-1].append(point)
    return lines
