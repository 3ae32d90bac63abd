"""Rollouts in order: the one sorted query behind `ls`, lists and queues."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..columns import Column
from ..store.store import Store
from ..store.terms import SERIES, TASK
from .selection import Query, Selection, known_column, naturally

Sort = Sequence[str]
"""Names of columns. One that starts with `-` runs from high to low."""

_BY_TASK = ("env", naturally("task"), "task", *SERIES, "run", "rollout")
"""SQL that brings like rollouts together, and is quick to sort by."""
_BY_SERIES = (*SERIES, *TASK, "run", "rollout", "source")


def listed(
    store: Store, selection: Selection, names: Sequence[str], sort: Sort, limit: int | None
) -> Iterator[dict[str, Any]]:
    """The values of these columns, for each rollout."""
    query, columns = Query(store), [known_column(name) for name in names]
    sql = _sorted(query, query.where(selection), columns, [*sort, *_BY_SERIES])
    for row in query.stream(_limited(sql, limit)):
        yield {it.name: it.from_listed(value) for it, value in zip(columns, row, strict=True)}


def ids_of(
    store: Store, selection: Selection, sort: Sort = (), most: int | None = None, only: str = "true"
) -> list[str]:
    """The ids of the selected rollouts, sorted. `only` is a further condition, in SQL."""
    query = Query(store)
    where = f"{query.where(selection)} AND {only}"
    sql = _sorted(query, where, [known_column("id")], sort, _BY_TASK)
    return [id for (id,) in query.rows(_limited(sql, most))]


def _limited(sql: str, most: int | None) -> str:
    return sql if most is None else f"{sql} LIMIT {most:d}"


def _sorted(
    query: Query, where: str, columns: Sequence[Column], sort: Sort, ties: Sequence[str] = ()
) -> str:
    """The sorted query. One with `ties` to break is for a screen, so it uses quicker keys."""
    # Before any join, DuckDB works a key out once for each value; after it, for each row.
    early: list[str] = []
    order: list[str] = []
    needed = list(columns)

    def add(key: str, direction: str, *, is_early: bool) -> None:
        if is_early:
            early.append(f"{key} AS key_{len(early)}")
            key = f"key_{len(early) - 1}"
        order.append(f"{key} {direction} NULLS LAST")

    for written in dict.fromkeys(sort):
        column = known_column(written.removeprefix("-"))
        needed.append(column)
        for key in _sort_keys(query, column, is_quick=bool(ties)):
            add(key, "DESC" if written.startswith("-") else "ASC", is_early=not column.join)
    for key in ties:
        add(key, "ASC", is_early=True)
    return f"""SELECT {", ".join(column.as_listed(query.bind) for column in columns)}
               FROM (SELECT *, {", ".join(early)} FROM rollout_data WHERE {where})
               {query.joins(needed)} ORDER BY {", ".join(order)}"""


def _sort_keys(query: Query, column: Column, *, is_quick: bool) -> list[str]:
    """SQL to sort a column by. With `is_quick`, only a closing number in prose goes by size."""
    sql = column.sql(query.bind)
    if column.kind in ("number", "flag", "time"):
        return [sql]
    if column.kind == "names":
        return [naturally(f"array_to_string({sql}, ' ')")]
    if column.is_prose and is_quick:
        return [f"lower(rtrim({sql}, '0123456789'))", f"strlen({sql})", sql]
    return [column.as_number(query.bind), naturally(sql)]
