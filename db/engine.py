"""DuckDB, set up so that neither a stranger's file nor a query reaches further than it should."""

import re

import duckdb

from . import machine

Connection = duckdb.DuckDBPyConnection
_NO_MEMORY = re.compile("could not allocate block|failed to (allocate|pin)")
_MOST_THREADS = 4  # each holds decompressed transcripts, so more would cost memory


def connect(memory_limit: str = "256MB", threads: int | None = None) -> Connection:
    """An in-memory instance that loads no extension and writes no temporary file.

    Files are attached to it, never opened as its own database: that way their macros cannot
    stand in for built-in functions.
    """
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "allow_persistent_secrets": False,
            "python_enable_replacements": False,
            "temp_directory": "",
            "memory_limit": memory_limit,
            "threads": threads or min(machine.cores(), _MOST_THREADS),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def most_memory_mb() -> int:
    return machine.memory_bytes() // 2_000_000


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException):
        return True
    # In a commit or a checkpoint it comes wrapped in another error.
    return isinstance(error, duckdb.Error) and _NO_MEMORY.search(str(error)) is not None


def seal(connection: Connection) -> None:
    """Cut an instance off from the file system for good. What is attached stays readable."""
    # Without the second setting, COPY can still write over an attached read-only database.
    connection.execute("SET enable_external_access = false")
    connection.execute("SET disabled_filesystems = 'LocalFileSystem'")
    connection.execute("SET lock_configuration = true")


def literal(text: object) -> str:
    """Text quoted for the few statements that take no parameters, such as ATTACH."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def reason_for(error: Exception) -> str:
    reason = str(error).split("\n", 1)[0]
    if "cannot encode str as UTF-8" in reason:
        return "DuckDB takes only paths that are UTF-8 text; rename it"
    if ".wal?" in reason:
        return "DuckDB cannot write a database where the path holds a `?`"
    return reason
