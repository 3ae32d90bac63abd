"""The main screen: the tabs, under a header that says what the filter leaves."""

import os
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual.widget import Widget

from ..db.columns import Column
from ..db.errors import RollscopeError
from ..db.filters.syntax import Filter
from ..db.ingest.piped import shown
from ..db.queries.answers import Coverage, coverage
from ..db.queries.catalog import count_of
from ..db.queries.tasks import unknown_tasks
from ..db.store.store import Store
from . import keys
from .render.blocks import Paragraph
from .render.figures import counted, score_advice
from .render.findings import Sentence
from .render.header import asking_state, counts_line, reading_state, tab_bar
from .render.problems import filter_warnings, warnings_of
from .render.text import joined, one_line, styled
from .screens.filtering import FilterLine, pick_values
from .screens.findings import FindingsScreen
from .screens.notice import Notice
from .screens.page import FindIds, Page, page_of
from .screens.rollouts import RolloutsScreen
from .screens.scoring import pick_score
from .state.place import FIRST_TAB, TABS, Place
from .tabs.base import Tab
from .widgets.canvas import Bar
from .widgets.findings import FindingsStrip, finder_for
from .widgets.prompt import InputRequest

if TYPE_CHECKING:
    from ..db.queries.findings import FindingKind

_TALL = 36
"""From this many lines, there is room for all the findings."""


class Home(Page):
    BINDINGS = keys.EVERY_TAB.bindings
    VERTICAL_BREAKPOINTS = [(0, "low"), (_TALL, "tall")]

    def __init__(self, opening: Place) -> None:
        super().__init__()
        self.set_class(self.app.size.height >= _TALL, "tall")
        self._opening = opening
        self._tab_name = opening.name if opening.name in TABS else FIRST_TAB
        self._may_turn = not opening.name
        """Whether the tab may still change to suit the data: until the user presses a key."""
        self._tabs = {self._tab_name: self._new_tab(self._tab_name)}
        self._matching: int | None = None
        self._unknown_tasks: dict[str, list[str]] = {}
        self._covered: tuple[Column, ...] | None = None
        self._coverage: list[Coverage] = []
        self._bar, self._status = Bar(), Bar()
        self._findings = FindingsStrip()
        self._findings.display = TABS[self._tab_name].shows_findings
        self._are_findings_stale = True

    @property
    def tab(self) -> Tab:
        return self._tabs[self._tab_name]

    def body(self) -> Iterable[Widget]:
        yield from (self._bar, self._status, self._findings, self.tab)

    def on_mount(self) -> None:
        self.set_focus(self.tab.first_pane())
        self.show_progress()

    def load(self) -> None:
        selection = self.shell.selection

        def count(store: Store) -> tuple[int, dict[str, list[str]]]:
            return count_of(store, selection), unknown_tasks(store, selection.filter)

        def show(found: tuple[int, dict[str, list[str]]]) -> None:
            self._matching, self._unknown_tasks = found
            self.show_progress()

        self._unknown_tasks, self._covered = {}, None
        self._matching = None if self.shell.filter else self.shell.whole.rollouts
        self._are_findings_stale = True
        for tab in self._tabs.values():
            tab.is_stale = True
        if self._may_turn and self.shell.feed.has_training_run:
            self._may_turn = False
            self.call_next(self.show_tab, "training")
        else:
            self._load_tab()
        if self.shell.filter:
            self.run_query("totals", count, show)
        else:
            self.workers.cancel_group(self, "totals")
        self.show_progress()

    def after_key(self) -> None:
        self._may_turn = False
        super().after_key()

    def returned(self) -> None:
        self.tab.returned()

    def in_view(self) -> FindIds:
        return self.tab.in_view()

    def place(self) -> Place:
        return Place(self._tab_name, self.tab.details())

    def show_progress(self) -> None:
        shell = self.shell
        name = shell.whole.env or Path(shell.results.request.paths[0]).name
        bar = tab_bar([tab.title for tab in TABS.values()], TABS[self._tab_name].title)
        self._bar.show(styled(" ", (one_line(name), "heading")), bar)
        advice = score_advice(shell.whole, shell.scale, in_brief=True)
        counts = counts_line(shell.whole, self._matching, shell.filter, self.tab.status, advice)
        troubles = (self.shell.file_notes.skipped, len(self._warnings()))
        feed = shell.feed
        state = reading_state(feed.news, shell.whole.new, *troubles, is_following=feed.is_following)
        self._find_coverage()
        of_answers = asking_state(shell.asking.progress, self._coverage)
        self._status.show(
            counts if feed.has_loaded else "", styled(joined([of_answers, state]), " ")
        )

    async def show_tab(self, name: str) -> None:
        self.tab.focused_last, self.tab.display = self.focused, False
        self._tab_name = name
        self._findings.display = TABS[name].shows_findings
        if name not in self._tabs:
            self._tabs[name] = self._new_tab(name)
            await self.mount(self.tab, after=self._findings)
        self.tab.display = True
        self.set_focus(self.tab.focused_last or self.tab.first_pane(), scroll_visible=False)
        if self.shell.feed.has_loaded:
            self._load_tab()
        self.show_progress()
        self.show_keys()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_idle = action == "clear" and not self.shell.filter
        return not is_idle and super().check_action(action, parameters)

    def idle_actions(self) -> set[str]:
        idle = {"pick('model')"} if self.shell.whole.models < 2 else set[str]()
        return idle | self.tab.idle_actions()

    def action_pick(self, column: str) -> None:
        pick_values(self, column)

    async def action_filter(self) -> None:
        await FilterLine(self).open()

    def action_clear(self) -> None:
        self.shell.set_filter(Filter())

    async def action_list(self) -> None:
        await self.app.push_screen(RolloutsScreen("Rollouts", self.shell.selection))

    async def action_findings(self) -> None:
        await self.app.push_screen(FindingsScreen(self._open_finding))

    async def action_finding(self, kind: "FindingKind") -> None:
        async def open_among(sentences: list[Sentence]) -> None:
            found = next((it for it in sentences if it.kind == kind), None)
            if found is None:
                self.say("No finding has this key. 0 shows them all.")
            elif self.app.screen is self:
                await self._open_finding(found)

        if self._findings.is_current and not self._are_findings_stale:
            await open_among(self._findings.sentences or [])
        else:
            self.run_query("finding", finder_for(self.shell), open_among)

    async def action_score(self) -> None:
        await pick_score(self)

    def action_follow(self) -> None:
        feed = self.shell.feed
        feed.follow(not feed.is_following)
        self.say(
            "Following: new rollouts are marked +." if feed.is_following else "Stopped following."
        )
        self.show_progress()

    async def action_problems(self) -> None:
        warnings = self._warnings()
        unknown = [f"{it.file}: {it.reason}" for it in self.shell.file_notes.unknown]
        if warnings:
            blocks = [Paragraph(shown(text), lead=("! ", "bad")) for text in warnings + unknown]
            await self.app.push_screen(Notice("Problems", blocks))
        else:
            self.say("Every file and record was read.")

    async def action_export(self) -> None:
        from ..db.outputs.export import export, is_page, noun_for  # loads the writers

        shell, selection = self.shell, self.shell.selection

        def write(name: str) -> None:
            out = Path(os.path.expanduser(name.strip())).absolute()  # noqa: PTH111 (raises on ~x)
            if out.exists() and name not in confirmed:
                confirmed.add(name)
                raise RollscopeError(f"{out} exists; enter again replaces it")

            def work(store: Store) -> str:
                if is_page(out):
                    from .web.html_page import write_page

                    written = write_page(shell.results, store, selection, shell.scale, out)
                    return f"Wrote {out.name}: {written.in_brief}. It is in {out.parent}"
                count = export(shell.results, store, selection, out)
                return f"Wrote {counted(count, noun_for(out))} to {out}"

            self.say("Writing…")
            shell.queries.run(shell, f"export {out}", work, shell.say, holds_keys=False)

        confirmed: set[str] = set()
        hint = (
            ".html: a page to share · .txt: task names · .jsonl, .csv, .parquet, .duckdb",
            "quiet",
        )
        await self.question(InputRequest("Export to", write, "rollouts-export.jsonl", hint))

    def _find_coverage(self) -> None:
        """Find what is lacking or unverified in the answers on which the view rests."""
        columns = tuple(it for it in (*self.tab.columns, *self.shell.filter.answers) if it.question)

        def show(found: list[Coverage]) -> None:
            self._coverage = found
            self.show_progress()

        if not columns:
            self._covered, self._coverage = None, []
            self.workers.cancel_group(self, "coverage")
        elif columns != self._covered:
            self._covered = columns
            work = partial(coverage, selection=self.shell.selection, columns=columns)
            self.run_query("coverage", work, show)

    async def _open_finding(self, sentence: Sentence) -> None:
        """List a finding's rollouts or, if it is about the files, open what settles it."""
        if sentence.kind in ("skipped", "warning"):
            await self.action_problems()
        elif sentence.kind == "score":
            await pick_score(page_of(self.app.screen))
        else:
            await self.app.push_screen(RolloutsScreen(sentence.title, sentence.selection))

    def _warnings(self) -> list[str]:
        results, error = self.shell.results, self.shell.feed.news.error
        found = warnings_of(self.shell.file_notes, results.store, results.annotation_problems)
        found += filter_warnings(self.shell.filter, self._unknown_tasks)
        return [error, *found] if error else found

    def _load_tab(self) -> None:
        if self.tab.is_stale:
            self.tab.is_stale = False
            self.tab.load()
        if self._are_findings_stale and self._findings.display:
            self._are_findings_stale = False
            self._findings.load()

    def _new_tab(self, name: str) -> Tab:
        tab = TABS[name]
        kind = getattr(import_module(f".tabs.{tab.module}", __package__), tab.widget)
        return kind(self._opening if self._opening.name == name else Place(name))
