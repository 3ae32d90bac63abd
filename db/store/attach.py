"""Attaching a database read-only, once it is known to be ours and harmless."""

from pathlib import Path

import duckdb
import msgspec

from ..diagnosis.result import CAUSES
from ..engine import Connection, is_out_of_memory, literal, most_memory_mb, reason_for
from ..errors import RollscopeError
from ..file_notes import FileNotes
from ..rollout import STATUSES
from . import schema
from .migrations import COLUMNS_OF

_MAGIC = slice(8, 12)
_NEVER_NULL = ("id", "label_key", "run", "task", "rollout", "status", "source", "metadata")


class DamagedError(RollscopeError):
    """A database that cannot be used."""


class About(msgspec.Struct):
    format: int = schema.FORMAT
    file_notes: FileNotes = msgspec.field(default_factory=FileNotes)


def is_duckdb(head: bytes) -> bool:
    return head[_MAGIC] == b"DUCK"


def attach(connection: Connection, path: Path | str, alias: str) -> None:
    try:
        connection.execute(f"ATTACH {literal(path)} AS {alias} (TYPE duckdb, READ_ONLY)")
    except duckdb.Error as error:
        if is_out_of_memory(error):
            raise MemoryError from None
        raise DamagedError(f"{path}: cannot be opened: {reason_for(error)}") from None


def is_ours(connection: Connection, alias: str) -> bool:
    found = connection.execute(
        "SELECT count(*) FROM system.main.duckdb_columns() "
        "WHERE database_name = ? AND table_name = 'rollout_data'",
        [alias],
    ).fetchall()
    return found != [(0,)]


def checked(connection: Connection, path: Path | str, alias: str) -> About:
    """What a rollscope file records beside its rollouts.

    Its tables must be plain ones: a view or a generated column would run a stranger's SQL.
    """
    tables: dict[str, dict[str, str]] = {}
    try:
        for table, column, kind in connection.execute(
            """SELECT table_name, column_name, if(column_default IS NULL, data_type, 'computed')
               FROM system.main.duckdb_columns() SEMI JOIN system.main.duckdb_tables()
               USING (database_name, schema_name, table_name)
               WHERE database_name = ? AND schema_name = 'main'""",
            [alias],
        ).fetchall():
            tables.setdefault(table, {})[column] = kind
        if not _has_shape(tables.get("about", {}), schema.ABOUT_COLUMNS):
            raise ValueError("its tables have been altered")
        [(version, file_notes)] = connection.execute(f"FROM {alias}.main.about").fetchall()
        if version > schema.FORMAT:
            raise DamagedError(
                f"{path}: written by a newer rollscope (format {version}; this one reads "
                f"{schema.FORMAT}); upgrade to open it"
            )
        if version not in COLUMNS_OF:
            raise ValueError(f"there is no format {version}")
        if not _has_shape(tables.get("rollout_data", {}), COLUMNS_OF[version]):
            raise ValueError("its tables have been altered")
        return About(version, msgspec.json.decode(file_notes, type=FileNotes))
    except (duckdb.Error, ValueError, TypeError) as error:
        if is_out_of_memory(error):
            raise MemoryError from None
        raise damaged(path, reason_for(error)) from None


def check_values(connection: Connection, path: Path | str, alias: str) -> None:
    """Refuse rows that rollscope cannot have written, as another client may have edited them."""
    missing = " OR ".join(f'"{name}" IS NULL' for name in _NEVER_NULL)
    sql = f"""SELECT 1 FROM {alias}.main.rollout_data
              WHERE {missing} OR status NOT IN {STATUSES!r} OR cause NOT IN {CAUSES!r}
                    OR NOT isfinite(score) OR NOT json_valid(metadata) LIMIT 1"""
    try:
        try:
            odd = connection.execute(sql).fetchall()
        except duckdb.OutOfMemoryException:
            connection.execute(f"SET memory_limit = '{most_memory_mb()}MB'")
            odd = connection.execute(sql).fetchall()
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.Error as error:
        raise damaged(path, reason_for(error)) from None
    if odd:
        raise damaged(path, "its rows have been altered")


def damaged(path: Path | str, reason: str) -> DamagedError:
    return DamagedError(f"{path}: a damaged rollscope database: {reason}")


def _has_shape(found: dict[str, str], wanted: dict[str, str]) -> bool:
    def unquoted(columns: dict[str, str]) -> dict[str, str]:
        return {name: kind.replace('"', "") for name, kind in columns.items()}

    return unquoted(found) == unquoted(wanted)
