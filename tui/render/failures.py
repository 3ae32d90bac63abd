"""Groups of failures, and the audit's suspicions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.text import Text

from ...db.queries.audit import MEANINGS, Suspicion
from ...db.queries.catalog import Totals
from ...db.queries.failures import FailureGroup
from ...db.queries.tasks import Questions
from .blocks import Block, Column, Heading, Paragraph, Row, Table
from .figures import NO_NAME, Scale, counted, pass_mark_advice, slice_name, task_label
from .text import joined, one_line, styled

_MOST_NAMED = 8


def group_name(group: FailureGroup, questions: Questions | None = None) -> Text:
    if not group.is_by_cause:
        return styled(one_line(slice_name(group.slice, questions)))
    keys = dict(group.slice)
    return joined([keys["cause"], (one_line(keys["subject"] or ""), "accent")], "  ")


def group_notes(group: FailureGroup) -> Iterator[Paragraph]:
    """Whom a group concerns, and how many had the right content."""
    yield Paragraph(one_line(group.example), lead=(f"{'Such as':<12}", "quiet"))
    if group.recovered:
        right = f"{group.recovered:,} of {group.count:,} had the right content"
        yield Paragraph((right, "good"))
    causes = Counter[str | None]() if group.is_by_cause else group.causes
    shares = {"Causes": causes, "Models": group.models, "Categories": group.categories}
    for name, counts in shares.items():
        if set(counts) - {None}:
            yield Paragraph(_shares(counts), lead=(f"{name:<12}", "quiet"))


def failure_report(
    groups: Sequence[FailureGroup], totals: Totals, questions: Questions, scale: Scale
) -> Iterator[Block]:
    is_repeated = sum(group.count for group in groups) > totals.failing
    remark = "a rollout counts once for each group that it is in" if is_repeated else ""
    yield Heading(f"{totals.failing:,} of {counted(totals.rollouts, 'rollout')} failing", remark)
    if advice := pass_mark_advice(totals, scale):
        yield Paragraph((advice, "accent"))
    for group in groups:
        yield Paragraph()
        yield Paragraph(group_name(group, questions), lead=(f"{group.count:>7,}  ", "heading"))
        for note in group_notes(group):
            note.indent = 9
            yield note


def audit_report(suspicions: Sequence[Suspicion], questions: Questions) -> Iterator[Block]:
    if not suspicions:
        yield Paragraph(
            "Nothing suspect: no structured field or identical answer faults the grader. "
            "Free text is not judged; `rollscope failures` shows why it failed."
        )
    envs = {it.env for it in suspicions}
    columns = [Column("Env")] if len(envs) > 1 else []
    columns += map(Column, ("Task", "Model", "Detail"))
    for kind, group in groupby(suspicions, lambda it: it.kind):
        cells = (
            (it.env, task_label(it.task, questions.get(it.task)), it.model, it.detail)
            for it in group
        )
        rows = [Row([one_line(cell or "") for cell in row[-len(columns) :]]) for row in cells]
        yield Heading(f"{len(rows):,} {kind}", MEANINGS[kind])
        yield Table(columns, rows)


def _shares(counts: Counter[str | None]) -> Text:
    named = counts.most_common(_MOST_NAMED)
    rest = len(counts) - len(named)
    parts = [styled(one_line(name or NO_NAME), (f" {count:,}", "heading")) for name, count in named]
    return joined([*parts, f"{rest:,} more" if rest else ""])
