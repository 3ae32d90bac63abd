"""What the order of rewards within a group goes with: each component, and length."""

from collections.abc import Sequence

from msgspec import Struct

from ...filters.conditions import are_equal
from ...store.store import Store
from ...store.terms import REPEATS_KEY
from ..selection import Query, Selection, Slice
from .histories import MOST_COURSES, Figure, Trend

_MOST_REPEATS = 32
"""The most repeats taken from one group, as their pairs grow with the square."""
FEWEST_GROUPS = 20
_CLEAR_ERRORS = 3


class Factor(Struct, frozen=True):
    """Of the pairs of repeats that differ in reward, how much of a figure the better one has."""

    figure: Figure
    more: int
    same: int
    less: int
    is_clear: bool
    """Whether `more` and `less` differ by more than chance, with groups as the draws."""
    correlation: float | None
    """The figure's correlation with advantage, within groups."""

    @property
    def pairs(self) -> int:
        return self.more + self.same + self.less

    @property
    def lead(self) -> int:
        return abs(self.more - self.less)

    @property
    def overruled(self) -> int:
        """The pairs that go against its usual direction."""
        return min(self.more, self.less)


class Ranking(Struct):
    slice: Slice
    groups: int
    """How many groups have rewards that differ."""
    pairs: int
    factors: list[Factor]

    @property
    def decider(self) -> Factor | None:
        """The component that the order follows most often, if one of several does."""
        parts = [it for it in self.factors if it.figure.kind == "component"]
        parts.sort(key=lambda it: -it.lead)
        is_ahead = len(parts) > 1 and parts[0].lead > parts[1].lead and parts[0].is_clear
        return parts[0] if is_ahead else None


def rankings(store: Store, selection: Selection, trend: Trend) -> list[Ranking]:
    """A ranking for each course, leaving out validation unless there is nothing else."""
    every = [it.course for it in trend.histories]
    chosen = ([it for it in every if not it.is_validation] or every)[:MOST_COURSES]
    return [ranking(store, selection.within(it.slice), trend.factors) for it in chosen]


def ranking(store: Store, selection: Selection, figures: Sequence[Figure]) -> Ranking:
    query, places = Query(store), range(len(figures))
    of_group = "".join(
        f", count(d{at}) AS known{at}, sum((d{at} > 0)::INTEGER) AS more{at}, "
        f"sum((d{at} < 0)::INTEGER) AS less{at}"
        for at in places
    )
    of_all = "".join(
        f", [sum(known{at}), sum(more{at}), sum(less{at}), sum((more{at} - less{at}) ** 2)]"
        for at in places
    )
    groups, pairs, *counts = query.row(
        f"""SELECT count(*), coalesce(sum(pairs), 0) {of_all}
            FROM (SELECT count(*) AS pairs {of_group}
                  FROM ({pairs_sql(query, selection, figures)}) GROUP BY repeats_key)"""
    )
    factors: list[Factor] = []
    correlations = _correlations(query, selection, figures) if pairs else []
    for figure, found, correlation in zip(figures, counts, correlations, strict=False):
        if found[0]:
            known, more, less, squares = map(round, found)
            is_clear = groups >= FEWEST_GROUPS and abs(more - less) > _CLEAR_ERRORS * squares**0.5
            factors.append(Factor(figure, more, known - more - less, less, is_clear, correlation))
    return Ranking(selection.slice, groups, pairs, factors)


def pairs_sql(query: Query, selection: Selection, figures: Sequence[Figure]) -> str:
    """SQL for pairs of repeats that differ in reward. `dN` is the better one's lead in figure N."""
    leads = "".join(f", better.v{at} - worse.v{at} AS d{at}" for at in range(len(figures)))
    return f"""WITH scored AS MATERIALIZED (
                   {_values(query, selection, figures)}
                   QUALIFY row_number() OVER (PARTITION BY repeats_key ORDER BY hash(id))
                           <= {_MOST_REPEATS})
               SELECT repeats_key {leads}
               FROM scored AS better JOIN scored AS worse USING (repeats_key)
               WHERE better.score > worse.score
                     AND NOT {are_equal("better.score", "worse.score")}"""


def _values(query: Query, selection: Selection, figures: Sequence[Figure]) -> str:
    values = "".join(
        f", {it.as_number(query.bind)}::DOUBLE AS v{at}" for at, it in enumerate(figures)
    )
    return f"""SELECT {REPEATS_KEY} AS repeats_key, score {values}
               {query.source(selection)} AND score IS NOT NULL"""


def _correlations(
    query: Query, selection: Selection, figures: Sequence[Figure]
) -> list[float | None]:
    places = range(len(figures))
    of_group = ", ".join(
        f"regr_{it}(score, v{at}) AS {it}{at}" for at in places for it in ("sxy", "sxx", "syy")
    )
    pooled = ", ".join(
        f"sum(sxy{at}) / nullif(sqrt(sum(sxx{at}) * sum(syy{at})), 0)" for at in places
    )
    groups = f"SELECT {of_group} FROM ({_values(query, selection, figures)}) GROUP BY repeats_key"
    return list(query.row(f"SELECT {pooled} FROM ({groups})")) if figures else []
