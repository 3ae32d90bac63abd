"""Rollouts in brief: a line each in a list, or a preview beside a cursor."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from rich.text import Text

from ...db.jsontext import encode
from ...db.queries.failures import FailureGroup
from ...db.queries.rollouts import Summary
from .blocks import Block, Column, Line, Paragraph, Row, Table, shared_out
from .failures import group_name
from .fields import field_table
from .figures import UNKNOWN, Scale
from .rollout import cell_title, components, explanation, mark, series_name, verdict
from .text import fitted, joined, one_line, styled

MOST_MARKS = 6
_MOST_GROUPS = 20
_MOST_TOLD = 8
_MOST_ROWS = 24
_LISTED = ("env", "model", "mode", "checkpoint", "task", "category", "rollout", "score", "status",
           "cause")  # fmt: skip
_LONGEST_CELL = 100_000


def rollout_lines(rollouts: Sequence[Summary | None], scale: Scale, width: int) -> list[Text]:
    """None stands for a rollout that is still being fetched."""
    shows_mode = len({it.mode for it in rollouts if it}) > 1
    rows = [_cells(it, scale, shows_mode) if it else [styled()] * 4 for it in rollouts]
    wanted = [max(row[at].cell_len for row in rows) for at in range(3)]
    widths = [wanted[0], *shared_out(wanted[1:], max(20, width * 3 // 5) - wanted[0])]
    return [
        fitted(Text("  ", end="").join([*map(fitted, row, widths), row[3]]), width) for row in rows
    ]


def rollout_preview(rollout: Summary, scale: Scale, width: int) -> Iterator[Block]:
    yield Paragraph(cell_title([rollout]))
    yield Paragraph(verdict(rollout, scale))
    yield from explanation(rollout)
    if rollout.fields:
        yield Paragraph()
        yield from field_table([rollout], scale, width, unwrap=True)
    yield from components(rollout)


def cell_outcome(rollouts: Sequence[Summary], worst: Summary, scale: Scale) -> Text:
    """`✓ 97%  ✓ 100%  ✗ -50%  text before the JSON`"""
    marks = [mark(it, scale) for it in rollouts] if len(rollouts) <= MOST_MARKS else []
    return joined([*marks, _labels(worst), one_line(worst.why or "")], "  ")


def cell_preview(
    rollouts: Sequence[Summary], worst: Summary, scale: Scale, width: int
) -> Iterator[Block]:
    if worst.fields:
        yield from field_table([worst], scale, width)[:_MOST_ROWS]
        yield Paragraph()
    for rollout in rollouts[:_MOST_TOLD]:
        yield Line(verdict(rollout, scale))
        yield from explanation(rollout)


def groups_outcome(groups: Sequence[FailureGroup]) -> Text:
    return joined([styled((f"{it.count:,} ", "bad"), group_name(it)) for it in groups[:MOST_MARKS]])


def groups_preview(groups: Sequence[FailureGroup]) -> list[Block]:
    rows = [Row([f"{it.count:,}", group_name(it)]) for it in groups[:_MOST_GROUPS]]
    table = Table([Column("Failing", right=True), Column("Cause")], rows)
    return [table if rows else Paragraph(("No failures here.", "quiet"))]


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


def _cells(rollout: Summary, scale: Scale, shows_mode: bool) -> list[Text]:
    return [
        mark(rollout, scale),
        styled(one_line(series_name(rollout, shows_mode=shows_mode), 100)),
        styled(one_line(rollout.task, 100), (f" #{rollout.rollout}", "quiet")),
        joined(
            [
                ("+ new" * rollout.is_new, "accent"),
                _labels(rollout),
                (one_line(rollout.why or ""), "quiet"),
            ],
            "  ",
        ),
    ]


def _labels(rollout: Summary) -> Text:
    return joined([(f"•{one_line(it.label, 40)}", "accent") for it in rollout.labels], " ")
