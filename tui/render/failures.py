"""Groups of failures."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from ...db.queries.catalog import Totals
from ...db.queries.failures import FailureGroup, Failures
from ...db.queries.selection import Selection
from ...db.queries.tasks import Questions
from .blocks import Block, Heading, Paragraph, Tally
from .figures import NO_NAME, Scale, counted, score_advice, slice_name
from .polls import unverified_remark
from .signals import signals_seen
from .tables import left_out
from .text import joined, one_line, styled

_MOST_NAMED = 8


def group_name(group: FailureGroup, questions: Questions | None = None) -> Text:
    if not group.is_by_cause:
        return styled(one_line(slice_name(group.slice, questions)))
    keys = dict(group.slice)
    return joined([keys["cause"], (one_line(keys["subject"] or ""), "accent")], "  ")


def group_remark(group: FailureGroup) -> Text:
    recovered = f"{group.recovered:,} recovered" if group.recovered else ""
    labelled = f"•{group.labelled:,}" if group.labelled else ""
    return joined(
        [(recovered, "good"), unverified_remark(group.unverified), (labelled, "accent")], " "
    )


def group_notes(group: FailureGroup, *, names_models: bool = True) -> Iterator[Paragraph]:
    """Whom a group concerns, and how many had the right content."""
    yield Paragraph(one_line(group.example), lead=(f"{'Such as':<12}", "quiet"))
    if group.recovered:
        right = f"{group.recovered:,} of {group.count:,} had the right content"
        yield Paragraph((right, "good"))
    if group.unverified:
        yield Paragraph(unverified_remark(group.unverified))
    causes = Counter[str | None]() if group.is_by_cause else group.causes
    models = group.models if names_models else Counter[str | None]()
    shares = {"Causes": causes, "Models": models, "Categories": group.categories}
    for name, counts in shares.items():
        if set(counts) - {None}:
            yield Paragraph(_shares(counts), lead=(f"{name:<12}", "quiet"))


def failure_report(found: Failures, scale: Scale, most: int | None = None) -> Iterator[Block]:
    groups, totals, questions = found.groups, found.totals, found.questions
    is_repeated = sum(group.count for group in groups) > totals.failing
    remark = "a rollout counts once for each group that it is in" if is_repeated else ""
    state = "with a fault" if scale.is_reward else "failing"
    yield Heading(f"{totals.failing:,} of {counted(totals.rollouts, 'rollout')} {state}", remark)
    if not totals.judged:
        yield Paragraph(("None has a score or a verdict, so only errors can show here.", "accent"))
    yield from score_notes(totals, scale)
    for group in groups[:most]:
        name, notes = (
            group_name(group, questions),
            group_notes(group, names_models=totals.models > 1),
        )
        yield Tally(group.count, name, [*notes], Selection(slice=group.slice), totals.failing)
    if rest := groups[most:] if most else ():
        failures = counted(sum(it.count for it in rest), "failure")
        yield from left_out(len(rest), f"smaller groups, with {failures}")
    yield from signals_seen(found.signals, scale)


def score_notes(totals: Totals, scale: Scale) -> Iterator[Paragraph]:
    if advice := score_advice(totals, scale):
        yield Paragraph((advice, "accent"))
    if scale.is_reward and (totals.highest_score or 0) >= 1:
        yield Paragraph(("Faults are looked for only where the reward is below 1.", "quiet"))


def _shares(counts: Counter[str | None]) -> Text:
    named = counts.most_common(_MOST_NAMED)
    rest = len(counts) - len(named)
    parts = [styled(one_line(name or NO_NAME), (f" {count:,}", "heading")) for name, count in named]
    return joined([*parts, f"{rest:,} more" if rest else ""])
