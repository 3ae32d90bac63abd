"""Query results about many rollouts, kept beside their segments for the next opening."""

import glob
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from tempfile import mkstemp
from typing import TypeVar

import duckdb

from ..engine import literal

T = TypeVar("T")


def digest_of(what: object) -> str:
    return blake2b(ascii(what).encode(), digest_size=8).hexdigest()


class Recall:
    """A folder of kept results, or None to keep nothing. A key must name the files it rests on."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def value(
        self, key: object, work_out: Callable[[], T], is_sound: Callable[[], bool] = lambda: True
    ) -> T:
        """The kept value for a key, or else one that is worked out now and kept.

        `is_sound` says afterwards whether the rollouts stayed those that the key names.
        """
        if self._folder is None:
            return work_out()
        path = self._folder / digest_of(key)
        with suppress(Exception):  # missing, or damaged in any way
            return pickle.loads(path.read_bytes())
        value = work_out()
        if is_sound():
            self._put(path, lambda draft: draft.write_bytes(pickle.dumps(value)))
        return value

    def table(self, name: str, sql: str, run: Callable[[str], object]) -> None:
        """Create a table from a query, or from the copy that was kept of its result."""
        path = self._folder and self._folder / name
        if path and path.exists():
            with suppress(duckdb.IOException, duckdb.InvalidInputException):
                kept = f"read_parquet({literal(glob.escape(str(path)))}, hive_partitioning = false)"
                run(f"CREATE TABLE IF NOT EXISTS {name} AS FROM {kept}")
                return
        run(f"CREATE TABLE IF NOT EXISTS {name} AS {sql}")
        if path:
            self._put(path, lambda draft: run(f"COPY {name} TO {literal(draft)} (FORMAT parquet)"))

    def _put(self, path: Path, write: Callable[[Path], object]) -> None:
        """Write a file if possible. An import may clear the folder, and the disk may be full."""
        with suppress(OSError, duckdb.IOException):
            path.parent.mkdir(exist_ok=True)
            descriptor, draft = mkstemp(dir=path.parent)
            os.close(descriptor)
            write(Path(draft))
            Path(draft).replace(path)
