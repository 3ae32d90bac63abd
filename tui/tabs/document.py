"""A tab that is one long page, or two where there is room. Its main figures come first."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from textual import events
from textual.app import ComposeResult

from ...db.store.store import Store
from ..render.blocks import Block
from ..render.tables import Half
from ..state.place import Place
from ..widgets.pane import Pane
from .base import Tab

Main = TypeVar("Main")
Rest = TypeVar("Rest")

MOST_ROWS = 100
"""The most rows that any one table shows."""
_SPLIT_FROM = 150


@dataclass
class Content(Generic[Main, Rest]):
    subject: Hashable
    """What the page is about. While it is the same, the cursor and the last `rest` stay."""
    find_main: Callable[[Store], Main]
    find_rest: Callable[[Store, Main], Rest]
    draw: Callable[[Main, Rest | None, Half, int], list[Block]]
    on_main: Callable[[Main], None] = lambda _: None
    on_rest: Callable[[Main, Rest], None] = lambda main, rest: None


class DocumentTab(Tab):
    DEFAULT_CSS = "DocumentTab { layout: horizontal; }"

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._panes = [Pane(has_cursor=True), Pane(has_cursor=True)]
        self._subject: Hashable = None
        self._rest: Any = None
        self._draw: Callable[[Half, int], list[Block]] = lambda half, width: []
        self._is_split = False

    @property
    def target(self) -> object:
        return self._panes[self._side].target

    def compose(self) -> ComposeResult:
        self._split(self.app.size.width >= _SPLIT_FROM)
        yield from self._panes

    def first_pane(self) -> Pane:
        return self._panes[0]

    def details(self) -> dict[str, str]:
        return {"row": str(self._panes[0].stop)}

    def on_resize(self, event: events.Resize) -> None:
        if event.size.width and (event.size.width >= _SPLIT_FROM) != self._is_split:
            if self._side:
                self.screen.set_focus(self._panes[0])
            self._split(not self._is_split)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "pane" or self._is_split

    def action_pane(self, by: int) -> None:
        self.page.cycle([*self._panes], by)

    def fill(self, content: Content[Main, Rest]) -> None:
        def show(main: Main, rest: Rest | None) -> None:
            is_same = content.subject == self._subject
            self._subject, self._rest = content.subject, rest
            self._draw = partial(content.draw, main, rest)
            self._show(keep_place=is_same)

        def took_rest(main: Main, rest: Rest) -> None:
            content.on_rest(main, rest)
            show(main, rest)
            if row := self.opening.take_number("row"):
                self._panes[0].go_to_stop(row)

        def took_main(main: Main) -> None:
            content.on_main(main)
            show(main, self._rest if content.subject == self._subject else None)
            self.shell.queries.run(
                self,
                "rest",
                lambda store: content.find_rest(store, main),
                partial(took_rest, main),
                holds_keys=False,
            )

        self.run_query("main", content.find_main, took_main)

    def draw_again(self) -> None:
        """Draw the page again in place, for what comes later than the rest."""
        self._show(keep_place=True)

    @property
    def _side(self) -> int:
        return int(self.screen.focused is self._panes[1])

    def _split(self, is_split: bool) -> None:
        self._panes[1].display = self._is_split = is_split
        self._show(keep_place=True)

    def _show(self, *, keep_place: bool) -> None:
        halves: list[Half] = ["left", "right"] if self._is_split else ["both"]
        for pane, half in zip(self._panes, halves, strict=False):
            pane.show(partial(self._draw, half), keep_place=keep_place)
