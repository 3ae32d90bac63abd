"""The main figures of each model, or of any other grouping of rollouts."""

from typing import Any

from msgspec import Struct, field

from ..columns import METADATA, Column
from ..filters.conditions import are_equal
from ..filters.syntax import Filter
from ..stats import Estimate, Interval, PassK, Sample, estimate, pass_k, score_range, wilson
from ..store.store import Store
from ..store.terms import IS_JUDGED, IS_PASSED, REPEATS_KEY, SERIES, TASK, TASK_KEY
from .catalog import totals
from .grouping import Grouping, Stretches, dimensions_of
from .selection import Query, Selection, Slice, known_column

_OF_A_GROUP = (*TASK, *SERIES)
"""The columns by which choosing or grouping leaves every group of repeats whole."""
# Where groups are many, DuckDB is quicker with `if` than with FILTER.
_OUTCOME = f"""{REPEATS_KEY} AS of_repeats, count(score) AS scored,
    count(if({IS_JUDGED}, 1, NULL)) AS judged, count(if({IS_PASSED}, 1, NULL)) AS passed,
    {are_equal("min(score)", "max(score)")} AS equal"""
EXPENSES = f"""sum(cost_usd), count(cost_usd),
    sum(cost_usd) / nullif(count(cost_usd) FILTER ({IS_PASSED}), 0),
    quantile_cont(latency_s, [0.5, 0.95]), avg(tool_calls)"""
"""SQL for the fields of `Expenses`."""


class Expenses(Struct, frozen=True):
    cost_usd: float | None
    costed: int
    """The rollouts whose cost is known."""
    cost_per_pass_usd: float | None
    median_latency_s: float | None
    p95_latency_s: float | None
    mean_tool_calls: float | None


class Spread(Struct):
    """Whole groups of two or more judged repeats, by how they came out."""

    all_pass: int = 0
    all_fail: int = 0
    mixed: int = 0
    equal_scores: int = 0
    """The groups whose scores are all equal, and so give no gradient."""

    @property
    def count(self) -> int:
        return self.all_pass + self.all_fail + self.mixed


class Group(Struct):
    slice: Slice
    rollouts: int
    scored: int
    judged: int
    """The rollouts with a score, or with a verdict alone."""
    passed: int
    malformed: int
    errors: int
    unscored: int
    """The rollouts with neither a score nor an error."""
    scored_errors: int
    """The rollouts with both a score and an error."""
    mean_chars: float | None
    """The mean length of the rollouts that have a transcript."""
    expenses: Expenses
    tasks: int = 0
    scored_tasks: int = 0
    judged_tasks: int = 0
    score: Estimate | None = None
    pass_k: list[PassK] = []
    judged_repeats: int = 0
    """What `pass_k` rests on: more than `judged`, where some repeats are not selected."""
    spread: Spread = field(default_factory=Spread)
    scored_sets: int = 0
    """The groups of repeats with two or more scores, which alone can have equal ones."""

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.judged if self.judged else None

    @property
    def pass_rate_ci95(self) -> Interval | None:
        """The pass rate's interval, only where each task has one result, so all are independent."""
        return wilson(self.passed, self.judged) if 0 < self.judged == self.judged_tasks else None


def expenses_of(row: tuple[Any, ...]) -> Expenses:
    cost, costed, cost_per_pass, latencies, tool_calls = row
    median, p95 = latencies or (None, None)
    return Expenses(cost, costed, cost_per_pass, median, p95, tool_calls)


def sample_sql(value: str) -> str:
    """SQL for the fields of `Sample`. Unlike var_pop, covar_pop raises no error on overflow."""
    return f"count({value}), avg({value}), covar_pop({value}, {value}) * count({value})"


def bounds_of(store: Store) -> Interval:
    """The range of all scores: one that a filter hides could still have come up."""
    whole = totals(store, Selection())
    return score_range(whole.lowest_score, whole.highest_score)


def groups(
    store: Store,
    selection: Selection,
    by: str | None = None,
    *,
    bins: bool = True,
    stretches: Stretches | None = None,
) -> list[Group]:
    """Each group's figures, in natural order. Repeats count whole if any of them is selected."""
    query = Query(store)
    grouping = Grouping(query, dimensions_of(by), bins=bins, stretches=stretches)
    source = grouping.source(selection)
    size, bounds = grouping.size, bounds_of(store)
    found = {
        row[:size]: Group(grouping.slice(row[:size]), *row[size:-5], expenses=expenses_of(row[-5:]))
        for row in query.rows(
            f"""SELECT {grouping.names}, count(*), count(score),
                       count(if({IS_JUDGED}, 1, NULL)), count(if({IS_PASSED}, 1, NULL)),
                       count(if(status = 'malformed', 1, NULL)),
                       count(if(status = 'error', 1, NULL)),
                       count(if(score IS NULL AND status <> 'error', 1, NULL)),
                       count(score) FILTER (error IS NOT NULL), avg(chars), {EXPENSES}
                {source} GROUP BY ALL"""
        )
    }
    names = (*(column.name for column in grouping.columns), *_names_in(selection))
    whole = None
    if not all(name in _OF_A_GROUP for name in names):
        is_split = grouping.has_runs_apart
        everything = grouping.source(Selection()) if is_split else "FROM rollout_data"
        whole = _whole(grouping, everything, is_split=is_split)
    is_by_series = by is None and not (stretches and stretches.crowded)
    for row in query.rows(_over_tasks(grouping, source, whole, is_by_series=is_by_series)):
        # Between two queries, a run that is being followed may gain a group.
        if group := found.get(row[:size]):
            group.tasks, group.judged_tasks, group.scored_tasks = row[size:-3]
            mean, squares, outcomes = row[-3:]
            if group.scored_tasks:
                group.score = estimate(Sample(group.scored_tasks, mean, squares), bounds)
            group.pass_k, group.spread = _from_repeats(outcomes)
            group.scored_sets = sum(scored_sets for *_, scored_sets, _ in outcomes)
            group.judged_repeats = _judged_in(outcomes)
    if experiment := _experiment(grouping, selection):
        for row in query.rows(_over_tasks(grouping, source, experiment, is_by_series=is_by_series)):
            if group := found.get(row[:size]):
                group.pass_k, _ = _from_repeats(row[-1])
                group.judged_repeats = _judged_in(row[-1])
    return [found[values] for values in sorted(found, key=grouping.order)]


def _names_in(selection: Selection) -> list[str]:
    terms = (term.name if term.kind == "column" else "" for term in selection.filter.terms)
    return [*terms, *dict(selection.slice)]


def _whole(grouping: Grouping, source: str, *, is_split: bool) -> str:
    """The table `repeats` with the outcomes of all the repeats in `source`.

    With `is_split`, only those with the group's own keys count.
    """
    keys = grouping.aliases if is_split else []
    same = "".join(f" AND whole.{it} IS NOT DISTINCT FROM repeats.{it}" for it in keys)
    return f"""
        (SELECT {", ".join(f"repeats.{it}" for it in grouping.aliases)},
                scored, judged, passed, equal
         FROM (SELECT {grouping.names}, of_repeats FROM repeats) AS repeats
         JOIN (SELECT {", ".join([*keys, _OUTCOME])} {source} GROUP BY ALL) AS whole
         ON whole.of_repeats = repeats.of_repeats {same})"""


def _experiment(grouping: Grouping, selection: Selection) -> str | None:
    """Like `_whole`, within the runs or metadata values that are asked about; None if none is.

    These may tell apart two experiments on one model, whose passes must not be pooled.
    """
    terms = tuple(it for it in selection.filter.terms if it.column and _sets_apart(it.column))
    slice = tuple(it for it in selection.slice if _sets_apart(known_column(it[0])))
    is_split = any(map(_sets_apart, grouping.columns))
    if not (terms or slice or is_split):
        return None
    source = grouping.source(Selection(Filter(terms), slice))
    return _whole(grouping, source, is_split=is_split or grouping.has_runs_apart)


def _sets_apart(column: Column) -> bool:
    return column.name in ("run", "source", "started_at") or column.family is METADATA


def _over_tasks(grouping: Grouping, source: str, whole: str | None, *, is_by_series: bool) -> str:
    """SQL for each group's tasks, the sample of their means, and how its repeats came out."""
    names = grouping.names
    task_means = "FROM repeats"
    if not is_by_series:
        task_means = f"""FROM (SELECT {names}, task_key, sum(total) AS total, sum(scored) AS scored,
                                      sum(judged) AS judged
                               FROM repeats GROUP BY ALL)"""
    same_group = " AND ".join(
        f"means.{name} IS NOT DISTINCT FROM counts.{name}" for name in grouping.aliases
    )
    return f"""
        WITH repeats AS MATERIALIZED (
            SELECT {names}, {TASK_KEY} AS task_key, sum(score) AS total, {_OUTCOME}
            {source} GROUP BY ALL)
        SELECT means.*, counts.outcomes
        FROM (SELECT {names}, count(*), count(*) FILTER (judged > 0),
                     {sample_sql("(total / nullif(scored, 0))")}
              {task_means} GROUP BY ALL) AS means
        JOIN (SELECT {names}, list([judged, passed, equal, scored_sets, sets]) AS outcomes
              FROM (SELECT {names}, judged, passed, count(*) FILTER (scored > 1 AND equal) AS equal,
                           count(*) FILTER (scored > 1) AS scored_sets,
                           count(*) AS sets FROM {whole or "repeats"} GROUP BY ALL)
              GROUP BY ALL) AS counts ON {same_group}"""


def _judged_in(outcomes: list[list[int]]) -> int:
    return sum(judged * sets for judged, *_, sets in outcomes)


def _from_repeats(outcomes: list[list[int]]) -> tuple[list[PassK], Spread]:
    spread = Spread()
    counts: dict[tuple[int, int], int] = {}
    for judged, passed, equal, _, sets in sorted(outcomes):
        counts[judged, passed] = sets
        if judged > 1:
            if passed == judged:
                spread.all_pass += sets
            elif passed:
                spread.mixed += sets
            else:
                spread.all_fail += sets
            spread.equal_scores += equal
    return pass_k(counts), spread
