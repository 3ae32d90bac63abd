"""Driving the explorer as a user would, and reading its screen."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events
from textual.keys import _character_to_key

from rollscope.db.filters.syntax import parse
from rollscope.db.ingest.background import BackgroundImport
from rollscope.db.ingest.request import Request
from rollscope.db.readers.source import ReadOptions
from rollscope.db.results import Results
from rollscope.tui.app import Explorer
from rollscope.tui.render.look import Look
from rollscope.tui.state.place import Invocation, Place


class User:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def send(self, *keys):
        """Keys arrive in one burst, as they do over SSH."""
        for key in keys:
            character = key if len(key) == 1 else None
            self.app.post_message(
                events.Key(_character_to_key(key) if character else key, character)
            )

    async def press(self, *keys):
        """Returns the screen once it is still."""
        self.send(*keys)
        return await self.settle()

    async def settle(self):
        still = 0
        while still < 2:
            await self.pilot._wait_for_screen()
            await asyncio.sleep(0.005)
            still = still + 1 if self.app.queries.is_idle and not self.app.message_queue_size else 0
            if self.app.crash:
                raise self.app.crash
        self.app.screen._on_timer_update()
        await self.pilot._wait_for_screen()
        return self.screen

    async def wait_for(self, text):
        for _ in range(600):
            if text in await self.settle():
                return self.screen
        raise AssertionError(f"{text!r} never came:\n{self.screen}")


@asynccontextmanager
async def exploring(*paths, size=(80, 24), where="", at="", look=None, follow=False, labels=None):
    results = Results(Request.of(map(Path, paths), ReadOptions()), labels)
    results.update()
    importer = BackgroundImport(results.request, results.crew, follow=True) if follow else None
    invocation = Invocation(tuple(map(str, paths)), Place.parse(at))
    app = Explorer(results, parse(where), look or Look(), invocation, importer)
    try:
        async with app.run_test(size=size) as pilot:
            user = User(pilot)
            while app.feed.is_reading:
                await user.settle()
            await user.settle()
            yield user
    finally:
        app.feed.stop()
        app.queries.finish_changes()
