"""The explorer's table of rollouts: a heading, and a line for each rollout in view."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rich.cells import set_cell_size
from rich.text import Text

from ...db.queries.matches import Excerpt
from ...db.queries.rollouts import Summary
from ...db.queries.selection import known_column
from .answers import with_reason
from .blocks import shared_out
from .figures import Scale, slice_name, task_label, value_text
from .lists import excerpt_text
from .rollout import mark, series_name, why_of
from .text import elided, fitted, joined, one_line, styled

_GAP = 2
_NARROWEST_NAME = 10
_NARROWEST_PROSE = 16
_NEW = "+ new"

Cut = Callable[[int], Text]
"""Makes a cell of a given width."""


@dataclass
class _Column:
    title: Text
    cells: Sequence[Cut]
    wanted: int
    is_figure: bool = False
    is_prose: bool = False

    @property
    def least(self) -> int:
        narrowest = _NARROWEST_PROSE if self.is_prose else _NARROWEST_NAME
        return self.wanted if self.is_figure else min(self.wanted, narrowest)


@dataclass
class RolloutTable:
    rollouts: Sequence[Summary | None]
    """The rollouts in view. None stands for one that is still being fetched."""
    names: Sequence[str]
    sort: str | None
    scale: Scale
    models: int
    """How many models there are in all that is open. The name of the only one is left out."""
    excerpts: Mapping[str, Excerpt] | None
    """The search's match in each rollout, by id. None where nothing was searched for."""

    def lines(self, width: int, first: int) -> tuple[list[Text], bool]:
        """The heading and the rows from the `first` column on, and whether more lie beyond."""
        columns = self._columns()
        columns = columns[min(first, len(columns) - 1) :]
        has_more = False
        while len(columns) > 1 and sum(it.least + _GAP for it in columns) - _GAP > width - has_more:
            columns, has_more = columns[:-1], True
        widths = _widths(columns, width - has_more, 0.25 if self.excerpts is None else 0.5)
        sized = list(zip(columns, widths, strict=True))
        rows = [[fitted(it.title, size, right=it.is_figure) for it, size in sized]]
        for at in range(len(self.rollouts)):
            rows.append(
                [fitted(it.cells[at](size), size, right=it.is_figure) for it, size in sized]
            )
        lines = [Text(" " * _GAP, end="").join(row) for row in rows]
        if has_more:
            lines[0] = styled(fitted(lines[0], width - 1), ("→", "key"))
        return lines, has_more

    def _columns(self) -> list[_Column]:
        found = [it for it in self.rollouts if it]
        columns = [self._column(name) for name in self.names]
        if any(it.is_new for it in found):
            cells = [styled((_NEW if it and it.is_new else "", "accent")) for it in self.rollouts]
            columns.insert(1, _Column(styled(), [_whole(it) for it in cells], len(_NEW)))
        if self.excerpts is not None:
            around = [it and self.excerpts.get(it.id) for it in self.rollouts]
            cuts = [lambda width, it=it: excerpt_text(it, width) for it in around]
            columns.append(_Column(styled(("match", "quiet")), cuts, 1000, is_prose=True))
        return [column for column in columns if column.wanted] or columns[:1]

    def _column(self, name: str) -> _Column:
        column = known_column(name)
        shows_mode = len({it.mode for it in self.rollouts if it}) > 1
        cells = [self._cell(it, name, shows_mode) if it else styled() for it in self.rollouts]
        title = styled((one_line("step" if name == "checkpoint" else column.key), "quiet"))
        if self.sort in (name, f"-{name}"):
            title = styled((f"{title.plain} {'▲' if self.sort == name else '▼'}", "key"))
        wanted = max((cell.cell_len for cell in cells), default=0)
        if wanted or name not in ("model", "label", "why") or self.sort in (name, f"-{name}"):
            wanted = max(wanted, title.cell_len)
        cut = _in_the_middle if name in ("model", "run", "source") else _whole
        cut = _at_the_start if name == "ending" else cut
        cuts = [cut(cell) for cell in cells]
        if name == "task":
            digits = max((len(str(it.rollout)) for it in self.rollouts if it), default=1)
            cuts = [_task(it, digits) if it else _whole(styled()) for it in self.rollouts]
        is_figure = column.kind == "number"
        is_prose = column.is_prose or name == "label" or column.question is not None
        return _Column(title, cuts, wanted, is_figure, is_prose)

    def _cell(self, rollout: Summary, name: str, shows_mode: bool) -> Text:
        match name:
            case "score":
                return mark(rollout, self.scale)
            case "model" if rollout.model and self.models == 1:
                rest = [it for it in rollout.cell[1 if shows_mode else 2 : 3] if it[1] is not None]
                return styled(one_line(slice_name(tuple(rest))) if rest else "")
            case "model":
                return styled(one_line(series_name(rollout, shows_mode=shows_mode), 100))
            case "task":
                return _task(rollout)(1000)
            case "label":
                return _labels(rollout)
            case "why":
                return styled((one_line(why_of(rollout, self.scale)), "quiet"))
        if name not in rollout.values:  # an answer that the filter asks for, in place of `why`
            return self._answer(rollout, known_column(name).question)
        return styled(value_text(known_column(name), rollout.values.get(name), self.scale))

    def _answer(self, rollout: Summary, name: str | None) -> Text:
        """A rollout's answer with its reason. A value that all the rows share is left out."""
        shown = (it for row in self.rollouts if row for it in row.answers if it.name == name)
        is_shared = len({it.value for it in shown}) == 1
        found = (it for it in rollout.answers if it.name == name)
        return joined([with_reason(it, shows_value=not is_shared) for it in found])


def _widths(columns: Sequence[_Column], width: int, prose_share: float) -> list[int]:
    """Each column's width. Names leave `prose_share` of the room to sentences, if any."""
    room = width - _GAP * (len(columns) - 1)
    names = [it for it in columns if not it.is_prose]
    prose = [it for it in columns if it.is_prose]

    def share(among: Sequence[_Column], room: int) -> list[int]:
        return shared_out([it.wanted for it in among], room, [it.least for it in among])

    for_prose = max(
        sum(it.least for it in prose), min(sum(it.wanted for it in prose), int(room * prose_share))
    )
    of_names = share(names, room - for_prose)
    widths = {True: iter(share(prose, room - sum(of_names))), False: iter(of_names)}
    return [next(widths[it.is_prose]) for it in columns]


def _whole(text: Text) -> Cut:
    return lambda _: text


def _in_the_middle(text: Text) -> Cut:
    return lambda width: styled(elided(text.plain, width))


def _at_the_start(text: Text) -> Cut:
    def cut(width: int) -> Text:
        end = set_cell_size(text.plain[::-1], max(width - 1, 0))[::-1]
        return text if text.cell_len <= width else styled("…", end)

    return cut


def _task(rollout: Summary, digits: int = 1) -> Cut:
    name, repeat = task_label(rollout.task, rollout.question), f" #{rollout.rollout}"
    return lambda width: styled(elided(name, width - digits - 2), (repeat, "quiet"))


def _labels(rollout: Summary) -> Text:
    labels = [
        styled(
            (f"•{one_line(it.label, 40)}", "accent"), f": {one_line(it.note)}" if it.note else ""
        )
        for it in rollout.labels
    ]
    return joined([*labels], " ")
