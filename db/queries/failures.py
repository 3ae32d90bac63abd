"""Failing rollouts, grouped by their cause or by any column."""

from collections import Counter
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from ..diagnosis.result import CAUSES
from ..filters.conditions import IS_LABELLED
from ..store.store import Store
from .catalog import Totals, totals
from .grouping import Grouping, dimensions_of, stretches_in
from .listing import Sort, ids_of
from .selection import Query, Selection, Slice, natural_order
from .signals import SignalFigures, signal_figures
from .tasks import Questions, questions_in

BY_CAUSE = ("cause", "subject")
OF_THE_MARK = ("right-but-failed", "low-component", "unknown")
"""The causes that say no more than that a score fell short of the pass mark."""
_HAS_FAILED = "cause IS NOT NULL"
_RANKS: dict[str, int] = {cause: at for at, cause in enumerate(CAUSES)}


class FailureGroup(Struct):
    slice: Slice
    example: str
    """The sentence of one of its rollouts."""
    count: int = 0
    recovered: int = 0
    labelled: int = 0
    unverified: int = 0
    """How many answers are unverified, where a judge's answer makes the group."""
    models: Counter[str | None] = field(default_factory=Counter)
    categories: Counter[str | None] = field(default_factory=Counter)
    causes: Counter[str | None] = field(default_factory=Counter)

    @property
    def is_by_cause(self) -> bool:
        return tuple(dict(self.slice)) == BY_CAUSE


class Failures(Struct):
    """All that a printed page says of the failures."""

    groups: list[FailureGroup]
    totals: Totals
    questions: Questions
    signals: list[SignalFigures]


def failures_of(
    store: Store, selection: Selection, by: str | None = None, *, are_rewards: bool = False
) -> Failures:
    """The failures in groups. Of rewards with no pass mark, only those with a fault count."""
    failing, counts = selection, totals(store, selection)
    if are_rewards:
        failing = at_fault(selection)
        counts = replace(counts, failing=totals(store, failing).failing)
    groups = failure_groups(store, failing, by)
    questions = questions_in(store, (group.slice for group in groups))
    return Failures(groups, counts, questions, signal_figures(store, selection))


def at_fault(selection: Selection) -> Selection:
    """The selection without the failures that rest on the pass mark alone."""
    return selection.also(" ".join(f"-cause={cause}" for cause in OF_THE_MARK))


def failure_groups(
    store: Store, selection: Selection, by: str | None = None, *, by_stretches: bool = True
) -> list[FailureGroup]:
    """The failures by a column, or else by cause and its subject, the largest group first."""
    query = Query(store)
    dimensions = BY_CAUSE if by is None else dimensions_of(by)
    stretches = stretches_in(store, selection) if by_stretches and by == "checkpoint" else None
    grouping = Grouping(query, dimensions, stretches=stretches)
    groups: dict[Slice, FailureGroup] = {}
    is_unverified = "false"
    if name := grouping.columns[0].question:
        doubted = f"SELECT id FROM answer_data WHERE is_unverified AND name = {query.bind(name)}"
        is_unverified = f"id IN ({doubted})"
    for (
        count,
        recovered,
        labelled,
        unverified,
        example,
        model,
        category,
        cause,
        *keys,
    ) in query.rows(
        f"""SELECT count(*), count(*) FILTER (recovered), count(*) FILTER ({IS_LABELLED}),
                   count(*) FILTER ({is_unverified}),
                   max(why), model, category, cause, {grouping.names}
            {grouping.source(selection)} AND {_HAS_FAILED}
            GROUP BY ALL ORDER BY 1 DESC, 6, 7, 8"""
    ):
        slice = grouping.slice(keys)
        group = groups.get(slice) or groups.setdefault(slice, FailureGroup(slice, example or ""))
        group.count += count
        group.recovered += recovered
        group.labelled += labelled
        group.unverified += unverified
        group.models[model] += count
        group.categories[category] += count
        group.causes[cause] += count
    return sorted(groups.values(), key=_order)


def failing_ids(store: Store, selection: Selection, sort: Sort, most: int | None) -> list[str]:
    return ids_of(store, selection, sort, most, _HAS_FAILED)


def _order(group: FailureGroup) -> tuple[Any, ...]:
    keys = dict(group.slice)
    return -group.count, _RANKS.get(keys.get("cause", ""), 0), natural_order(tuple(keys.values()))
