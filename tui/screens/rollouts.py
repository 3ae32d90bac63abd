"""The rollouts behind a figure, as a table to work through."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from textual.widget import Widget

from ...db.columns import Column
from ...db.filters.syntax import Filter
from ...db.queries.catalog import offered
from ...db.queries.listing import Sort, ids_of
from ...db.queries.selection import Selection, known_column, slice_filter
from ...db.store.store import Store
from .. import keys
from ..render.lists import rollout_preview
from ..render.text import one_line, styled
from ..state.place import Place
from ..state.table_spec import TableSpec
from ..widgets.canvas import Bar, Canvas
from ..widgets.pane import Pane
from ..widgets.rollout_list import RolloutList
from .labelling import ask_label, rule_on
from .page import FindIds, Page, page_of
from .picker import Choice, Picker
from .task import TaskScreen

FindFirst = Callable[[Store, Sort, int | None], list[str]]
"""Finds the ids of a list, in order. It need not find more than the given number."""


class Listing(Widget, inherit_bindings=False):
    """A table with its preview, and what the keys do to it. The Failures tab has one too."""

    BINDINGS = keys.TABLE.bindings

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        self.list = RolloutList("list")
        self.preview = Pane("Preview", "preview")
        super().__init__(self.list, self.preview, id=id, classes=classes)
        self.list.on_move = self._show_preview
        self._filter = Filter()
        self._sort: str | None = None

    def load(
        self,
        title: str,
        filter: Filter,
        find_ids: FindFirst,
        *,
        keep_place: bool,
    ) -> None:
        sort = self.list.table.sort
        keep_place &= sort == self._sort
        self._filter, self._sort = filter, sort
        show = partial(self.list.show, title, filter, keep_place=keep_place)
        order, most = [sort] if sort else [], self.list.longest and self.list.longest + 1
        page_of(self).run_query("ids", lambda it: find_ids(it, order, most), show)

    async def open(self) -> None:
        if self.list.queue.ids:
            await self.app.push_screen(TaskScreen(self.list.queue, self._filter))

    async def label(self, *, whole: bool, of_tasks: bool = False) -> None:
        if ids := self._ids(whole=whole):
            await ask_label(page_of(self), len(ids), lambda _: ids, of_tasks=of_tasks)

    def in_view(self) -> FindIds:
        ids = self._ids(whole=True)
        return lambda _: ids

    def rule(self, *, whole: bool, is_accepted: bool) -> None:
        if ids := self._ids(whole=whole):
            rule_on(self.list.shell, ids, is_accepted=is_accepted)

    def action_columns(self) -> None:
        table = self.list.table

        async def offer(columns: list[Column]) -> None:
            names = dict.fromkeys([*table.columns, *(column.name for column in columns)])
            choices = [Choice(name, name, is_current=name in table.columns) for name in names]
            title = "Columns: pick one to show it, or to hide it if it has a •"
            await Picker(title, choices, toggle, several=True).open()

        def toggle(names: list[str]) -> None:
            self._change(table.toggled(names))

        page_of(self).run_query("choices", offered, offer)

    def action_sort(self) -> None:
        table = self.list.table

        async def offer(columns: list[Column]) -> None:
            shown_first = dict.fromkeys([*map(known_column, table.columns), *columns])
            choices = [Choice[Column | None]("(as at first)", None, is_current=not table.sort)] + [
                Choice[Column | None](it.name, it, is_current=it.name == table.sorted_by)
                for it in shown_first
            ]
            await Picker("Sort by", choices, lambda it: self._change(table.sorting(it[0]))).open()

        page_of(self).run_query("choices", offered, offer)

    def action_across(self, by: int) -> None:
        self.list.scroll_columns(by)

    def action_zoom(self) -> None:
        self.toggle_class("zoomed")
        self.screen.set_focus(self.list)

    @property
    def panes(self) -> tuple[Canvas, ...]:
        return (self.list,) if self.has_class("zoomed") else (self.list, self.preview)

    def _ids(self, *, whole: bool) -> Sequence[str]:
        queue = self.list.queue
        return queue.ids if whole else queue.ids[queue.at : queue.at + 1]

    def _change(self, table: TableSpec) -> None:
        shell = self.list.shell
        if self.list.own_table:
            self.list.own_table = table
        else:
            shell.table = table
        shell.reload_screens()

    def _show_preview(self) -> None:
        rollout, scale = self.list.current, self.list.shell.scale
        self.preview.show(partial(rollout_preview, rollout, scale) if rollout else [])


class RolloutsScreen(Page):
    BINDINGS = [*keys.LISTS.bindings, *keys.BACK.bindings]

    def __init__(
        self,
        title: str,
        selection: Selection,
        table: TableSpec | None = None,
        marked: Filter | None = None,
    ) -> None:
        """`marked` is a search whose matches are shown, though it leaves no rollout out."""
        super().__init__()
        self._title = one_line(title)
        self._selection = selection
        self._crumbs = Bar()
        self._listing = Listing(classes="split")
        self._listing.list.own_table = table
        answers = tuple(it for it in selection.slice if known_column(it[0]).question)
        self._marked = marked or selection.filter & slice_filter(answers)

    def body(self) -> Iterable[Widget]:
        yield from (self._crumbs, self._listing)

    def on_mount(self) -> None:
        where = (one_line(str(self._selection.as_filter())), "accent")
        self._crumbs.show(styled(("← ", "quiet"), (self._title, "heading"), "  ", where))
        self.set_focus(self._listing.list)
        self.load()

    def load(self) -> None:
        def find_ids(store: Store, sort: Sort, most: int | None) -> list[str]:
            return ids_of(store, self._selection, sort, most)

        self._listing.load(self._title, self._marked, find_ids, keep_place=True)

    def returned(self) -> None:
        self._listing.list.action_down(0)

    def in_view(self) -> FindIds:
        return self._listing.in_view()

    def place(self) -> Place:
        table = self._listing.list.table
        return Place("list", {"of": str(self._selection.as_filter()), **table.details})

    def action_pane(self, by: int) -> None:
        self.cycle([*self._listing.panes], by)

    async def action_open(self) -> None:
        await self._listing.open()

    async def action_label(self) -> None:
        await self._listing.label(whole=False)

    async def action_label_all(self) -> None:
        await self._listing.label(whole=True)

    async def action_label_task(self) -> None:
        await self._listing.label(whole=False, of_tasks=True)
