"""The blocks that every page is made of, and their layout as lines of a given width.

The explorer shows these lines in a pane, and a command prints them. `markdown.py` and `tui/web/`
write the same blocks in their own ways.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from .charts import ChartBar, Curve, curve_lines
from .text import Piece, fitted, plain, styled, width_of

_GAP = 2
_NARROWEST_COLUMN = 6
_COUNT_WIDTH = 7
_WIDEST_CURVE = 200
_WRAPPER = Console(color_system=None, width=80, height=24)


class Line:
    """One laid-out line.

    The text may be a function, so that of a long table only the rows in view are ever made.
    """

    def __init__(self, text: Text | Callable[[], Text], target: object = None) -> None:
        self._text = text
        self.target = target
        """What Enter on this line opens. The cursor stops only on lines that have one."""

    @cached_property
    def text(self) -> Text:
        return self._text if isinstance(self._text, Text) else self._text()


@dataclass
class Heading:
    title: str
    remark: str = ""


@dataclass
class Paragraph:
    text: Piece = ""
    indent: int = 0
    lead: Piece = ""
    """What stands before the first line. Later lines are indented by its width."""
    target: object = None


class Title(Paragraph):
    """The first line of a rollout or of a step."""


class Hint(Paragraph):
    """Advice on a key or an option, which is of no use away from rollscope."""


@dataclass
class Verbatim:
    """Text from a file, whose line ends and spaces count."""

    text: str
    indent: int = 0
    style: str = ""


@dataclass
class Tally:
    """A group of rollouts: how many they are, and some notes on them."""

    count: int
    name: Piece
    notes: Sequence[Paragraph] = ()
    target: object = None
    whole: int = 0
    """The total of which the count is a part, where that is worth drawing."""


@dataclass(frozen=True)
class TableColumn:
    title: str
    right: bool = False
    """Whether it holds figures, which are set right and never cut."""


TableCell = Piece | ChartBar


@dataclass
class TableRow:
    cells: Sequence[TableCell]
    target: object = None


@dataclass
class Table:
    """Rows of cells. Columns that do not fit go on below, beside the first `keys` again."""

    columns: Sequence[TableColumn]
    rows: list[TableRow] = field(default_factory=list)
    keys: int = 1


Block = Line | Heading | Paragraph | Verbatim | Tally | Table | Curve
"""Any part of a page. A `Line` is laid out already, and is only cut to the width."""


def lay_out(blocks: Iterable[Block], width: int) -> Iterator[Line]:
    for number, block in enumerate(blocks):
        match block:
            case Line():
                yield Line(_cut(block.text, width), block.target)
            case Heading():
                yield from [Line(styled())] if number else []
                text = styled((block.title, "heading"), "  ", (block.remark, "quiet"))
                yield from map(Line, wrapped(text, width))
            case Paragraph():
                yield from _paragraph(block, width)
            case Verbatim():
                for line in block.text.replace("\r\n", "\n").split("\n"):
                    yield from _paragraph(Paragraph((line, block.style), block.indent), width)
            case Tally():
                lead = (f"{block.count:>{_COUNT_WIDTH},}  ", "heading")
                notes = (replace(it, indent=_COUNT_WIDTH + _GAP) for it in block.notes)
                yield from lay_out([Paragraph(), Paragraph(block.name, lead=lead), *notes], width)
            case Table():
                yield from _table(block, width)
            case Curve():
                yield from map(Line, curve_lines(block, min(width, _WIDEST_CURVE)))


def drawn(cell: TableCell) -> Piece:
    return cell.drawn() if isinstance(cell, ChartBar) else cell


def wrapped(text: Text, width: int) -> list[Text]:
    if text.cell_len <= width and "\n" not in text.plain:
        return [text]
    return list(text.wrap(_WRAPPER, max(width, 2), overflow="fold"))


def shared_out(wanted: Sequence[int], room: int, least: Sequence[int] = ()) -> list[int]:
    """Widths that fit the room, taken from the widest first, and none below its least."""

    def widths(most: int) -> list[int]:
        return [max(1, low, min(it, most)) for it, low in zip_longest(wanted, least, fillvalue=0)]

    caps = range(max(wanted, default=0) + 1)
    return widths(bisect_right(caps, room, key=lambda most: sum(widths(most))) - 1)


def _cut(text: Text, width: int) -> Text:
    return fitted(text, width) if text.cell_len > width or "\n" in text.plain else text


def _paragraph(paragraph: Paragraph, width: int) -> Iterator[Line]:
    lead = (" " * paragraph.indent, paragraph.lead)
    if sum(map(width_of, (*lead, paragraph.text))) <= width and "\n" not in plain(paragraph.text):
        yield Line(partial(styled, *lead, paragraph.text), paragraph.target)
        return
    lead = styled(*lead)
    hang = " " * lead.cell_len
    for at, line in enumerate(wrapped(styled(paragraph.text), width - len(hang))):
        yield Line(styled(hang if at else lead, line), None if at else paragraph.target)


def _table(table: Table, width: int) -> Iterator[Line]:
    header = [(column.title, "quiet") for column in table.columns]
    by_column = zip(header, *(row.cells for row in table.rows), strict=True)
    wanted = [max(map(width_of, map(drawn, cells))) for cells in by_column]
    least = [
        need if column.right else min(need, max(_NARROWEST_COLUMN, width // 4))
        for column, need in zip(table.columns, wanted, strict=True)
    ]
    for number, shown in enumerate(_parts(least, table.keys, width)):
        widths = {at: wanted[at] for at in shown}
        words = [at for at in shown if not table.columns[at].right]
        room = width - sum(widths[at] + _GAP for at in shown) + _GAP
        room += sum(widths[at] for at in words)
        widths.update(zip(words, shared_out([wanted[at] for at in words], room), strict=True))

        def line(cells: Sequence[TableCell], widths: dict[int, int] = widths) -> Text:
            text = Text(" " * _GAP, end="").join(
                fitted(styled(drawn(cells[at])), size, right=table.columns[at].right)
                for at, size in widths.items()
            )
            text.rstrip()
            return _cut(text, width)

        yield from [Line(styled())] if number else []
        if any(column.title for column in table.columns):
            yield Line(line(header))
        yield from (Line(partial(line, row.cells), row.target) for row in table.rows)


def _parts(least: list[int], keys: int, width: int) -> list[list[int]]:
    parts = [list(range(min(keys, len(least))))]
    for at in range(keys, len(least)):
        used = sum(least[shown] + _GAP for shown in parts[-1])
        if len(parts[-1]) > keys and used + least[at] > width:
            parts.append(list(range(keys)))
        parts[-1].append(at)
    return parts
