"""A copy of a database in today's format. What was derived from its rollouts is worked out anew."""

import shutil
from collections.abc import Callable
from pathlib import Path

from ..diagnosis.causes import diagnose
from ..engine import connect, most_memory_mb
from ..store import migrations, schema
from ..store.attach import attach
from ..store.rows import WHOLE_ROLLOUT, Placing, Row, from_row, to_row
from ..store.writer import RowWriter, editing, with_enough_memory
from ..transcript import pair_calls

_BATCH_ROWS = 256
_PLACING = ("file", "run_from_file", "exported")


@with_enough_memory
def copy_as_current(
    path: Path, format: int, draft: Path, on_rows: Callable[[int], None] = lambda _: None
) -> None:
    """Copy a database to `draft` in today's format, keeping any tables that its user added."""
    shutil.copyfile(path, draft)
    if format == schema.FORMAT:
        return
    with editing(draft) as connection:  # by itself, so that the new table reuses the room
        connection.execute("DROP TABLE draft.rollout_data")
    with connect(f"{most_memory_mb()}MB") as old, editing(draft) as connection:
        connection.execute(schema.create_table("rollout_data", "draft.rollout_data"))
        connection.execute("UPDATE draft.about SET format = ?", [schema.FORMAT])
        attach(old, path, "old")
        old.execute(migrations.select(format, "old.main.rollout_data", (*_PLACING, *WHOLE_ROLLOUT)))
        with RowWriter(connection, draft) as writer:
            while batch := old.fetchmany(_BATCH_ROWS):
                for row in batch:
                    writer.append(_diagnosed_anew(row))
                on_rows(writer.rows)


def _diagnosed_anew(row: Row) -> schema.StoredRow:
    file, run_from_file, exported = row[: len(_PLACING)]
    rollout = from_row(row[len(_PLACING) :])
    assert rollout.identity
    exchanges = pair_calls(rollout.messages)
    diagnosis = diagnose(rollout, exchanges)
    stored = to_row(rollout, rollout.identity, exchanges, diagnosis, Placing(file, run_from_file))
    stored.exported = exported
    return stored
