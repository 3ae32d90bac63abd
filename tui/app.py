"""The explorer."""

import asyncio
import os
import signal
from collections.abc import Iterator
from functools import partial

from ..db.errors import RollscopeError
from ..db.filters.syntax import Filter, parse
from ..db.ingest.background import BackgroundImport
from ..db.queries.catalog import Totals, check_names
from ..db.queries.selection import Selection
from ..db.results import Results
from . import keys
from .home import Home
from .render.blocks import Block, Heading, Paragraph
from .render.look import Look
from .screens.copying import ask_copy
from .screens.labelling import undo_label
from .screens.notice import Notice
from .screens.page import Page
from .screens.picker import Choice, Picker
from .screens.rollouts import RolloutsScreen
from .screens.side_by_side import SidesScreen
from .screens.task import TaskScreen
from .shell import Shell
from .state.place import Invocation, Place
from .state.routes import Queue

_KEY_WIDTH = 20


class Explorer(Shell):
    CSS_PATH = "explorer.tcss"
    BINDINGS = keys.EVERYWHERE.bindings

    def __init__(
        self,
        results: Results,
        filter: Filter,
        look: Look,
        invocation: Invocation,
        importer: BackgroundImport | None = None,
    ) -> None:
        super().__init__(results, filter, look, invocation)
        self._importer = importer
        self._has_arrived = False

    @property
    def home(self) -> Home:
        home = self.screen_stack[0]
        assert isinstance(home, Home)
        return home

    @property
    def page(self) -> Page:
        assert isinstance(self.screen, Page)
        return self.screen

    def get_default_screen(self) -> Home:
        return Home(self.invocation.place)

    def on_mount(self) -> None:
        self.feed.start(self._importer)
        self.set_interval(1, self._each_second)
        if not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                leave = partial(self.exit, return_code=128 + number)
                asyncio.get_running_loop().add_signal_handler(number, leave)

    def took(self, whole: Totals) -> None:
        super().took(whole)
        if not (self._has_arrived or self.feed.is_reading):
            self._has_arrived = True
            if whole.rollouts:
                check = partial(check_names, filter=self.filter)
                self.queries.run(self, "arrive", check, self._arrive, failed=self.exit)

    async def open_place(self, place: Place) -> None:
        given = place.details
        if place.name == "rollout":
            queue = Queue("Heatmap", [given.get("id", "")])
            await self.push_screen(TaskScreen(queue, self.filter, place.take_number("step")))
        elif place.name == "findings":
            await self.home.action_findings()
        elif place.name == "sides":
            await self.push_screen(SidesScreen(given.get("left", ""), given.get("right")))
        elif place.name == "check":
            from .screens.checking import CheckScreen

            await self.push_screen(CheckScreen(given.get("name", "")))
        elif place.name == "list":
            await self.push_screen(
                RolloutsScreen("Rollouts", Selection(parse(given.get("of", ""))))
            )

    async def action_tab(self, name: str) -> None:
        while self.page is not self.home:
            await self.page.leave()
        await self.home.show_tab(name)

    async def action_copy(self) -> None:
        await ask_copy(self.page)

    async def action_ask(self) -> None:
        from .screens.asking import offer_questions  # loads the prompts

        await offer_questions(self.page)

    def action_undo(self) -> None:
        undo_label(self)

    async def action_help(self) -> None:
        await self.push_screen(Notice("Keys", list(_help(self.page.active_keys()))))

    async def action_palette(self) -> None:
        nodes = {it.binding.id: it.node for it in self.screen.active_bindings.values()}
        usable = [key for key in self.page.active_keys() if key.is_command]

        async def run(picked: list[keys.Key]) -> None:
            await self.run_action(picked[0].action, nodes[picked[0].id])

        choices = [Choice(key.does, key, [(key.shown, "key")]) for key in usable]
        await Picker("Commands", choices, run).open()

    async def _arrive(self, _: None) -> None:
        try:
            await self.open_place(self.invocation.place)
        except RollscopeError as error:
            self.exit(error)

    def _each_second(self) -> None:
        # Under nohup no signal tells of a lost connection, and Textual would spin on it.
        if not self.is_headless and not os.isatty(0):
            self.exit(return_code=128 + signal.SIGHUP)
        self.feed.notice_annotations()
        if self.asking.progress:
            self.surface.show_progress()


def _help(active: list[keys.Key]) -> Iterator[Block]:
    """The help's blocks, with the keys that work where the user stands first."""
    here = {key.id for key in active}
    for scope in sorted(
        keys.SCOPES, key=lambda it: 2 * sum(k.id in here for k in it.keys) <= len(it.keys)
    ):
        yield Heading(scope.title)
        yield from (
            Paragraph(key.does, 1, (key.shown.ljust(_KEY_WIDTH), "key")) for key in scope.keys
        )
