"""Rollouts that the open files hold more than once, and different ones that share an id."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from . import identity
from .rows import RunSql


class Duplicates(Struct):
    hidden: dict[str, int] = {}
    """For each table, how many of its rows repeat another."""
    clashing: dict[str, list[int]] = {}
    """For each table, the rows that need another id."""
    listed: str = ""
    """A query for the hidden and the clashing rows."""

    def visible_in(self, table: str) -> str:
        if table not in self.hidden:
            return "true"
        return (
            f"rowid NOT IN (SELECT row FROM ({self.listed}) WHERE part = '{table}' AND is_hidden)"
        )

    def id_in(self, table: str) -> str | None:
        """SQL for the column `id`, where it is not the stored one."""
        if rows := self.clashing.get(table):
            return f"if(rowid IN (SELECT unnest({rows})), {identity.OTHER_ID}, id)"
        return None


def find_duplicates(
    run: RunSql, keep: Callable[[str], str], selects: Mapping[str, str]
) -> Duplicates:
    """Find the repeated and clashing rows. An original beats an export, and a later file a former.

    `selects` has a query for each table's rows, with their rowids as `row`. `keep` puts a query's
    result in a table, and gives a query for that.
    """
    columns = ", ".join((*identity.FACTS, "exported", "tool_calls", "shape", "row"))
    rows = " UNION ALL ".join(
        f"SELECT '{table}' AS part, {rank} AS rank, {columns} FROM ({select})"
        for rank, (table, select) in enumerate(selects.items())
    )
    shared = keep(identity.shared_keys(rows))
    if not run(f"{shared} LIMIT 1"):
        return Duplicates()
    is_suspect = " OR ".join(f"{key} IN ({shared})" for key in identity.KEYS)
    listed = keep(
        f"""SELECT part, row, is_hidden FROM (
                SELECT *, row_number() OVER (
                    PARTITION BY same ORDER BY exported, coalesce(tool_calls, 0) DESC,
                    shape = 'none', own_key IS NULL, rank DESC, row DESC) > 1 AS is_hidden
                FROM ({identity.with_sameness(f"FROM ({rows}) WHERE {is_suspect}")}))
            QUALIFY is_hidden OR row_number() OVER (
                PARTITION BY hash(id), is_hidden ORDER BY exported, stated, same) > 1"""
    )
    return Duplicates(
        dict(run(f"SELECT part, count(*) {listed} WHERE is_hidden GROUP BY 1")),
        dict(run(f"SELECT part, list(row) {listed} WHERE NOT is_hidden GROUP BY 1")),
        listed,
    )
