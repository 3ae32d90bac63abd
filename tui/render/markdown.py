"""Blocks as GitHub-flavoured Markdown, in which text from a file stays plain text."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from .blocks import Block, Heading, Line, Paragraph, Table, Tally, Verbatim, drawn, lay_out
from .charts import Curve
from .text import Piece, inert, styled

CHART_WIDTH = 100
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore inside a word starts no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
# Bare addresses, mentions and issue numbers become links even when escaped.
_LINK_START = re.compile(r":(?=//)|www(?=\.)|(?<!\w)@|@(?=[\w-]+\.\w)|#(?=\d)", re.I)
_ZERO_WIDTH_SPACE = "&#8203;"
_LIST_MARK = re.compile(r"^(\d*)([-+=.)])(?=[-= ]|$)")


def as_markdown(blocks: Iterable[Block]) -> str:
    parts: list[str] = []
    for kind, run in groupby(_with_curves_drawn(blocks), type):
        written = [text for block in run if (text := "\n".join(_lines(block)))]
        parts += ["\n".join(written)] if kind in (Line, Tally) else written
    return "\n\n".join(parts)


def escaped(piece: Piece) -> str:
    text = " ".join(styled(piece).plain.split()).translate(_ENTITIES)
    text = _MARKUP.sub(r"\\\g<0>", text)
    return _LINK_START.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def _with_curves_drawn(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from lay_out([block], CHART_WIDTH) if isinstance(block, Curve) else [block]


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Line():
            # Indented code, which nothing inside it can close.
            yield "    " + block.text.plain.replace("\n", " ").rstrip()
        case Heading():
            yield f"## {escaped(block.title)}"
            yield from ["", _paragraph(block.remark)] if block.remark else []
        case Paragraph():
            yield _paragraph(styled(block.lead, block.text))
        case Verbatim():
            text = inert(block.text)
            fence = "`" * max([3, *(len(it) + 1 for it in re.findall("`+", text))])
            yield from (f"{fence}text", text, fence)
        case Tally():
            yield f"- **{block.count:,}** {escaped(block.name)}"
            yield from (f"  - {_paragraph(styled(it.lead, it.text))}" for it in block.notes)
        case Table():
            yield _row(escaped(column.title) for column in block.columns)
            yield _row("---:" if column.right else "---" for column in block.columns)
            yield from (_row(map(escaped, map(drawn, row.cells))) for row in block.rows)


def _paragraph(piece: Piece) -> str:
    return _LIST_MARK.sub(r"\1\\\2", escaped(piece))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
