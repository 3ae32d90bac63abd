"""The columns of some records, nested ones too, under the paths that `--map` takes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from .check_lists import verdict_key_in
from .names import EVERY, at_path, name_of_item, structure_in

Columns = dict[str, list[Any]]
"""The values at each path, less the empty ones."""

_DEPTH = 4
_MOST_KEYS = 64
_MOST_COLUMNS = 512
_STRUCTURE = re.compile(r"""(```(json)?\s*)?\[?\{\s*["']""")
_WORD = re.compile(r"[A-Z]?[a-z]+\d?(?!\d)|[A-Z]?[a-z]+|[A-Z]+\d?(?![a-z])|\d+|[^\W\d_]+")


def columns_in(records: list[dict[str, Any]], closed: set[str]) -> Columns:
    """The values at each path of some records. The keys in `closed` are not looked into."""
    columns: Columns = {}
    for record in records:
        for key, value in record.items():
            for path, inner in _below(key, value, 0 if key in closed else _DEPTH):
                if path in columns or path == key or len(columns) < _MOST_COLUMNS:
                    columns.setdefault(path, []).append(inner)
    return columns


def _below(path: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if value is None or value == "":
        return
    yield path, value
    if depth and isinstance(value, str) and _STRUCTURE.match(value):
        value = structure_in(value)
    if depth and (verdict := verdict_key_in(path, value)):
        yield f"{path}.{EVERY}.{verdict}", at_path(value, f"{EVERY}.{verdict}")
    if not (depth and isinstance(value, dict | list) and len(value) <= _MOST_KEYS):
        return
    if isinstance(value, list):
        value = {name: item for item in value if (name := name_of_item(item))}
    for key, inner in value.items():
        yield from _below(f"{path}.{key}", inner, depth - 1)


@lru_cache(maxsize=4096)
def words_in(path: str) -> tuple[str, ...]:
    """The words of a path, in lower case: `eval.isCorrect` has eval, is and correct."""
    return tuple(word.casefold() for word in _WORD.findall(path))
