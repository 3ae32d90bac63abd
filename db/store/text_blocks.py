"""Reading the blocks that hold a store folder's texts: here, or on a cluster near them."""

import glob
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import duckdb
from msgspec import Struct

from ..engine import connect, is_out_of_memory, most_memory_mb, reason_for
from ..errors import RollscopeError
from ..locations import read_whole, stored_name
from ..remote.urls import is_remote
from ..workers.crew import Crew
from . import schema
from .folders import BLOCK_COLUMNS
from .rows import Row

_THREADS = 4
_BLOCKS_A_CALL = 16
_KEPT_BLOCKS = 16
_TYPED = ", ".join(f'"{name}"::{schema.COLUMNS[name]} AS "{name}"' for name in BLOCK_COLUMNS)

Wanted = tuple[str, list[int] | None]
"""A block, and its rows or None for all."""


class Asked(Struct, frozen=True):
    """What to select from each block, and of which rows, as SQL over the `BLOCK_COLUMNS`."""

    columns: str
    only: str
    parameters: Mapping[str, Any]


def read_blocks(wanted: Iterable[Wanted], asked: Asked, crew: Crew | None) -> Generator[list[Row]]:
    """For each block in order, its rows that meet the condition: their places, then the columns."""
    wanted = iter(wanted)
    if crew and crew.cluster:
        with closing(crew.hire(1)) as workers:
            calls = iter(lambda: list(islice(wanted, _BLOCKS_A_CALL)), [])
            futures = (workers.submit(_read_each, it, asked) for it in calls)
            yield from _in_order(futures, 2 * workers.count)
    else:
        with ThreadPoolExecutor(_THREADS) as threads:
            futures = (threads.submit(_read_each, [it], asked) for it in wanted)
            yield from _in_order(futures, _THREADS)


def _read_each(blocks: list[Wanted], asked: Asked) -> list[list[Row]]:
    return [_read_block(block, rows, asked) for block, rows in blocks]


def _in_order(futures: Iterator[Future[list[list[Row]]]], ahead: int) -> Iterator[list[Row]]:
    running = deque(islice(futures, ahead))
    while running:
        found = running.popleft().result()
        running.extend(islice(futures, 1))
        yield from found


def _read_block(block: str, rows: list[int] | None, asked: Asked) -> list[Row]:
    among = "true" if rows is None else "list_contains($rows, file_row_number)"
    try:
        with _as_local(block) as path, _engine().cursor() as cursor:
            found = cursor.execute(
                f"""SELECT file_row_number, {asked.columns}
                    FROM (SELECT file_row_number, {_TYPED}
                          FROM read_parquet($path, hive_partitioning = false) WHERE {among})
                    WHERE {asked.only} ORDER BY 1""",
                {
                    **asked.parameters,
                    "path": glob.escape(path),
                    **({} if rows is None else {"rows": rows}),
                },
            ).fetchall()
    except (OSError, duckdb.Error) as error:
        if is_out_of_memory(error):
            raise MemoryError from None
        reason = error.strerror if isinstance(error, OSError) else reason_for(error)
        raise RollscopeError(
            f"{stored_name(block)}: the store's texts cannot be read: {reason}; "
            "if they are lost, import into a new store"
        ) from None
    if rows is not None and asked.only == "true" and len(found) != len(rows):
        raise RollscopeError(f"{stored_name(block)}: a damaged rollscope store: rows are missing")
    return found


@lru_cache(maxsize=1)
def _engine() -> duckdb.DuckDBPyConnection:
    return connect(f"{most_memory_mb()}MB", threads=1)


@contextmanager
def _as_local(block: str) -> Iterator[str]:
    if not is_remote(block):
        Path(block).stat()
        yield block
        return
    with NamedTemporaryFile(prefix="rollscope-") as file:
        file.write(_fetched(block))
        file.flush()
        yield file.name


@lru_cache(maxsize=_KEPT_BLOCKS)
def _fetched(block: str) -> bytes:
    """A remote block's bytes. They can be kept, as a block never changes."""
    return read_whole(Path(block))
