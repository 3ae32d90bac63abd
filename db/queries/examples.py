"""Which rollouts to show first, where there is no room for all."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from msgspec import Struct

from ..store.store import Store
from ..store.terms import IS_PASSED, REPEATS_KEY
from .selection import Query, Selection

_DRAW = "hash(label_key)"
"""An order that looks random, and is the same wherever the files lie."""
_AT_ONCE = 100
_MOST_CANDIDATES = 200_000


class Members(Struct):
    """Of a group of rollouts."""

    count: int
    ids: list[str]
    """Some of them."""


def members(
    store: Store,
    selection: Selection,
    groups: Sequence[Selection],
    most: int,
    among: Sequence[str] | None = None,
) -> list[Members]:
    """For each group, how many of the selected rollouts it has, and some of them, failures first.

    `among` narrows both to these ids.
    """
    found: list[Members] = []
    for first in range(0, len(groups), _AT_ONCE):
        query, batch = Query(store), groups[first : first + _AT_ONCE]
        flags = ", ".join(f"({query.where(it)}) AS in_{at}" for at, it in enumerate(batch))
        some = f"min_by(id, draw, {most})" if among is None else "list(id)"
        sums = ", ".join(
            f"count(*) FILTER (in_{at}), {some} FILTER (in_{at})" for at in range(len(batch))
        )
        only = "true" if among is None else query.among("id", among)
        row = query.row(
            f"""SELECT {sums} FROM (
                    SELECT id, ({_DRAW} >> 2)::BIGINT + ({IS_PASSED})::BIGINT * {2**62} AS draw,
                           {flags} {query.source(selection)} AND {only})"""
        )
        found += [Members(*it) for it in zip(row[::2], (it or [] for it in row[1::2]), strict=True)]
    return found


def by_interest(
    store: Store, selection: Selection, wanted: Sequence[Sequence[str]]
) -> Iterator[str]:
    """Ids: the labelled first, then the failures, and last the rest.

    Failures come in turns, one of each cause and model, and after each turn comes one from every
    list in `wanted`. A failure that has a passing repeat is followed by it.
    """
    query = Query(store)
    rows = query.rows(
        f"""WITH drawn AS (
                SELECT id, cause, subject, model, mode, {_DRAW} AS draw, label,
                       CASE WHEN label IS NOT NULL THEN 0 WHEN cause IS NOT NULL THEN 1 ELSE 2 END
                           AS tier,
                       arg_min(id, {_DRAW}) FILTER ({IS_PASSED})
                           OVER (PARTITION BY {REPEATS_KEY}) AS passing
                FROM (SELECT * {query.source(selection)})
                LEFT JOIN (SELECT id, min(label) AS label FROM label_data GROUP BY 1) USING (id)),
            of_subjects AS (
                SELECT *, row_number() OVER (PARTITION BY label, cause, model, mode, subject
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
