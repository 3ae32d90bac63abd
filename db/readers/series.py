"""The files that a trainer writes under one name, step after step."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from .neighbours import OPENED_NAMES, question
from .source import Scan, Source
from .streams import raise_if_passing
from .tables.split import split_table
from .tables.table import RecordTable

_NAME = re.compile(r"(.+)_(\d{1,15})(?:(\.parquet)|_[0-9a-f]+\.table\.json)")


def name_and_step(path: Path) -> tuple[str, int] | None:
    """The name and step in `completions_00012.parquet` or `completions_12_<hash>.table.json`."""
    found = _NAME.match(path.name)
    return (found[1], int(found[2])) if found else None


def series_of(scan: Scan, path: Path) -> list[Path]:
    """The opened files of a file's series, in order. Only a question may call this."""

    def gather() -> dict[Path, list[Path]]:
        series: dict[tuple[Path, str, str | None], list[Path]] = {}
        found = ((path, _NAME.match(path.name)) for path in scan.files)
        for _, file, name, ending in sorted((int(m[2]), p, m[1], m[3]) for p, m in found if m):
            series.setdefault((file.parent, name, ending), []).append(file)
        return {file: files for files in series.values() for file in files}

    return scan.once("series", gather).get(path, [path])


def previous_of(source: Source) -> Path | None:
    return source.ask([OPENED_NAMES], _previous_file, str(source.path))


def table_of(source: Source) -> RecordTable:
    if table := split_table(source):
        return table
    from .tables.columnar import parquet_table  # DuckDB is slow to import

    return parquet_table(source)


def rows_beside(source: Source, path: Path | None) -> Iterator[dict[str, Any]]:
    """Another file's rows. Its faults are reported when it is read."""
    try:
        if path:
            yield from table_of(source.neighbour(source.companion(path))).preview()
    except (UnreadableError, OSError) as error:
        raise_if_passing(error)


@question
def _previous_file(scan: Scan, file: str) -> Path | None:
    files = series_of(scan, Path(file))
    before = scan.once(("before", files[0]), lambda: dict(zip(files[1:], files, strict=False)))
    return before.get(Path(file))
