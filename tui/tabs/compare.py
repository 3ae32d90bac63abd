"""The Compare tab."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from ...db.filters.syntax import FilterError, parse
from ...db.queries.catalog import check_names
from ...db.queries.comparison import Comparison, Flip, Pairing, Particulars
from ...db.queries.selection import Selection
from ...db.queries.sides import Pair, Side, obvious_pair, sides
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block, Paragraph
from ..render.comparison import Behind, comparison, side_names
from ..render.figures import slice_name, slice_names
from ..render.tables import Half, Layout
from ..screens.picker import Choice, Picker
from ..screens.sides import SidesScreen
from ..state.place import Place
from ..widgets.prompt import Question
from .document import MOST_ROWS, Content, DocumentTab

Role = Literal["base", "head"]
_ROLES: tuple[Role, ...] = ("base", "head")
_NO_PAIR = "There are no two models, runs or checkpoints here. B and H compare any two filters."
_SWAP = "s swaps them; b and h pick others."


@dataclass
class _Found:
    pair: Pair
    comparison: Comparison


class CompareTab(DocumentTab):
    BINDINGS = keys.COMPARE.bindings

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._chosen: Pair | None = None
        """None until the user chooses: the obvious pair then follows the filter and the files."""
        self._shown = Pair(Selection(), Selection())

    def details(self) -> dict[str, str]:
        filters = {role: str(getattr(self._shown, role).as_filter()) for role in _ROLES}
        return super().details() | (filters if any(filters.values()) else {})

    def load(self) -> None:
        self._take_opening()
        selection, chosen, scale = self.shell.selection, self._chosen, self.shell.scale

        def main(store: Store) -> _Found | None:
            pair = chosen or obvious_pair(store, selection)
            if pair is None:
                return None
            check_names(store, pair.base.filter & pair.head.filter)
            return _Found(pair, Pairing(store, *pair.within(selection)).comparison(MOST_ROWS))

        def rest(store: Store, found: _Found | None) -> Particulars | None:
            return found and Pairing(store, *found.pair.within(selection)).particulars()

        def draw(
            found: _Found | None, rest: Particulars | None, half: Half, width: int
        ) -> list[Block]:
            if found is None:
                return [Paragraph(_NO_PAIR)] if half != "right" else []
            layout = Layout(scale, width, half, MOST_ROWS)
            return comparison(found.comparison, rest, found.pair, layout, _SWAP)

        self.fill(Content((selection, chosen), main, rest, draw, self._took))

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
            title += f" · {slice_name(row.slice)}" if row.slice else ""
            await self.list_rollouts(title, side.also(row.filter).within(row.slice))

    def action_side(self, role: Role) -> None:
        selection, current = self.shell.selection, getattr(self._shown, role).slice

        async def offer(found: list[Side]) -> None:
            choices = [
                Choice[Selection | None](
                    name, Selection(slice=it.slice), [f"{it.rollouts:,}"], it.slice == current
                )
                for name, it in zip(slice_names([it.slice for it in found]), found, strict=True)
            ]
            choices.append(Choice("(type a filter)", None, [""]))
            await Picker(role.title(), choices, take, figures=["Rollouts"]).open()

        async def take(picked: list[Selection | None]) -> None:
            if picked[0] is None:
                await self.action_side_filter(role)
            else:
                self._choose(role, picked[0])

        self.run_query("sides", lambda store: sides(store, selection), offer)

    async def action_side_filter(self, role: Role) -> None:
        await self.page.question(
            Question(
                role,
                lambda typed: self._choose(role, Selection(parse(typed))),
                value=str(getattr(self._shown, role).filter),
                hint=("A filter, such as checkpoint<=200 or meta.prompt=v2", "quiet"),
            )
        )

    def action_swap(self) -> None:
        self._compare(self._shown.swapped())

    def _took(self, found: _Found | None) -> None:
        self._shown = found.pair if found else Pair(Selection(), Selection())

    def _choose(self, role: Role, side: Selection) -> None:
        """Picking what the other side is swaps the two."""
        other: Role = "head" if role == "base" else "base"
        if side == getattr(self._shown, other):
            self.action_swap()
        else:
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
