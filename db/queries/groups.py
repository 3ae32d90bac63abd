"""The main figures of each model, or of any other grouping of rollouts."""

from typing import Any

from msgspec import Struct, field

from ..columns import SCORED_PASS, SERIES, TASK_KEY
from ..stats import Estimate, Interval, PassK, Sample, estimate, pass_k, score_range, wilson
from ..store.store import Store
from .catalog import totals
from .grouping import Grouping, dimensions_of
from .selection import Query, Selection, Slice, natural_order

TOOL_CALLS = "CASE WHEN has_transcript THEN tool_calls END"


class Expenses(Struct, frozen=True):
    cost_usd: float | None
    costed: int
    """The rollouts whose cost is known."""
    cost_per_pass_usd: float | None
    median_latency_s: float | None
    p95_latency_s: float | None
    mean_tool_calls: float | None


class Spread(Struct):
    """Sets of two or more scored repeats, by how they came out."""

    all_pass: int = 0
    all_fail: int = 0
    mixed: int = 0
    equal_scores: int = 0
    """Those that give no gradient."""

    @property
    def count(self) -> int:
        return self.all_pass + self.all_fail + self.mixed


class Group(Struct):
    slice: Slice
    rollouts: int
    scored: int
    passed: int
    malformed: int
    errors: int
    unscored: int
    """With neither a score nor an error."""
    scored_errors: int
    """With both."""
    expenses: Expenses
    tasks: int = 0
    scored_tasks: int = 0
    score: Estimate | None = None
    pass_k: list[PassK] = []
    spread: Spread = field(default_factory=Spread)

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None

    @property
    def pass_rate_ci95(self) -> Interval | None:
        """Only where each task has one result, so that the results are independent."""
        return wilson(self.passed, self.scored) if 0 < self.scored == self.scored_tasks else None


def expenses_sql(only: str = "true") -> str:
    """The fields of `Expenses`, over the rollouts that meet a condition."""
    cost = f"sum(cost_usd) FILTER ({only})"
    return f"""{cost}, count(cost_usd) FILTER ({only}),
        {cost} / nullif(count(cost_usd) FILTER ({only} AND {SCORED_PASS}), 0),
        quantile_cont(latency_s, [0.5, 0.95]) FILTER ({only}),
        avg({TOOL_CALLS}) FILTER ({only})"""


def expenses_of(row: tuple[Any, ...]) -> Expenses:
    cost, costed, cost_per_pass, latencies, tool_calls = row
    median, p95 = latencies or (None, None)
    return Expenses(cost, costed, cost_per_pass, median, p95, tool_calls)


def are_equal(one: str, other: str) -> str:
    """SQL for two scores that differ at most by the order in which they were added up."""
    return f"abs({one} - {other}) < 1e-12 * greatest(abs({one}), 1)"


def sample_sql(value: str) -> str:
    """The fields of `Sample`. Unlike var_pop, covar_pop raises no error when it overflows."""
    return f"count({value}), avg({value}), covar_pop({value}, {value}) * count({value})"


def bounds_of(store: Store) -> Interval:
    """The range of all scores: one that a filter hides could still have come up."""
    whole = totals(store, Selection())
    return score_range(whole.lowest_score, whole.highest_score)


def groups(
    store: Store, selection: Selection, by: str | None = None, *, bins: bool = True
) -> list[Group]:
    """In natural order."""
    query = Query(store)
    grouping = Grouping(query, dimensions_of(by), bins=bins)
    source = grouping.source(selection)
    size, bounds = grouping.size, bounds_of(store)
    found = {
        row[:size]: Group(grouping.slice(row[:size]), *row[size:-5], expenses=expenses_of(row[-5:]))
        for row in query.rows(
            f"""SELECT {grouping.names}, count(*), count(score), count(*) FILTER ({SCORED_PASS}),
                       count(*) FILTER (status = 'malformed'), count(*) FILTER (status = 'error'),
                       count(*) FILTER (score IS NULL AND status <> 'error'),
                       count(score) FILTER (error IS NOT NULL), {expenses_sql()}
                {source} GROUP BY ALL"""
        )
    }
    for row in query.rows(_over_tasks(grouping, source)):
        # Between two queries, a run that is being followed may gain a group.
        if group := found.get(row[:size]):
            group.tasks, group.scored_tasks, mean, squares, outcomes = row[size:]
            if group.scored_tasks:
                group.score = estimate(Sample(group.scored_tasks, mean, squares), bounds)
            group.pass_k, group.spread = _from_repeats(outcomes)
    return [found[values] for values in sorted(found, key=natural_order)]


def _over_tasks(grouping: Grouping, source: str) -> str:
    """For each group: its tasks, the sample of their means, and how its repeats came out."""
    names = grouping.names
    task_means = "FROM repeats"
    if tuple(grouping.keys) != SERIES:
        task_means = f"""FROM (SELECT {names}, task_key, sum(total) AS total, sum(scored) AS scored
                               FROM repeats GROUP BY ALL)"""
    same_group = " AND ".join(
        f"means.{name} IS NOT DISTINCT FROM counts.{name}" for name in names.split(", ")
    )
    return f"""
        WITH repeats AS MATERIALIZED (
            SELECT {grouping.names}, {TASK_KEY} AS task_key, hash({", ".join(SERIES)}) AS series,
                   sum(score) AS total, count(score) AS scored,
                   count(*) FILTER ({SCORED_PASS}) AS passed,
                   {are_equal("min(score)", "max(score)")} AS equal
            {source} GROUP BY ALL)
        SELECT means.*, counts.outcomes
        FROM (SELECT {names}, count(*), {sample_sql("(total / nullif(scored, 0))")}
              {task_means} GROUP BY ALL) AS means
        JOIN (SELECT {names}, list([scored, passed, equal, sets]) AS outcomes
              FROM (SELECT {names}, scored, passed, count(*) FILTER (equal) AS equal,
                           count(*) AS sets FROM repeats GROUP BY ALL)
              GROUP BY ALL) AS counts ON {same_group}"""


def _from_repeats(outcomes: list[list[int]]) -> tuple[list[PassK], Spread]:
    spread = Spread()
    counts: dict[tuple[int, int], int] = {}
    for scored, passed, equal, sets in sorted(outcomes):
        counts[scored, passed] = sets
        if scored > 1:
            spread.all_pass += sets * (passed == scored)
            spread.all_fail += sets * (passed == 0)
            spread.mixed += sets * (0 < passed < scored)
            spread.equal_scores += equal
    return pass_k(counts), spread
