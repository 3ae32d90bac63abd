"""All that a report holds."""

from msgspec import Struct

from ..store.store import Store
from .breakdowns import Bin, Breakdown, by_category, by_component, histogram
from .catalog import Totals, totals
from .groups import Group, groups
from .headlines import Disagreement, disagreements
from .rules import ToolUse, tool_use
from .selection import Selection
from .tasks import Questions, questions_in


class Overview(Struct):
    by: str | None
    """None stands for model, mode and checkpoint."""
    bins: bool
    """Whether a number with many values was put in bins."""
    totals: Totals
    groups: list[Group]
    disagreements: list[Disagreement]
    questions: Questions


class Detail(Struct):
    """The slower part, which a screen can show a moment later."""

    categories: Breakdown
    components: Breakdown
    histogram: list[Bin]
    tools: list[ToolUse]


def overview(
    store: Store, selection: Selection, by: str | None = None, *, bins: bool = True
) -> Overview:
    found = groups(store, selection, by, bins=bins)
    questions = questions_in(store, (group.slice for group in found))
    whole, differing = totals(store, selection), disagreements(store, selection)
    return Overview(by, bins, whole, found, differing, questions)


def detail(store: Store, selection: Selection, of: Overview) -> Detail:
    return Detail(
        by_category(store, selection, of.by, bins=of.bins),
        by_component(store, selection, of.by, bins=of.bins),
        histogram(store, selection, of.totals),
        tool_use(store, selection),
    )
