"""A tab that is one long page: its main figures come first, and the slower ones follow."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from textual.app import ComposeResult

from ...db.store.store import Store
from ..render.document import Block
from ..state.place import Place
from ..widgets.pane import Pane
from .base import Tab

Main = TypeVar("Main")
Rest = TypeVar("Rest")

MOST_ROWS = 100
"""Of any one table."""


class DocumentTab(Tab):
    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self.pane = Pane(has_cursor=True)
        self._subject: Hashable = None
        self._rest: Any = None

    def compose(self) -> ComposeResult:
        yield self.pane

    def first_pane(self) -> Pane:
        return self.pane

    def details(self) -> dict[str, str]:
        return {"row": str(self.pane.stop)}

    def ask_in_turn(
        self,
        subject: Hashable,
        find_main: Callable[[Store], Main],
        find_rest: Callable[[Store, Main], Rest],
        draw: Callable[[Main, Rest | None, int], list[Block]],
    ) -> None:
        """While the subject is the same, the cursor stays, as does the rest until renewed."""

        def show(main: Main, rest: Rest | None) -> None:
            is_same, self._subject, self._rest = subject == self._subject, subject, rest
            self.pane.show(lambda width: draw(main, rest, width), keep_place=is_same)

        def took_rest(main: Main, rest: Rest) -> None:
            show(main, rest)
            if row := self.opening.take_number("row"):
                self.pane.go_to_stop(row)

        def took_main(main: Main) -> None:
            show(main, self._rest if subject == self._subject else None)
            self.shell.asker.ask(
                self,
                "rest",
                lambda store: find_rest(store, main),
                lambda rest: took_rest(main, rest),
                holds_keys=False,
            )

        self.ask("main", find_main, took_main)
