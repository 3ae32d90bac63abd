"""The report's detail: scores by category and by component, and how they are distributed."""

from collections import Counter, defaultdict
from typing import Any

from msgspec import Struct

from ..filters.syntax import Filter, parse
from ..store.store import Store
from ..store.terms import TASK_KEY
from .catalog import Totals, shares_of_tasks
from .grouping import Grouping
from .selection import Query, Selection, Slice, natural_key

_BINS = 10
_ROLLOUTS_A_PASS = 300_000


class Breakdown(Struct):
    """Mean scores of each group, over the values of a dimension or over components."""

    dimension: str
    parts: list[str | None]
    means: dict[tuple[Slice, str | None], float | None]


class Bin(Struct, frozen=True):
    lowest: float
    highest: float
    rollouts: int

    @property
    def filter(self) -> Filter:
        if self.lowest == self.highest:
            return parse(f"score={self.lowest!r}")
        return parse(f"score>={self.lowest!r} score<={self.highest!r}")


def kind_of_task(store: Store) -> str:
    """The dimension that sorts tasks into kinds: their category, or else their environment."""
    has_categories = "SELECT 1 FROM rollout_data WHERE category IS NOT NULL LIMIT 1"
    return "category" if store.remembered("kinds", lambda: store.rows(has_categories)) else "env"


def by_category(query: Query, selection: Selection, grouping: Grouping) -> Breakdown:
    dimension = kind_of_task(query.store)
    scores = f"""SELECT {grouping.names}, {dimension} AS part, {TASK_KEY} AS task_key, score
                 {grouping.source(selection)}"""
    return _breakdown(query, grouping, dimension, scores)


def by_component(query: Query, selection: Selection, grouping: Grouping) -> Breakdown:
    scores = f"""
        SELECT {grouping.names}, it.name AS part, task_key, it.score
        FROM (SELECT {grouping.names}, {TASK_KEY} AS task_key, unnest(components) AS it
              {grouping.source(selection)})"""
    return _breakdown(query, grouping, "component", scores)


def histogram(store: Store, selection: Selection, of: Totals) -> list[Bin]:
    """The scores in tenths of their range. The two ends stand apart; empty bins are left out."""
    if of.lowest_score is None or of.highest_score is None:
        return []
    query = Query(store)
    low, high = query.bind(of.lowest_score), query.bind(of.highest_score)
    step = query.bind(of.highest_score / _BINS - of.lowest_score / _BINS)
    rows = query.rows(
        f"""SELECT min(score), max(score), count(*) {query.source(selection)} AND score IS NOT NULL
            GROUP BY score = {low}, score = {high}, floor((score - {low}) / nullif({step}, 0))
            ORDER BY 1"""
    )
    return [Bin(*row) for row in rows]


def _breakdown(query: Query, grouping: Grouping, dimension: str, scores: str) -> Breakdown:
    names = grouping.names
    sums: defaultdict[Any, float] = defaultdict(float)
    tasks: Counter[Any] = Counter()
    for share in shares_of_tasks(query.store, _ROLLOUTS_A_PASS, "task_key"):
        for *group, part, total, count in query.rows(
            f"""SELECT {names}, part, coalesce(sum(mean), 0), count(mean)
                FROM (SELECT {names}, part, task_key, avg(score) AS mean FROM ({scores})
                      WHERE {share} GROUP BY ALL)
                GROUP BY ALL"""
        ):
            key = (grouping.slice(tuple(group)), part)
            sums[key] += total
            tasks[key] += count
    means = {key: sums[key] / count if count else None for key, count in tasks.items()}
    return Breakdown(dimension, sorted({part for _, part in means}, key=natural_key), means)
