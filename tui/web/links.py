"""Addresses within the page, and the lists of rollouts to which figures lead."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from ...db.queries.examples import Members, Membership, RolloutSet
from ...db.queries.selection import Selection, natural_key
from ...db.store.store import Store
from ..render.blocks import Block, Line, Paragraph, Table, TableRow, Tally, drawn
from ..render.figures import slice_name
from ..render.text import plain

_EXAMPLES, _NAMED_TASKS = 6, 30


def address(kind: str, what: object) -> str:
    """An address in the page. It is the same in every export, so that a pasted one lasts."""
    return f"{kind}-{blake2b(ascii(what).encode(), digest_size=5).hexdigest()}"


@dataclass(frozen=True)
class Link:
    words: str
    address: str | None


@dataclass(frozen=True)
class LinkCell:
    """A table's cell that holds several links."""

    links: Sequence[Link]


@dataclass
class Lead:
    """A list of rollouts: those of a selection, within the page's own, or else these ids."""

    to: RolloutSet
    title: str = ""
    """The list's title. If empty, the words of the link are taken."""
    key: object = None
    """What tells it from others, where it has ids."""
    remark: str = ""
    address: str = ""


Resolve = Callable[[object], Lead | str | None]
"""Turns a block's target into a list, an address, or nothing."""


@dataclass
class Links:
    leads: dict[str, Lead] = field(default_factory=dict)

    def to(self, lead: Lead, words: str = "", section: str = "") -> str:
        if isinstance(lead.to, Selection):
            lead.key = lead.to.as_filter()
            if lead.to.filter:
                lead.remark = lead.remark or f"filter: {lead.key}"
            elif lead.to.slice and not words.strip():
                words = slice_name(lead.to.slice)
        lead.address = address("list", str(lead.key))
        lead.title = lead.title or " ".join(words.split())
        lead.remark = " · ".join(filter(None, [section, lead.remark]))
        return self.leads.setdefault(lead.address, lead).address

    def tie(self, blocks: Iterable[Block], resolve: Resolve, section: str) -> list[Block]:
        """The blocks, with an address or None in place of each target."""
        found = list(blocks)

        def tie(holder: Line | Paragraph | TableRow | Tally, words: str) -> None:
            lead = None if holder.target is None else resolve(holder.target)
            holder.target = self.to(lead, words, section) if isinstance(lead, Lead) else lead

        for block in found:
            match block:
                case Line() | Paragraph():
                    tie(block, plain(block.text))
                case Tally():
                    tie(block, plain(block.name))
                    self.tie(block.notes, resolve, section)
                case Table():
                    for row in block.rows:
                        tie(row, " ".join(plain(drawn(it)) for it in row.cells[: block.keys]))
        return found


class Lists:
    """The rollouts behind some leads."""

    def __init__(self, store: Store, selection: Selection, leads: Sequence[Lead]) -> None:
        self.leads = leads
        self._membership = Membership(store, selection, [it.to for it in leads])
        self.members = self._membership.members(_EXAMPLES, _NAMED_TASKS)
        for it in self.members:
            it.first_tasks.sort(key=natural_key)

    def within(self, ids: Sequence[str]) -> Iterator[tuple[Lead, Members, list[int]]]:
        """Each lead, its rollouts, and the places in `ids` of those that are there."""
        places = {id: at for at, id in enumerate(ids)}
        there = (sorted(map(places.__getitem__, it)) for it in self._membership.among(ids))
        return zip(self.leads, self.members, there, strict=True)
