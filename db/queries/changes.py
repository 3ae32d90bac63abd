"""From each task's mean on two sides to a tested change, paired or not."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ..filters.conditions import are_equal
from ..stats import (
    Difference,
    Interval,
    Sample,
    Verdict,
    corrected_verdicts,
    difference,
    score_range,
    unpaired_difference,
)
from .group_figures import sample_sql
from .selection import natural_key

MEANS = f"""avg(score) FILTER (in_base) AS base, avg(score) FILTER (in_head) AS head,
    CASE WHEN {are_equal("base", "head")} THEN 0 ELSE head - base END AS change"""
"""SQL for a task's mean on each side, and the change between them."""
_RANGE = "min(least(base, head)), max(greatest(base, head))"
_PAIRED = f"""avg(base) FILTER (change IS NOT NULL), avg(head) FILTER (change IS NOT NULL),
    count(*) FILTER (change > 0), count(*) FILTER (change < 0), max(abs(change)),
    {sample_sql("change")}"""
_UNPAIRED = f"count(coalesce(base, head)), {sample_sql('base')}, {sample_sql('head')}"


class Change(Struct):
    """The change in mean score: over all the tasks compared, a category's, or a component's."""

    name: str | None
    tasks: int
    """Those scored on both sides or, unpaired, on either."""
    base_tasks: int
    head_tasks: int
    base: float
    head: float
    difference: Difference
    improved: int = 0
    regressed: int = 0
    verdict: Verdict = "unclear"
    """The verdict, corrected for testing the other categories or components too."""

    @property
    def fewest_tasks(self) -> int:
        return min(self.base_tasks, self.head_tasks)


def change_sql(paired: bool) -> str:
    """The SQL columns that `changes_of` takes, over rows of `MEANS` grouped by `part`."""
    return f"part, {_RANGE}, {_PAIRED if paired else _UNPAIRED}"


def changes_of(
    rows: Sequence[tuple[Any, ...]], paired: bool, bounds: Interval | None = None
) -> list[Change]:
    """The tested change of each part. Without `bounds`, each part has a scale of its own."""
    changes: list[Change] = []
    for name, low, high, *sums in rows:
        scale = bounds or score_range(low, high)
        found = (
            _paired(name, sums, scale)
            if paired
            else _unpaired(name, sums, Interval(low, high), scale)
        )
        changes += [found] if found else []
    verdicts = corrected_verdicts([change.difference for change in changes])
    for change, verdict in zip(changes, verdicts, strict=True):
        change.verdict = verdict
    return sorted(changes, key=lambda change: natural_key(change.name))


def _paired(name: str | None, sums: list[Any], bounds: Interval) -> Change | None:
    base, head, improved, regressed, largest, tasks, mean, squares = sums
    if not tasks:
        return None
    found = difference(Sample(tasks, mean, squares), largest, bounds)
    return Change(name, tasks, tasks, tasks, base, head, found, improved, regressed)


def _unpaired(name: str | None, sums: list[Any], seen: Interval, bounds: Interval) -> Change | None:
    base, head = Sample(*sums[1:4]), Sample(*sums[4:])
    if not (base.count and head.count):
        return None
    found = unpaired_difference(base, head, seen, bounds)
    return Change(name, sums[0], int(base.count), int(head.count), base.mean, head.mean, found)
