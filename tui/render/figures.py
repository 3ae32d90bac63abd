"""Numbers and names as they are written on screen. What is unknown is a dash, never a zero."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...db.columns import Column, Unit
from ...db.jsontext import encode
from ...db.queries.catalog import Totals
from ...db.queries.selection import Range, Slice, known_column
from ...db.queries.tasks import Questions
from .text import one_line

UNKNOWN = "–"
NO_NAME = "(none)"
_LARGEST_SHARE = 1.5
_LONGEST_VALUE = 100_000
_HASH_SHOWN = 4
_QUESTION_SHOWN = 80


@dataclass(frozen=True)
class Scale:
    """How a run's scores are written: as percentages, unless they clearly are not shares."""

    is_share: bool = True

    @classmethod
    def of(cls, totals: Totals) -> "Scale":
        return cls.spanning(totals.lowest_score or 0, totals.highest_score or 0)

    @classmethod
    def spanning(cls, low: float, high: float) -> "Scale":
        return cls(max(abs(low), abs(high)) <= _LARGEST_SHARE)

    def score(self, value: float | None, decimals: int = 1) -> str:
        return percent(value, decimals) if self.is_share else number(value)


def percent(value: float | None, decimals: int = 1) -> str:
    """Rounding never makes a perfect score, or a zero, of one that is not."""
    if value is None:
        return UNKNOWN
    if abs(value) >= 1000:
        return number(value)
    shown, step = round(value * 100, decimals) + 0.0, 10**-decimals
    if shown == 100 and value < 1 - 1e-9:
        shown -= step
    if shown == 0 and abs(value) > 1e-9:
        shown = step if value > 0 else -step
    return f"{shown:.{decimals}f}%"


def number(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


def seconds(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:.1f}s" if abs(value) < 100 else f"{number(round(value))}s"


def dollars(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    if 0 < abs(value) < 0.00005:
        return f"${value:.1e}"
    return f"${value:.4f}" if abs(value) < 1 else f"${value:,.2f}"


WRITTEN: dict[Unit, Callable[[float | None], str]] = {
    "share": percent,
    "seconds": seconds,
    "dollars": dollars,
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def value_text(column: Column, value: Any, scale: Scale) -> str:
    """One rollout's value in a column."""
    if value is None or value == []:
        return UNKNOWN
    if column.unit == "score":
        return scale.score(value)
    if column.unit in WRITTEN:
        return WRITTEN[column.unit](value)
    if column.kind == "names":
        return one_line(", ".join(value))
    if column.kind == "time":
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if column.kind == "number" and not column.groupable:
        return f"{value:,}" if isinstance(value, int) else number(value)
    return one_line(value if isinstance(value, str) else encode(value), _LONGEST_VALUE)


def task_label(task: str, question: str | None) -> str:
    """Its name or, for a hash, just enough of that to tell it by and how the question starts."""
    if not question:
        return one_line(task)
    return f"{task[:_HASH_SHOWN]} {question_text(question)}"


def question_text(question: str | None) -> str:
    return one_line(question or "", _QUESTION_SHOWN)


def slice_name(slice: Slice, questions: Questions | None = None) -> str:
    """`sim-hasty · Tool use · step 200`. An unknown part is left out."""
    parts = (_part(name, value, questions or {}) for name, value in slice if value is not None)
    return " · ".join(parts) or NO_NAME


def _part(name: str, value: Any, questions: Questions) -> str:
    if name == "task" and value in questions:
        return task_label(value, questions[value])
    if isinstance(value, Range):
        low, high = (it if it is None else f"{it:,.15g}" for it in (value.low, value.high))
        return f"<{high}" if low is None else f"≥{low}" if high is None else f"{low} to <{high}"
    if isinstance(value, bool):
        return f"{'' if value else 'not '}{known_column(name).key}"
    if isinstance(value, float):
        return f"{value:.12g}"
    return f"step {value}" if name == "checkpoint" else str(value)


def slice_names(slices: Sequence[Slice], questions: Questions | None = None) -> list[str]:
    """Names that tell the slices apart: what all share is left out, but for the first part."""
    values: dict[str, set[object]] = {}
    for slice in slices:
        for name, value in slice:
            values.setdefault(name, set()).add(value)
    shared = {name for name, found in values.items() if len(found) == 1} - {"run", "task"}
    kept = 0 if "task" in values and "env" in shared else 1
    return [
        slice_name(it[:kept] + tuple(p for p in it[kept:] if p[0] not in shared), questions)
        for it in slices
    ]


def pass_rule(totals: Totals) -> str:
    """What decided who passed."""
    low, high = totals.lowest_pass_at, totals.highest_pass_at
    if low is None:
        return "passes as the source judged" if totals.own_verdicts else ""
    threshold = number(low) if low == high else f"{number(low)} to {number(high)}"
    return f"pass from {threshold}" + ", or as the source judged" * bool(totals.own_verdicts)
