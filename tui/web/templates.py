"""The templates, and the one way from a file into the page: through them, escaped."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from itertools import groupby, pairwise
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rich.text import Text

from ...db.queries.courses import stretches
from ..render.charts import Curve, Point, Trace
from ..render.text import Piece, inert, plain

_TICKS = 5
_LONGEST_GAP = 1.5


class Templates:
    """`clean` is applied to every text of the figures. Task pages are made from clean values."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self.figures = _environment(lambda text: inert(clean(text)))
        self.task: Any = _environment(inert).get_template("task.html").module


def asset(name: str) -> tuple[Markup, str]:
    """A script or style sheet of ours, and the hash by which the page's policy allows it."""
    text = (files(__package__) / "assets" / name).read_text(encoding="utf-8")
    return Markup(text), f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"


def _environment(clean: Callable[[str], str]) -> Environment:
    def finalize(value: object) -> object:
        return clean(value) if type(value) is str else value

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
        "runs": _runs,
        "plain": plain,
        "percent": lambda share: Markup(f"{share * 100:.1f}%"),
        "commas": lambda count: Markup(f"{count:,}"),
        "ticks": _ticks,
        "lines": _lines,
    }
    return environment


def _by_kind(parts: Sequence[object]) -> Iterator[tuple[str, list[Any]]]:
    return ((kind.__name__, list(run)) for kind, run in groupby(parts, type))


def _runs(piece: Piece) -> list[tuple[str, str]]:
    """Its stretches of text, each with the name of a style. No two spans of ours overlap."""
    if not isinstance(piece, Text):
        return [(piece, "") if isinstance(piece, str) else piece]
    text, runs, at = piece.plain, list[tuple[str, str]](), 0
    for start, end, style in sorted(piece.spans, key=lambda it: it.start):
        if style and start >= at:
            runs += [(text[at:start], ""), (text[start:end], str(style))]
            at = end
    return [it for it in (*runs, (text[at:], "")) if it[0]]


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
    """Smoothed points are evenly spaced, so a wider gap between them is a break in the run."""
    points = trace.points
    if not points or trace.is_sparse or points[0].interval:
        return [list(points)] if points else []
    usual = min((b.step - a.step for a, b in pairwise(points)), default=0)
    lines = [[points[0]]]
    for before, point in pairwise(points):
        lines += [[]] if point.step - before.step > _LONGEST_GAP * usual else []
        lines[-1].append(point)
    return lines
