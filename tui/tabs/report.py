"""The Report tab."""

from ...db.queries.catalog import resolve
from ...db.queries.report import Detail, Overview, detail, overview
from ...db.queries.selection import Selection
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block
from ..render.figures import slice_name
from ..render.report import report
from ..render.tables import Half, Layout
from ..screens.grouping import pick_grouping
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
        pick_grouping(self.page, "model, mode and checkpoint", self._by, self._group)

    def _group(self, by: str | None) -> None:
        self._by = by
        self.load()
