"""Failing rollouts, grouped by their cause."""

from collections import Counter

from msgspec import Struct

from ..diagnosis.result import CAUSES, Cause
from ..filters.conditions import IS_LABELLED
from ..store.store import Store
from .selection import Query, Selection, Slice, natural_key


class FailureGroup(Struct):
    cause: Cause
    subject: str | None
    """The field, component or tool."""
    example: str
    """The sentence of one of its rollouts."""
    count: int
    recovered: int
    labelled: int
    models: Counter[str | None]
    categories: Counter[str | None]

    @property
    def slice(self) -> Slice:
        return (("cause", self.cause), ("subject", self.subject))


def failure_groups(store: Store, selection: Selection) -> list[FailureGroup]:
    """Largest first."""
    query = Query(store)
    groups: dict[tuple[Cause, str | None], FailureGroup] = {}
    for cause, subject, model, category, example, count, recovered, labelled in query.rows(
        f"""SELECT cause, subject, model, category, max(why), count(*),
                   count(*) FILTER (recovered), count(*) FILTER ({IS_LABELLED})
            {query.source(selection)} AND cause IS NOT NULL
            GROUP BY ALL ORDER BY 6 DESC, 3, 4"""
    ):
        empty = FailureGroup(cause, subject, example or "", 0, 0, 0, Counter(), Counter())
        group = groups.setdefault((cause, subject), empty)
        group.count += count
        group.recovered += recovered
        group.labelled += labelled
        group.models[model] += count
        group.categories[category] += count
    rank = {cause: at for at, cause in enumerate(CAUSES)}
    return sorted(
        groups.values(),
        key=lambda group: (-group.count, rank.get(group.cause, 0), natural_key(group.subject)),
    )
