"""Which rollouts to show first, where there is no room for all."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from msgspec import Struct

from ..store.store import Store
from ..store.terms import IS_PASSED, REPEATS_KEY
from .selection import Query, Selection, Slice

_DRAW = "hash(label_key)"
"""An order that looks random, and is the same wherever the files lie."""
_MOST_CANDIDATES = 200_000


RolloutSet = Selection | Sequence[str]
"""The rollouts that a selection takes, or those with these ids."""


class Members(Struct):
    examples: list[str] = []
    """The ids of a few, failures first."""
    tasks: int = 0
    first_tasks: list[str] = []
    counts: dict[Slice, int] = {}
    """How many rollouts it has: in all, by model, by category and by both."""


class Membership:
    """Which of the selected rollouts are in each of some groups."""

    def __init__(self, store: Store, selection: Selection, groups: Sequence[RolloutSet]) -> None:
        query = Query(store)
        tests = (
            query.where(it) if isinstance(it, Selection) else query.among("id", it) for it in groups
        )
        places = (f"if({test}, {at}, NULL)" for at, test in enumerate(tests))
        sql = f"""SELECT id, task, model, category,
                         ({_DRAW} >> 2)::BIGINT + ({IS_PASSED})::BIGINT * {2**62} AS draw,
                         list_filter([{", ".join(places)}]::INTEGER[],
                                     lambda it: it IS NOT NULL) AS places
                  {query.source(selection)}"""
        self._store, self._groups = store, len(groups)
        self._table = f"(SELECT *, unnest(places) AS place FROM {query.kept_table(object(), sql)})"

    def members(self, examples: int, tasks: int) -> list[Members]:
        """Each group's examples, tasks and counts, in the order of the groups."""
        found = [Members() for _ in range(self._groups)]
        for place, *facts in self._store.rows(
            f"""SELECT place, min_by(id, draw, {examples}), count(DISTINCT task),
                       min(DISTINCT task, {tasks}) FROM {self._table} GROUP BY 1"""
        ):
            found[place] = Members(*facts)
        sql = f"SELECT place, model, category, count(*) FROM {self._table} GROUP BY ALL"
        for place, model, category, count in self._store.rows(f"{sql} ORDER BY ALL"):
            counts, both = found[place].counts, (("model", model), ("category", category))
            for slice in ((), both[:1], both[1:], both):
                counts[slice] = counts.get(slice, 0) + count
        return found

    def among(self, ids: Sequence[str]) -> list[list[str]]:
        """For each group, those of these ids that it has."""
        query = Query(self._store)
        sql = f"SELECT place, list(id) FROM {self._table} WHERE {query.among('id', ids)} GROUP BY 1"
        found = dict(query.rows(sql))
        return [found.get(at, []) for at in range(self._groups)]


def by_interest(
    store: Store, selection: Selection, wanted: Sequence[Sequence[str]]
) -> Iterator[str]:
    """The selected ids: the labelled first, then the failures, and last the rest.

    Failures come in turns, one of each cause and model, and after each turn comes one from every
    list in `wanted`. A failure that has a passing repeat is followed by it.
    """
    query = Query(store)
    rows = query.rows(
        f"""WITH drawn AS (
                SELECT id, cause, subject, model, mode, category, {_DRAW} AS draw, label,
                       CASE WHEN label IS NOT NULL THEN 0 WHEN cause IS NOT NULL THEN 1 ELSE 2 END
                           AS tier,
                       arg_min(id, {_DRAW}) FILTER ({IS_PASSED})
                           OVER (PARTITION BY {REPEATS_KEY}) AS passing
                FROM (SELECT * {query.source(selection)})
                LEFT JOIN (SELECT id, min(label) AS label FROM label_data GROUP BY 1) USING (id)),
            of_subjects AS (
                SELECT *, row_number() OVER (
                    PARTITION BY label, cause, model, mode, subject, category
                    ORDER BY draw, id) AS of_subject
                FROM drawn),
            of_models AS (
                SELECT *, row_number() OVER (PARTITION BY label, cause, model, mode
                                             ORDER BY of_subject, draw, id) AS turn
                FROM of_subjects)
            SELECT id, if(cause IS NULL, NULL, passing), tier, turn FROM of_models
            ORDER BY tier, turn,
                     row_number() OVER (PARTITION BY label, cause, turn ORDER BY draw, id), draw, id
            LIMIT {_MOST_CANDIDATES}"""
    )
    passing = {id: repeat for id, repeat, *_ in rows if repeat}
    labelled = [id for id, _, tier, _ in rows if tier == 0]
    turns: dict[int, list[str]] = {}
    for id, _, tier, turn in rows:
        if tier == 1:
            turns.setdefault(turn, []).append(id)
    mixed = chain.from_iterable(zip_longest(turns.values(), zip_longest(*wanted), fillvalue=()))
    others = chain(chain.from_iterable(mixed), (id for id, *_ in rows))
    paired = (one for id in others if id for one in (id, passing.get(id)))
    seen: set[str] = set()
    for id in chain(labelled, map(passing.get, labelled), paired):
        if id and id not in seen:
            seen.add(id)
            yield id
