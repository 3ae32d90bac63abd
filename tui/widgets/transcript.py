"""The pane that steps through a transcript."""

from collections.abc import Callable

from rich.text import Text

from .. import keys
from ..render.blocks import Paragraph, lay_out
from ..render.text import Piece, joined
from ..state.script import MOST_MATCHES, Script
from ..state.transcript import TranscriptView
from .canvas import WHEEL_LINES, Canvas


class Transcript(Canvas, can_focus=True):
    BINDINGS = [*keys.TRANSCRIPT.bindings, *keys.CODE.bindings]

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.view = TranscriptView(Script([]))
        self.remark: Piece = ""
        self.absence = "This rollout has no transcript."
        self.on_step: Callable[[], None] = lambda: None

    def show(self, script: Script) -> None:
        """Show another transcript, keeping the user's choices of folding and layout."""
        before, self.view = self.view, TranscriptView(script)
        script.set_as_written(before.script.is_as_written)
        self.view.set_folding(
            unfolds_all=before.unfolds_all, shows_reasoning=before.shows_reasoning
        )

    def copies(self) -> dict[str, Callable[[], str]]:
        script, step = self.view.script, self.view.current
        return {"step": lambda: script.plain_text(step), "transcript": script.plain_text}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "notable" or self.view.script.may_be_notable

    def action_step(self, by: int) -> None:
        self.view.go_to(self.view.current + by)
        self._moved()

    def action_down(self, by: int) -> None:
        self.view.scroll(by)
        self._moved()

    def action_page(self, by: int) -> None:
        self.action_down(by * max(1, self.size.height - 2))

    def action_edge(self, by: int) -> None:
        if by > 0:
            self.view.go_to_end()
        else:
            self.view.go_to_start()
        self._moved()

    def action_unfold(self) -> None:
        it = self.view
        it.set_folding(unfolds_all=not it.unfolds_all, shows_reasoning=it.shows_reasoning)
        self._moved()

    def action_reasoning(self) -> None:
        it = self.view
        it.set_folding(unfolds_all=it.unfolds_all, shows_reasoning=not it.shows_reasoning)
        self._moved()

    def action_notable(self, by: int) -> None:
        step = self.view.script.next_notable(self.view.current, by)
        if step is None:
            way, other = ("later", "K looks back") if by > 0 else ("earlier", "J looks ahead")
            self.shell.say(f"No {way} edit, error or signal. {other}.")
        else:
            self.action_step(step - self.view.current)

    def action_as_written(self) -> None:
        self.view.set_as_written(not self.view.script.is_as_written)
        self._moved()

    def on_mouse_scroll_down(self) -> None:
        self.action_down(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.action_down(-WHEEL_LINES)

    def draw(self, width: int, height: int) -> list[Text]:
        view = self.view
        lines = view.view(max(1, width - 1), max(1, height - 1))
        count = f"{len(view.matches):,}" + ("+" if len(view.matches) == MOST_MATCHES else "")
        notes = [
            (f"match {view.match + 1:,} of {count}", "accent") if view.matches else "",
            "reasoning hidden" if not view.shows_reasoning else "",
            "verbatim" if view.script.is_as_written else "",
            "more ↓" if view.has_more else "",
            self.remark,
        ]
        title = self.title_line(self._title(), joined(notes), width)
        absence = lay_out([Paragraph((self.absence, "quiet"), 1)], width - 1)
        return [title, *(lines or (it.text for it in absence))]

    def _title(self) -> str:
        steps = self.view.steps
        turns = next((step.number for step in reversed(steps) if step.number), 0)
        number = steps[self.view.current].number if steps else None
        return f"Step {number:,} of {turns:,}" if number else "Transcript"

    def _moved(self) -> None:
        self.redraw()
        self.on_step()


class FilePane(Transcript, inherit_bindings=False):
    BINDINGS = [*keys.LINES.bindings, *keys.CODE.bindings]

    def copies(self) -> dict[str, Callable[[], str]]:
        return {"text": self.view.script.plain_text}

    def _title(self) -> str:
        return "Text"
