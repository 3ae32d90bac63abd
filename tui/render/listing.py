"""Rows of the `rollouts` view, or of any query, as tables."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from ...db.jsontext import encode
from .document import Column, Row, Table
from .figures import UNKNOWN, Scale
from .text import one_line

_LISTED = ("env", "model", "mode", "checkpoint", "task", "category", "rollout", "score", "status",
           "cause")  # fmt: skip
_LONGEST_CELL = 100_000


def rollout_table(rows: Sequence[dict[str, Any]], also: Iterable[str], scale: Scale) -> Table:
    """A column that is empty throughout is left out, as is the one environment of a run."""
    names = [
        name
        for name in dict.fromkeys([*_LISTED, *also])
        if any(row.get(name) is not None for row in rows)
        and (name != "env" or len({row[name] for row in rows}) > 1)
    ]
    table = query_table(names, [[row[name] for name in names] for row in rows])
    if "score" in names:
        at = names.index("score")
        for shown, row in zip(table.rows, rows, strict=True):
            shown.cells = [*shown.cells[:at], scale.score(row["score"]), *shown.cells[at + 1 :]]
    return table


def query_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    columns = [
        Column(one_line(name), any(isinstance(row[at], int | float | Decimal) for row in rows))
        for at, name in enumerate(names)
    ]
    return Table(columns, [Row([_cell(value) for value in row]) for row in rows])


def _cell(value: Any) -> str:
    if value is None:
        return UNKNOWN
    return one_line(encode(value) if isinstance(value, dict | list) else str(value), _LONGEST_CELL)
