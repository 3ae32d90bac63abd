"""Groups of failures, and the audit's suspicions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.text import Text

from ...db.queries.audit import MEANINGS, Suspicion
from ...db.queries.failures import FailureGroup
from .blocks import Block, Column, Heading, Paragraph, Row, Table
from .figures import NO_NAME, counted
from .text import joined, one_line, styled

_MOST_NAMED = 8


def group_name(group: FailureGroup) -> Text:
    return styled(
        group.cause, "  " * bool(group.subject), (one_line(group.subject or ""), "accent")
    )


def group_notes(group: FailureGroup) -> Iterator[Paragraph]:
    """Whom a group concerns, and how many had the right content."""
    yield Paragraph(one_line(group.example), lead=(f"{'Such as':<12}", "quiet"))
    if group.recovered:
        right = f"{group.recovered:,} of {group.count:,} had the right content"
        yield Paragraph((right, "good"))
    for name, counts in (("Models", group.models), ("Categories", group.categories)):
        if set(counts) != {None}:
            yield Paragraph(_shares(counts), lead=(f"{name:<12}", "quiet"))


def failure_report(groups: Sequence[FailureGroup], rollouts: int) -> Iterator[Block]:
    failing = sum(group.count for group in groups)
    yield Heading(f"{failing:,} of {counted(rollouts, 'rollout')} failing")
    for group in groups:
        yield Paragraph()
        yield Paragraph(group_name(group), lead=(f"{group.count:>7,}  ", "heading"))
        for note in group_notes(group):
            note.indent = 9
            yield note


def audit_report(suspicions: Sequence[Suspicion]) -> Iterator[Block]:
    if not suspicions:
        yield Paragraph(
            "Nothing suspect: no structured field or identical answer faults the grader. "
            "Free text is not judged; `rollscope failures` shows why it failed."
        )
    envs = {it.env for it in suspicions}
    columns = [Column("Env")] * (len(envs) > 1) + [*map(Column, ("Task", "Model", "Detail"))]
    for kind, group in groupby(suspicions, lambda it: it.kind):
        rows = [
            Row(
                [one_line(cell or "") for cell in (it.env, it.task, it.model, it.detail)][
                    -len(columns) :
                ]
            )
            for it in group
        ]
        yield Heading(f"{len(rows):,} {kind}", MEANINGS[kind])
        yield Table(columns, rows)


def _shares(counts: Counter[str | None]) -> Text:
    named = counts.most_common(_MOST_NAMED)
    rest = len(counts) - len(named)
    parts = [styled(one_line(name or NO_NAME), (f" {count:,}", "heading")) for name, count in named]
    return joined([*parts, f"{rest:,} more" * bool(rest)])
