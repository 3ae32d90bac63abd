"""Whether something that rollouts do is rewarded: those with it, set against their repeats."""

from collections.abc import Sequence

from msgspec import Struct

from ...filters.syntax import Filter, parse
from ...store.store import Store
from ...store.terms import REPEATS_KEY
from ..selection import Query, Selection
from .histories import Figure

_FEWEST_GROUPS = 10
_CLEAR_ERRORS = 3
_CUT_OFF = parse("signal:cut-off")
_OFTEN_CUT = 0.25


class Contrast(Struct, frozen=True):
    """A figure's means, in the groups that have rollouts both with and without."""

    having: float
    lacking: float
    sign: int
    """1 if it is clearly higher with, -1 if clearly lower, and else 0."""


class Payoff(Struct, frozen=True):
    advantage: float | None
    """The mean advantage of the rollouts that have it. None where they have no repeats."""
    contrasts: dict[Figure, Contrast]


def payoff(store: Store, selection: Selection, having: Filter, figures: Sequence[Figure]) -> Payoff:
    """Set the rollouts that match `having` against their repeats, which share prompt and step.

    Beside replies that were cut off, any closing words would look rewarded. So those are left out
    of the contrasts, unless what is looked at is itself often found in them.
    """
    query = Query(store)
    holders, is_cut = query.where(Selection(having)), query.where(Selection(_CUT_OFF))
    (share_cut,) = query.row(
        f"SELECT avg((({is_cut}) IS true)::INTEGER) {query.source(selection)} AND {holders}"
    )
    counts = "true" if (share_cut or 0) > _OFTEN_CUT else f"({is_cut}) IS NOT true"
    values = "".join(
        f", if({counts}, {it.as_number(query.bind)}, NULL) AS v{at}"
        for at, it in enumerate(figures)
    )
    means = "".join(
        f", avg(if(has, v{at}, NULL)) AS w{at}, avg(if(has, NULL, v{at})) AS o{at}"
        for at in range(len(figures))
    )
    contrasts = "".join(
        f", [count(w{at} - o{at}), avg(w{at} + 0 * o{at}), avg(o{at} + 0 * w{at}), "
        f"stddev_samp(w{at} - o{at})]"
        for at in range(len(figures))
    )
    advantage, *found = query.row(
        f"""SELECT sum(gain) FILTER (scored > 1) / sum(holders) FILTER (scored > 1) {contrasts}
            FROM (SELECT count(score) AS scored, count(if(has, score, NULL)) AS holders,
                         sum(if(has, score, NULL)) - holders * avg(score) AS gain {means}
                  FROM (SELECT {REPEATS_KEY} AS repeats_key, score,
                               ({holders}) IS true AS has {values}
                        {query.source(selection)})
                  GROUP BY repeats_key)"""
    )
    measured = {
        figure: _contrast(*sums)
        for figure, sums in zip(figures, found, strict=True)
        if sums[0] >= _FEWEST_GROUPS
    }
    return Payoff(advantage, measured)


def _contrast(groups: float, having: float, lacking: float, deviation: float) -> Contrast:
    gap = having - lacking
    is_clear = abs(gap) > max(_CLEAR_ERRORS * deviation / groups**0.5, 1e-9 * abs(having))
    return Contrast(having, lacking, (1 if gap > 0 else -1) if is_clear else 0)
