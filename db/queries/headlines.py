"""Figures that a harness stored, set against ours."""

import math
from collections import defaultdict

from msgspec import Struct

from ..file_notes import Headline
from ..store.store import Store
from ..store.terms import IS_JUDGED, IS_PASSED
from .selection import Query, Selection, Slice

_ROUNDED_BY = 5e-4
_SCOPE = ("run", "env", "model", "mode")


class Disagreement(Struct, frozen=True):
    headline: Headline
    ours: float | None
    reason: str

    @property
    def slice(self) -> Slice:
        return _scope(self.headline)


class _Sums(Struct):
    """Counts and totals of the rollouts of one run, env, model and mode."""

    run: str
    env: str | None
    model: str | None
    mode: str | None
    tasks: int
    rollouts: int
    scored: int
    judged: int
    passed: int
    total: float
    scored_tasks: int
    total_of_means: float
    total_of_means_with_zeros: float


def disagreements(store: Store, selection: Selection) -> list[Disagreement]:
    """The harness's figures that differ from ours, for whole runs that the selection touches."""
    found = store.remembered("disagreements", lambda: _disagreements(store))
    if not found or selection == Selection():
        return found
    query = Query(store)
    runs = {run for (run,) in query.rows(f"SELECT DISTINCT run {query.source(selection)}")}
    return [it for it in found if it.headline.run in runs]


def _disagreements(store: Store) -> list[Disagreement]:
    if not store.file_notes.headlines:
        return []
    scope = ", ".join(_SCOPE)
    runs: dict[str, list[_Sums]] = defaultdict(list)
    for row in store.rows(
        f"""SELECT {scope}, count(*), sum(rollouts), sum(scored), sum(judged), sum(passed),
                   sum(total), count(mean), coalesce(sum(mean), 0), sum(total / rollouts)
            FROM (SELECT {scope}, task, count(*) AS rollouts, count(score) AS scored,
                         count(*) FILTER ({IS_JUDGED}) AS judged,
                         count(*) FILTER ({IS_PASSED}) AS passed,
                         coalesce(sum(score), 0) AS total, avg(score) AS mean
                  FROM rollout_data GROUP BY ALL)
            GROUP BY ALL"""
    ):
        runs[row[0]].append(_Sums(*row))
    found: list[Disagreement | None] = []
    for headline in store.file_notes.headlines:
        wanted = _scope(headline)
        parts = [it for it in runs[headline.run] if all(getattr(it, n) == v for n, v in wanted)]
        found.append(_checked(headline, parts) if parts else None)
    return [it for it in found if it]


def _scope(headline: Headline) -> Slice:
    pairs = ((name, getattr(headline, name)) for name in _SCOPE)
    return tuple((name, value) for name, value in pairs if value is not None)


def _checked(headline: Headline, parts: list[_Sums]) -> Disagreement | None:
    """How a figure differs from ours, if it does. A way that reproduces it is the reason."""

    def ratio(above: str, below: str) -> float | None:
        count = sum(getattr(part, below) for part in parts)
        return sum(getattr(part, above) for part in parts) / count if count else None

    def is_stored(value: float | None) -> bool:
        return value is not None and math.isclose(value, headline.value, abs_tol=_ROUNDED_BY)

    unscored = sum(part.rollouts - part.scored for part in parts)
    zeros = f"it counts {unscored:,} without a score as zero"
    if headline.measure == "pass_rate":
        ours = ratio("passed", "judged")
        unjudged = sum(part.rollouts - part.judged for part in parts)
        ways = [(ratio("passed", "rollouts"), f"it counts {unjudged:,} without a score as failed")]
    else:
        ours = ratio("total_of_means", "scored_tasks")
        ways = [
            (ratio("total", "scored"), "it averages over rollouts, not over tasks"),
            (ratio("total", "rollouts"), zeros),
            (ratio("total_of_means_with_zeros", "tasks"), zeros),
        ]
    if is_stored(ours):
        return None
    reasons = (reason for value, reason in ways if is_stored(value))
    unknown = "these rollouts do not give it; some may be missing or rescored"
    return Disagreement(headline, ours, next(reasons, headline.method or unknown))
