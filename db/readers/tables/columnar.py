"""Parquet files, and the tables of someone's own DuckDB file."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import duckdb

from ...engine import Connection, connect, identifier, is_out_of_memory, literal, reason_for, seal
from ...errors import UnreadableError
from ...jsontext import decode, without_surrogates
from ...locations import download
from ...remote.urls import is_remote
from ..source import Record, Source
from .table import RecordTable

_MEMORY = "2GB"  # a row group of long transcripts is decompressed whole
_BATCH_ROWS = 256
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@lru_cache(maxsize=1)  # several readers ask about one file in turn
def parquet_table(source: Source) -> RecordTable:
    return RecordTable(source, _parquet_records)


def database_tables(source: Source) -> list[RecordTable]:
    """A DuckDB file's tables, but not its views: those would run a stranger's SQL."""
    source.companion(Path(f"{source.path}.wal"))
    with _attached(source) as connection:
        found = connection.execute(
            "SELECT schema_name, table_name FROM system.main.duckdb_tables() "
            "WHERE database_name = 'theirs' ORDER BY ALL"
        ).fetchall()
    tables = []
    for schema, table in found:
        name = table if schema == "main" else f"{schema}.{table}"
        relation = f"theirs.{identifier(schema)}.{identifier(table)}"
        tables.append(
            RecordTable(source, partial(_table_records, relation=relation, name=name), name)
        )
    return tables


def _parquet_records(source: Source) -> Iterator[Record]:
    partitions = _partitions(source.path)
    with _under_plain_name(source) as path, _connected("Parquet", path, source) as connection:
        relation = f"read_parquet({literal(path)}, hive_partitioning = false)"
        for place, record in _records(source, connection, relation, ""):
            yield place, partitions | record


def _table_records(source: Source, *, relation: str, name: str) -> Iterator[Record]:
    with _attached(source) as connection:
        yield from _records(source, connection, relation, f"{name}:")


def _records(
    source: Source, connection: Connection, relation: str, prefix: str
) -> Iterator[Record]:
    """Rows by way of JSON, so that every column type arrives as it would from JSON Lines."""
    columns = connection.execute(f"DESCRIBE FROM {relation}").fetchall()
    values = ", ".join(
        f"{identifier(name)} := {_as_written(identifier(name), kind)}" for name, kind, *_ in columns
    )
    connection.execute(f"SELECT to_json(struct_pack({values})) FROM {relation}")
    number = 0
    while batch := connection.fetchmany(_BATCH_ROWS):
        for (text,) in batch:
            number += 1
            try:
                yield f"{prefix}{number}", decode(text)
            except UnreadableError as error:
                source.skip(f"{prefix}{number}", str(error))


def _as_written(column: str, kind: str) -> str:
    if kind == "FLOAT":  # widened directly, 0.7 would fall below a threshold of 0.7
        return f"{column}::VARCHAR::DOUBLE"
    if kind == "BLOB":  # text that its writer did not mark as such, or else an image
        return f"try(decode({column}))"
    return column


def _partitions(path: Path) -> dict[str, Any]:
    """The columns that Spark and Ray keep in folder names, as in `model=owl/part-0.parquet`."""
    names = takewhile(lambda name: "=" in name, (folder.name for folder in path.parents))
    pairs = (without_surrogates(name).split("=", 1) for name in reversed(list(names)))
    return {unquote(key): None if text == _NO_PARTITION else unquote(text) for key, text in pairs}


@contextmanager
def _attached(source: Source) -> Iterator[Connection]:
    with _under_plain_name(source) as path, _connected("DuckDB", path, source) as connection:
        # Its write-ahead log lies beside the file itself.
        database = source.path if path.is_symlink() else path
        connection.execute(f"ATTACH {literal(database)} AS theirs (TYPE duckdb, READ_ONLY)")
        seal(connection)
        yield connection


@contextmanager
def _under_plain_name(source: Source) -> Iterator[Path]:
    """The file uncompressed, under a name in which DuckDB sees no wildcard."""
    with tempfile.TemporaryDirectory(prefix="rollscope-") as folder:
        path = Path(folder, "table")
        if source.compressed:
            with source.open() as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        elif is_remote(source.path):
            download(source.path, path)
        else:
            path.symlink_to(source.path.absolute())
        yield path


@contextmanager
def _connected(kind: str, path: Path, source: Source) -> Iterator[Connection]:
    try:
        with connect(_MEMORY) as connection:
            yield connection
    except duckdb.Error as error:
        if is_out_of_memory(error):
            raise MemoryError from None
        reason = reason_for(error).replace(str(path), without_surrogates(source.path.name))
        raise UnreadableError(f"cannot be read as {kind}: {reason}") from None
