"""A list of any number of rollouts. Only those near the cursor are fetched."""

from collections.abc import Sequence

from rich.text import Text
from textual import events

from ...db.queries.rollouts import Summary, summaries
from ..render.lists import rollout_lines
from ..render.text import styled
from ..state.routes import Queue
from .pane import Scroller

_MARGIN_ROWS = 60


class RolloutList(Scroller):
    def __init__(self, id: str | None = None) -> None:
        super().__init__("Rollouts", id)
        self.queue = Queue("", [])
        self._fetched: dict[str, Summary] = {}
        self._asked = range(0)

    @property
    def current(self) -> Summary | None:
        return self._fetched.get(self.queue.ids[self.queue.at]) if self.queue.ids else None

    def show(self, title: str, ids: Sequence[str], *, keep_place: bool = False) -> None:
        """A task page that is open keeps the queue that it was given."""
        old, at = self.queue, 0
        if keep_place and old.ids:
            at = ids.index(old.ids[old.at]) if old.ids[old.at] in ids else old.at
        self.queue, self._asked = Queue(title, ids, at), range(0)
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

    def on_resize(self) -> None:
        self.action_down(0)

    def on_click(self, event: events.Click) -> None:
        if event.y:
            self.action_down(self.top + event.y - 1 - self.queue.at)

    def draw(self, width: int, height: int) -> list[Text]:
        ids = self.queue.ids
        if not ids:
            return self.framed([styled((" None.", "quiet"))], None, 1, width)
        shown = [self._fetched.get(id) for id in ids[self.top : self.top + self.room]]
        lines = rollout_lines(shown, self.shell.scale, width - 2)
        return self.framed(lines, self.queue.at, len(ids), width)

    def _fetch(self) -> None:
        if self.top in self._asked and self.top + self.room in self._asked:
            return
        self._asked = range(max(0, self.top - _MARGIN_ROWS), self.top + self.room + _MARGIN_ROWS)
        ids = self.queue.ids[self._asked.start : self._asked.stop]

        def show(found: list[Summary]) -> None:
            self._fetched = {it.id: it for it in found}
            self.redraw()
            self.on_move()

        self.shell.queries.run(self, "window", lambda store: summaries(store, ids), show)
