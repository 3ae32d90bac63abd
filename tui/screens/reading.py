"""Screens with a text to read and search: a subagent's steps, a patch, a trial's file."""

from collections.abc import Callable, Iterable

from textual.widget import Widget

from ...db.rollout import Subagent
from ...db.transcript import steps_of
from .. import keys
from ..render.passages import subagent_length
from ..render.text import one_line, styled
from ..state.script import Script, Sought
from ..widgets.canvas import Bar
from ..widgets.prompt import InputRequest
from ..widgets.transcript import Transcript
from .copying import page_through
from .page import Page
from .picker import Choice, Picker


class TranscriptPage(Page):
    """A page with a transcript, which can be searched, copied and paged through."""

    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self._transcript = transcript
        self._sought: Sought | None = None
        """What the user has asked to find here, in place of what the filter searches for."""

    def trail(self) -> str:
        """What a screen opened from this one calls the way back."""
        raise NotImplementedError

    def copies(self) -> dict[str, Callable[[], str]]:
        return self._transcript.copies()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "subagent" and not self._subagents:
            return False
        return super().check_action(action, parameters)

    async def action_find(self) -> None:
        start = self._transcript.view.current

        def find(text: str) -> None:
            self._sought = [("", text)] if text else []
            self._transcript.view.find(self._sought)
            self._transcript.redraw()
            if text:
                found = bool(self._transcript.view.matches)
                self.say(("n next · N previous", "quiet") if found else ("Not found.", "bad"))

        def cancel() -> None:
            find("")
            self._transcript.action_step(start - self._transcript.view.current)

        self.set_focus(self._transcript)
        await self.question(InputRequest("Find", find, on_change=find, on_cancel=cancel))

    def action_match(self, by: int) -> None:
        if not self._transcript.view.matches:
            self.say("No match. / finds text.")
        self._transcript.view.go_to_match(by)
        self._transcript.redraw()

    def action_pager(self) -> None:
        page_through(self.shell, self._transcript.view.script.plain_text())

    async def action_subagent(self) -> None:
        async def enter(agents: list[Subagent]) -> None:
            name, script = f"Subagent {agents[0].name}", Script(steps_of(agents[0].messages))
            await self.read(name, Transcript(), script)

        agents = self._subagents
        if len(agents) == 1:
            await enter([agents[0]])
        else:
            choices = [Choice(it.name, it, [subagent_length(it)]) for it in agents]
            await Picker("Subagents", choices, enter).open()

    async def read(self, name: str, pane: Transcript, script: Script) -> None:
        pane.show(script)
        await self.app.push_screen(ReadingScreen(self.trail(), one_line(name, 200), pane))

    @property
    def _subagents(self) -> tuple[Subagent, ...]:
        view = self._transcript.view
        return view.steps[view.current].subagents if view.steps else ()


class ReadingScreen(TranscriptPage):
    BINDINGS = [*keys.BACK.bindings, *keys.READING.bindings]

    def __init__(self, way_back: str, name: str, pane: Transcript) -> None:
        super().__init__(pane)
        self._way_back, self._heading = way_back, name
        self._crumbs = Bar()

    def trail(self) -> str:
        return self._heading

    def body(self) -> Iterable[Widget]:
        yield self._crumbs
        yield self._transcript

    def on_mount(self) -> None:
        way_back = (f"← {one_line(self._way_back, 40)} / ", "quiet")
        self._crumbs.show(styled(way_back, (self._heading, "heading")))
        self.set_focus(self._transcript)
