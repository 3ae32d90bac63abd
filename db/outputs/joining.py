"""Joining the segments of an import into one file, in order and on several cores."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from ..engine import Connection
from ..ingest.manifest import Segment
from ..store.attach import attach
from ..store.writer import ROW_GROUP_ROWS, editing, with_enough_memory


def join_segments(folder: Path, segments: list[Segment], draft: Path) -> None:
    """The first segment becomes the draft, so only the others are written again."""
    first, *others = segments
    (folder / first.name).rename(draft)
    held = first.rows
    for segment in others:
        _append(folder / segment.name, segment.rows, draft, held)
        held += segment.rows


@with_enough_memory
def _append(segment: Path, rows: int, draft: Path, held: int) -> None:
    """Copy a segment to the end of a draft that held so many rows. A retry copies only the rest.

    An ordered insert uses one thread unless DuckDB is allowed gigabytes. So each thread copies a
    stretch in a transaction of its own, and these commit in turn.
    """
    # DuckDB holds notes on all that a connection has written, so each segment gets its own.
    with editing(draft) as connection, ExitStack() as cursors:
        attach(connection, segment, "segment")
        [(done, threads)] = connection.execute(
            "SELECT count(*) - ?, current_setting('threads') FROM draft.rollout_data", [held]
        ).fetchall()
        size = math.ceil(rows / threads / ROW_GROUP_ROWS) * ROW_GROUP_ROWS
        starts = {cursors.enter_context(connection.cursor()): at for at in range(done, rows, size)}

        def copy(cursor: Connection) -> Connection:
            return cursor.begin().execute(
                """INSERT INTO draft.rollout_data FROM segment.rollout_data
                   WHERE rowid >= $start AND rowid < $start + $size""",
                {"start": starts[cursor], "size": size},
            )

        with ThreadPoolExecutor(threads) as pool:
            copied = list(pool.map(copy, starts))
        for cursor in copied:
            cursor.commit()
