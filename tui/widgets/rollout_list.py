"""A table of rollouts. Only those near the cursor are fetched."""

from collections.abc import Sequence

from rich.text import Text
from textual import events

from ...db.filters.syntax import Filter
from ...db.queries.matches import Excerpt, excerpts
from ...db.queries.rollouts import Summary, summaries
from ..render.rollout_table import RolloutTable
from ..render.text import styled
from ..state.routes import Queue
from ..state.table_spec import USUAL_COLUMNS, TableSpec
from .pane import Scroller

_LISTED_WHOLE, _LISTED_OF_MORE = 1_000_000, 4000
"""Of more rollouts than the first figure, a list has only the second: DuckDB sorts less."""
_MARGIN_ROWS = 60


class RolloutList(Scroller):
    def __init__(self, id: str | None = None) -> None:
        super().__init__("Rollouts", id)
        self.queue = Queue("", [])
        self.own_table: TableSpec | None = None
        """Its columns and order, where it does not share them with the other lists."""
        self._filter = Filter()
        self._fetched: dict[str, Summary] = {}
        self._excerpts: dict[str, Excerpt] = {}
        self._names: Sequence[str] = USUAL_COLUMNS
        """The columns that were fetched."""
        self._asked = range(0)
        self._first_column = 0
        self._has_more_columns = False

    @property
    def current(self) -> Summary | None:
        return self._fetched.get(self.queue.ids[self.queue.at]) if self.queue.ids else None

    @property
    def table(self) -> TableSpec:
        return self.own_table or self.shell.table

    @property
    def longest(self) -> int | None:
        return _LISTED_OF_MORE if self.shell.whole.rollouts > _LISTED_WHOLE else None

    @property
    def room(self) -> int:
        return max(1, super().room - 1)

    def show(
        self, title: str, filter: Filter, ids: Sequence[str], *, keep_place: bool = False
    ) -> None:
        """Show these rollouts in a new queue. An open task page keeps the one it was given."""
        old, at = self.queue, 0
        if keep_place and old.ids:
            at = ids.index(old.ids[old.at]) if old.ids[old.at] in ids else old.at
        if filter != self._filter:
            self._filter, self._excerpts = filter, {}
        kept = ids[: self.longest]
        self.queue, self._asked = Queue(title, kept, at, is_cut=len(kept) < len(ids)), range(0)
        self.action_down(0)

    def action_down(self, by: int) -> None:
        queue = self.queue
        queue.at = max(0, min(queue.at + by, len(queue.ids) - 1))
        self.bring_into_view(queue.at)
        self.top = max(0, min(self.top, len(queue.ids) - self.room))
        self.remark = queue.position
        self._fetch()
        self.redraw()
        self.on_move()

    def scroll_columns(self, by: int) -> None:
        if by < 0 or self._has_more_columns:
            self._first_column = max(0, self._first_column + by)
            self.redraw()

    def on_resize(self) -> None:
        self.action_down(0)

    def on_click(self, event: events.Click) -> None:
        if event.y > 1:
            self.action_down(self.top + event.y - 2 - self.queue.at)

    def draw(self, width: int, height: int) -> list[Text]:
        ids, shell = self.queue.ids, self.shell
        if not ids:
            return self.framed([styled((" None.", "quiet"))], None, 1, width)
        shown = [self._fetched.get(id) for id in ids[self.top : self.top + self.room]]
        found = self._excerpts if self._filter.searches else None
        names = self._names
        if found is not None:  # the match takes the place of the prose that came unasked
            prose = "ending" if self.own_table else "why" if names == USUAL_COLUMNS else None
            names = [name for name in names if name != prose or name == self.table.sorted_by]
        if names == USUAL_COLUMNS and (answers := self._filter.answers):
            names = [*names[:-1], f"ask.{answers[0].question}"]
        table = RolloutTable(shown, names, self.table.sort, shell.scale, shell.whole.models, found)
        (heading, *rows), self._has_more_columns = table.lines(width - 2, self._first_column)
        title, *rows = self.framed(rows, self.queue.at, len(ids), width)
        return [title, styled(("←" if self._first_column else " ", "key"), heading), *rows]

    def _fetch(self) -> None:
        if self.top in self._asked and self.top + self.room in self._asked:
            return
        self._asked = range(max(0, self.top - _MARGIN_ROWS), self.top + self.room + _MARGIN_ROWS)
        ids = self.queue.ids[self._asked.start : self._asked.stop]
        names, filter, queries = self.table.columns, self._filter, self.shell.queries
        unusual = [name for name in names if name not in USUAL_COLUMNS]

        def show(found: list[Summary]) -> None:
            if names != self._names:
                self._names, self._first_column = names, 0
            self._fetched = {it.id: it for it in found}
            self.redraw()
            self.on_move()
            if filter.searches and (lacking := [id for id in ids if id not in self._excerpts]):
                # Reading transcripts is slower, so the rows do not wait for it.
                queries.run(
                    self,
                    "excerpts",
                    lambda it: excerpts(it, filter, lacking),
                    add,
                    holds_keys=False,
                )

        def add(found: dict[str, Excerpt]) -> None:
            if filter == self._filter:
                known = self._excerpts | found
                self._excerpts = {id: known[id] for id in ids if id in known}
                self.redraw()

        queries.run(self, "window", lambda store: summaries(store, ids, unusual), show)
