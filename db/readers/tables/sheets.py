"""The sheets of an Excel workbook as tables."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from functools import partial
from typing import Any

from ...errors import UnreadableError
from ..source import Record, Source
from ..streams import expansion_allowed
from .delimited import LINES_TRIED, distinct_names, is_total, likeness_to_header, mapped_names
from .table import RecordTable

SUFFIXES = (".xlsx", ".xlsm")


def sheet_tables(source: Source) -> list[RecordTable]:
    return [
        RecordTable(source, partial(_records, rows, name), name, is_new=True)
        for name, rows in _sheets(source).items()
        if rows
    ]


def _sheets(source: Source) -> dict[str, list[tuple[int, list[Any]]]]:
    """Each sheet's rows that are not empty, with their numbers. A formula gives its last result."""
    import openpyxl  # slow to import

    with source.open() as stream:
        data = stream.read()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(it.file_size for it in archive.infolist()) > expansion_allowed(len(data)):
                raise UnreadableError("expands too far; if you trust it, save it as CSV")
        with warnings.catch_warnings(action="ignore"):  # of styles that it does not know
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: list(_rows(sheet)) for sheet in book.worksheets}
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # the library has no error of its own for a damaged file
        raise UnreadableError(f"cannot be read as a workbook: {str(error)[:200]}") from None


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some writers state too few rows
    for number, row in enumerate(sheet.values, 1):
        cells = [str(it) if isinstance(it, date | time | timedelta) else it for it in row]
        while cells and cells[-1] in (None, ""):
            cells.pop()
        if cells:
            yield number, cells


def _records(rows: list[tuple[int, list[Any]]], sheet: str, source: Source) -> Iterator[Record]:
    tried = [_texts(cells) for _, cells in rows[:LINES_TRIED]]
    header = max(tried, key=partial(likeness_to_header, mapped_names(source)))
    at = tried.index(header)
    if any(sum(map(bool, title)) >= max(len(header), 3) for title in tried[:at]):
        source.warn(f"row {rows[at][0]} is taken for the header; those above are not read", sheet)
    width = max(len(cells) for _, cells in rows[at:])
    names = distinct_names(source, header + [""] * (width - len(header)))
    for number, cells in rows[at + 1 :]:
        texts = _texts(cells)
        if is_total(texts):
            source.skip(f"{sheet}:{number}", f"a row of totals ({texts[0]}), not a rollout")
        elif texts != header:
            yield f"{sheet}:{number}", dict.fromkeys(names) | dict(zip(names, cells, strict=False))


def _texts(cells: list[Any]) -> list[str]:
    return ["" if it is None else str(it).strip() for it in cells]
