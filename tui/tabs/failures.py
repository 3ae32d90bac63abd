"""The Failures tab: groups by answer, cause, audit finding and signal, and one group's rollouts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.widget import Widget

from ...db.answer import YES
from ...db.filters.syntax import Filter
from ...db.queries.answers import polls
from ...db.queries.audit import RIGHT_BUT_FAILED, Audit, SuspectGroup, audit_of, suspect_ids
from ...db.queries.catalog import resolve, totals
from ...db.queries.failures import FailureGroup, at_fault, failing_ids, failure_groups
from ...db.queries.grouping import Grouping
from ...db.queries.listing import ids_of
from ...db.queries.selection import Query, Selection
from ...db.queries.signals import signal_figures
from ...db.queries.tasks import questions_in
from ...db.store.store import Store
from .. import keys
from ..render.audit import in_brief, suspect_name, suspect_notes
from ..render.blocks import Block, Paragraph, Table, TableColumn, TableRow
from ..render.failures import group_name, group_notes, group_remark, score_notes
from ..render.figures import Scale
from ..render.polls import having, ranked_choices, unverified_remark, value_notes
from ..render.signals import shares, signal_notes
from ..render.text import Piece, joined, one_line, styled
from ..screens.grouping import pick_grouping
from ..screens.page import FindIds
from ..screens.rollouts import FindFirst, Listing
from ..state.place import Place
from ..widgets.pane import Pane
from .base import Tab


@dataclass
class _Entry:
    """A row of the tab, and what stands behind it."""

    key: object
    count: int
    name: Text
    remarks: list[Piece]
    notes: Callable[[], Iterable[Block]]
    find_ids: FindFirst
    filter: Filter
    suspects: SuspectGroup | None = None


@dataclass
class _Section:
    titles: tuple[str, ...] = ("", "")
    """The titles over the names, and over each of the remarks."""
    entries: list[_Entry] = field(default_factory=list)
    remark: Piece = ""


@dataclass
class _Audited:
    """The audit and the signals, which take longer than the causes."""

    audit: Audit
    sections: list[_Section]


class FailuresTab(Tab):
    BINDINGS = [*keys.LISTS.bindings, *keys.FAILURES.bindings]

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._answers, self._causes = _Section(), _Section()
        self._audited: _Audited | None = None
        self._by = opening.details.pop("by", None)
        self._listed: object = None
        self._groups = Pane("Causes", "groups", has_cursor=True)
        self._notes = Pane("Group", "notes")
        self._notes.can_focus = False
        self._listing = Listing("members")
        self._groups.on_move = self._show_group

    @property
    def _sections(self) -> list[_Section]:
        return [self._answers, self._causes, *(self._audited.sections if self._audited else [])]

    @property
    def _entry(self) -> _Entry | None:
        entries = (it for section in self._sections for it in section.entries)
        return next((it for it in entries if it.key == self._groups.target), None)

    @property
    def _is_on_cause(self) -> bool:
        return any(
            it.key == self._groups.target for it in self._answers.entries + self._causes.entries
        )

    def compose(self) -> ComposeResult:
        yield Widget(self._groups, self._notes, id="causes")
        yield self._listing

    def first_pane(self) -> Pane:
        return self._groups

    def details(self) -> dict[str, str]:
        by = {"by": self._by} if self._by else {}
        return {"group": str(self._groups.stop), **by, **self.shell.table.details}

    def load(self) -> None:
        selection, by, scale = self.shell.selection, self._by, self.shell.scale

        def first(store: Store) -> tuple[_Section, _Section]:
            causes = (_rewards if scale.is_reward else _causes)(selection, by, scale, store)
            if by or not (answers := list(_answers(selection, store))):
                return _Section(), causes
            causes.titles = ("By rule", "")
            return _Section(("By a judge, passing or failing", ""), answers), causes

        def show_causes(found: tuple[_Section, _Section]) -> None:
            self._answers, self._causes = found
            usual = "Rewards" if scale.is_reward else "Causes"
            self._groups.title = f"By {one_line(by)}" if by else usual
            self._show()
            if self._is_on_cause or not self._audited:
                self._show_group()
            find = partial(_audited, selection, by, scale)
            self.shell.queries.run(self, "audit", find, show_audited, holds_keys=False)

        def show_audited(audited: _Audited) -> None:
            self._audited = audited
            self._show()
            if self._is_on_cause and self._groups.target == self._listed:
                self._show_notes()
            else:
                self._show_group()

        self.run_query("groups", first, show_causes)

    def in_view(self) -> FindIds:
        """The failures or, from within a group's list, its rollouts."""
        if self._groups.is_active:
            return partial(ids_of, selection=self.shell.selection.also("is:failing"))
        return self._listing.in_view()

    def returned(self) -> None:
        self._listing.list.action_down(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "rule" and not (self._entry and self._entry.suspects):
            return False
        return super().check_action(action, parameters)

    def idle_actions(self) -> set[str]:
        return set() if self._entry else {"open", "label", "pane(1)"}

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

    def action_rule(self, is_accepted: bool) -> None:
        self._listing.rule(whole=self._groups.is_active, is_accepted=is_accepted)

    def action_group(self) -> None:
        def group(by: str | None) -> None:
            self._by = by
            self._groups.go_to_stop(0)
            self.load()

        pick_grouping(self.page, "cause and subject", self._by, group)

    def _show(self) -> None:
        self._groups.remark = joined([it.remark for it in self._sections])
        self._groups.show(_blocks(self._sections, self._causes), keep_place=True)
        if self._audited and (stop := self.opening.take_number("group")):
            self._groups.go_to_stop(stop)

    def _show_notes(self) -> None:
        entry, audit = self._entry, self._audited and self._audited.audit
        stake = suspect_notes(entry.suspects, audit) if entry and entry.suspects and audit else []
        self._notes.show([*stake, *(entry.notes() if entry else [])])

    def _show_group(self) -> None:
        entry, target = self._entry, self._groups.target
        keep_place, self._listed = target == self._listed, target
        self._show_notes()
        if entry:
            title = entry.name.plain.replace("  ", " ")
            self._listing.load(title, entry.filter, entry.find_ids, keep_place=keep_place)
        else:
            self._listing.load("", Filter(), lambda *_: [], keep_place=False)


def _blocks(sections: list[_Section], causes: _Section) -> Iterator[Block]:
    if not causes.entries:
        yield Paragraph(("No rollout is failing.", "quiet"))
    digits = len(f"{max((it.count for one in sections for it in one.entries), default=0):,}")
    for section in sections:
        name, *remarks = section.titles
        columns = [
            TableColumn("", right=True),
            TableColumn(name),
            *(TableColumn(it, True) for it in remarks),
        ]
        rows = [
            TableRow([(f"{it.count:>{digits},}", "heading"), it.name, *it.remarks], it.key)
            for it in section.entries
        ]
        yield from [Table(columns, rows, keys=len(columns))] if rows else []


def _answers(selection: Selection, store: Store) -> Iterator[_Entry]:
    """The yeses of each question, and each of its choices that was chosen."""
    for poll in polls(store, selection, Grouping(Query(store), ["model"])):
        count = poll.overall
        answered = f"of {count.answered:,} answered"
        listed = {"yes-no": [YES], "choice": ranked_choices(poll)}.get(poll.question.type, [])
        for value in (it for it in listed if count.values[it] or it == YES):
            chosen = selection.also(having(poll.name, value))
            yield _Entry(
                (poll.name, value),
                count.values[value],
                joined([one_line(poll.name), (one_line(value), "accent")], "  "),
                [joined([(answered, "quiet"), unverified_remark(count.unverified[value])])],
                partial(value_notes, poll, value),
                lambda store, sort, most, chosen=chosen: ids_of(store, chosen, sort, most),
                chosen.filter,
            )


def _causes(selection: Selection, by: str | None, scale: Scale, store: Store) -> _Section:
    groups = failure_groups(store, selection, by and resolve(store, by).name)
    failing = totals(store, selection).failing if by else sum(it.count for it in groups)
    questions = questions_in(store, (group.slice for group in groups))
    is_by_answer = bool(by and resolve(store, by).question)
    entries = [
        _Entry(
            group.slice,
            group.count,
            group_name(group, questions),
            [group_remark(group)],
            partial(group_notes, group),
            lambda store, sort, most, at=group.slice: failing_ids(
                store, selection.within(at), sort, most
            ),
            selection.within(group.slice).as_filter() if is_by_answer else selection.filter,
            _suspects_in(group),
        )
        for group in groups
    ]
    return _Section(
        ("", ""), entries, f"{failing:,} {'with a fault' if scale.is_reward else 'failing'}"
    )


def _rewards(selection: Selection, by: str | None, scale: Scale, store: Store) -> _Section:
    """The section for scores with no pass mark: the lowest, then what plainly went wrong."""
    section, counts = _causes(at_fault(selection), by, scale, store), totals(store, selection)
    scored = selection.also('-score=""')
    lowest = _Entry(
        "rewards",
        counts.scored,
        styled("lowest reward first"),
        [""],
        partial(score_notes, counts, scale),
        lambda store, sort, most: ids_of(store, scored, sort or ["score"], most),
        selection.filter,
    )
    section.entries[:0] = [lowest] if counts.scored else []
    return section


def _suspects_in(group: FailureGroup) -> SuspectGroup | None:
    keys = dict(group.slice)
    is_suspect = group.is_by_cause and keys["cause"] == RIGHT_BUT_FAILED
    return SuspectGroup(RIGHT_BUT_FAILED, keys["subject"]) if is_suspect else None


def _audited(selection: Selection, by: str | None, scale: Scale, store: Store) -> _Audited:
    audit = audit_of(store, selection)
    audit = audit.without_verdicts() if scale.is_reward else audit
    suspects = list(_suspects(selection, audit, are_causes_listed=by is None))
    is_rest = by is None and audit.beyond_causes != audit.groups
    title = "Audit, besides the above" if is_rest else "Audit"
    wholes = ("of all",) if scale.is_reward else ("of ✗", "of ✓")
    signals = _Section(("Signals", *wholes), list(_signals(selection, scale, store)))
    return _Audited(audit, [_Section((title,), suspects, in_brief(audit)), signals])


def _suspects(selection: Selection, audit: Audit, *, are_causes_listed: bool) -> Iterator[_Entry]:
    """The audit's groups, without the rollouts listed under the cause `right-but-failed`."""
    for group, count in audit.groups.items():
        among = selection
        if are_causes_listed and (rest := audit.beyond_causes.get(group, 0)) < count:
            among, count = selection.also(f"-cause={RIGHT_BUT_FAILED}"), rest
        if count:
            yield _Entry(
                group,
                count,
                suspect_name(group),
                [],
                list,
                lambda store, sort, _, at=group, among=among: suspect_ids(store, among, at, sort),
                selection.filter,
                group,
            )


def _signals(selection: Selection, scale: Scale, store: Store) -> Iterator[_Entry]:
    for signal in signal_figures(store, selection):
        if count := signal.overall.having.rollouts:
            showing = selection.also(f"signal:{signal.name}")
            yield _Entry(
                signal.name,
                count,
                styled((signal.name, "accent")),
                shares(signal.overall, scale),
                partial(signal_notes, signal, scale),
                lambda store, sort, most, at=showing: ids_of(store, at, sort or ["score"], most),
                showing.filter,
            )
