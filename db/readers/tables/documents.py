"""The tables inside one JSON value: lists at any depth, objects keyed by id, and columns."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..source import Record, Source
from ..values import JsonObject
from .layout import TableLayout
from .names import claims
from .numbers import verdict_of
from .samples import singular
from .split import is_split, split_records
from .table import SAMPLE_ROWS, RecordTable
from .wrappers import said_of_rows

_DEPTH = 12
_NUMBER = re.compile(r"\d+")
_MANY_IDS = 12


def tables_in(
    source: Source, value: Any, path: str = "", *, forced: bool = False
) -> list[TableLayout]:
    """The tables in a JSON value. With `forced`, the user has said that the rows lie here."""
    return list(_tables(source, value, path, (), forced))


def _tables(
    source: Source, value: Any, path: str, wrappers: tuple[JsonObject, ...], forced: bool = False
) -> Iterator[TableLayout]:
    def layout(read: Any, *more: JsonObject) -> TableLayout:
        table = RecordTable(source, read, path or None, is_flat=False, wrappers=(*wrappers, *more))
        table.is_new = len(wrappers) != 1 or not isinstance(value, list)
        return TableLayout(table)

    prefix = f"{path}:" if path else ""
    if isinstance(value, list):
        if any(isinstance(item, dict) for item in value[:SAMPLE_ROWS]):
            yield layout(partial(_listed, value, prefix))
        return
    if not isinstance(value, dict) or not value or len(wrappers) > _DEPTH:
        return
    if is_split(value):
        yield layout(partial(split_records, value, prefix), value)
        return
    if columns := _columns_in(value):
        found = layout(partial(_across, columns, prefix), value)
        if found.has_results and found.has("task", "prompt", "expected"):
            yield found
            return
    if keyed := _keyed_in(value, forced):
        found = layout(partial(_keyed, keyed, prefix), value)
        if forced or _is_keyed_by_task(found, keyed):
            yield found
            return
    for key, inner in value.items():
        if isinstance(inner, dict | list):
            yield from _tables(source, inner, f"{path}.{key}" if path else key, (*wrappers, value))


def keyed_by_ids(document: JsonObject) -> str | None:
    """The path of an object whose keys look like ids, though its values are not like results."""
    inner = ((key, it) for key, it in document.items() if isinstance(it, dict))
    return next((path for path, it in ((".", document), *inner) if _are_ids(it)), None)


def _listed(items: list[Any], prefix: str, _: Source) -> Iterator[Record]:
    return ((f"{prefix}{number}", item) for number, item in enumerate(items, 1))


def _columns_in(value: JsonObject) -> dict[str, list[Any]]:
    """An object's columns: a list for each, or an object by row number, as pandas writes them."""
    lists = {key: it for key, it in value.items() if isinstance(it, list) and len(it) > 1}
    first = next(iter(value.values()))
    is_indexed = isinstance(first, dict) and len(first) > 1 and all(map(str.isdecimal, first))
    if is_indexed and all(
        isinstance(it, dict) and it.keys() == first.keys() for it in value.values()
    ):
        lists = {key: [it[at] for at in first] for key, it in value.items()}
    lengths = [len(it) for it in lists.values() if not isinstance(it[0], dict)]
    if len(lengths) < 2 or "prompt" in claims(tuple(value.keys() - lists.keys())).values():
        return {}
    length = max(lengths, key=lengths.count)
    return {singular(key): it for key, it in lists.items() if len(it) == length}


def _across(columns: dict[str, list[Any]], prefix: str, _: Source) -> Iterator[Record]:
    for number, cells in enumerate(zip(*columns.values(), strict=True), 1):
        yield f"{prefix}{number}", dict(zip(columns, cells, strict=True))


def _keyed_in(value: JsonObject, forced: bool) -> JsonObject:
    """The entries that are alike, where little else lies beside them."""
    entries = {key: it for key, it in value.items() if isinstance(it, dict) and it}
    if not entries:
        is_verdicts = all(verdict_of(it) is not None or it in (0, 1, None) for it in value.values())
        is_lists = all(it and isinstance(it, list) and type(it[0]) is dict for it in value.values())
        return value if (is_verdicts or is_lists or forced) and _are_ids(value, forced) else {}
    if _are_ids(entries) and _hold_samples(list(entries.values())):
        return {key: list(it.values()) for key, it in entries.items()}
    middle = list(entries.values())[len(entries) // 2]
    unlike = {key for key, it in entries.items() if 2 * len(it.keys() & middle.keys()) < len(it)}
    # A row that ended in an error may have other keys, but it has an id like the others'.
    shapes = {_NUMBER.sub("#", key) for key in entries.keys() - unlike}
    rows = {
        key: it
        for key, it in entries.items()
        if key not in unlike or _NUMBER.sub("#", key) in shapes or not _is_a_word(key)
    }
    return rows if forced or (len(rows) > 1 and 2 * len(rows) >= len(value)) else {}


def _hold_samples(entries: list[JsonObject]) -> bool:
    """Whether each has scored objects under names of its own, as `p1_try2` is."""
    first, last = entries[0], entries[-1]
    if first is last or not first.keys().isdisjoint(last):
        return False
    inner = [it for entry in entries for it in entry.values()]
    return all(type(it) is dict and "score" in claims(tuple(it)).values() for it in inner)


def _is_a_word(key: str) -> bool:
    return key.replace("_", "").isalpha()


def _are_ids(keys: JsonObject, forced: bool = False) -> bool:
    if forced or len(keys) < 2 or not all(map(_NUMBER.search, keys)):
        return forced
    shapes = {_NUMBER.sub("#", key) for key in keys}
    is_metric = any("@" in it or "_at_" in it for it in shapes)
    return not is_metric and (len(shapes) == 1 or len(keys) > _MANY_IDS)


def _keyed(entries: JsonObject, prefix: str, _: Source) -> Iterator[Record]:
    for number, (key, entry) in enumerate(entries.items(), 1):
        for row in entry if isinstance(entry, list) else [entry]:
            row = row if isinstance(row, dict) else {"result": row}
            has_own = "task" in claims(tuple(row)).values()
            yield f"{prefix}{number}", row if has_own else {"id": key} | row


def _is_keyed_by_task(found: TableLayout, entries: JsonObject) -> bool:
    """Whether the keys are tasks, not models or categories with their own figures or rows."""
    first = next(iter(entries.values()))
    if isinstance(first, list):
        asked = [found.names[it] for it in ("task", "prompt") if it in found.names]
        is_one_task = all(
            str(row.get(it)) == str(first[0].get(it)) for row in first for it in asked
        )
        return is_one_task and found.has_results
    if not isinstance(first, dict):
        return found.has_results
    if _are_ids(first) and dict in map(type, first.values()):
        return False
    if found.has("prompt", "messages") or found.has_reply:
        is_a_group = said_of_rows((first,)) and not found.has_reply and not found.has_verdict
        return not is_a_group and (found.has_results or _are_ids(entries))
    has_rows = any(isinstance(it, list) and dict in map(type, it[:1]) for it in first.values())
    if found.has_verdict and bool in map(type, found.columns[found.score or ""]):
        return True
    return _are_ids(entries) and found.has_results and not (found.is_summary or has_rows)
