"""Numbers and names as they are written on screen. What is unknown is a dash, never a zero."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...db.answer import Unverified, marked
from ...db.columns import Column, Unit
from ...db.file_notes import FileNotes
from ...db.jsontext import encode
from ...db.queries.catalog import Totals
from ...db.queries.selection import Range, Slice, known_column
from ...db.queries.tasks import Questions
from ...db.rollout import LARGEST_SHARE
from .text import one_line

UNKNOWN = "–"
NO_NAME = "(none)"
_NOISE = 1e-9
_SUMMING_ERROR = 1e-12
_NARROW_SHARES = 0.02
"""Scores that all lie within this would look alike as round percentages."""
_MOST_DIGITS = 14
_LONGEST_VALUE = 100_000
_HASH_SHOWN = 4
_QUESTION_SHOWN = 80
_LONGEST_GUESS = 60


@dataclass(frozen=True)
class Scale:
    """How a run's scores are written: as percentages, unless they clearly are not shares."""

    is_share: bool = True
    span: float = 0
    """The distance from the lowest score to the highest. A narrow one needs more decimals."""
    is_small: bool = False
    """Whether all the scores lie near zero."""
    has_pass_mark: bool = False
    """Whether the user gave `--pass-at`."""
    is_reward: bool = False
    """Whether the scores have no pass mark, so that `passed` and `failed` say nothing."""
    guessed: tuple[str, ...] = ()
    """The columns that were taken for the score by a guess."""
    names_options: bool = True
    """Whether advice may name options, which are of no use to a reader without rollscope."""

    def advice(self, fact: str, remedy: str) -> str:
        return f"{fact} {remedy}" if self.names_options else fact

    @classmethod
    def of(cls, totals: Totals, pass_at: float | None, file_notes: FileNotes) -> "Scale":
        scale = cls.spanning(totals.lowest_score or 0, totals.highest_score or 0)
        scale = replace(scale, guessed=file_notes.guessed_scores)
        if pass_at is None and totals.are_rewards:
            return replace(scale, is_share=False, is_reward=True)
        return replace(scale, has_pass_mark=pass_at is not None)

    @classmethod
    def spanning(cls, low: float, high: float) -> "Scale":
        largest = max(abs(low), abs(high))
        span = high - low if high - low > largest * _NOISE else 0
        return cls(largest <= LARGEST_SHARE, span, 0 < largest < _NARROW_SHARES)

    @property
    def noun(self) -> str:
        return "reward" if self.is_reward else "score"

    def score(self, value: float | None, decimals: int = 1) -> str:
        if value is None:
            return UNKNOWN
        if abs(value) < min(self.span, 1) * _SUMMING_ERROR:
            value = 0
        if not self.is_share:
            return number(value, max(2, decimals_for(self.span)))
        if self.is_small:
            return f"{number(value * 100)}%"
        if 0 < self.span < _NARROW_SHARES:
            return f"{number(value * 100, decimals_for(self.span * 100))}%"
        return percent(value, decimals)


def decimals_for(size: float, digits: int = 3) -> int:
    """The decimals that show so many digits of a figure of this size."""
    return digits - 1 - math.floor(math.log10(abs(size))) if 0 < abs(size) < math.inf else 0


def percent(value: float | None, decimals: int = 1) -> str:
    """A share as a percentage. Rounding never makes 100% or 0% of a share that is not."""
    if value is None:
        return UNKNOWN
    if abs(value) >= 1000:
        return number(value)
    # A mean's last bits depend on the order of its sum, and must not decide a tie.
    shown, step = round(round(value * 100, 9), decimals) + 0.0, 10**-decimals
    if shown == 100 and value < 1 - _NOISE:
        shown -= step
    if _NOISE < abs(value) < step / 100 * (1 - _NOISE):
        return f"{value * 100:.{2 if decimals else 1}g}%"
    return f"{shown:.{decimals}f}%"


def number(value: float | None, decimals: int = 2, digits: int = 4) -> str:
    """A number to so many decimals or digits, whichever shows more, less its closing zeros."""
    if value is None:
        return UNKNOWN
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits if abs(value) < 1 else 6}g}"
    decimals = max(decimals, decimals_for(value, digits))
    # 99.999 is not 100, but what float32 made of 100 is.
    while round(value, decimals) % 1 == 0 and decimals < decimals_for(value, 6):
        decimals += 1
    text = f"{value + 0.0:,.{max(0, min(decimals, decimals_for(value, _MOST_DIGITS)))}f}"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def part_score(value: float | None, decimals: int = 1) -> str:
    """One component's score: a percentage, unless it clearly is not a share."""
    return percent(value, decimals) if abs(value or 0) <= 1 else number(value)


def seconds(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:.1f}s" if 1 <= abs(value) < 100 or not value else f"{number(value, 1, 2)}s"


def dollars(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    if 0 < abs(value) < 0.00005:
        return f"${value:.1e}"
    return f"${value:.{max(4, decimals_for(value, 2))}f}" if abs(value) < 1 else f"${value:,.2f}"


WRITTEN: dict[Unit, Callable[[float | None], str]] = {
    "share": percent,
    "seconds": seconds,
    "dollars": dollars,
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def value_text(column: Column, value: Any, scale: Scale) -> str:
    """One rollout's value in a column."""
    if value is None or value == []:
        return UNKNOWN
    if isinstance(value, Unverified):
        return marked(value_text(column, value.value, scale))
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
    """A task's name or, for a hash, just enough to tell it by and how the question starts."""
    if not question:
        return one_line(task)
    return f"{task[:_HASH_SHOWN]} {question_text(question)}"


def question_text(question: str | None) -> str:
    return one_line(question or "", _QUESTION_SHOWN)


def slice_name(slice: Slice, questions: Questions | None = None) -> str:
    """A slice's name, as in `sim-hasty · Tool use · step 200`. Unknown parts are left out."""
    parts = (_part(name, value, questions or {}) for name, value in slice if value is not None)
    return " · ".join(parts) or NO_NAME


def steps_text(stretch: Range) -> str:
    """A stretch's first and last steps, as in `21–40`."""
    ends = (stretch.low or 0, (stretch.high or 0) - 1)
    return "–".join(dict.fromkeys(str(it) if isinstance(it, int) else f"{it:.0f}" for it in ends))


def _part(name: str, value: Any, questions: Questions) -> str:
    if name == "task" and value in questions:
        return task_label(value, questions[value])
    if isinstance(value, Range) and name == "checkpoint" and None not in (value.low, value.high):
        steps = steps_text(value)
        return f"steps {steps}" if "–" in steps else f"step {steps}"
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
    has_stretches = any(isinstance(it, Range) for it in values.get("checkpoint", ()))
    is_first_idle = ("task" in values and "env" in shared) or (has_stretches and "model" in shared)
    kept = 0 if is_first_idle else 1
    return [
        slice_name(it[:kept] + tuple(p for p in it[kept:] if p[0] not in shared), questions)
        for it in slices
    ]


def pass_rule(totals: Totals) -> str:
    """What decided who passed."""
    low, high = totals.lowest_pass_at, totals.highest_pass_at
    if low is None:
        return "passes as the source judged" if totals.own_verdicts else ""
    threshold = " to ".join(dict.fromkeys(f"{it:,.12g}" for it in (low, high)))
    return f"pass from {threshold}{', or as the source judged' if totals.own_verdicts else ''}"


def score_advice(totals: Totals, scale: Scale, *, in_brief: bool = False) -> str:
    """What is in doubt about the score, and what would settle it."""
    said = [_pass_mark_advice(totals, scale, in_brief)]
    if names := one_line(", ".join(scale.guessed), _LONGEST_GUESS):
        in_full = scale.advice(
            f"The score is a guess: {names}.", "Name it with --map score=COLUMN."
        )
        said = [f"score guessed ($): {names}"] if in_brief else [in_full, *said]
    return " ".join(filter(None, said))


def _pass_mark_advice(totals: Totals, scale: Scale, in_brief: bool) -> str:
    """A word on `--pass-at`, where the default mark judged scores on another scale."""
    if scale.is_reward:
        if in_brief:
            return "no --pass-at"
        return scale.advice(
            "These scores are rewards with no pass mark.", "Set one with --pass-at."
        )
    highest = totals.highest_by_default
    if scale.has_pass_mark or highest is None or highest <= LARGEST_SHARE:
        return ""
    if in_brief:
        return "pass from 1: see --pass-at"
    fact = f"Scores reach {number(highest)}, yet 1 or more passes."
    return scale.advice(fact, "Set the mark with --pass-at.")
