"""The one place where a database is opened for writing."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from ..engine import Connection, connect, literal
from ..findings import Findings
from ..jsontext import encode
from . import schema
from .rows import Row

ROW_GROUP_ROWS = 2048
_BATCH_BYTES = 16 << 20


@contextmanager
def editing(path: Path) -> Iterator[Connection]:
    """A connection with `path`, a file that nobody else can see yet, attached as `draft`."""
    is_new = not path.exists()
    connection = connect()
    spill = path.with_name(path.name + ".spill")
    try:
        connection.execute(f"SET temp_directory = {literal(spill)}")
        # Small row groups make fetching one transcript cheap, and DuckDB does not remember their
        # size. The storage version lets older clients read the file.
        options = f"ROW_GROUP_SIZE {ROW_GROUP_ROWS}, STORAGE_VERSION 'v1.4.0'"
        connection.execute(f"ATTACH {literal(path)} AS draft (TYPE duckdb, {options})")
        connection.execute("BEGIN")
        if is_new:
            _create(connection)
        yield connection
        connection.execute("COMMIT")
        connection.execute("CHECKPOINT draft")
    finally:
        connection.close()
        shutil.rmtree(spill, ignore_errors=True)


def _create(connection: Connection) -> None:
    connection.execute("USE draft")
    for name in schema.TABLES:
        connection.execute(schema.create_table(name))
    connection.execute("INSERT INTO about VALUES (?, '{}')", [schema.FORMAT])
    connection.execute("USE memory")


def finish(connection: Connection, findings: Findings) -> None:
    """Make the draft a file to hand to the user: with its findings, and views for any client."""
    connection.execute("UPDATE draft.about SET findings = ?", [encode(findings)])
    for name, query in schema.VIEWS.items():
        connection.execute(f"CREATE OR REPLACE VIEW draft.{name} AS {query}")


def put_in_place(draft: Path, path: Path) -> None:
    """Rename a finished file, so that a kill or a power cut leaves the old one or the new."""
    with draft.open("rb") as stream:
        os.fsync(stream.fileno())
    with suppress(FileNotFoundError):
        shutil.copymode(path, draft)
    draft.replace(path)


class RowWriter:
    """Appends rows to a draft. DuckDB compresses each batch while Python makes the next."""

    def __init__(self, connection: Connection) -> None:
        self.rows = 0
        self.text_bytes = 0
        self._connection = connection
        self._batch: list[Row] = []
        self._flushed_bytes = 0
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None
        staged = [
            f'"{name}" {"VARCHAR" if name in schema.NESTED_COLUMNS else kind}'
            for name, kind in schema.COLUMNS.items()
        ]
        connection.execute(f"CREATE TEMP TABLE staged ({', '.join(staged)})")

    def append(self, row: Row) -> None:
        self._batch.append(row)
        self.rows += 1
        self.text_bytes += sum(map(len, row[-len(schema.PARTS) - 2 :]))
        is_heavy = self.text_bytes - self._flushed_bytes > _BATCH_BYTES
        if is_heavy or len(self._batch) == ROW_GROUP_ROWS:
            self._flush()

    def __enter__(self) -> "RowWriter":
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        with self._thread:
            if error_type is None:
                self._flush()
                self._wait()

    def _wait(self) -> None:
        if self._pending:
            self._pending.result()

    def _flush(self) -> None:
        self._wait()
        with self._connection.appender("staged") as appender:
            appender.append_rows(self._batch)
        self._batch, self._flushed_bytes = [], self.text_bytes
        self._pending = self._thread.submit(self._store_staged)

    def _store_staged(self) -> None:
        parsed = ", ".join(
            f"{name}::JSON::{schema.COLUMNS[name]} AS {name}" for name in schema.NESTED_COLUMNS
        )
        self._connection.execute(
            f"INSERT INTO draft.rollout_data SELECT * REPLACE ({parsed}) FROM staged;"
            "CREATE OR REPLACE TEMP TABLE staged AS FROM staged LIMIT 0"
        )
