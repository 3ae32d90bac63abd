"""Joining the segments of an import into one file, in order and on two cores."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from ..engine import Connection
from ..ingest.manifest import Segment
from ..store.attach import attach
from ..store.writer import ROW_GROUP_ROWS, editing, with_enough_memory

_MOST_THREADS = 2  # more would not fit a writer's memory


def join_segments(folder: Path, segments: list[Segment], draft: Path, cores: int) -> None:
    """Join segments into a draft. The first becomes it, so only the others are written again."""
    first, *others = segments
    (folder / first.name).rename(draft)
    held = first.rows
    for segment in others:
        _append(folder / segment.name, segment.rows, draft, held, min(cores, _MOST_THREADS))
        held += segment.rows


@with_enough_memory
def _append(segment: Path, rows: int, draft: Path, held: int, threads: int) -> None:
    """Copy a segment to the end of a draft that held so many rows. A retry copies only the rest.

    An ordered insert uses one thread unless DuckDB is allowed gigabytes. So each thread copies a
    stretch in a transaction of its own, and these commit in turn.
    """
    # DuckDB holds notes on all that a connection has written, so each segment gets its own.
    with editing(draft, threads=threads) as connection, ExitStack() as stack:
        attach(connection, segment, "segment")
        [(count,)] = connection.execute("SELECT count(*) FROM draft.rollout_data").fetchall()
        size = math.ceil(rows / threads / ROW_GROUP_ROWS) * ROW_GROUP_ROWS
        starts = range(count - held, rows, size)
        cursors = [stack.enter_context(connection.cursor()) for _ in starts]

        def copy(cursor: Connection, start: int) -> Connection:
            return cursor.begin().execute(
                """INSERT INTO draft.rollout_data FROM segment.rollout_data
                   WHERE rowid >= $start AND rowid < $start + $size""",
                {"start": start, "size": size},
            )

        with ThreadPoolExecutor(threads) as pool:
            copied = list(pool.map(copy, cursors, starts))
        for cursor in copied:
            cursor.commit()
