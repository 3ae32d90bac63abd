"""The segment files of a cache folder: making, merging and thinning them."""

import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from ..atomic import LOCK, put_in_place
from ..engine import Connection, connect
from ..store.attach import attach
from ..store.rows import Row
from ..store.schema import StoredRow
from ..store.writer import ROW_GROUP_ROWS, RowWriter, editing
from .manifest import Manifest, Segment, is_listed

INCOMING = "incoming"
"""The folder, within a cache folder, in which jobs write."""
# One transcript is fetched by decompressing its row group, so long ones get small segments.
_LONG_TRANSCRIPT_BYTES = 16 << 10
_MOST_BYTES_IF_LONG = 32 << 20
_MOST_SMALL_SEGMENTS = 8
_SMALL_BYTES = 16 << 20


class Workbench(Struct, frozen=True):
    """What a job has to write with."""

    folder: Path
    threads: int | None
    """How many threads DuckDB gets. None for all that it may use."""


def new_name() -> str:
    return f"{secrets.token_hex(6)}.duckdb"


@contextmanager
def new_segment(
    folder: Path, threads: int | None = None, group_rows: int = ROW_GROUP_ROWS
) -> Iterator[tuple[Connection, Segment]]:
    """A draft that becomes a segment when the block ends. Its name is never used again."""
    segment = Segment(new_name(), None, 0, 0)
    draft = _draft_of(folder, segment)
    with editing(draft, threads=threads, group_rows=group_rows) as connection:
        yield connection, segment
    put_in_place(draft, folder / segment.name)
    segment.note_written(folder)


class CacheShelf(Struct, frozen=True):
    """Makes segments for the cache."""

    def write(self, rows: Iterator[StoredRow], most: int, bench: Workbench) -> Segment:
        """Write a segment of at most so many rows."""
        files: set[str] = set()
        with (
            new_segment(bench.folder, bench.threads) as (connection, segment),
            RowWriter(connection, _draft_of(bench.folder, segment), bench.threads) as writer,
        ):
            for row in rows:
                writer.append(row)
                files.add(row.file)
                too_long = max(_MOST_BYTES_IF_LONG, writer.rows * _LONG_TRANSCRIPT_BYTES)
                if writer.rows >= most or writer.text_bytes > too_long:
                    break
            segment.rows, segment.text_bytes = writer.rows, writer.text_bytes
        segment.files = sorted(files)
        return segment


def without_files(folder: Path, segments: list[Segment], files: set[str]) -> list[Segment]:
    """The segments with these files' rows taken out."""
    kept: list[Segment] = []
    for segment in segments:
        if files.isdisjoint(segment.files):
            kept.append(segment)
        elif not files.issuperset(segment.files):
            kept.append(_merged(folder, [segment], files))
    return kept


def compacted(folder: Path, segments: list[Segment]) -> list[Segment]:
    """The segments with a long tail of small ones, as following leaves, merged into one."""
    start = len(segments)
    while start and _is_small(segments[start - 1]):
        start -= 1
    if len(segments) - start <= _MOST_SMALL_SEGMENTS:
        return segments
    return [*segments[:start], _merged(folder, segments[start:])]


def rows_read(folder: Path, segments: list[Segment], file: str, sql: str) -> Iterator[Row]:
    """A query's rows from each segment that holds some of a file. `{}` stands for that part."""
    if not (holding := [segment for segment in segments if file in segment.files]):
        return
    with connect() as connection:
        for segment in holding:
            attach(connection, folder / segment.name, "segment")
            part = "(FROM segment.rollout_data WHERE file = ?)"
            yield from connection.execute(sql.format(part), [file]).fetchall()
            connection.execute("DETACH segment")


def sweep(folder: Path, manifest: Manifest, spared: str = "") -> None:
    """Delete what the manifest does not list. A viewer can go on reading what it has attached."""
    for path in folder.iterdir():
        if path.name == spared:
            continue
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif not is_listed(path.name, manifest) and path.name != LOCK:
            path.unlink(missing_ok=True)


def _draft_of(folder: Path, segment: Segment) -> Path:
    return folder / f"{segment.name}.draft"


def _is_small(segment: Segment) -> bool:
    return (
        segment.rows < ROW_GROUP_ROWS and segment.text_bytes < _SMALL_BYTES and not segment.copied
    )


def _merged(folder: Path, segments: list[Segment], dropped: Collection[str] = ()) -> Segment:
    with new_segment(folder) as (connection, merged):
        for number, segment in enumerate(segments):
            attach(connection, folder / segment.name, f"old_{number}")
            [(rows,)] = connection.execute(
                f"INSERT INTO draft.rollout_data FROM old_{number}.rollout_data "
                "WHERE file NOT IN (SELECT unnest(?::VARCHAR[]))",
                [[file for file in segment.files if file in dropped]],
            ).fetchall()
            merged.rows += rows
            merged.text_bytes += segment.text_bytes * rows // segment.rows
        files = {file for segment in segments for file in segment.files}
        merged.files = sorted(files.difference(dropped))
    return merged
