"""A screen of text to read and leave: the help, clauses, what could not be read."""

from collections.abc import Iterable

from textual.widget import Widget

from .. import keys
from ..widgets.pane import Pane, PaneContent
from .page import Page


class Notice(Page):
    BINDINGS = keys.BACK.bindings

    def __init__(self, title: str, content: PaneContent) -> None:
        super().__init__()
        self._pane = Pane(title)
        self._content = content

    def body(self) -> Iterable[Widget]:
        yield self._pane

    def on_mount(self) -> None:
        self._pane.show(self._content)
        self.set_focus(self._pane)
