"""The Compare tab."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from ...db.filters.syntax import FilterError, parse
from ...db.queries.catalog import check_names
from ...db.queries.comparison import Comparison, Flip, Pairing, Particulars
from ...db.queries.phrases.phrase_changes import PhraseChange
from ...db.queries.selection import Selection
from ...db.queries.sides import Pair, Side, choices, useful_pair
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block, Paragraph
from ..render.changes import Behind
from ..render.comparison import Hints, comparison, side_names
from ..render.figures import slice_name, slice_names
from ..render.tables import Half, Layout
from ..screens.picker import Choice, Picker
from ..screens.side_by_side import SidesScreen
from ..state.place import Place
from ..widgets.prompt import InputRequest
from .document import MOST_ROWS, Content, DocumentTab

SideRole = Literal["base", "head"]
_ROLES: tuple[SideRole, ...] = ("base", "head")
_NO_PAIR = "There are no two models, runs or checkpoints here. B and H compare any two filters."
_HINTS = Hints(
    "s swaps them; b and h pick others.", "U compares them unpaired.", "U pairs the shared ones."
)
_KINDS = {"true": True, "false": False}


@dataclass
class _Found:
    pair: Pair
    sides: tuple[Selection, Selection]
    """The base and the head, within the filter."""
    comparison: Comparison

    @property
    def key(self) -> Hashable:
        return self.sides, self.comparison.paired


class CompareTab(DocumentTab):
    BINDINGS = keys.COMPARE.bindings

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._chosen: Pair | None = None
        """The pair that the user chose. Until then, the obvious pair follows the data."""
        self._shown = Pair(Selection(), Selection())
        self._paired = _KINDS.get(opening.details.pop("paired", ""))
        """Whether the user chose to pair. Until then, the tasks that the sides share decide."""
        self._is_paired = True
        self._compared: Hashable = None
        """What `_phrases` are of. They stay on screen while a growing run's are sought anew."""
        self._phrases: list[PhraseChange] | None = None

    def details(self) -> dict[str, str]:
        filters = {role: str(getattr(self._shown, role).as_filter()) for role in _ROLES}
        kind = {} if self._paired is None else {"paired": str(self._paired).lower()}
        return super().details() | (filters if any(filters.values()) else {}) | kind

    def load(self) -> None:
        self._take_opening()
        selection, chosen, scale = self.shell.selection, self._chosen, self.shell.scale
        paired = self._paired

        def main(store: Store) -> _Found | None:
            pair = chosen or useful_pair(store, selection)
            if pair is None:
                return None
            check_names(store, pair.base.filter & pair.head.filter)
            sides = pair.within(selection)
            return _Found(pair, sides, Pairing(store, *sides).comparison(MOST_ROWS, paired))

        def rest(store: Store, found: _Found | None) -> Particulars | None:
            return found and Pairing(store, *found.sides).particulars(found.comparison)

        def draw(
            found: _Found | None, rest: Particulars | None, half: Half, width: int
        ) -> list[Block]:
            if found is None:
                return [Paragraph(_NO_PAIR)] if half != "right" else []
            layout = Layout(scale, width, half, MOST_ROWS)
            return comparison(found.comparison, rest, self._phrases, found.pair, layout, _HINTS)

        subject = selection, chosen, paired
        self.fill(Content(subject, main, rest, draw, self._took, self._seek_phrases))

    async def action_open(self) -> None:
        target = self.target
        base, head = self._shown.within(self.shell.selection)
        if isinstance(target, Flip):
            await self.app.push_screen(
                SidesScreen(base.within(target.slice), head.within(target.slice))
            )
        elif isinstance(target, Behind):
            row, side = target.selection, base if target.is_base else head
            title = side_names(self._shown)[not target.is_base]
            part = slice_name(row.slice) if row.slice else target.title
            title += f" · {part}" if part else ""
            await self.list_rollouts(title, side.also(row.filter).within(row.slice))

    def action_side(self, role: SideRole) -> None:
        selection, current = self.shell.selection, getattr(self._shown, role).slice

        async def offer(found: list[Side]) -> None:
            offered = [
                Choice[Selection | None](
                    name, Selection(slice=it.slice), [f"{it.rollouts:,}"], it.slice == current
                )
                for name, it in zip(slice_names([it.slice for it in found]), found, strict=True)
            ]
            offered.append(Choice("(type a filter)", None, [""]))
            await Picker(role.title(), offered, take, figures=["Rollouts"]).open()

        async def take(picked: list[Selection | None]) -> None:
            if picked[0] is None:
                await self.action_side_filter(role)
            else:
                self._choose(role, picked[0])

        self.run_query("sides", lambda store: choices(store, selection), offer)

    async def action_side_filter(self, role: SideRole) -> None:
        await self.page.question(
            InputRequest(
                role,
                lambda typed: self._choose(role, Selection(parse(typed))),
                value=str(getattr(self._shown, role).filter),
                hint=("A filter, such as checkpoint<=200 or meta.prompt=v2", "quiet"),
            )
        )

    def action_swap(self) -> None:
        self._compare(self._shown.swapped())

    def action_pairing(self) -> None:
        self._paired = not self._is_paired
        self.load()

    def _took(self, found: _Found | None) -> None:
        self._shown = found.pair if found else Pair(Selection(), Selection())
        self._is_paired = not found or found.comparison.paired
        if (key := found and found.key) != self._compared:
            self._compared, self._phrases = key, None

    def _seek_phrases(self, found: _Found | None, rest: Particulars | None) -> None:
        if found is None or rest is None:
            return

        def took(phrases: list[PhraseChange]) -> None:
            if found.key == self._compared:
                self._phrases = phrases
                self.draw_again()

        self.shell.queries.run(
            self,
            "phrases",
            lambda store: Pairing(store, *found.sides).phrases(found.comparison, rest),
            took,
            holds_keys=False,
        )

    def _choose(self, role: SideRole, side: Selection) -> None:
        """Set one side. Picking what the other side is swaps the two."""
        other: SideRole = "head" if role == "base" else "base"
        if side == getattr(self._shown, other):
            self.action_swap()
        else:
            self._paired = None
            self._compare(replace(self._shown, reason=None, **{role: side}))

    def _compare(self, pair: Pair) -> None:
        self._chosen = self._shown = pair
        self.load()

    def _take_opening(self) -> None:
        typed = [self.opening.details.pop(role, "") for role in _ROLES]
        try:
            if any(typed):
                self._chosen = Pair(Selection(parse(typed[0])), Selection(parse(typed[1])))
        except FilterError as error:
            self.shell.complain(error)
