"""The groups of a stretch of training: each prompt's repeats at one checkpoint."""

from typing import Literal

from msgspec import Struct

from ...filters.conditions import ARE_FLAT
from ...store.store import Store
from ...store.terms import CELL, REPEATS_KEY
from ..selection import Query, Selection, Slice
from ..tasks import questions_of
from .histories import Figure
from .ranking import pairs_sql

GroupOrder = Literal["spread", "lowest", "longest", "step"]

_ORDERS: dict[GroupOrder, str] = {
    "spread": "round(stddev_pop(score), 9) DESC",
    "lowest": "round(avg(score), 9)",
    "longest": "avg(chars) DESC",
    "step": "checkpoint",
}


class Repeats(Struct):
    slice: Slice
    rollouts: int
    matching: int
    scores: list[float]
    """The scores, from the highest down."""
    is_flat: bool
    chars: float | None
    signals: list[str]
    question: str | None = None


class GroupList(Struct):
    groups: list[Repeats]
    total: int
    """How many there are, listed or not."""


class Against(Struct, frozen=True):
    """The groups in which a rollout ranks above one with more of a figure; or, for -1, less."""

    figure: Figure
    sign: int
    slice: Slice
    """The slice of the course."""


def batch(
    store: Store, selection: Selection, order: GroupOrder, most: int, against: Against | None = None
) -> GroupList:
    """The groups with a selected rollout, each with all its repeats."""
    query = Query(store)
    whole = Selection(slice=selection.slice)
    only = ""
    if against:
        pairs = pairs_sql(query, selection, [against.figure])
        keys = f"SELECT repeats_key FROM ({pairs}) WHERE d0 * {against.sign} < 0"
        only = f"AND {REPEATS_KEY} IN ({keys})"
    rows = query.rows(
        f"""SELECT {", ".join(CELL)}, count(*) OVER (), count(*),
                   count(*) FILTER ({query.where(selection)}) AS matching,
                   coalesce(list(score ORDER BY score DESC) FILTER (score IS NOT NULL), []),
                   {ARE_FLAT}, avg(chars),
                   list_sort(list_distinct(flatten(list(
                       list_transform(signals, lambda it: it.name)))))
            {query.source(whole)} {only} GROUP BY {", ".join(CELL)} HAVING matching > 0
            ORDER BY {_ORDERS[order]} NULLS LAST, checkpoint, env, task LIMIT {query.bind(most)}"""
    )
    size = len(CELL)
    own_run = tuple(pair for pair in selection.slice if pair[0] == "run")
    questions = questions_of(store, (row[size - 1] for row in rows))
    groups = [
        Repeats(
            (*zip(CELL, row, strict=False), *own_run),
            *row[size + 1 :],
            question=questions.get(row[size - 1]),
        )
        for row in rows
    ]
    return GroupList(groups, rows[0][size] if rows else 0)
