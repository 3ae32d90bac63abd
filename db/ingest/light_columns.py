"""Opening a store folder: its light columns are copied to the cache, and its texts stay behind."""

import glob
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

from ..engine import Connection, is_out_of_memory, reason_for
from ..errors import RollscopeError, UnreadableError
from ..file_notes import Problem
from ..locations import Stamp, read_whole, stored_name
from ..readers.source import ReadOptions, explain
from ..remote.urls import is_remote
from ..store import folders
from ..store.attach import DamagedError, check_values
from ..store.folders import LIGHT_COLUMNS, StoredPart
from . import segments
from .intake import OnProgress, Progress
from .manifest import Manifest, Segment
from .sources import SourceState

_MOST_ROWS = 1 << 20
_GROWTH = 4
_GROUP_ROWS = 32_768
"""The rows in a row group. It holds no transcripts to fetch, so it can be large."""
_FETCHED_AT_ONCE = 4


def copy_store(
    file: str,
    stamp: Stamp,
    options: ReadOptions,
    manifest: Manifest,
    cache: Path,
    on_progress: OnProgress,
) -> Iterator[None]:
    """Bring the manifest up to date with a store folder. Yields whenever there is more to show."""
    folder, name = Path(file).parent, stored_name(file)
    if options.pass_at is not None or options.overrides or options.weights:
        raise RollscopeError(
            f"{stored_name(folder)} is a store, which keeps the scores and names that it was "
            "imported with; give --pass-at, --weights and --set to the import"
        )
    others = [it for it in manifest.segments if it.files != [name]]
    try:
        index = folders.index_of(folder)
        wanted = {repr(it): it for it in index.parts}
        kept = [
            it for it in manifest.segments if it.files == [name] and wanted.keys() >= {*it.copied}
        ]
        copied = {key for it in kept for key in it.copied}
        missing = [it for key, it in wanted.items() if key not in copied]
        rows, done = sum(it.rows for it in index.parts), sum(it.rows for it in kept)
        state = SourceState(
            rollouts=rows, file_notes=index.file_notes, keeps_ids=index.may_repeat_ids
        )
        manifest.sources[file], manifest.segments = state, others + kept
        for parts in _in_growing_groups(missing):
            if done:
                yield
            on_progress(Progress(done / (rows or 1), done))
            segment = _copied(folder, parts, cache)
            segment.files, segment.copied = [name], list(map(repr, parts))
            manifest.segments.append(segment)
            done += segment.rows
        state.stamp = stamp
    except (UnreadableError, OSError) as error:
        # A part of a store folder is not shown as if it were the whole.
        problems = [Problem(stored_name(folder), explain(error))]
        manifest.sources[file] = SourceState(stamp, problems=problems, try_again=True)
        manifest.segments = others


def _in_growing_groups(parts: Sequence[StoredPart]) -> Iterator[list[StoredPart]]:
    group, most = list[StoredPart](), 1
    for part in parts:
        group.append(part)
        if (rows := sum(it.rows for it in group)) >= most:
            yield group
            group, most = [], min(rows * _GROWTH, _MOST_ROWS)
    yield from [group] if group else []


def _copied(folder: Path, parts: Sequence[StoredPart], cache: Path) -> Segment:
    def fetched(part: StoredPart) -> Path:
        path = folders.rows_file(folder, part.name)
        if not is_remote(path):
            return path
        (local := cache / f"{part.name}.fetched").write_bytes(read_whole(path))
        return local

    with (
        ThreadPoolExecutor(_FETCHED_AT_ONCE) as threads,
        segments.new_segment(cache, group_rows=_GROUP_ROWS) as (connection, segment),
    ):
        connection.execute(
            """ALTER TABLE draft.rollout_data ADD COLUMN block VARCHAR;
               ALTER TABLE draft.rollout_data ADD COLUMN block_row INTEGER"""
        )
        try:
            for part, path in zip(parts, threads.map(fetched, parts), strict=True):
                segment.rows += _insert(
                    connection, path, folders.blocks_of(folder, part.name), part
                )
            check_values(connection, "", "draft")
        except (duckdb.Error, DamagedError, FileNotFoundError) as error:
            if is_out_of_memory(error) or "No space" in str(error):
                raise
            raise UnreadableError(
                f"a damaged rollscope store: {reason_for(error).rpartition('database: ')[2]}"
            ) from None
    return segment


def _insert(connection: Connection, path: Path, blocks: str, part: StoredPart) -> int:
    [(rows,)] = connection.execute(
        f"""INSERT INTO draft.rollout_data ({LIGHT_COLUMNS}, block, block_row)
            SELECT {LIGHT_COLUMNS}, ? || block::INTEGER || '.parquet', block_row
            FROM read_parquet(?, hive_partitioning = false)
            WHERE NOT list_contains(?::VARCHAR[], file)""",
        [blocks, glob.escape(str(path)), part.dropped],
    ).fetchall()
    if rows != part.rows:
        raise DamagedError(f"{part.name} has {rows:,} rows in place of {part.rows:,}")
    return rows
