"""What every screen of the explorer shares: the data, the filter, the look, and the keyboard."""

from collections.abc import Sequence
from typing import Protocol, cast

from rich.segment import Segment
from textual import events
from textual.color import Color
from textual.dom import DOMNode
from textual.filter import LineFilter
from textual.theme import Theme

from ..db.annotations.labels import LabelChange
from ..db.errors import RollscopeError
from ..db.file_notes import FileNotes
from ..db.filters.syntax import Filter
from ..db.queries.catalog import Totals
from ..db.queries.selection import Selection
from ..db.results import Results
from .feed import Feed
from .queries import Queries
from .render.figures import Scale
from .render.look import Look, in_ascii
from .render.text import Piece
from .state.asking import Asking
from .state.place import Invocation, Place
from .state.table_spec import TableSpec
from .textual_patches import PatchedApp

_PATIENCE_S = 0.5


class Surface(Protocol):
    """What the shell asks of a screen."""

    is_stale: bool

    def say(self, message: Piece | None) -> None: ...
    def reload(self) -> None: ...
    def show_progress(self) -> None: ...
    async def typed(self, character: str) -> bool: ...
    def after_key(self) -> None: ...


class _AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(in_ascii(it.text), it.style) for it in segments]


class Shell(PatchedApp[RollscopeError | None], inherit_bindings=False):
    """The app under the explorer. Its result is the error that ended it, if one did."""

    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(
        self, results: Results, filter: Filter, look: Look, invocation: Invocation
    ) -> None:
        self.look = look
        super().__init__(ansi_color=True)
        self.results = results
        self.filter = filter
        self.invocation = invocation
        self.whole = Totals()
        """The totals of all rollouts, whatever the filter."""
        self.queries = Queries(results.store, self.complain)
        self.feed = Feed(self, results, self.queries, self.took, self._progressed, self.exit)
        self.table = TableSpec.of(invocation.place.details)
        self.undoable: list[list[LabelChange]] = []
        self.offered_labels: list[str] = []
        self.copied = ""
        self.asking = Asking()
        self.animation_level = "none"
        self.console.push_theme(look.theme)
        self.register_theme(_textual_theme(look))
        self.theme = "rollscope"
        self._ascii = [_AsciiOnly()] if look.is_ascii else []

    @property
    def selection(self) -> Selection:
        return Selection(self.filter)

    @property
    def scale(self) -> Scale:
        results = self.results
        return Scale.of(self.whole, results.request.options.pass_at, results.store.file_notes)

    @property
    def file_notes(self) -> FileNotes:
        """What reading the files told. While following, an unfinished last line is no problem."""
        notes = self.results.store.file_notes
        return notes.without_unfinished() if self.feed.is_following else notes

    @property
    def surface(self) -> Surface:
        return cast(Surface, self.screen)

    def say(self, message: Piece) -> None:
        self.surface.say(message)

    def complain(self, error: RollscopeError) -> None:
        if not self.feed.mends(error):
            self.say((str(error), "bad"))

    async def open_place(self, place: Place) -> None:
        raise NotImplementedError

    def set_filter(self, filter: Filter) -> None:
        if filter != self.filter:
            self.filter = filter
            self.reload_screens()

    def reload_screens(self) -> None:
        """Reload the screen in view now, and each of the others when it is returned to."""
        for screen in self.screen_stack:
            cast(Surface, screen).is_stale = True
        self.surface.reload()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key) or event.is_forwarded:
            return await super().on_event(event)
        # Over SSH keys come in bursts. Each is finished before the next is looked at, so that it
        # acts on the screen that the keys before it lead to.
        if event.key not in ("q", "ctrl+c") and not _is_typing(self.screen.focused):
            await self.queries.caught_up(_PATIENCE_S)
        self.surface.say(None)
        is_text = event.is_printable and await self.surface.typed(event.character or "")
        if not is_text and (found := self.screen.active_bindings.get(event.key)):
            await self.run_action(found.binding.action, found.node)
        return self.surface.after_key()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"rule": "ansi_default"}

    def took(self, whole: Totals) -> None:
        self.whole = whole
        self.reload_screens()

    def _progressed(self) -> None:
        self.surface.show_progress()


def shell_of(node: DOMNode) -> Shell:
    return cast(Shell, node.app)


def _is_typing(focused: DOMNode | None) -> bool:
    return focused is not None and focused.check_consume_key("a", "a")


def _textual_theme(look: Look) -> Theme:
    palette = look.palette

    def colour(ours: str, otherwise: str = "ansi_default") -> str:
        return ours if look.has_tiles else otherwise

    return Theme(
        "rollscope",
        primary=colour(palette.accent, "ansi_cyan"),
        foreground=colour(palette.text),
        background=colour(palette.background),
        dark=not look.is_light,
        ansi=not look.has_tiles,
        variables={
            "rule": colour(palette.rule, "ansi_bright_black"),
            "ansi-background": "ansi_black",
            "ansi-foreground": "ansi_white",
        },
    )
