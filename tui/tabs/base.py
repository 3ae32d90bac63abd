"""What the tabs have in common."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from textual.widget import Widget

from ...db.columns import Column
from ...db.queries.listing import ids_of
from ...db.queries.selection import Selection
from ...db.store.store import Store
from ..screens.page import FindIds, Page, page_of
from ..screens.rollouts import RolloutsScreen
from ..shell import Shell, shell_of
from ..state.place import Place

T = TypeVar("T")


class Tab(Widget, inherit_bindings=False):
    """A tab, made when it is first shown. Its keys work while one of its panes has the focus."""

    def __init__(self, opening: Place) -> None:
        super().__init__()
        self.opening = opening
        """The place it opens at, with the details that `--at` gave if it named this tab."""
        self.is_stale = True
        self.focused_last: Widget | None = None

    @property
    def shell(self) -> Shell:
        return shell_of(self)

    @property
    def page(self) -> Page:
        return page_of(self)

    @property
    def status(self) -> str:
        """A few words for the header."""
        return ""

    @property
    def columns(self) -> Iterable[Column]:
        """The columns behind its figures, where it cannot itself mark an unverified answer."""
        return ()

    def in_view(self) -> FindIds:
        return partial(ids_of, selection=self.shell.selection)

    def first_pane(self) -> Widget:
        raise NotImplementedError

    def load(self) -> None:
        """Ask for what the tab shows. Called again when the filter, rollouts or labels change."""
        raise NotImplementedError

    def idle_actions(self) -> set[str]:
        """Actions with nothing to act on here, which the footer leaves out."""
        return set()

    def returned(self) -> None:
        """Called when a page that was opened from here has been left."""

    def details(self) -> dict[str, str]:
        """What `--at` needs, besides the tab's name and the filter, to come back to this view."""
        return {}

    def run_query(self, topic: str, work: Callable[[Store], T], done: Callable[[T], Any]) -> None:
        self.page.run_query(f"{self.opening.name} {topic}", work, done)

    async def list_rollouts(self, title: str, selection: Selection) -> None:
        await self.app.push_screen(RolloutsScreen(title, selection))
