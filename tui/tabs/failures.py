"""The Failures tab: groups by cause, the audit, and the rollouts of the group at the cursor."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from textual.app import ComposeResult
from textual.widget import Widget

from ...db.queries.audit import MEANINGS, suspect_counts, suspect_ids
from ...db.queries.catalog import resolve, totals
from ...db.queries.failures import FailureGroup, failing_ids, failure_groups
from ...db.queries.listing import Sort
from ...db.queries.selection import Slice
from ...db.queries.tasks import Questions, questions_in
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block, Column, Paragraph, Row, Table
from ..render.failures import group_name, group_notes
from ..render.text import joined, one_line
from ..screens.grouping import pick_grouping
from ..screens.rollouts import Listing
from ..state.place import Place
from ..widgets.pane import Pane
from .base import Tab


@dataclass
class _Found:
    groups: dict[Slice, FailureGroup]
    failing: int = 0
    questions: Questions = field(default_factory=dict)
    suspects: dict[str, int] | None = None
    """None until the audit, which is slower, has answered."""


class FailuresTab(Tab):
    BINDINGS = [*keys.LISTS.bindings, *keys.FAILURES.bindings]

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._found = _Found({})
        self._by = opening.details.pop("by", None)
        self._listed: object = None
        self._groups = Pane("Causes", "groups", has_cursor=True)
        self._notes = Pane("Group", "notes")
        self._notes.can_focus = False
        self._listing = Listing("members")
        self._groups.on_move = self._show_group

    def compose(self) -> ComposeResult:
        yield Widget(self._groups, self._notes, id="causes")
        yield self._listing

    def first_pane(self) -> Pane:
        return self._groups

    def details(self) -> dict[str, str]:
        by = {"by": self._by} if self._by else {}
        return {"group": str(self._groups.stop), **by, **self.shell.table.details}

    def load(self) -> None:
        selection, by = self.shell.selection, self._by

        def find(store: Store) -> _Found:
            groups = failure_groups(store, selection, by and resolve(store, by).name)
            failing = totals(store, selection).failing if by else sum(it.count for it in groups)
            questions = questions_in(store, (group.slice for group in groups))
            return _Found({group.slice: group for group in groups}, failing, questions)

        def show_groups(found: _Found) -> None:
            self._found = replace(found, suspects=self._found.suspects)
            self._groups.title = f"By {one_line(by)}" if by else "Causes"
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

        self.run_query("groups", find, show_groups)

    def returned(self) -> None:
        self._listing.list.action_down(0)

    def action_pane(self, by: int) -> None:
        self.page.cycle([self._groups, *self._listing.panes], by)
        self.set_class(not self._groups.is_active, "in-list")

    async def action_open(self) -> None:
        await self._listing.open()

    async def action_label(self) -> None:
        await self._listing.label(whole=self._groups.is_active)

    async def action_label_all(self) -> None:
        await self._listing.label(whole=True)

    async def action_label_task(self) -> None:
        await self._listing.label(whole=self._groups.is_active, of_tasks=True)

    def action_group(self) -> None:
        def group(by: str | None) -> None:
            self._by = by
            self._groups.go_to_stop(0)
            self.load()

        pick_grouping(self.page, "cause and subject", self._by, group)

    def _show(self) -> None:
        self._groups.remark = f"{self._found.failing:,} failing"
        self._groups.show(self._blocks(), keep_place=True)
        if self._found.suspects is not None and (stop := self.opening.take_number("group")):
            self._groups.go_to_stop(stop)

    def _blocks(self) -> Iterator[Block]:
        rows = [
            Row(
                [
                    (f"{group.count:,}", "heading"),
                    group_name(group, self._found.questions),
                    joined([(f"{group.recovered:,} recovered" if group.recovered else "", "good"),
                            (f"•{group.labelled:,}" if group.labelled else "", "accent")], " "),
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
            title = group_name(group, self._found.questions).plain.replace("  ", " ")
            self._notes.show(group_notes(group))
        else:
            title = kind or ""
            self._notes.show([Paragraph(MEANINGS[kind])] if kind else [])

        def find_ids(store: Store, sort: Sort) -> list[str]:
            if group:
                return failing_ids(store, selection.within(group.slice), sort)
            return suspect_ids(store, selection, kind, sort) if kind else []

        self._listing.load(title, selection.filter, find_ids, keep_place=keep_place)
