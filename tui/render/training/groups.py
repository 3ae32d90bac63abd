"""The groups of a stretch of training, a line each."""

from collections.abc import Iterator

from ....db.queries.training.repeats import GroupList, Repeats
from ..blocks import Block, Paragraph, Table, TableColumn, TableRow
from ..charts import Axis
from ..figures import UNKNOWN, Scale, question_text
from ..tables import left_out
from ..text import Piece, one_line
from .figure_names import rounded
from .plots import BLOCKS

_MOST_BARS = 16


def group_table(found: GroupList, scale: Scale) -> Iterator[Block]:
    groups = found.groups
    if not groups:
        yield Paragraph(("No group here.", "quiet"))
        return
    scores = [score for group in groups for score in group.scores] or [0]
    axis = Axis(min(scores), max(scores) if max(scores) > min(scores) else min(scores) + 1)

    def mean(group: Repeats) -> str:
        value = sum(it / len(group.scores) for it in group.scores) if group.scores else None
        return scale.score(value, 0) if scale.is_share else rounded(value)

    cells = {
        TableColumn("step", right=True): [str(dict(it.slice)["checkpoint"]) for it in groups],
        TableColumn("reward", right=True): [mean(it) for it in groups],
        TableColumn("repeats"): [_bars(it, axis) for it in groups],
        TableColumn("match", right=True): [f"{it.matching}/{it.rollouts}" for it in groups],
        TableColumn("chars", right=True): [
            f"{it.chars:,.0f}" if it.chars else UNKNOWN for it in groups
        ],
        TableColumn("task"): [_task(it) for it in groups],
        TableColumn("signals"): [(_signals(it.signals), "quiet") for it in groups],
    }
    if all(it.matching == it.rollouts for it in groups):
        del cells[TableColumn("match", right=True)]
    if not any(it.signals for it in groups):
        del cells[TableColumn("signals")]
    rows = zip(zip(*cells.values(), strict=True), groups, strict=True)
    yield Table(list(cells), [TableRow(row, group) for row, group in rows], keys=len(cells))
    yield from left_out(found.total - len(groups))


def _task(group: Repeats) -> str:
    return question_text(group.question) or one_line(dict(group.slice)["task"])


def _signals(names: list[str]) -> str:
    return f"{names[0]} +{len(names) - 1}" if names[1:] else "".join(names)


def _bars(group: Repeats, axis: Axis) -> Piece:
    """Each repeat's reward, from the highest down; of a large group, evenly spaced ones."""
    count = min(len(group.scores), _MOST_BARS)
    shown = (group.scores[at * (len(group.scores) - 1) // max(count - 1, 1)] for at in range(count))
    bars = "".join(BLOCKS[axis.place(score, len(BLOCKS) - 1)] for score in shown)
    return (f"{bars} flat", "quiet") if group.is_flat else (bars, "area")
