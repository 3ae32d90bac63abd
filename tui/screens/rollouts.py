"""The rollouts behind a figure, as a list to work through."""

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget

from ...db.queries.listing import ids_of
from ...db.queries.selection import Selection
from .. import keys
from ..render.lists import rollout_preview
from ..render.text import one_line, styled
from ..state.place import Place
from ..widgets.canvas import Bar
from ..widgets.pane import Pane
from ..widgets.rollout_list import RolloutList
from .labelling import ask_label
from .page import Page
from .task import TaskScreen


class Listing:
    """A list with its preview, and what the keys do to it. The Failures tab has one too."""

    def __init__(self) -> None:
        self.list = RolloutList("list")
        self.preview = Pane("Preview", "preview")
        self.list.on_move = self._show_preview

    async def open(self, page: Page, selection: Selection) -> None:
        if self.list.queue.ids:
            await page.app.push_screen(TaskScreen(self.list.queue, selection.filter))

    async def label(self, page: Page, *, whole: bool) -> None:
        queue = self.list.queue
        if ids := queue.ids if whole else queue.ids[queue.at : queue.at + 1]:
            await ask_label(page, len(ids), lambda _: ids)

    def _show_preview(self) -> None:
        rollout, scale = self.list.current, self.list.shell.scale
        self.preview.show(partial(rollout_preview, rollout, scale) if rollout else [])


class RolloutsScreen(Page):
    BINDINGS = [*keys.FAILURES.bindings, *keys.BACK.bindings]

    def __init__(self, title: str, selection: Selection) -> None:
        super().__init__()
        self._title = one_line(title)
        self._selection = selection
        self._crumbs = Bar()
        self._listing = Listing()

    def body(self) -> Iterable[Widget]:
        yield self._crumbs
        yield Widget(self._listing.list, self._listing.preview, classes="split")

    def on_mount(self) -> None:
        where = (one_line(str(self._selection.as_filter())), "accent")
        self._crumbs.show(styled(("← ", "quiet"), (self._title, "heading"), "  ", where))
        self.set_focus(self._listing.list)
        self.load()

    def load(self) -> None:
        show = partial(self._listing.list.show, self._title, keep_place=True)
        self.run_query("ids", lambda store: ids_of(store, self._selection), show)

    def returned(self) -> None:
        self._listing.list.action_down(0)

    def place(self) -> Place:
        return Place("list", {"of": str(self._selection.as_filter())})

    def action_pane(self, by: int) -> None:
        self.cycle([self._listing.list, self._listing.preview], by)

    async def action_open(self) -> None:
        await self._listing.open(self, self._selection)

    async def action_label(self) -> None:
        await self._listing.label(self, whole=False)

    async def action_label_all(self) -> None:
        await self._listing.label(self, whole=True)
