"""Folding what is long, so that the page can be read from the top down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ..render.blocks import Block, Heading, Table, Tally
from ..render.figures import counted

_OPEN_TALLIES = 8
_OPEN_ROWS = 12


@dataclass
class Fold:
    """Blocks that are shown when their title is chosen."""

    title: str
    blocks: Sequence["PagePart"]
    remark: str = ""
    address: str = ""


PagePart = Block | Fold


def folded(blocks: Sequence[Block]) -> list[PagePart]:
    """The blocks with long tables and a long list's tail folded, but for the leading table."""
    passages: list[list[Block]] = [[]]
    for block in blocks:
        passages += [[]] if isinstance(block, Heading) and passages[-1] else []
        passages[-1].append(block)
    parts = [*_shortened(passages[0])]
    if parts and not isinstance(parts[0], Heading):
        parts = [Fold("As a table", [it]) if _is_long(it) else it for it in parts]
    for heading, *rest in passages[1:]:
        assert isinstance(heading, Heading)
        if any(map(_is_long, rest)):
            parts.append(Fold(heading.title, rest, heading.remark))
        else:
            parts += [heading, *_shortened(rest)]
    return parts


def _is_long(part: PagePart) -> bool:
    return isinstance(part, Table) and len(part.rows) > _OPEN_ROWS


def _shortened(blocks: Sequence[Block]) -> Iterator[PagePart]:
    for is_tally, run in groupby(blocks, lambda it: isinstance(it, Tally)):
        found = list(run)
        if is_tally and len(found) > _OPEN_TALLIES + 1:
            rest = [it for it in found[_OPEN_TALLIES:] if isinstance(it, Tally)]
            each = f"of at most {counted(max(it.count for it in rest), 'rollout')} each"
            yield from (*found[:_OPEN_TALLIES], Fold(f"{len(rest):,} more groups", rest, each))
        else:
            yield from found
