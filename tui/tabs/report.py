"""The Report tab."""

from ...db.queries.catalog import dimensions, resolve
from ...db.queries.report import Detail, Overview, detail, overview
from ...db.queries.selection import Selection
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block
from ..render.figures import slice_name
from ..render.report import report
from ..render.tables import Half, Layout
from ..screens.picker import Choice, Picker
from ..state.place import Place
from .document import MOST_ROWS, Content, DocumentTab


class ReportTab(DocumentTab):
    BINDINGS = keys.REPORT.bindings

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._by = opening.details.pop("by", None)

    def details(self) -> dict[str, str]:
        return super().details() | ({"by": self._by} if self._by else {})

    def load(self) -> None:
        selection, by, scale = self.shell.selection, self._by, self.shell.scale

        def main(store: Store) -> Overview:
            return overview(store, selection, by and resolve(store, by).name)

        def rest(store: Store, found: Overview) -> Detail:
            return detail(store, selection, found)

        def draw(found: Overview, rest: Detail | None, half: Half, width: int) -> list[Block]:
            return report(found, rest, Layout(scale, width, half, MOST_ROWS))

        self.fill(Content((selection, by), main, rest, draw))

    async def action_open(self) -> None:
        if isinstance(row := self.target, Selection):
            title = slice_name(row.slice) if row.slice else "Rollouts"
            await self.list_rollouts(title, self.shell.selection.also(row.filter).within(row.slice))

    def action_group(self) -> None:
        async def offer(columns: list[str]) -> None:
            choices = [
                Choice(by or "model, mode and checkpoint", by, is_current=by == self._by)
                for by in (None, *columns)
            ]
            await Picker("Group by", choices, self._group).open()

        self.run_query("keys", dimensions, offer)

    def _group(self, picked: list[str | None]) -> None:
        self._by = picked[0]
        self.load()
