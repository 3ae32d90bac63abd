"""The rollouts of any number of databases, read as one."""

import copy
import threading
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from ..engine import Connection, connect, most_memory_mb, reason_for
from ..errors import RollscopeError
from ..file_notes import FileNotes
from ..jsontext import encode
from ..locations import Stamp, stamp_of
from ..workers.crew import Crew
from . import schema
from .attach import About, attach, checked, damaged
from .context import in_context
from .duplicates import Duplicates, find_duplicates
from .namesakes import Namesakes, namesakes_in
from .recall import Recall, digest_of
from .rows import Row

T = TypeVar("T")
Parameters = Mapping[str, Any] | Sequence[Any]

# A wrong checksum comes as the base class itself.
_DAMAGE = (duckdb.Error, duckdb.IOException, duckdb.SerializationException)
_BASE_MEMORY_MB = 96
_STREAMED_ROWS = 256
_KEPT_TABLES = 32
_NO_TEXT = (
    "a store keeps its transcripts apart, so you cannot filter or sort by the column ending, "
    "or print it; only a list in the explorer can show it"
)


class InterruptedQuery(Exception):
    """The query was given up, as its answer is no longer wanted."""


@dataclass
class _Part:
    """An attached file."""

    alias: str
    about: About = field(default_factory=About)
    is_light: bool = False
    """Whether it is the copy of a store folder's light columns, whose texts lie in blocks."""

    @property
    def table(self) -> str:
        return f"{self.alias}.main.rollout_data"


@dataclass
class _Shared:
    """What all the cursors of one `Store` have in common."""

    parts: dict[tuple[Path, Stamp], _Part] = field(default_factory=dict)
    file_notes: FileNotes = field(default_factory=FileNotes)
    joined: tuple[list[str], bool] | None = None
    duplicates: Duplicates = field(default_factory=Duplicates)
    namesakes: Namesakes = field(default_factory=Namesakes)
    recall: Recall = field(default_factory=Recall)
    crew: Crew = field(default_factory=Crew)
    marks_new: bool = False
    memory_mb: int = _BASE_MEMORY_MB
    streams: int = 0
    """How many streamed queries are running. While any is, the memory limit is lifted."""
    memo: dict[Hashable, Any] = field(default_factory=dict)
    kept_tables: list[str] = field(default_factory=list)
    view_tables: list[str] = field(default_factory=list)
    filled_sides: set[str] = field(default_factory=set)
    names: Iterator[int] = field(default_factory=count)
    generation: int = 0
    joins: int = 0
    """Counts the starts and ends of replacing the view, and so is odd meanwhile."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    changing: threading.Lock = field(default_factory=threading.Lock)
    limiting: threading.RLock = field(default_factory=threading.RLock)
    keeping: threading.Lock = field(default_factory=threading.Lock)


class Store:
    """An in-memory DuckDB instance whose view `rollout_data` joins the attached files."""

    def __init__(self, crew: Crew | None = None) -> None:
        self.connection: Connection = connect(f"{_BASE_MEMORY_MB}MB")
        self._shared = _Shared(crew=crew or Crew())
        self._interrupted = False
        self.connection.execute(
            schema.create_table("rollout_data", "no_rollouts")
            + "; CREATE VIEW rollout_data AS FROM no_rollouts"
            + "".join(f"; {schema.create_table(it, it)}" for it in schema.SIDE_TABLES)
            + "; CREATE TABLE seen (id_hash UBIGINT)"
            # For our small aggregates it costs more to plan than it saves.
            + "; SET disabled_optimizers = 'compressed_materialization'"
        )

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @property
    def file_notes(self) -> FileNotes:
        return self._shared.file_notes

    @file_notes.setter
    def file_notes(self, file_notes: FileNotes) -> None:
        self._shared.file_notes = file_notes

    @property
    def repeated_ids(self) -> int:
        """How many rollouts are hidden because they are met twice."""
        return sum(self._shared.duplicates.hidden.values())

    @property
    def is_as_stored(self) -> bool:
        """Whether every row of the files is shown, and under its stored id."""
        return self._shared.duplicates == Duplicates()

    @property
    def splits_modes(self) -> bool:
        """Whether any mode was lengthened by the settings in which its runs differ."""
        return "mode" in self._shared.namesakes.renamings

    @property
    def remarks(self) -> list[str]:
        """Remarks on the names that stand for two things."""
        return self._shared.namesakes.remarks

    @property
    def marks_new(self) -> bool:
        return self._shared.marks_new

    @property
    def files(self) -> dict[Path, str]:
        """Each attached file, and the name of its table."""
        return {path: part.table for (path, _), part in self._shared.parts.items()}

    @property
    def light_tables(self) -> list[str]:
        """The tables of the `files` that lack their texts. A query that reads one there fails."""
        return [part.table for part in self._shared.parts.values() if part.is_light]

    @property
    def has_whole_tables(self) -> bool:
        return not all(part.is_light for part in self._shared.parts.values())

    @property
    def crew(self) -> Crew:
        return self._shared.crew

    def select_from(self, table: str, attached_as: str | None = None, **more: str) -> str:
        """A query for the rows of one of the `files`, with the SQL of any more columns."""
        added = "".join(f', {sql} AS "{name}"' for name, sql in more.items())
        id = self._shared.duplicates.id_in(table)
        return (
            f"SELECT *{f' REPLACE ({id} AS id)' if id else ''}{added} FROM {attached_as or table}"
        )

    def visible_in(self, table: str) -> str:
        """The condition that leaves out a table's repeated rollouts."""
        return self._shared.duplicates.visible_in(table)

    def cursor(self) -> "Store":
        """The same rollouts through a connection of its own, for another thread."""
        other = copy.copy(self)
        with self._shared.lock:
            other.connection = self.connection.cursor()
        return other

    def closing(self, work: Callable[["Store"], T]) -> T:
        """Do one piece of work with a cursor, and close it."""
        with self:
            generation = self._shared.generation
            while True:
                try:
                    return work(self)
                except duckdb.Error:
                    # Another thread may have taken a file or table from under the query.
                    with self._shared.changing:
                        if generation == self._shared.generation:
                            raise
                        generation = self._shared.generation

    def check_wanted(self) -> None:
        """Raise if the cursor was interrupted. Long work calls this between queries."""
        if self._interrupted:
            raise InterruptedQuery

    def interrupt(self) -> None:
        self._interrupted = True
        try:
            self.connection.interrupt()
        except duckdb.ConnectionException:
            return  # it has finished and been closed

    def show(
        self,
        segments: Sequence[Path],
        databases: Sequence[Path],
        file_notes: FileNotes | None = None,
        *,
        may_repeat_ids: bool = False,
        light: Collection[Path] = (),
        recall: Recall | None = None,
    ) -> None:
        """Show these files and no others. Segments are our own; databases are checked."""
        with self._shared.changing:
            self._shared.recall = recall or Recall()
            stored = self._attach_only(segments, databases, may_repeat_ids, light)
            self._shared.file_notes = stored + (file_notes or FileNotes())

    def _attach_only(
        self,
        segments: Sequence[Path],
        databases: Sequence[Path],
        may_repeat_ids: bool,
        light: Collection[Path],
    ) -> FileNotes:
        shared = self._shared
        wanted = [(path, stamp_of(path)) for path in (*segments, *databases)]
        gone = shared.parts.keys() - set(wanted)
        shared.generation += bool(gone)
        # DuckDB knows a file by its path, so a replaced one must go before the new one comes.
        self._detach([part for part in gone if part[0] in databases])
        for part in wanted:
            if part not in shared.parts:
                alias = f"part_{digest_of(part)}"
                attach(self.connection, part[0], alias)
                shared.parts[part] = _Part(alias, is_light=part[0] in light)
                if part[0] in databases:
                    shared.parts[part].about = checked(self.connection, part[0], alias)
        tables = [shared.parts[part].table for part in wanted]
        may_repeat_ids |= bool(databases) and len(tables) > 1
        if shared.joined != (tables, may_repeat_ids):
            shared.joins |= 1
            self._join(tables, may_repeat_ids)
            shared.joined, shared.memo = (tables, may_repeat_ids), {}
            shared.joins += 1
        self._detach([part for part in gone if part in shared.parts])
        return sum((shared.parts[part].about.file_notes for part in wanted), FileNotes())

    def mark_seen(self) -> None:
        """Mark every rollout as seen, so that only those that arrive later count as new."""
        self.rows(
            "CREATE OR REPLACE TABLE seen AS SELECT hash(id) FROM rollout_data UNION ALL SELECT 0"
        )
        self._shared.marks_new, self._shared.memo = True, {}

    def set_side_table(self, name: str, rows: Sequence[Row]) -> None:
        """Replace the rows of one of `SIDE_TABLES`. What rests on them is never `remembered`."""
        filled = self._shared.filled_sides
        if rows or name in filled:
            kinds = enumerate(schema.SIDE_TABLES[name].items(), 1)
            cells = ", ".join(f'given[{at}]::{kind} AS "{it}"' for at, (it, kind) in kinds)
            self.rows(
                f"""CREATE OR REPLACE TABLE {name} AS
                    SELECT {cells} FROM (SELECT unnest(?::JSON::VARCHAR[][]) AS given)""",
                [encode(rows)],
            )
            self._shared.filled_sides = filled | {name} if rows else filled - {name}

    def has_rows_in(self, side_table: str) -> bool:
        return side_table in self._shared.filled_sides

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        return self._attempt(lambda: self.connection.execute(sql, parameters).fetchall())

    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[Row]:
        """Rows as they come, for results too large to hold."""
        with self.connection.cursor() as cursor, self._all_memory(cursor):
            self._attempt(lambda: cursor.execute(sql, parameters))
            while batch := self._attempt(lambda: cursor.fetchmany(_STREAMED_ROWS)):
                yield from batch

    def remembered(self, key: Hashable, work_out: Callable[[], T], of: Hashable = None) -> T:
        """A result that holds until the open rollouts change, or it is asked `of` another.

        One that is of nothing but the rollouts may outlast the process.
        """
        shared = self._shared
        memo, joined, generation = shared.memo, shared.joined, shared.joins
        if (kept := memo.get(key)) is None or kept[0] != of:
            if of is None and not shared.marks_new:
                found = shared.recall.value(
                    (key, joined),
                    work_out,
                    lambda: shared.joins == generation and generation % 2 == 0,
                )
            else:
                found = work_out()
            kept = memo[key] = (of, found)
        return kept[1]

    def kept_table(self, key: Hashable, fill: Callable[[str], object]) -> str:
        """The name of a table that is slow to make, and which `fill` creates. A few are kept."""
        shared = self._shared
        with shared.keeping:
            table = shared.memo.get(key)
            if table not in shared.kept_tables:
                memo, table = shared.memo, self._new_name("kept")
                fill(table)
                memo[key] = table
                shared.kept_tables.append(table)
                if len(shared.kept_tables) > _KEPT_TABLES:
                    self.rows(f"DROP TABLE {shared.kept_tables.pop(0)}")
        return str(table)

    def _new_name(self, kind: str) -> str:
        return f"{kind}_{next(self._shared.names)}"

    def allow_all_memory(self) -> None:
        """Lift the memory limit, for a query that cannot be tried again."""
        self._set_memory(most_memory_mb())

    @contextmanager
    def _all_memory(self, cursor: Connection) -> Iterator[None]:
        """Lift the memory limit for a while only, or DuckDB would cache every file whole."""
        with self._shared.limiting:
            self._shared.streams += 1
            self._apply_limit(cursor)
        try:
            yield
        finally:
            with self._shared.limiting, suppress(duckdb.Error):  # closed, or the memory is in use
                self._shared.streams -= 1
                self._apply_limit(cursor)

    def _attempt(self, query: Callable[[], T]) -> T:
        """Run a query. The memory limit keeps DuckDB's cache small, and gives way at need."""
        while True:
            self.check_wanted()
            try:
                return query()
            except duckdb.InterruptException:
                raise InterruptedQuery from None
            except duckdb.OutOfMemoryException:
                if self._shared.streams or self._shared.memory_mb >= most_memory_mb():
                    raise MemoryError from None
                self._set_memory(min(self._shared.memory_mb * 2, most_memory_mb()))
            except duckdb.Error as error:
                if _NO_TEXT in str(error):
                    raise RollscopeError(_NO_TEXT) from None
                self._raise_if_damaged(error)
                raise

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        """Name the damaged file behind an error, in work that does not go through `rows`."""
        try:
            yield
        except duckdb.Error as error:
            self._raise_if_damaged(error)
            raise

    def _raise_if_damaged(self, error: duckdb.Error) -> None:
        """Raise an error that names the damaged file. DuckDB does not, so each is read through."""
        if type(error) in _DAMAGE:
            with self.connection.cursor() as cursor:
                for path, table in self.files.items():
                    try:
                        cursor.execute(f"SELECT max(hash(COLUMNS(*))) FROM {table}").fetchall()
                    except duckdb.Error as found:
                        if type(found) in _DAMAGE:
                            raise damaged(path, reason_for(found)) from None

    def _set_memory(self, megabytes: int) -> None:
        with self._shared.limiting:
            if megabytes > self._shared.memory_mb:
                self._shared.memory_mb = megabytes
                self._apply_limit(self.connection)

    def _apply_limit(self, connection: Connection) -> None:
        megabytes = most_memory_mb() if self._shared.streams else self._shared.memory_mb
        connection.execute(f"SET memory_limit = '{megabytes}MB'")

    def _detach(self, parts: list[tuple[Path, Stamp]]) -> None:
        for part in parts:
            self.connection.execute(f"DETACH {self._shared.parts.pop(part).alias}")

    def _join(self, tables: list[str], may_repeat_ids: bool) -> None:
        shared, tables = self._shared, tables or ["no_rollouts"]
        outdated, shared.view_tables = shared.view_tables, []

        def run(sql: str) -> list[Row]:
            return shared.recall.value(sql, lambda: self.rows(sql))

        shared.duplicates = Duplicates()
        if may_repeat_ids:
            numbered = {table: self.select_from(table, row="rowid") for table in tables}
            shared.duplicates = find_duplicates(run, self._kept_for_view, numbered)
        stored = " UNION ALL ".join(map(self._shown_of, tables))
        shared.namesakes = namesakes_in(run, f"({stored})", self._kept_for_view)
        shown = in_context(run, shared.namesakes.applied_to(stored), self._kept_for_view)
        self.rows(f"CREATE OR REPLACE VIEW rollout_data AS {shown}")
        shared.generation += bool(outdated)
        for table in set(outdated) - set(shared.view_tables):
            self.rows(f"DROP TABLE {table}")

    def _shown_of(self, table: str) -> str:
        """A query for a table's shown rows. If any part is light, all get the `block` columns."""
        light = self.light_tables
        rows = f"{self.select_from(table)} WHERE {self.visible_in(table)}"
        if table in light:
            lacking = (f"error('{_NO_TEXT}')::VARCHAR AS {it}" for it in schema.COMPRESSED_COLUMNS)
            return f"SELECT * REPLACE ({', '.join(lacking)}) FROM ({rows})"
        return (
            f"SELECT *, NULL::VARCHAR AS block, NULL::INTEGER AS block_row FROM ({rows})"
            if light
            else rows
        )

    def _kept_for_view(self, sql: str) -> str:
        table = f"of_view_{digest_of(sql)}"
        self._shared.recall.table(table, sql, self.rows)
        self._shared.view_tables.append(table)
        return f"FROM {table}"
