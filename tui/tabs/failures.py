"""The Failures tab: groups by cause, the audit, and the rollouts of the group at the cursor."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.widget import Widget

from ...db.queries.audit import MEANINGS, suspect_counts, suspect_ids
from ...db.queries.failures import FailureGroup, failure_groups
from ...db.queries.listing import ids_of
from ...db.queries.selection import Slice
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block, Column, Paragraph, Row, Table
from ..render.failures import group_name, group_notes
from ..render.text import joined
from ..screens.rollouts import Listing
from ..state.place import Place
from ..widgets.pane import Pane
from .base import Tab


@dataclass
class _Found:
    groups: dict[Slice, FailureGroup]
    suspects: dict[str, int] | None = None
    """None until the audit, which is slower, has answered."""


class FailuresTab(Tab):
    BINDINGS = keys.FAILURES.bindings

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._found = _Found({})
        self._listed: object = None
        self._groups = Pane("Causes", "groups", has_cursor=True)
        self._notes = Pane("Group", "notes")
        self._notes.can_focus = False
        self._listing = Listing()
        self._groups.on_move = self._show_group

    def compose(self) -> ComposeResult:
        yield Widget(self._groups, self._notes, id="causes")
        yield Widget(self._listing.list, self._listing.preview, id="members")

    def first_pane(self) -> Pane:
        return self._groups

    def details(self) -> dict[str, str]:
        return {"group": str(self._groups.stop)}

    def load(self) -> None:
        selection = self.shell.selection

        def show_groups(groups: list[FailureGroup]) -> None:
            self._found.groups = {group.slice: group for group in groups}
            self._show()
            self._show_group()
            audit = partial(suspect_counts, selection=selection)
            self.shell.queries.run(self, "audit", audit, show_audit, holds_keys=False)

        def show_audit(suspects: dict[str, int]) -> None:
            if suspects != self._found.suspects:
                self._found.suspects = suspects
                self._show()
                if self._groups.target != self._listed:
                    self._show_group()

        self.run_query("groups", partial(failure_groups, selection=selection), show_groups)

    def returned(self) -> None:
        self._listing.list.action_down(0)

    def action_pane(self, by: int) -> None:
        self.page.cycle([self._groups, self._listing.list, self._listing.preview], by)
        self.set_class(not self._groups.is_active, "in-list")

    async def action_open(self) -> None:
        await self._listing.open(self.page, self.shell.selection)

    async def action_label(self) -> None:
        await self._listing.label(self.page, whole=self._groups.is_active)

    async def action_label_all(self) -> None:
        await self._listing.label(self.page, whole=True)

    def _show(self) -> None:
        self._groups.remark = f"{sum(it.count for it in self._found.groups.values()):,} failing"
        self._groups.show(self._blocks(), keep_place=True)
        if self._found.suspects is not None and (stop := self.opening.take_number("group")):
            self._groups.go_to_stop(stop)

    def _blocks(self) -> Iterator[Block]:
        rows = [
            Row(
                [
                    (f"{group.count:,}", "heading"),
                    group_name(group),
                    joined([(f"{group.recovered:,} recovered" * bool(group.recovered), "good"),
                            (f"•{group.labelled:,}" * bool(group.labelled), "accent")], " "),
                ],
                slice,
            )
            for slice, group in self._found.groups.items()
        ]  # fmt: skip
        suspects = self._found.suspects
        columns = [Column("", right=True), Column(""), Column("", right=True)]
        audit = [
            Row([(f"{n:,}", "heading"), (kind, "bad"), ("audit", "quiet")], kind)
            for kind, n in (suspects or {}).items()
        ]
        if not rows:
            yield Paragraph(("No rollout is failing.", "quiet"))
        yield Table(columns, rows + audit, keys=3)
        if suspects is not None:
            doubts = (
                (f"audit: {sum(suspects.values()):,} suspect", "bad")
                if suspects
                else "audit: quiet"
            )
            self._groups.remark = joined([self._groups.remark, doubts])

    def _show_group(self) -> None:
        target, selection = self._groups.target, self.shell.selection
        keep_place, self._listed = target == self._listed, target
        kind = next((kind for kind in MEANINGS if kind == target), None)
        group = next((it for slice, it in self._found.groups.items() if slice == target), None)
        if group:
            title = group_name(group).plain.replace("  ", " ")
            self._notes.show(group_notes(group))
        else:
            title = kind or ""
            self._notes.show([Paragraph(MEANINGS[kind])] if kind else [])

        def work(store: Store) -> list[str]:
            if group:
                return ids_of(store, selection.within(group.slice))
            return suspect_ids(store, selection, kind) if kind else []

        self.run_query("ids", work, partial(self._listing.list.show, title, keep_place=keep_place))
