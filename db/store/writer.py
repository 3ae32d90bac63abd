"""The one place where a database is opened for writing."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import duckdb

from ..engine import Connection, connect, is_out_of_memory, literal, most_memory_mb
from ..file_notes import FileNotes
from ..jsontext import encode
from . import schema
from .context import in_context
from .namesakes import namesakes_in
from .rows import Row
from .staging import StagedRows

ROW_GROUP_ROWS = 2048
_BATCH_BYTES = 16 << 20
# DuckDB keeps notes on every row group that it has written, until the file is detached.
_BATCHES_HELD = 80
# DuckDB fills whatever it is allowed with blocks that it has written.
_memory_mb = ContextVar("memory_mb", default=128)

P = ParamSpec("P")
T = TypeVar("T")


def with_enough_memory(write: Callable[P, T]) -> Callable[P, T]:
    """Where a huge rollout does not fit the usual limit, write again with all that is allowed."""

    @wraps(write)
    def attempts(*arguments: P.args, **options: P.kwargs) -> T:
        with suppress(MemoryError):
            return write(*arguments, **options)
        usual = _memory_mb.set(most_memory_mb())
        try:
            return write(*arguments, **options)
        finally:
            _memory_mb.reset(usual)

    return attempts


@contextmanager
def writing(threads: int | None, spill: Path) -> Iterator[Connection]:
    """A connection that keeps within a writer's memory."""
    try:
        with connect(f"{_memory_mb.get()}MB", threads) as connection:
            connection.execute(f"SET temp_directory = {literal(spill)}")
            yield connection
    except duckdb.Error as error:
        if is_out_of_memory(error):
            raise MemoryError from None
        raise


@contextmanager
def editing(
    path: Path, *, threads: int | None = None, group_rows: int = ROW_GROUP_ROWS
) -> Iterator[Connection]:
    """A connection with `path`, a file that nobody else can see yet, attached as `draft`."""
    is_new, spill = not path.exists(), path.with_name(path.name + ".spill")
    try:
        with writing(threads, spill) as connection:
            _begin(connection, path, group_rows)
            if is_new:
                _create(connection)
            yield connection
            connection.execute("COMMIT")
            connection.execute("CHECKPOINT draft")
    finally:
        shutil.rmtree(spill, ignore_errors=True)
        path.with_name(path.name + ".wal").unlink(missing_ok=True)  # only a failure leaves one


def _begin(connection: Connection, path: Path, group_rows: int = ROW_GROUP_ROWS) -> None:
    # Small row groups make fetching one transcript cheap, and DuckDB does not remember their
    # size. The storage version lets older clients read the file.
    options = f"ROW_GROUP_SIZE {group_rows}, STORAGE_VERSION 'v1.4.0'"
    connection.execute(f"ATTACH {literal(path)} AS draft (TYPE duckdb, {options})")
    connection.execute("BEGIN")


def _create(connection: Connection) -> None:
    for name in schema.TABLES:
        connection.execute(schema.create_table(name, f"draft.{name}"))
    connection.execute("INSERT INTO draft.about VALUES (?, '{}')", [schema.FORMAT])


def finish(connection: Connection, file_notes: FileNotes) -> None:
    """Make the draft a file to hand to the user: with its file notes, and views for any client."""
    connection.execute("UPDATE draft.about SET findings = ?", [encode(file_notes)])

    def run(sql: str) -> list[Row]:
        return connection.execute(sql).fetchall()

    named = namesakes_in(run, "draft.rollout_data").applied_to("FROM draft.rollout_data")
    shown = in_context(run, named).replace("draft.rollout_data", "rollout_data")
    views = dict(schema.VIEWS)
    for name in ("rollouts", "signals"):
        views[name] = views[name].replace("rollout_data", f"({shown})")
    for name, query in views.items():
        connection.execute(f"CREATE OR REPLACE VIEW draft.{name} AS {query}")


class RowWriter:
    """Appends rows to a draft. Unless it has one thread, DuckDB compresses while Python goes on."""

    def __init__(self, connection: Connection, draft: Path, threads: int | None = None) -> None:
        self.rows = 0
        self._connection = connection
        self._draft = draft
        self._staged = draft.with_name(draft.name + ".staged")
        self._batch = StagedRows()
        self._batches = self._flushed_bytes = 0
        self._is_alone = threads == 1
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None

    @property
    def text_bytes(self) -> int:
        return self._flushed_bytes + self._batch.text_bytes

    def append(self, row: schema.StoredRow) -> None:
        batch = self._batch
        batch.append(row)
        self.rows += 1
        if batch.text_bytes > _BATCH_BYTES or batch.rows == ROW_GROUP_ROWS:
            self._flush()

    def __enter__(self) -> "RowWriter":
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        try:
            with self._thread:
                if error_type is None:
                    self._flush()
                    self._wait()
        finally:
            self._staged.unlink(missing_ok=True)

    def _wait(self) -> None:
        if self._pending:
            self._pending.result()

    def _flush(self) -> None:
        self._wait()
        batch, self._batch = self._batch, StagedRows()
        self._flushed_bytes += batch.text_bytes
        if self._is_alone:
            self._store(batch)
        else:
            self._pending = self._thread.submit(self._store, batch)

    def _store(self, batch: StagedRows) -> None:
        self._connection.execute(
            f"INSERT INTO draft.rollout_data FROM {batch.staged(self._staged)}"
        )
        self._batches += 1
        if self._batches % _BATCHES_HELD == 0:
            self._connection.execute("COMMIT; CHECKPOINT draft; DETACH draft")
            _begin(self._connection, self._draft)
