"""The foot of every screen: the keys, a message, or a question with a line to type on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input

from ...db.errors import RollscopeError
from .. import keys
from ..queries import invoke
from ..render.blocks import wrapped
from ..render.text import Piece, inert, joined, styled
from .canvas import Bar, Canvas

_MOST_LINES = 4
_KEPT_AT_THE_END = 2


def _nothing(*_: object) -> None:
    return None


@dataclass
class InputRequest:
    label: str
    on_answer: Callable[[str], Any]
    """Takes the answer. If it raises a RollscopeError, the question stays open and shows it."""
    value: str = ""
    hint: Piece = ""
    on_change: Callable[[str], Any] = _nothing
    on_cancel: Callable[[], Any] = _nothing
    complete: Callable[[str], str | None] = _nothing
    on_down: Callable[[int], Any] = _nothing
    shortcuts: dict[str, str] = field(default_factory=dict)
    """Keys that answer by themselves while nothing has been typed."""


class Footer(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._keys: list[keys.Key] = []
        self._message: Text | None = None

    def show_keys(self, active: list[keys.Key]) -> None:
        if active != self._keys:
            self._keys = active
            self.redraw()

    def show_message(self, message: Piece | None) -> None:
        if message is not None or self._message is not None:
            self._message = None if message is None else styled(message)
            lines = self.draw(self.size.width or self.app.size.width, _MOST_LINES)
            self.styles.height = min(len(lines), _MOST_LINES)
            self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if self._message is not None:
            return wrapped(self._message[: width * _MOST_LINES], width)
        shown = [
            styled((key.shown.replace("f F", "f"), "key"), " ", (key.footer, "quiet"))
            for key in self._keys
        ]
        while len(shown) > _KEPT_AT_THE_END and sum(it.cell_len + 2 for it in shown) - 2 > width:
            del shown[-_KEPT_AT_THE_END - 1]
        return [joined([*shown], "  ")]


class _Entry(Input):
    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default()
        event.stop()
        self.insert_text_at_cursor(inert(event.text).replace("\n", " ").strip())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Leave Enter, Up and Down to the prompt, and Ctrl+C to quit."""
        return not action.startswith(("submit", "copy", "scroll_", "page_"))


class Prompt(Horizontal):
    BINDINGS = keys.PROMPT.bindings

    def __init__(self, footer: Footer) -> None:
        super().__init__()
        self.question: InputRequest | None = None
        self._footer = footer
        self._label = Bar()
        self._entry = _Entry(compact=True, select_on_focus=False)
        self._entry.cursor_blink = False
        self._return_to: Widget | None = None
        self._told = ""

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._entry

    def ask(self, question: InputRequest) -> None:
        if self.screen.focused is not self._entry:
            self._return_to = self.screen.focused
        self.question, self.display = question, True
        self._label.styles.width = len(question.label) + 1
        self._label.show((question.label, "key"))
        self._told = self._entry.value = inert(question.value)
        self._entry.cursor_position = len(self._entry.value)
        self.screen.set_focus(self._entry)
        self.hint(question.hint)

    def hint(self, hint: Piece) -> None:
        if self.question:
            self.question.hint = hint
            self._footer.show_message(hint)

    async def typed(self, character: str) -> None:
        assert self.question
        if not self._entry.value and character in self.question.shortcuts:
            await self._answer(self.question.shortcuts[character])
        else:
            self._entry.insert_text_at_cursor(inert(character))

    def on_input_changed(self) -> None:
        self.tell_change()

    def tell_change(self) -> None:
        if self.question and self._entry.value != self._told:
            self._told = self._entry.value
            self.question.on_change(self._told)

    async def action_submit(self) -> None:
        await self._answer(self._entry.value)

    def action_complete(self) -> None:
        if self.question and (whole := self.question.complete(self._entry.value)) is not None:
            self._entry.value = inert(whole)
            self._entry.cursor_position = len(self._entry.value)

    def action_down(self, by: int) -> None:
        if self.question:
            self.question.on_down(by)

    async def action_cancel(self) -> None:
        await invoke(self._close().on_cancel)

    async def _answer(self, value: str) -> None:
        question = self._close()
        try:
            await invoke(question.on_answer, value)
        except RollscopeError as error:
            question.value, question.hint = value, (str(error), "bad")
            self.ask(question)

    def _close(self) -> InputRequest:
        assert self.question
        question, self.question, self.display = self.question, None, False
        self.screen.set_focus(self._return_to)
        self._footer.show_message(None)
        return question
