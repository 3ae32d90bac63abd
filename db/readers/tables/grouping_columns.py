"""Columns that part the rows in another way than their names say."""

import re
from collections.abc import Iterable
from typing import Any

from ..values import JsonObject, as_text
from .everyday import meaning_of
from .names import at_path, folded

_WAY = re.compile("strategy|condition|method|variant|approach|technique|prompt(type|style|variant)")


def ways_among(keys: Iterable[str]) -> list[str]:
    return [it for it in keys if _WAY.fullmatch(folded(it))]


def way_of_running(
    rows: Iterable[JsonObject], names: dict[str, str], ways: list[str]
) -> str | None:
    """The column, such as `strategy`, in which one model's attempts at one task differ."""
    # A way of running may have its own prompt, so that counts only where it names the task.
    naming = "task" if "task" in names else "prompt"
    alike = [names[it] for it in (naming, "model") if it in names]
    seen: dict[tuple[str | None, ...], Any] = {}
    for row in rows:
        attempt = tuple(_text_at(row, it) for it in alike)
        for way in ways:
            value = row.get(way)
            if type(value) is str and seen.setdefault((way, *attempt), value) != value:
                return way
    return None


def id_within_task(rows: list[JsonObject], names: dict[str, str]) -> str | None:
    """The column that numbers the questions, where `task` names a whole set of them."""
    asked = [names[it] for it in ("prompt", "expected") if it in names]
    if not asked:
        return None
    questions = {tuple(_text_at(row, it) for it in ("task", *asked)) for row in rows}
    if len(questions) <= 2 * len({it[0] for it in questions}):
        return None
    for key in (it for it in rows[0] if it != "task" and meaning_of(it) == "task"):
        if len({(_text_at(row, "task"), _text_at(row, key)) for row in rows}) >= len(questions):
            return key
    return None


def _text_at(row: JsonObject, path: str) -> str | None:
    value = at_path(row, path)
    return as_text(value) if isinstance(value, str | int | float | list | dict) else None
