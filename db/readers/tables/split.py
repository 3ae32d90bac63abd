"""A JSON object with `columns` and rows of `data`, as W&B and pandas write a table."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from ..source import Record, Source
from ..values import as_dict, as_list, as_name
from .table import RecordTable


@lru_cache(maxsize=1)  # several readers ask about one file in turn
def split_table(source: Source) -> RecordTable | None:
    if source.suffix != ".json" or not source.first.keys() >= {"columns", "data"}:
        return None
    document = as_dict(source.document)
    if not is_split(document):
        return None
    return RecordTable(source, partial(split_records, document, ""), wrappers=(document,))


def is_split(value: dict[str, Any]) -> bool:
    columns, rows = as_list(value.get("columns")), _rows_of(value)
    if not (columns and isinstance(rows, list)) or (rows and list not in map(type, rows)):
        return False
    return all(isinstance(it, str | int) for it in columns)


def split_records(value: dict[str, Any], prefix: str, source: Source) -> Iterator[Record]:
    names = [as_name(column) or "" for column in value["columns"]]
    for number, row in enumerate(_rows_of(value), 1):
        place = f"{prefix}{number}"
        if isinstance(row, list) and len(row) == len(names):
            yield place, dict(zip(names, row, strict=True))
        else:
            source.skip(place, f"not a list of {len(names)} cells, one for each column")


def _rows_of(value: dict[str, Any]) -> Any:
    return value.get("data", value.get("rows"))
