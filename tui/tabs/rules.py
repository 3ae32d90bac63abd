"""The Rules tab."""

from functools import partial

from textual.app import ComposeResult

from ...db.filters.syntax import quoted
from ...db.queries.rules import (
    ClauseLoss,
    ToolUse,
    clause_losses,
    system_prompts,
    tool_use,
)
from ...db.queries.selection import Selection
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block
from ..render.rules import RulesEntry, entry_text, rules_index
from ..state.place import Place
from ..widgets.pane import Pane
from .base import Tab


class RulesTab(Tab):
    BINDINGS = keys.RULES.bindings

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._index = Pane("Rules", "index", has_cursor=True)
        self._text = Pane("Text", "text")
        self._shown: Selection | None = None
        self._index.on_move = self._show_text

    def compose(self) -> ComposeResult:
        yield self._index
        yield self._text

    def first_pane(self) -> Pane:
        return self._index

    def details(self) -> dict[str, str]:
        return {"row": str(self._index.stop)}

    def load(self) -> None:
        selection = self.shell.selection

        def with_rest(losses: list[ClauseLoss], store: Store) -> list[Block]:
            prompts, tools = system_prompts(store, selection), tool_use(store, selection)
            return list(rules_index(losses, prompts, tools))

        def took(losses: list[ClauseLoss]) -> None:
            has_rulebook = any(loss.section.text for loss in losses)
            if has_rulebook or (losses and self._shown != selection):
                self._show(list(rules_index(losses, [], [])), is_whole=has_rulebook)
            if not has_rulebook:  # the prompts and tools stand in for it
                self.run_query("index", partial(with_rest, losses), self._show)
            self._shown = selection

        self.run_query("index", lambda store: clause_losses(store, selection), took)

    def action_pane(self, by: int) -> None:
        self.page.cycle([self._index, self._text], by)

    async def action_open(self) -> None:
        selection = self.shell.selection
        match self._index.target:
            case ClauseLoss(section, env) if section.clause:
                lost = selection.also(f"clause:{quoted(section.clause)}")
                title = f"Lost score on {section.clause}"
                await self.list_rollouts(title, lost.within((("env", env),) if env else ()))
            case ToolUse(name):
                await self.list_rollouts(f"Called {name}", selection.also(f"tool:{quoted(name)}"))
            case _:
                self.action_pane(1)

    def _show(self, blocks: list[Block], *, is_whole: bool = True) -> None:
        self._index.show(blocks, keep_place=True)
        if is_whole and (row := self.opening.take_number("row")):
            self._index.go_to_stop(row)
        self._show_text()

    def _show_text(self) -> None:
        entry = self._index.target
        self._text.show(entry_text(entry) if isinstance(entry, RulesEntry) else [])
