"""A list that narrows as the user types."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from textual.widget import Widget

from ..queries import invoke
from ..render.blocks import Paragraph, Table, TableColumn, TableRow
from ..render.text import Piece, one_line
from ..widgets.pane import Pane
from ..widgets.prompt import InputRequest
from .page import Page

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Choice(Generic[T]):
    name: str
    value: T
    figures: Sequence[Piece] = ()
    is_current: bool = False


class Picker(Page, Generic[T]):
    """A screen of choices. Enter gives the ticked ones, else the one under the cursor."""

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice[T]],
        on_pick: Callable[[list[T]], Any],
        *,
        figures: Sequence[str | TableColumn] = (),
        several: bool = False,
        hint: str = "Type to narrow · ↑ ↓ move",
        of_typed: Callable[[str], Choice[T]] | None = None,
    ) -> None:
        """`of_typed` makes one more choice, of whatever is typed."""
        super().__init__()
        self._choices = choices
        self._on_pick = on_pick
        self._figures = figures
        self._several = several
        self._hint, self._of_typed = hint, of_typed
        self._ticked: list[Choice[T]] = []
        self._typed = ""
        self._list = Pane(title, has_cursor=True)
        self._list.can_focus = False

    def body(self) -> Iterable[Widget]:
        yield self._list

    async def open(self) -> None:
        await self.app.push_screen(self)
        self._narrow("")
        self._list.go_to(lambda choice: isinstance(choice, Choice) and choice.is_current)
        hint = self._hint + (" · tab ticks several" if self._several else "")
        await self.question(
            InputRequest(
                ">",
                self._pick,
                hint=(f"{hint} · enter applies · esc cancels", "quiet"),
                on_change=self._narrow,
                on_cancel=self.action_back,
                complete=self._tick,
                on_down=self._list.action_down,
            )
        )

    def _narrow(self, typed: str, *, keep_place: bool = False) -> None:
        self._typed, wanted = typed, typed.casefold().strip()
        found = [it for it in self._choices if all(w in it.name.casefold() for w in wanted.split())]
        if wanted:
            found.sort(key=lambda it: it.name.casefold() != wanted)
            found += [self._of_typed(typed.strip())] if self._of_typed else []
        titles = self._figures or [""] * max((len(it.figures) for it in found), default=0)
        figures = (TableColumn(it, right=True) if isinstance(it, str) else it for it in titles)
        columns = [TableColumn(""), TableColumn(""), *figures]
        rows = [TableRow([self._sign(it), one_line(it.name), *it.figures], it) for it in found]
        shown = Table(columns, rows, keys=2) if rows else Paragraph(("Nothing matches.", "quiet"))
        self._list.show([shown], keep_place=keep_place)

    def _sign(self, choice: Choice[T]) -> Piece:
        return (
            ("✓", "good")
            if choice in self._ticked
            else ("•" if choice.is_current else "", "accent")
        )

    def _tick(self, _: str) -> None:
        if self._several and isinstance(choice := self._list.target, Choice):
            others = [it for it in self._ticked if it is not choice]
            self._ticked = others if choice in self._ticked else [*others, choice]
            self._narrow(self._typed, keep_place=True)
            self._list.action_down(1)

    async def _pick(self, _: str) -> None:
        under_cursor = self._list.target
        picked = self._ticked or ([under_cursor] if isinstance(under_cursor, Choice) else [])
        await self.action_back()
        if picked:
            await invoke(self._on_pick, [choice.value for choice in picked])
