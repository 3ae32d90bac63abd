"""The Rules tab."""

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
from ..render.rules import Entry, entry_text, rules_index
from ..state.place import Place
from ..widgets.pane import Pane
from .base import Tab


class RulesTab(Tab):
    BINDINGS = keys.RULES.bindings

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._index = Pane("Rules", "index", has_cursor=True)
        self._text = Pane("Text", "text")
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
        self.run_query("index", lambda store: _index_of(store, selection), self._show)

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

    def _show(self, blocks: list[Block]) -> None:
        self._index.show(blocks, keep_place=True)
        if row := self.opening.take_number("row"):
            self._index.go_to_stop(row)
        self._show_text()

    def _show_text(self) -> None:
        entry = self._index.target
        self._text.show(entry_text(entry) if isinstance(entry, Entry) else [])


def _index_of(store: Store, selection: Selection) -> list[Block]:
    losses = clause_losses(store, selection)
    if any(loss.section.text for loss in losses):
        return list(rules_index(losses, [], []))
    return list(rules_index(losses, system_prompts(store, selection), tool_use(store, selection)))
