"""All that a report holds."""

from msgspec import Struct

from ..store.store import Store
from .answers import Poll, polls
from .breakdowns import Bin, Breakdown, by_category, by_component, histogram
from .catalog import Totals, totals
from .group_figures import Group, groups
from .grouping import Grouping, Stretches, dimensions_of, stretches_in
from .headlines import Disagreement, disagreements
from .rules import ToolUse, tool_use
from .selection import Query, Selection
from .tasks import Questions, questions_in


class Overview(Struct):
    by: str | None
    """The column grouped by. None stands for model, mode and checkpoint."""
    bins: bool
    """Whether a number with many values was put in bins."""
    stretches: Stretches | None
    totals: Totals
    groups: list[Group]
    disagreements: list[Disagreement]
    questions: Questions
    polls: list[Poll]


class Detail(Struct):
    """The slower part of a report, which a screen can show a moment later."""

    categories: Breakdown
    components: Breakdown
    histogram: list[Bin]
    tools: list[ToolUse]


def overview(
    store: Store,
    selection: Selection,
    by: str | None = None,
    *,
    bins: bool = True,
    by_stretches: bool = True,
) -> Overview:
    has_steps = by_stretches and by in (None, "checkpoint")
    stretches = stretches_in(store, selection) if has_steps else None
    found = groups(store, selection, by, bins=bins, stretches=stretches)
    questions = questions_in(store, (group.slice for group in found))
    whole, differing = totals(store, selection), disagreements(store, selection)
    grouping = Grouping(Query(store), dimensions_of(by), bins=bins, stretches=stretches)
    answers = polls(store, selection, grouping)
    return Overview(by, bins, stretches, whole, found, differing, questions, answers)


def detail(store: Store, selection: Selection, of: Overview) -> Detail:
    query = Query(store)
    grouping = Grouping(query, dimensions_of(of.by), bins=of.bins, stretches=of.stretches)
    return Detail(
        by_category(query, selection, grouping),
        by_component(query, selection, grouping),
        histogram(store, selection, of.totals),
        tool_use(store, selection),
    )
