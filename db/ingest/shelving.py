"""Writing the parts of a store folder, wherever the job runs."""

import secrets
import time
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct

from ..engine import Connection, literal
from ..locations import write_whole
from ..store import folders
from ..store.schema import StoredRow
from ..store.staging import StagedRows
from ..store.writer import writing
from .manifest import Segment
from .segments import Workbench

_BLOCK_BYTES, _BLOCK_ROWS = 2 << 20, 8192
"""The size of a block of texts. It is small, as one transcript is fetched with its block."""
_MOST_TEXT_BYTES = 2 << 30
_PARQUET = "FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2"


def new_name() -> str:
    return f"{int(time.time()):x}-{secrets.token_hex(6)}"


class StoreShelf(Struct, frozen=True):
    folder: str
    where: str = "true"
    """The SQL condition on the rows that are kept."""
    parameters: dict[str, Any] = {}

    def write(self, rows: Iterator[StoredRow], most: int, bench: Workbench) -> Segment:
        part, folder, rows = Segment(new_name(), None, 0, 0), Path(self.folder), islice(rows, most)
        with (
            TemporaryDirectory(dir=bench.folder) as name,
            writing(bench.threads, Path(name)) as connection,
        ):
            draft = Path(name, "draft")
            for number, first in zip(count(), rows, strict=False):
                batch = _block_of(chain([first], rows))
                connection.execute(
                    f"""CREATE OR REPLACE TABLE batch AS
                        FROM {batch.staged(Path(name, "staged"))} WHERE {self.where}""",
                    self.parameters,
                )
                placed = f"""SELECT {folders.LIGHT_COLUMNS}, {number} AS block,
                                    rowid::INTEGER AS block_row FROM batch"""
                connection.execute(
                    f"{'INSERT INTO light' if number else 'CREATE TABLE light AS'} {placed}"
                )
                texts = f"SELECT {', '.join(folders.BLOCK_COLUMNS)} FROM batch"
                block = f"{folders.blocks_of(folder, part.name)}{number}.parquet"
                part.rows += _put(connection, texts, draft, Path(block))
                part.text_bytes += batch.text_bytes
                if part.text_bytes > _MOST_TEXT_BYTES:
                    break
            _put(connection, "FROM light", draft, folders.rows_file(folder, part.name))
            found = connection.execute("SELECT file, count(*) FROM light GROUP BY 1").fetchall()
        part.rows_by_file = dict(found)
        return part


def _block_of(rows: Iterator[StoredRow]) -> StagedRows:
    batch = StagedRows()
    for row in rows:
        batch.append(row)
        if batch.rows == _BLOCK_ROWS or batch.text_bytes > _BLOCK_BYTES:
            break
    return batch


def _put(connection: Connection, query: str, draft: Path, path: Path) -> int:
    [(rows,)] = connection.execute(f"COPY ({query}) TO {literal(draft)} ({_PARQUET})").fetchall()
    if rows:
        write_whole(path, draft.read_bytes())
    return rows
