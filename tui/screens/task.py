"""The task page: a cell's rollouts compared, and one of them in full."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from rich.cells import cell_len
from textual.widget import Widget

from ...db.answer import Answer
from ...db.filters.syntax import Filter
from ...db.queries.audit import RIGHT_BUT_FAILED, Suspicions, suspicions_on
from ...db.queries.matches import phrases_in
from ...db.queries.opening_step import Evidence, evidence_for
from ...db.queries.rollouts import Summary, cell_of, cell_rollouts, transcript
from ...db.queries.selection import Selection
from ...db.store.store import Store
from ...db.transcript import Step, steps_of
from .. import keys
from ..render.answers import named, with_reason
from ..render.blocks import Block
from ..render.fields import field_table, fields_in_full, first_difference, is_wrapped
from ..render.rollout import cell_mean, cell_title, details
from ..render.rules import clauses_behind
from ..render.task_page import nothing_saved
from ..render.text import joined, one_line, styled
from ..state.place import Place
from ..state.routes import Route, Stop, failures_in, worst_first
from ..state.script import Script
from ..widgets.canvas import Bar, Canvas
from ..widgets.pane import Pane
from ..widgets.transcript import Transcript
from .artifacts import Artifacts, pick_file, read_patch
from .labelling import ask_label, rule_on
from .notice import Notice
from .page import FindIds
from .reading import TranscriptPage


@dataclass
class _Loaded:
    rollouts: list[Summary]
    at: int
    steps: list[Step] | None
    """The transcript, or None where the one on screen is still right."""
    phrases: list[tuple[str, str]] = field(default_factory=list)
    evidence: Evidence = field(default_factory=Evidence)
    artifacts: Artifacts = field(default_factory=Artifacts)


class TaskScreen(TranscriptPage):
    BINDINGS = [*keys.BACK.bindings, *keys.READING.bindings, *keys.TASK.bindings]

    def __init__(
        self, route: Route, filter: Filter, step: int | None = None, about: Sequence[str] = ()
    ) -> None:
        """`about` names the questions whose answers come first, besides those in the filter."""
        super().__init__(Transcript("transcript"))
        self._route = route
        self._filter = filter
        self._first_step = step
        self._about = [*about, *(it.question or "" for it in filter.answers)]
        self._quoted = 0
        self._stop = route.stop
        self._rollouts: list[Summary] = []
        self._at = 0
        self._suspicions: Suspicions = {}
        self._unwraps = self._has_loaded = False
        self._crumbs, self._title = Bar(), Bar()
        self._fields = Pane(id="fields")
        self._details = Pane("Rollout", "details")
        self._zoomed: Canvas | None = None

    @property
    def rollout(self) -> Summary | None:
        return self._rollouts[self._at] if self._rollouts else None

    @property
    def _is_suspect(self) -> bool:
        it = self.rollout
        return it is not None and (it.cause == RIGHT_BUT_FAILED or it.id in self._suspicions)

    @property
    def _ids(self) -> Sequence[str]:
        """The ids of the whole list, or of the cell."""
        return self._route.ids or [it.id for it in self._rollouts if it.matches]

    @property
    def _quotes(self) -> list[Answer]:
        return [it for it in self.rollout.answers if it.verified] if self.rollout else []

    def body(self) -> Iterable[Widget]:
        yield self._crumbs
        yield self._title
        yield self._fields
        yield Widget(self._details, self._transcript, id="lower", classes="split")

    def on_mount(self) -> None:
        self.set_focus(self._transcript)
        self.load()

    def on_resize(self) -> None:
        self._arrange()

    def load(self) -> None:
        shown = self.rollout and self.rollout.id
        self.run_query(
            "page", partial(_load, self._stop, self._filter, self._about, shown), self._show
        )

    def place(self) -> Place | None:
        step = str(self._transcript.view.current)
        return self.rollout and Place("rollout", {"id": self.rollout.id, "step": step})

    def in_view(self) -> FindIds:
        ids = self._ids
        return lambda _: ids

    def trail(self) -> str:
        return f"Rollout #{self.rollout.rollout}" if self.rollout else ""

    def copies(self) -> dict[str, Callable[[], str]]:
        source = self.rollout.source if self.rollout else ""
        return super().copies() | {"path and line": lambda: source}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "unwrap" and not any(map(is_wrapped, self._rollouts)):
            return False
        if action == "quote" and not self._quotes:
            return False
        if action == "rule" and not self._is_suspect:
            return False
        if action == "rollout" and len(self._rollouts) < 2:
            return False
        return super().check_action(action, parameters)

    def idle_actions(self) -> set[str]:
        components = self.rollout.components if self.rollout else []
        whole, idle = self.shell.whole, set[str]()
        if not any(part.clauses for part in components):
            idle.add("clauses")
        if whole.rollouts == whole.tasks:
            idle.add("beside")
        if not self._transcript.view.steps:
            idle |= {"step(1)", "find", "as_written"}
        return idle

    def after_key(self) -> None:
        self._arrange()
        super().after_key()

    def action_rollout(self, by: int) -> None:
        self._go_to(self._rollouts[(self._at + by) % len(self._rollouts)].id)

    def action_advance(self, by: int) -> None:
        """Go to the next or previous rollout or failure, finishing a cell's before the next's."""
        failures = failures_in(self._rollouts) if self._route.ids is None else []
        if self.rollout and self.rollout.id in failures:
            at = failures.index(self.rollout.id) + by
            if 0 <= at < len(failures):
                return self._go_to(failures[at])
        if not self._route.advance(by):
            end = "That was the last of the list." if by > 0 else "This is the first of the list."
            return self.say("No rollout is failing." if self._route.ids is None else end)
        self._stop = self._route.stop
        return self.load()

    def action_pane(self, by: int) -> None:
        self.cycle([self._transcript, self._details, self._fields], by)
        if self._zoomed and isinstance(self.focused, Canvas):
            self._zoomed = self.focused
        self._show_fields()

    def action_zoom(self) -> None:
        self._zoomed = (
            self.focused if not self._zoomed and isinstance(self.focused, Canvas) else None
        )
        self._show_fields()

    async def action_back(self) -> None:
        if self._zoomed:
            self.action_zoom()
        else:
            await super().action_back()

    def action_quote(self) -> None:
        self._quoted += 1
        answer = self._quotes[self._quoted % len(self._quotes)]
        self._transcript.view.find([])
        self._transcript.view.go_to_message(answer.position, answer.quote)
        self._transcript.redraw()
        self.say(named(answer, with_reason(answer)))

    def action_unwrap(self) -> None:
        self._unwraps = not self._unwraps
        self._show_fields()

    async def action_find(self) -> None:
        self._zoomed = self._zoomed and self._transcript
        await super().action_find()

    async def action_label(self, of_tasks: bool = False) -> None:
        if rollout := self.rollout:
            await ask_label(self, 1, lambda _: [rollout.id], of_tasks=of_tasks)

    async def action_label_all(self) -> None:
        await ask_label(self, len(self._ids), self.in_view())

    def action_rule(self, is_accepted: bool) -> None:
        if rollout := self.rollout:
            rule_on(self.shell, [rollout.id], is_accepted=is_accepted)

    async def action_clauses(self) -> None:
        if rollout := self.rollout:
            rulebook = self.shell.results.store.file_notes.rulebook_for(rollout.env)
            if blocks := list(clauses_behind(rollout, rulebook)):
                await self.app.push_screen(
                    Notice(f"Clauses behind rollout #{rollout.rollout}", blocks)
                )
            else:
                self.say("No component of this rollout names a clause.")

    async def action_beside(self) -> None:
        if rollout := self.rollout:
            await self.shell.open_place(Place("sides", {"left": rollout.id}))

    def action_patch(self) -> None:
        if rollout := self.rollout:
            read_patch(self, rollout)

    def action_files(self) -> None:
        if rollout := self.rollout:
            pick_file(self, rollout)

    def _go_to(self, id: str) -> None:
        self._stop = Stop(self._stop.slice, id)
        self.load()

    def _show(self, loaded: _Loaded) -> None:
        self._rollouts, self._at, self._has_loaded = loaded.rollouts, loaded.at, True
        rollout = self.rollout
        if rollout is None:
            self._details.show([])
            self._transcript.show(Script([]))
        else:
            self._stop = Stop(self._stop.slice or rollout.cell, rollout.id)
            if loaded.steps is not None:
                self._transcript.remark = loaded.artifacts.hint
                self._transcript.absence = nothing_saved(rollout, loaded.artifacts.files)
                self._open_transcript(
                    Script(loaded.steps, rollout.signals), loaded.phrases, loaded.evidence
                )
            self._show_details(keep_place=loaded.steps is None)
            audit = partial(suspicions_on, tasks=[rollout.task])
            self.shell.queries.run(self, "page audit", audit, self._show_audit, holds_keys=False)
        self._transcript.redraw()
        self._show_fields()
        self._arrange()

    def _show_audit(self, suspicions: Suspicions) -> None:
        if suspicions != self._suspicions:
            self._suspicions = suspicions
            self._show_details(keep_place=True)
            self._arrange()
            self.show_keys()

    def _show_details(self, *, keep_place: bool) -> None:
        if rollout := self.rollout:
            messages = (step.message for step in self._transcript.view.steps)
            prompt = next((it.content for it in messages if it.role == "user"), "")
            blocks = details(rollout, self.shell.scale, self._suspicions.get(rollout.id), prompt)
            self._details.show(blocks, keep_place=keep_place)

    def _open_transcript(
        self, script: Script, phrases: list[tuple[str, str]], evidence: Evidence
    ) -> None:
        self._quoted = 0
        self._transcript.show(script)
        view = self._transcript.view
        view.go_to_message(evidence.position, evidence.quote)
        view.find(phrases if self._sought is None else self._sought)
        if self._first_step is not None:
            view.go_to(self._first_step)
            self._first_step = None

    def _show_crumbs(self) -> None:
        """Show the way back, and the cell's name, on a line of its own if it would be cut."""
        back = (f"← {one_line(self._route.title, 60)} / ", "quiet")
        title, figures = (
            ("This rollout is not in the files." if self._has_loaded else "", "heading"),
            styled(),
        )
        if self._rollouts:
            has_room = cell_len(cell_title(self._rollouts)) <= self.app.size.width
            title = (cell_title(self._rollouts, shows_mode=has_room), "heading")
            figures = joined(
                [(self._route.position, "key"), cell_mean(self._rollouts, self.shell.scale)]
            )
        self._title.display = styled(back, title, figures).cell_len >= self.app.size.width
        self._crumbs.show(styled(back, "" if self._title.display else title), figures)
        self._title.show(title)

    def _show_fields(self) -> None:
        rollouts, at, scale = self._rollouts, self._at, self.shell.scale

        def blocks(width: int) -> Iterable[Block]:
            yield from field_table(rollouts, scale, width, current=at, unwrap=self._unwraps)
            if self._zoomed is self._fields:
                yield from fields_in_full(rollouts[at])

        self._fields.title = "Fields" if self.focused is self._fields else ""
        self._fields.show(blocks if rollouts else [], keep_place=True)
        if rollouts and not self._zoomed:
            self._fields.reveal(first_difference(rollouts[at], rollouts))

    def _arrange(self) -> None:
        """Show and size the panes. On a narrow screen, the details and transcript take turns."""
        if self.is_asking:
            return
        self._show_crumbs()
        zoomed, height = self._zoomed, self.app.size.height
        reads_details = self.focused is self._details and not self.is_wide
        self._fields.display = zoomed in (None, self._fields)
        self._details.display = zoomed in (None, self._details)
        self._transcript.display = zoomed in (None, self._transcript) and not reads_details
        self.query_one("#lower").display = zoomed is not self._fields
        self.set_class(bool(zoomed) or reads_details, "single")
        rows = len(self._fields.lines) + bool(self._fields.title)
        is_brief = not (self.is_wide or zoomed or reads_details)
        # The judge's reason takes its lines from the fields, as its quote needs the transcript's.
        for_judge = 3 if is_brief and self.rollout and self.rollout.answers else 0
        most_rows = max(2, height * 2 // 5 + 1 - 2 * for_judge)
        self._fields.styles.height = "1fr" if zoomed else min(rows, most_rows)
        brief = next((at for at, it in enumerate(self._details.lines) if not it.text), 1)
        self._details.styles.height = 1 + min(brief, 4 + for_judge) if is_brief else "1fr"
        self._details.remark = "tab for the components" if is_brief else ""
        self._details.redraw()


def _load(
    stop: Stop, filter: Filter, about: Sequence[str], shown: str | None, store: Store
) -> _Loaded:
    slice = stop.slice or cell_of(store, stop.id or "")
    rollouts = cell_rollouts(store, Selection(filter, slice)) if slice else []
    if not rollouts:
        return _Loaded([], 0, [])
    for rollout in rollouts:
        rollout.lead_with(about)
    ids = [it.id for it in rollouts]
    failures = failures_in(rollouts)
    first = failures[-1] if failures and stop.from_behind else worst_first(rollouts, about)[0].id
    id = stop.id if stop.id and stop.id in ids else first
    if id == shown:
        return _Loaded(rollouts, ids.index(id), None)
    steps = steps_of(transcript(store, id))
    at = ids.index(id)
    evidence = evidence_for(rollouts[at], rollouts, filter, partial(transcript, store))
    artifacts = Artifacts.of(store, rollouts[at], steps)
    return _Loaded(rollouts, at, steps, phrases_in(store, filter, id), evidence, artifacts)
