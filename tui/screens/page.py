"""What every screen has: a footer, a prompt, panes that take the keys in turn, and a way back."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from textual.app import ComposeResult
from textual.widget import Widget

from ...db.queries.listing import ids_of
from ...db.store.store import Store
from .. import keys
from ..queries import invoke
from ..render.text import Piece
from ..shell import Shell, shell_of
from ..state.place import Place
from ..textual_patches import PatchedScreen
from ..widgets.canvas import Canvas
from ..widgets.prompt import Footer, InputRequest, Prompt

T = TypeVar("T")
FindIds = Callable[[Store], Sequence[str]]

WIDE = 110
"""From this many columns, panes stand side by side."""


class Page(PatchedScreen, inherit_bindings=False):
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE, "wide")]

    def __init__(self) -> None:
        super().__init__()
        self.is_stale = False
        self._footer = Footer()
        self._prompt: Prompt | None = None
        self.set_class(self.app.size.width >= WIDE, "wide")
        self.set_class(self.app.size.width < WIDE, "narrow")

    @property
    def shell(self) -> Shell:
        return shell_of(self)

    @property
    def is_wide(self) -> bool:
        return self.app.size.width >= WIDE

    @property
    def is_asking(self) -> bool:
        return bool(self._prompt and self._prompt.question)

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def load(self) -> None:
        """Ask the store for what the screen shows. Called again when rollouts or labels change."""

    def place(self) -> Place | None:
        """How `--at` would come back here."""
        return None

    def copies(self) -> dict[str, Callable[[], str]]:
        """What can be copied here, by name. Each name starts with another letter."""
        return {}

    def in_view(self) -> FindIds:
        """The rollouts that a question asked from here is about."""
        return partial(ids_of, selection=self.shell.selection)

    def returned(self) -> None:
        """Called when the screen over this one has been left."""

    def show_progress(self) -> None:
        """Called when an import or a judge has made progress."""

    def compose(self) -> ComposeResult:
        yield from self.body()
        yield self._footer

    def reload(self) -> None:
        self.is_stale = False
        self.load()

    def run_query(self, topic: str, work: Callable[[Store], T], done: Callable[[T], Any]) -> None:
        async def shown(result: T) -> None:
            await invoke(done, result)
            self.show_keys()

        self.shell.queries.run(self, topic, work, shown)

    async def question(self, question: InputRequest) -> None:
        if self._prompt is None:
            self._prompt = Prompt(self._footer)
            await self.mount(self._prompt, before=self._footer)
        self._prompt.ask(question)

    def say(self, message: Piece | None) -> None:
        if not self.is_asking:
            self._footer.show_message(message)
        elif self._prompt and message is not None:
            self._prompt.hint(message)

    async def typed(self, character: str) -> bool:
        if self._prompt and self.is_asking:
            await self._prompt.typed(character)
            return True
        return False

    def after_key(self) -> None:
        if self._prompt:
            self._prompt.tell_change()
        self.show_keys()

    def active_keys(self) -> list[keys.Key]:
        return keys.keys_among({it.binding.id for it in self.active_bindings.values()})

    def show_keys(self) -> None:
        if self.is_attached and not self.is_asking:
            idle = self.idle_actions()
            useful = (it for it in self.active_keys() if it.footer and it.action not in idle)
            self._footer.show_keys(sorted(useful, key=lambda it: not it.leads))

    def idle_actions(self) -> set[str]:
        """Actions with nothing to act on here. The footer leaves them out; their keys say why."""
        return set()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.is_asking

    def cycle(self, panes: list[Canvas], by: int) -> None:
        at = next((at for at, pane in enumerate(panes) if pane is self.focused), 0)
        self.set_focus(panes[(at + by) % len(panes)], scroll_visible=False)

    def on_screen_resume(self) -> None:
        self.show_keys()

    async def action_back(self) -> None:
        await self.leave()

    async def leave(self) -> None:
        app = self.app
        await app.pop_screen()
        if isinstance(below := app.screen, Page):
            below.returned()
            if below.is_stale:
                below.reload()


def page_of(widget: Widget) -> Page:
    screen = widget.screen
    assert isinstance(screen, Page)
    return screen
