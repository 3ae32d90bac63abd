"""A scrolling pane of laid-out lines. Where lines have targets, a cursor moves among them."""

from collections.abc import Callable, Iterable

from rich.text import Text
from textual import events

from .. import keys
from ..render.blocks import Block, Line, lay_out
from ..render.text import Piece, fitted, styled
from .canvas import WHEEL_LINES, Canvas

PaneContent = Iterable[Block] | Callable[[int], Iterable[Block]]
"""Blocks, or a function that makes them for a width."""


class Scroller(Canvas, can_focus=True):
    """What panes and lists have in common: a title, a window on their lines, and its keys."""

    BINDINGS = keys.LINES.bindings

    def __init__(self, title: Piece = "", id: str | None = None) -> None:
        super().__init__(id)
        self.title: Piece = title
        self.remark: Piece = ""
        self.top = 0
        self.on_move: Callable[[], None] = lambda: None

    @property
    def room(self) -> int:
        return max(1, (self.size.height or self.app.size.height) - bool(self.title))

    def action_down(self, by: int) -> None:
        raise NotImplementedError

    def action_page(self, by: int) -> None:
        self.action_down(by * max(1, self.room - 1))

    def action_edge(self, by: int) -> None:
        self.action_down(by * 10**9)

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.action_down(WHEEL_LINES)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.action_down(-WHEEL_LINES)

    def bring_into_view(self, line: int) -> None:
        """Scroll to a line, by half a screen at a time, since each scroll repaints the pane."""
        if not self.top <= line < self.top + self.room:
            self.top = max(0, line - self.room // 2)

    def framed(self, lines: list[Text], cursor: int | None, total: int, width: int) -> list[Text]:
        """The lines in view under the title, with the cursor's marked and a thumb at the edge."""
        room, shown = self.room, list[Text]()
        thumb = range(0)
        if total > room:
            size = max(1, room * room // total)
            start = round((room - size) * self.top / (total - room))
            thumb = range(start, start + size)
        for y, text in enumerate(lines):
            if cursor is not None:
                text = styled(("▸" if self.top + y == cursor else " ", "key"), text)
            if self.top + y == cursor or y in thumb:
                text = fitted(text, width - 1)
            if self.top + y == cursor and self.shows_cursor:
                text.stylize_before("selected")
            shown.append(styled(text, ("▕", "quiet")) if y in thumb else text)
        return ([self.title_line(self.title, self.remark, width)] if self.title else []) + shown

    @property
    def shows_cursor(self) -> bool:
        return self.is_active or not self.can_focus


class Pane(Scroller):
    def __init__(
        self, title: Piece = "", id: str | None = None, *, has_cursor: bool = False
    ) -> None:
        super().__init__(title, id)
        self._has_cursor = has_cursor
        self._content: PaneContent = []
        self._lines: list[Line] = []
        self._width: int | None = None
        self._stops: list[int] = []
        self._stop = 0

    @property
    def lines(self) -> list[Line]:
        width = (self.size.width or self.app.size.width) - 1 - self._has_cursor
        if width != self._width:
            content, self._width = self._content, width
            width = max(width, 1)
            self._lines = list(lay_out(content(width) if callable(content) else content, width))
            self._stops = [at for at, it in enumerate(self._lines) if it.target is not None]
            self._stop = max(0, min(self._stop, len(self._stops) - 1))
        return self._lines

    @property
    def target(self) -> object:
        """The target of the line under the cursor."""
        lines = self.lines
        return lines[self._stops[self._stop]].target if self._stops else None

    @property
    def stop(self) -> int:
        """Which of the lines with a target the cursor is on."""
        return self._stop

    def show(self, content: PaneContent, *, keep_place: bool = False) -> None:
        """Show new content. `keep_place` keeps the cursor on an equal target, or its height."""
        target = self.target if keep_place else None
        self._content, self._width = content if callable(content) else list(content), None
        if not keep_place:
            self.top = self._stop = 0
        elif target is not None and self.target != target:
            self.go_to(lambda other: other == target)
        self.redraw()

    def reveal(self, line: int) -> None:
        if line >= self.top + max(self.room, self.app.size.height // 3):
            self.top = line - 2
            self.redraw()

    def go_to(self, wanted: Callable[[object], bool]) -> None:
        lines = self.lines
        stops = (stop for stop, at in enumerate(self._stops) if wanted(lines[at].target))
        self.go_to_stop(next(stops, self._stop))

    def go_to_stop(self, stop: int) -> None:
        if self.lines and self._stops:
            self._stop = max(0, min(stop, len(self._stops) - 1))
            self.bring_into_view(self._stops[self._stop])
            self.redraw()

    def action_down(self, by: int) -> None:
        """Move to the next target if it is near, else by lines, so that no text is skipped."""
        total, before = len(self.lines), self._stop
        if self._stops:
            line = self._stops[before] + by
            ahead = [s for s, at in enumerate(self._stops) if (at - line) * by >= 0]
            stop = (ahead[0 if by > 0 else -1]) if ahead else len(self._stops) - 1 if by > 0 else 0
            is_near = -2 <= self._stops[stop] - self.top < self.room + 2
            if stop != before and (is_near or abs(by) > 1):
                self._stop = stop
                self.bring_into_view(self._stops[stop])
                by = 0 if ahead else by
                self.on_move()
        self.top = max(0, min(self.top + by, total - self.room))
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        line = self.top + event.y - bool(self.title)
        if line in self._stops:
            self.go_to_stop(self._stops.index(line))
            self.on_move()

    def draw(self, width: int, height: int) -> list[Text]:
        lines = self.lines
        self.top = max(0, min(self.top, len(lines) - self.room))
        cursor = (self._stops[self._stop] if self._stops else -1) if self._has_cursor else None
        shown = [line.text for line in lines[self.top : self.top + self.room]]
        return self.framed(shown, cursor, len(lines), width)
