"""All that rests on private parts of Textual, which is why its minor version is pinned."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeVar, cast

from rich.console import Console
from rich.control import Control
from textual._compositor import ChopsUpdate, CompositorUpdate
from textual.app import App
from textual.geometry import Size
from textual.screen import Screen
from textual.worker import WorkerFailed

T = TypeVar("T")

_STYLE = re.compile(r"\x1b\[([0-9;]*)m")
_MOVES = re.compile(r"(?:\x1b\[[0-9;]*H|\n)*")
_CODE = re.compile(r"[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+")
_FOREGROUND = re.compile(r"[39]\d")
_BACKGROUND = re.compile(r"4\d|10\d")


class PatchedApp(App[T], inherit_bindings=False):
    """An app that sends minimal updates, and keeps a crash for its caller to report."""

    crash: BaseException | None = None

    def panic(self, *renderables: Any) -> None:
        self._fatal_error()

    def _display(self, screen: Screen[Any], renderable: Any) -> None:
        is_update = isinstance(renderable, CompositorUpdate)
        super()._display(screen, cast(Any, MinimalUpdate(renderable)) if is_update else renderable)

    def _handle_exception(self, error: Exception) -> None:
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        # Textual would print every local variable, and so transcripts.
        self._close_messages_no_wait()


class PatchedScreen(Screen[None], inherit_bindings=False):
    def _screen_resized(self, size: Size) -> None:
        # Textual lays a new screen out twice.
        if size != self.outer_size:
            super()._screen_resized(size)


class MinimalUpdate(CompositorUpdate):
    """An update that draws the same picture in fewer bytes, as over SSH every one is felt.

    Textual sends a changed line from its widget's left edge, and a whole style and a reset with
    every piece of text. This sends the changed span, and of a style what differs from the last.
    """

    def __init__(self, update: CompositorUpdate) -> None:
        self._update = update

    def render_segments(self, console: Console) -> str:
        if isinstance(self._update, ChopsUpdate):
            return squeezed("".join(_spans(self._update, console)))
        return squeezed(self._update.render_segments(console))


def squeezed(output: str) -> str:
    """The output with each style cut down to what differs from the last.

    Each style must be whole and come after a reset, as in Rich's output.
    """
    parts = ["0", *_STYLE.split(output)]
    sent, held = list[str](), "0"
    for style, text in zip(parts[::2], parts[1::2], strict=True):
        if style != held and not _MOVES.fullmatch(text):
            sent.append(_change(held, style))
            held = style
        sent.append(text)
    return "".join(sent) + _change(held, "0")


def _spans(update: ChopsUpdate, console: Console) -> Iterator[str]:
    for y, left, right in update.spans:
        for end, (x, strip) in zip(update.chop_ends[y], update.chops[y].items(), strict=False):
            start, stop = max(x, left), min(end, right)
            if strip is not None and start < stop:
                yield Control.move_to(start, y).segment.text
                yield strip.crop(start - x, stop - x).render(console)


@lru_cache(maxsize=1024)
def _change(held: str, wanted: str) -> str:
    old, new = _settings(held), _settings(wanted)
    if old.keys() <= new.keys():
        codes = [code for what, code in new.items() if old.get(what) != code]
    else:
        codes = ["0", *new.values()]
    return f"\x1b[{';'.join(codes)}m" if codes else ""


def _settings(style: str) -> dict[str, str]:
    """Each code of a style, by what it sets."""

    def what(code: str) -> str:
        return "text" if _FOREGROUND.match(code) else "ground" if _BACKGROUND.match(code) else code

    return {what(code): code for code in _CODE.findall(style) if code != "0"}
