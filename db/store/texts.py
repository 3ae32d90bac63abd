"""The one way to a rollout's long texts, whether in its row or in a store folder's block."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from ..engine import Connection
from ..rollout import Rollout
from .rows import WHOLE_ROLLOUT, Row, from_row
from .schema import COMPRESSED_COLUMNS
from .store import Store
from .text_blocks import Asked, Wanted, read_blocks

NamedParameters = Mapping[str, Any]

_PARAMETER = re.compile(r"\$(p\d+)")
_INSERTED_ROWS = 256


def parameters_in(sql: str, parameters: NamedParameters) -> dict[str, Any]:
    return {name: parameters[name] for name in _PARAMETER.findall(sql)}


def with_texts(
    store: Store,
    light: Sequence[str],
    texts: Sequence[str],
    where: str,
    parameters: NamedParameters,
    *,
    is_few: bool = False,
) -> Iterator[Row]:
    """For each rollout, these light columns and then these expressions on its `BLOCK_COLUMNS`.

    Unless they are few, the rows are streamed, and blocks are read by the cluster if there is one.
    """

    def rows(sql: str) -> Iterator[Row]:
        run = store.rows if is_few else store.stream
        return iter(run(sql, parameters_in(sql, parameters)))

    source = f"FROM rollout_data WHERE ({where})"
    if not store.light_tables:
        yield from rows(f"SELECT {', '.join((*light, *texts))} {source}")
        return
    if store.has_whole_tables:
        yield from rows(f"SELECT {', '.join((*light, *texts))} {source} AND block IS NULL")
    placing = ", ".join(("block", "block_row", *light))
    placed = rows(f"SELECT {placing} {source} AND block NOT NULL ORDER BY 1, 2")
    waiting = deque[list[Row]]()

    def wanted() -> Iterator[Wanted]:
        for block, alike in groupby(placed, itemgetter(0)):
            store.check_wanted()
            waiting.append(found := list(alike))
            yield block, [row[1] for row in found]

    columns = ", ".join(texts)
    asked = Asked(columns, "true", parameters_in(columns, parameters))
    for found in read_blocks(wanted(), asked, None if is_few else store.crew):
        yield from (own[2:] + text[1:] for own, text in zip(waiting.popleft(), found, strict=True))


def whole_rollouts(
    store: Store, where: str = "true", parameters: NamedParameters | None = None
) -> Iterator[Rollout]:
    return map(from_row, with_texts(store, *in_two(WHOLE_ROLLOUT), where, parameters or {}))


def in_two(columns: Sequence[str]) -> tuple[list[str], list[str]]:
    """These columns, parted into the light ones and the texts."""
    texts = [it for it in columns if it in COMPRESSED_COLUMNS]
    return [it for it in columns if it not in texts], texts


def search_into(
    store: Store, table: str, tests: Sequence[str], among: str, parameters: NamedParameters
) -> None:
    """Create a table of the `id` of each rollout that passes any test, and `s0`, `s1`… for each.

    Only the blocks that hold a rollout `among` those wanted are read.
    """

    def run(sql: str) -> list[Row]:
        return store.rows(sql, parameters_in(sql, parameters))

    names = [f"s{at}" for at in range(len(tests))]
    only, values = (f"({tests[0]})", ["true"]) if len(tests) == 1 else ("true", tests)
    flags = ", ".join(f"({sql}) AS {name}" for sql, name in zip(values, names, strict=True))
    # Without DISTINCT, DuckDB keeps the rows in order by scanning on one thread.
    found = f"SELECT DISTINCT id, {flags} FROM"
    if not store.light_tables:
        run(f"CREATE TABLE {table} AS {found} rollout_data WHERE {only}")
        return
    wanted = f"SELECT DISTINCT block FROM rollout_data WHERE block NOT NULL AND ({among})"
    blocks = sorted(block for (block,) in run(wanted))
    asked = Asked(flags, only, parameters_in(f"{flags} {only}", parameters))
    columns = ", ".join(f"{name} BOOLEAN" for name in names)
    run(f"CREATE OR REPLACE TEMP TABLE places (block VARCHAR, block_row INTEGER, {columns})")
    by_block = read_blocks(((it, None) for it in blocks), asked, store.crew)
    with closing(by_block), store.connection.appender("places") as appender:
        for block, rows in zip(blocks, by_block, strict=True):
            store.check_wanted()
            appender.append_rows([(block, *row) for row in rows])
    sql = f"SELECT id, {', '.join(names)} FROM rollout_data JOIN places USING (block, block_row)"
    if store.has_whole_tables:
        sql += f" UNION ALL {found} (FROM rollout_data WHERE block IS NULL) WHERE {only}"
    run(f"CREATE TABLE {table} AS {sql}")
    run("DROP TABLE places")


def copy_texts(
    store: Store, connection: Connection, table: str, where: str, parameters: NamedParameters
) -> None:
    """Give a connection a table of the texts that lie in blocks, by `block` and `block_row`."""
    columns = ", ".join(f"{name} VARCHAR" for name in COMPRESSED_COLUMNS)
    connection.execute(f"CREATE TEMP TABLE {table} (block VARCHAR, block_row INTEGER, {columns})")
    rows = with_texts(
        store,
        ["block", "block_row"],
        COMPRESSED_COLUMNS,
        f"block NOT NULL AND ({where})",
        parameters,
    )
    while batch := list(islice(rows, _INSERTED_ROWS)):
        with connection.appender(table) as appender:
            appender.append_rows(batch)


def joined_to_texts(rows: str, table: str) -> str:
    """A query for some light rows, whole, given the table of `copy_texts`."""
    texts = ", ".join(f"{table}.{name} AS {name}" for name in COMPRESSED_COLUMNS)
    return f"""SELECT light.* EXCLUDE (block, block_row) REPLACE ({texts})
               FROM ({rows}) AS light JOIN {table} USING (block, block_row)"""
