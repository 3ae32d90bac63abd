"""A stretch of a passage as lines on the screen: coloured, marked and wrapped."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from rich.text import Text

from .blocks import wrapped
from .colours import Span, colours
from .passages import Passage
from .text import styled

_STRETCH_CHARACTERS = 2000
_HANG = 2


def stretches(text: str) -> Iterator[tuple[int, int]]:
    """Pieces short enough to wrap at once, cut after a newline or else a space where possible."""
    start = 0
    while len(text) - start > _STRETCH_CHARACTERS:
        limit = start + _STRETCH_CHARACTERS
        end = text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
        yield start, end
        start = end
    yield start, len(text)


def passage_lines(
    passage: Passage, start: int, end: int, marks: Iterable[Span], width: int
) -> list[Text]:
    styles = [passage.style] * (end - start)
    for low, high, style in chain(colours(passage.text, passage.language, start, end), marks):
        low, high = max(low, start) - start, min(high, end) - start
        styles[low:high] = [style] * (high - low)
    lines = [styled((passage.title, passage.title_style))] if passage.title and not start else []
    indent, at = min(passage.indent, width // 2), 0
    for line in passage.text[start:end].removesuffix("\n").split("\n") if passage.text else []:
        text = _in_styles(line.removesuffix("\r"), styles[at : at + len(line)])
        lines += (_hanging if passage.language else wrapped)(text, width - indent)
        at += len(line) + 1
    return [styled(" " * indent, line) for line in lines]


def _in_styles(line: str, styles: list[str]) -> Text:
    pieces, at = list[tuple[str, str]](), 0
    for style, run in groupby(styles):
        length = len(list(run))
        pieces.append((line[at : at + length], style))
        at += length
    return styled(*pieces)


def _hanging(line: Text, width: int) -> list[Text]:
    """A line of code wrapped, with what runs over set in so that the code keeps its shape."""
    if line.cell_len <= width:
        return [line]
    is_set_in = line.plain.startswith((" ", "+ ", "- "))
    margin = min(len(line) - len(line.plain[1:].lstrip(" ")) if is_set_in else 0, width // 2)
    first, *rest = wrapped(line[margin:], width - margin - _HANG)
    return [styled(line[:margin], first), *(styled(" " * (margin + _HANG), it) for it in rest)]
