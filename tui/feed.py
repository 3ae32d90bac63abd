"""Rollouts reaching the explorer: from the cache, and from the importer as it goes."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from textual.dom import DOMNode

from ..db.errors import RollscopeError
from ..db.ingest.background import BackgroundImport, News
from ..db.ingest.request import Request
from ..db.queries.catalog import Totals, totals
from ..db.queries.courses import has_training_run
from ..db.queries.selection import Selection
from ..db.results import Results
from ..db.store.attach import DamagedError
from ..db.store.store import Store
from .queries import Queries


class Feed:
    def __init__(
        self,
        node: DOMNode,
        results: Results,
        queries: Queries,
        on_rollouts: Callable[[Totals], None],
        on_progress: Callable[[], None],
        give_up: Callable[[RollscopeError], None],
    ) -> None:
        self.news = self._heard = News(0.0)
        """What is shown of the import. Its end is held back until its last rows are loaded."""
        self.has_loaded = False
        self.has_training_run = False
        self._node = node
        self._results = results
        self._queries = queries
        self._on_rollouts = on_rollouts
        self._on_progress = on_progress
        self._give_up = give_up
        self._importer: BackgroundImport | None = None
        self._has_caught_up = self._has_rebuilt = False
        self._is_loading = self._load_again = False

    @property
    def is_following(self) -> bool:
        return bool(self._importer and self._importer.follow)

    @property
    def is_reading(self) -> bool:
        return self.news.fraction is not None or not self.has_loaded

    def start(self, importer: BackgroundImport | None) -> None:
        """Start listening to an importer. With none, the cache is taken to be up to date."""
        self.stop()
        self._importer = importer
        if importer is None:
            return self._hear(None, News(None, has_rows=True))
        loop = asyncio.get_running_loop()

        def listen() -> None:
            for news in importer.news():
                with suppress(RuntimeError):  # the explorer has closed
                    loop.call_soon_threadsafe(self._node.call_later, self._hear, importer, news)

        return threading.Thread(target=listen, daemon=True).start()

    def stop(self) -> None:
        if self._importer:
            self._importer.stop()

    def follow(self, wanted: bool) -> None:
        if wanted and self._has_caught_up:
            self._queries.change(self._node, Store.mark_seen, lambda _: None)
        self.start(BackgroundImport(self._results.request, self._results.crew, follow=wanted))

    def reopen(self, request: Request) -> None:
        """Read the same files in another way."""
        self._results.reopen(request)
        self._read_afresh()
        self._on_progress()

    def notice_annotations(self) -> None:
        """Take in what another viewer or a script has labelled, and the answers that have come."""
        results = self._results
        if self.has_loaded and (results.labels.has_changed or results.answers.has_changed):
            self._load()

    def mends(self, error: RollscopeError) -> bool:
        """Rebuild the cache if the error says it is damaged, but only once. True if it did."""
        if self._has_rebuilt or not isinstance(error, DamagedError):
            return False
        self.stop()
        self._has_rebuilt = self._results.discard_if_damaged(error)
        if self._has_rebuilt:
            self._read_afresh()
        return self._has_rebuilt

    def _read_afresh(self) -> None:
        self.stop()
        self.news = self._heard = News(0.0)
        self.start(
            BackgroundImport(self._results.request, self._results.crew, follow=self.is_following)
        )

    def _hear(self, importer: BackgroundImport | None, news: News) -> None:
        if importer is self._importer:
            self._heard = news
            if not (self.has_loaded and news.has_rows and news.fraction is None):
                self.news = news
            self._on_progress()
            if news.has_rows:
                self._load()

    def _load(self) -> None:
        self._load_again = self._is_loading
        if self._is_loading:
            return
        self._is_loading = True
        news, results, is_following = self._heard, self._results, self.is_following
        catches_up = news.fraction is None and not self._has_caught_up

        def work(store: Store) -> tuple[Totals, bool]:
            results.reload(store)
            whole = totals(store, Selection())
            if news.error and not whole.rollouts:
                raise RollscopeError(news.error)
            if catches_up:
                results.require_clean()
                if is_following:
                    store.mark_seen()
                else:
                    results.require_rollouts(store)
            return whole, has_training_run(store)

        def done(found: tuple[Totals, bool]) -> None:
            whole, self.has_training_run = found
            self._is_loading, self.has_loaded = False, True
            self._has_caught_up |= catches_up
            if news is self._heard:
                self.news = news
            self._on_rollouts(whole)
            if self._load_again:
                self._load()

        def failed(error: RollscopeError) -> None:
            self._is_loading = False
            if not self.mends(error):
                self._give_up(error)

        self._queries.change(self._node, work, done, failed=failed, holds_keys=not self.has_loaded)
