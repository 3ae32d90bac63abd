"""All the findings in full."""

from collections.abc import Awaitable, Callable, Iterable

from textual.widget import Widget

from ...db.errors import RollscopeError
from .. import keys
from ..render.blocks import Paragraph
from ..render.findings import LOOKING, NOT_FOUND, Sentence, finding_blocks
from ..state.place import Place
from ..widgets.findings import finder_for
from ..widgets.pane import Pane
from .page import Page


class FindingsScreen(Page):
    BINDINGS = [*keys.FINDINGS.bindings, *keys.BACK.bindings]

    def __init__(self, open: Callable[[Sentence], Awaitable[None]]) -> None:
        super().__init__()
        self._open = open
        self._pane = Pane("Findings", has_cursor=True)
        self._sentences: list[Sentence] = []

    def body(self) -> Iterable[Widget]:
        yield self._pane

    def on_mount(self) -> None:
        self._pane.show([Paragraph((LOOKING, "quiet"))])
        self.set_focus(self._pane)
        self.load()

    def load(self) -> None:
        def show(sentences: list[Sentence]) -> None:
            self._sentences = sentences
            self._pane.show(finding_blocks(sentences, with_filters=True), keep_place=True)

        def failed(error: RollscopeError) -> None:
            self._pane.show([Paragraph((NOT_FOUND, "quiet"))])
            self.shell.complain(error)

        self.shell.queries.run(self, "findings", finder_for(self.shell), show, failed=failed)

    def place(self) -> Place:
        return Place("findings")

    def copies(self) -> dict[str, Callable[[], str]]:
        return {
            "all findings": lambda: "\n".join(f"{it.title}: {it.text}" for it in self._sentences)
        }

    async def action_open(self) -> None:
        if isinstance(sentence := self._pane.target, Sentence):
            await self._open(sentence)
