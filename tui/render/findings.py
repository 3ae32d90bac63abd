"""A finding as a sentence with a title, and a list of them as blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...db.queries.selection import Selection
from .blocks import Block, Hint, Paragraph
from .text import one_line

if TYPE_CHECKING:
    from ...db.queries.findings import FindingKind

LOOKING = "Looking for findings…"
NOT_FOUND = "The findings could not be worked out."
NO_FINDING = "No findings in the files, errors, audit, changes, causes or signals."


@dataclass(frozen=True)
class Sentence:
    """A finding as it is told."""

    kind: "FindingKind"
    title: str
    clauses: tuple[str, ...]
    """Its parts. Each after the first starts with the punctuation that joins it on."""
    selection: Selection

    @property
    def text(self) -> str:
        return "".join(self.clauses) + "."

    def cleaned(self, clean: Callable[[str], str]) -> "Sentence":
        return replace(self, clauses=tuple(map(clean, self.clauses)))

    @property
    def where(self) -> str:
        return str(self.selection.as_filter())


def finding_blocks(sentences: Sequence[Sentence], *, with_filters: bool = False) -> Iterator[Block]:
    width = max((len(it.title) for it in sentences), default=0) + 2
    for it in sentences:
        yield Paragraph(it.text, lead=(it.title.ljust(width), title_style(it)), target=it)
        if with_filters and it.where:
            yield Hint((f"filter: {one_line(it.where)}", "quiet"), width)
    if not sentences:
        yield Paragraph((NO_FINDING, "quiet"))


def title_style(sentence: Sentence) -> str:
    return "accent" if sentence.kind in ("cause", "signal") else "bad"
