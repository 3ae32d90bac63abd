"""Rollouts and tasks in brief: a row each in a printed table, or a preview beside a cursor."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from ...db.jsontext import encode
from ...db.queries.failures import FailureGroup
from ...db.queries.matches import Excerpt
from ...db.queries.rollouts import Summary
from ...db.queries.selection import known_column
from ...db.queries.tasks import Questions, TaskFigures
from .answers import named, with_reason
from .blocks import Block, Line, Paragraph, Table, TableColumn, TableRow
from .failures import group_name
from .fields import field_table
from .figures import UNKNOWN, Scale, percent, question_text, value_text
from .rollout import cell_title, components, explanation, mark, verdict, why_of
from .tables import with_column
from .text import fitted, inert, joined, one_line, styled

MOST_MARKS = 6
_MOST_GROUPS = 20
_MOST_TOLD = 8
_MOST_ROWS = 24
LISTED = ("env", "model", "mode", "checkpoint", "task", "category", "rollout", "score", "status",
           "cause", "label", "note")  # fmt: skip
_EXCERPT_WIDTH = 80
_LONGEST_CELL = 100_000


def rollout_preview(rollout: Summary, scale: Scale, width: int) -> Iterator[Block]:
    yield Paragraph(cell_title([rollout]))
    yield Paragraph(verdict(rollout, scale))
    yield from explanation(rollout, scale)
    if rollout.fields:
        yield Paragraph()
        yield from field_table([rollout], scale, width, unwrap=True)
    yield from components(rollout, scale)


def cell_outcome(
    rollouts: Sequence[Summary], worst: Summary, scale: Scale, about: Sequence[str] = ()
) -> Text:
    """A cell's outcome on one line, as in `✓ 97%  ✓ 100%  ✗ -50%  text before the JSON`."""
    marks = [mark(it, scale) for it in rollouts] if len(rollouts) <= MOST_MARKS else []
    answers = [named(it, with_reason(it)) for it in worst.answers if it.name in about]
    return joined([*marks, _labels(worst), *(answers or [one_line(why_of(worst, scale))])], "  ")


def cell_preview(
    rollouts: Sequence[Summary], worst: Summary, scale: Scale, width: int
) -> Iterator[Block]:
    if worst.fields:
        yield from field_table([worst], scale, width)[:_MOST_ROWS]
        yield Paragraph()
    for rollout in rollouts[:_MOST_TOLD]:
        yield Line(verdict(rollout, scale))
        yield from explanation(rollout, scale)


def groups_outcome(groups: Sequence[FailureGroup]) -> Text:
    return joined([styled((f"{it.count:,} ", "bad"), group_name(it)) for it in groups[:MOST_MARKS]])


def groups_preview(groups: Sequence[FailureGroup], scale: Scale) -> list[Block]:
    rows = [TableRow([f"{it.count:,}", group_name(it)]) for it in groups[:_MOST_GROUPS]]
    titles = ("Rollouts", "Fault") if scale.is_reward else ("Failing", "Cause")
    table = Table([TableColumn(titles[0], right=True), TableColumn(titles[1])], rows)
    none = "No fault found here." if scale.is_reward else "No failures here."
    return [table if rows else Paragraph((none, "quiet"))]


def listed_table(
    rows: Sequence[dict[str, Any]], names: Sequence[str], scale: Scale, questions: Questions
) -> Table:
    """What `ls` prints. After a task that is a hash comes how its question starts."""
    columns = [known_column(name) for name in names]
    table = Table(
        [
            TableColumn(one_line(it.name), _is_figure(row[it.name] for row in rows))
            for it in columns
        ],
        [TableRow([value_text(it, row[it.name], scale) for it in columns]) for row in rows],
    )
    if questions and "task" in names:
        asked = (question_text(questions.get(row["task"])) for row in rows)
        table = with_column(table, names.index("task") + 1, TableColumn("question"), asked)
    return table


def worth_listing(rows: Sequence[dict[str, Any]], names: Iterable[str]) -> list[str]:
    """The columns worth printing: not one that is empty throughout, nor a run's only env."""
    return [
        name
        for name in names
        if any(row[name] not in (None, []) for row in rows)
        and (name != "env" or len({row[name] for row in rows}) > 1)
    ]


def with_excerpts(table: Table, found: Iterable[Excerpt | None]) -> Table:
    cells = (excerpt_text(it, _EXCERPT_WIDTH) for it in found)
    return with_column(table, len(table.columns), TableColumn("match"), cells)


def excerpt_text(excerpt: Excerpt | None, width: int) -> Text:
    """The match, with a third of the room that it leaves given to the words before it."""
    if excerpt is None:
        return styled()
    before, found, after = map(_spaced, (excerpt.before, excerpt.found, excerpt.after))
    before, room = before.lstrip(), max(0, width - cell_len(found))
    room = max(room // 3, room - cell_len(after))
    if cell_len(before) > room:
        before = "…"[:room] + set_cell_size(before[::-1], max(0, room - 1))[::-1]
    text = styled((before, "quiet"), (found, "key"), (after, "quiet"))
    return fitted(text, width) if text.cell_len > width else text


def task_table(tasks: Sequence[TaskFigures], scale: Scale, questions: Questions) -> Table:
    cells: dict[TableColumn, Callable[[TaskFigures], str]] = {}
    if len({it.env for it in tasks}) > 1:
        cells[TableColumn("env")] = lambda it: _cell(it.env)
    cells[TableColumn("task")] = lambda it: _cell(it.task)
    if questions:
        cells[TableColumn("question")] = lambda it: question_text(questions.get(it.task))
    if any(it.category for it in tasks):
        cells[TableColumn("category")] = lambda it: _cell(it.category)
    cells[TableColumn("rollouts", right=True)] = lambda it: f"{it.rollouts:,}"
    if not scale.is_reward:
        cells[TableColumn("passed", right=True)] = lambda it: f"{it.passed:,}"
        cells[TableColumn("pass rate", right=True)] = lambda it: percent(it.pass_rate)
    cells[TableColumn(f"mean {scale.noun}", right=True)] = lambda it: scale.score(it.mean_score)
    return Table(list(cells), [TableRow([cell(it) for cell in cells.values()]) for it in tasks])


def query_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    columns = [
        TableColumn(one_line(name), _is_figure(row[at] for row in rows))
        for at, name in enumerate(names)
    ]
    return Table(columns, [TableRow([_cell(value) for value in row]) for row in rows])


def _is_figure(values: Iterable[Any]) -> bool:
    return any(isinstance(value, int | float | Decimal) for value in values)


def _spaced(text: str) -> str:
    return inert(re.sub(r"\s+", " ", text))


def _cell(value: Any) -> str:
    if value is None:
        return UNKNOWN
    return one_line(encode(value) if isinstance(value, dict | list) else str(value), _LONGEST_CELL)


def _labels(rollout: Summary) -> Text:
    return joined([(f"•{one_line(it.label, 40)}", "accent") for it in rollout.labels], " ")
