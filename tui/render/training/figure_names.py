"""What the figures and courses of a training run are called, and how their values are written."""

from collections.abc import Callable

from ....db.queries.selection import Range, Slice, known_column
from ....db.queries.training.histories import Figure, Trend
from ..figures import UNKNOWN, WRITTEN, Scale, decimals_for, percent, slice_name, slice_names
from ..text import one_line

Writer = Callable[[float | None], str]

_NAMES = {"score": "reward", "chars": "characters", "flat": "flat groups", "unscored": "no score"}


def figure_name(figure: Figure) -> str:
    name = _NAMES.get(figure.kind) or one_line(figure.name)
    return f'"{name}"' if figure.kind == "phrase" else name


def stretch_name(stretch: Range) -> str:
    return slice_name((("checkpoint", stretch),))


def course_names(trend: Trend) -> dict[Slice, str]:
    """Each course's name, without the model where all share it and differ in something else."""
    slices = [it.course.slice for it in trend.histories]
    names = slice_names(slices)
    if len({it[0] for it in slices}) == 1 and slices[1:]:
        names = [slice_name(it[1:]) if any(v for _, v in it[1:]) else "training" for it in slices]
    names = [" · ".join(dict.fromkeys(name.split(" · "))) for name in names]
    return {slice: one_line(name) for slice, name in zip(slices, names, strict=True)}


def writer_for(figure: Figure, trend: Trend, scale: Scale) -> Writer:
    """A function that writes a figure's values briefly, and all in one way."""
    if figure.kind == "score":
        return (lambda it: scale.score(it, 0)) if scale.is_share else rounded
    if figure.kind == "chars":
        return lambda value: UNKNOWN if value is None else f"{value:,.0f}"
    if figure.kind == "component":
        means = (it.mean for history in trend.histories for it in history.sums.get(figure, ()))
        return share if scale.is_share and all(0 <= (it or 0) <= 1 for it in means) else rounded
    if figure.kind == "column" and figure not in trend.shares:
        return WRITTEN.get(known_column(figure.name).unit, rounded)
    return share


def share(value: float | None) -> str:
    return percent(value, 1 if value and abs(value) < 0.0995 else 0)


def rounded(value: float | None, digits: int = 3) -> str:
    if value is None:
        return UNKNOWN
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    return f"{value + 0.0:,.{max(decimals_for(value, digits), 0)}f}"
