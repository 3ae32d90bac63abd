"""Blocks as GitHub-flavoured Markdown, in which text from a file stays plain text."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, zip_longest

from .blocks import (
    Block,
    Heading,
    Hint,
    Line,
    Paragraph,
    Table,
    Tally,
    Title,
    Verbatim,
    drawn,
    lay_out,
)
from .charts import Curve
from .text import Piece, inert, plain, runs, styled

CHART_WIDTH = 100
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore inside a word starts no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
# Bare addresses, mentions and issue numbers become links even when escaped.
_LINK_START = re.compile(r":(?=//)|www(?=\.)|(?<!\w)@|@(?=[\w-]+\.\w)|#(?=\d)", re.I)
_ZERO_WIDTH_SPACE = "&#8203;"
_LIST_MARK = re.compile(r"^(\d*)([-+=.)])(?=[-= ]|$)")


def as_markdown(blocks: Iterable[Block], clean: Callable[[str], str]) -> str:
    """The blocks as Markdown. `clean` sees every text before it is escaped."""
    writer, parts = _Writer(clean), list[str]()
    for kind, run in groupby(_with_curves_drawn(blocks), type):
        written = [text for block in run if (text := "\n".join(writer.lines(block)))]
        parts += ["\n".join(written)] if kind in (Line, Tally) else written
    return "\n\n".join(parts)


def _with_curves_drawn(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from lay_out([block], CHART_WIDTH) if isinstance(block, Curve) else [block]


@dataclass
class _Writer:
    clean: Callable[[str], str]

    def lines(self, block: Block) -> Iterator[str]:
        match block:
            case Line():
                # Indented code, which nothing inside it can close.
                yield "    " + self.clean(block.text.plain).replace("\n", " ").rstrip()
            case Heading():
                yield f"## {self._escaped(block.title)}"
                yield from ["", self._paragraph(block.remark)] if block.remark else []
            case Hint():
                return
            case Paragraph():
                text = self._paragraph(_with_lead(block))
                yield f"**{text}**" if isinstance(block, Title) else text
            case Verbatim():
                text = inert(self.clean(block.text))
                fence = "`" * max([3, *(len(it) + 1 for it in re.findall("`+", text))])
                yield from (f"{fence}text", text, fence)
            case Tally():
                yield f"- **{block.count:,}** {self._escaped(block.name)}"
                yield from (f"  - {self._paragraph(_with_lead(it))}" for it in block.notes)
            case Table():
                yield _row(self._escaped(column.title) for column in block.columns)
                yield _row("---:" if column.right else "---" for column in block.columns)
                yield from (
                    _row(self._escaped(drawn(it)) for it in row.cells) for row in block.rows
                )

    def _escaped(self, piece: Piece) -> str:
        text = " ".join(self.clean(_parted(piece)).split()).translate(_ENTITIES)
        text = _MARKUP.sub(r"\\\g<0>", text)
        return _LINK_START.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)

    def _paragraph(self, piece: Piece) -> str:
        return _LIST_MARK.sub(r"\1\\\2", self._escaped(piece))


def _parted(piece: Piece) -> str:
    """The text with a dot in each wide gap between styles, as Markdown would close the gap."""
    found = [text for text, _ in runs(styled(piece))]
    gaps = (
        it.endswith("  ") and bool("".join(found[: at + 1]).strip())
        for at, it in enumerate(found[:-1])
    )
    return "".join(f"{it}· " if is_gap else it for it, is_gap in zip_longest(found, gaps))


def _with_lead(paragraph: Paragraph) -> Piece:
    """A paragraph's lead and text together. A lead that is a word is followed by a colon."""
    lead = plain(paragraph.lead).strip()
    return styled(f"{lead}: " if lead[-1:].isalpha() else paragraph.lead, paragraph.text)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
