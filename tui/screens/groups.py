"""The groups of a stretch of training, and the way on to each one's rollouts."""

from collections.abc import Iterable, Sequence
from functools import partial

from textual.widget import Widget

from ...db.queries.selection import Selection
from ...db.queries.training.histories import Figure
from ...db.queries.training.ranking import Ranking, ranking
from ...db.queries.training.repeats import Against, GroupList, GroupOrder, Repeats, batch
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block, Paragraph
from ..render.figures import counted, slice_name, task_label
from ..render.text import one_line, styled
from ..render.training.groups import group_table
from ..render.training.ranking import ranking_verdict
from ..state.place import Place
from ..state.table_spec import TableSpec
from ..widgets.canvas import Bar
from ..widgets.pane import Pane
from .page import Page
from .rollouts import RolloutsScreen

_MOST_GROUPS = 1000
_MOST_COMPONENTS = 6
_ORDERS: dict[GroupOrder, str] = {
    "spread": "widest spread of rewards first",
    "lowest": "lowest reward first",
    "longest": "longest first",
    "step": "by step",
}


def reward_table(factors: Sequence[Figure], *before: str, sort: str | None = None) -> TableSpec:
    """A table of rewards and their components. A search's match stands in for the ending."""
    components = [it.column for it in factors if it.kind == "component"][:_MOST_COMPONENTS]
    return TableSpec(
        (*before, "score", "advantage", *filter(None, components), "chars", "ending"), sort
    )


class GroupsScreen(Page):
    BINDINGS = [*keys.GROUPS.bindings, *keys.BACK.bindings]

    def __init__(
        self,
        title: str,
        selection: Selection,
        factors: Sequence[Figure],
        order: GroupOrder = "spread",
        against: Against | None = None,
    ) -> None:
        """`factors` are the components, and length."""
        super().__init__()
        self._title, self._selection, self._factors = one_line(title), selection, factors
        self._order: GroupOrder = order
        self._against = against
        self._crumbs = Bar()
        self._pane = Pane("Groups", has_cursor=True)

    def body(self) -> Iterable[Widget]:
        yield from (self._crumbs, self._pane)

    def on_mount(self) -> None:
        where = (one_line(str(self._selection.filter)), "accent")
        self._crumbs.show(styled(("← ", "quiet"), (self._title, "heading"), "  ", where))
        self.set_focus(self._pane)
        self.load()

    def load(self, *, keep_place: bool = True) -> None:
        def find(store: Store) -> tuple[GroupList, Ranking]:
            groups = batch(store, self._selection, self._order, _MOST_GROUPS, self._against)
            return groups, ranking(store, Selection(slice=self._selection.slice), self._factors)

        self.run_query("groups", find, partial(self._show, keep_place))

    def place(self) -> Place:
        return Place("list", {"of": str(self._selection.as_filter())})

    def action_order(self) -> None:
        orders = list(_ORDERS)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self.load(keep_place=False)

    async def action_rollouts(self) -> None:
        table = reward_table(self._factors, "checkpoint")
        await self.app.push_screen(RolloutsScreen(self._title, self._selection, table))

    async def action_open(self) -> None:
        if isinstance(group := self._pane.target, Repeats):
            cell = dict(group.slice)
            step = slice_name((("checkpoint", cell["checkpoint"]),))
            title = f"{step} · {task_label(cell['task'], group.question)}"
            table = reward_table(self._factors, sort="-score")
            marked = self._selection.filter if self._selection.filter.searches else None
            screen = RolloutsScreen(title, Selection(slice=group.slice), table, marked)
            await self.app.push_screen(screen)

    def _show(self, keep_place: bool, found: tuple[GroupList, Ranking]) -> None:
        groups, ranked = found
        verdict = ranking_verdict(ranked)
        blocks: list[Block] = [Paragraph((verdict, "quiet"))] if verdict else []
        self._pane.title = counted(groups.total, "group")
        self._pane.remark = _ORDERS[self._order]
        self._pane.show([*blocks, *group_table(groups, self.shell.scale)], keep_place=keep_place)
