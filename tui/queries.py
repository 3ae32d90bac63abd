"""Queries, kept off the thread that draws."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from inspect import isawaitable
from typing import Any, TypeVar

from textual.dom import DOMNode
from textual.worker import Worker

from ..db.errors import RollscopeError
from ..db.store.store import Store

T = TypeVar("T")
OnError = Callable[[RollscopeError], Any]

_POLL_S = 0.002


async def invoke(callback: Callable[..., Any], *arguments: object) -> None:
    if isawaitable(result := callback(*arguments)):
        await result


def _is_running(worker: Worker[None]) -> bool:
    # One that is cancelled before it starts never counts as finished.
    return not (worker.is_finished or worker.is_cancelled)


class Queries:
    def __init__(self, store: Store, on_error: OnError) -> None:
        self._store = store
        self._on_error = on_error
        self._readers = ThreadPoolExecutor(8)
        self._writer = ThreadPoolExecutor(1)
        self._workers: dict[Worker[None], bool] = {}

    def run(
        self,
        node: DOMNode,
        topic: str,
        work: Callable[[Store], T],
        done: Callable[[T], Any],
        *,
        failed: OnError | None = None,
        holds_keys: bool = True,
        after_s: float = 0,
    ) -> None:
        """Run `work`, then `done` with its result. A node's former query on a topic is dropped.

        Keys typed ahead wait a moment for the answer, unless `holds_keys` is false.
        """

        async def answer() -> None:
            if after_s:
                await asyncio.sleep(after_s)
            cursor = self._store.cursor()
            try:
                result = await asyncio.wrap_future(self._readers.submit(cursor.closing, work))
            except asyncio.CancelledError:
                cursor.interrupt()
                raise
            except RollscopeError as error:
                (failed or self._on_error)(error)
            else:
                await invoke(done, result)

        self._note(node.run_worker(answer, group=topic, exclusive=True), holds_keys)

    def change(
        self,
        node: DOMNode,
        work: Callable[[Store], T],
        done: Callable[[T], Any],
        *,
        failed: OnError | None = None,
        holds_keys: bool = True,
    ) -> None:
        """Like `run`, for work that alters the store or a file: in turn, and never dropped."""
        future = self._writer.submit(self._store.cursor().closing, work)

        async def answer() -> None:
            try:
                result = await asyncio.shield(asyncio.wrap_future(future))
            except RollscopeError as error:
                (failed or self._on_error)(error)
            else:
                await invoke(done, result)

        self._note(node.run_worker(answer), holds_keys)

    @property
    def is_idle(self) -> bool:
        return not any(map(_is_running, self._workers))

    async def caught_up(self, patience_s: float) -> None:
        """Wait for the answers that the next key may depend on. A slow one is waited for once."""
        deadline = time.monotonic() + patience_s
        while any(holds and _is_running(it) for it, holds in self._workers.items()):
            if time.monotonic() > deadline:
                self._workers = dict.fromkeys(self._workers, False)
            await asyncio.sleep(_POLL_S)

    def finish_changes(self) -> None:
        self._writer.shutdown()

    def _note(self, worker: Worker[None], holds_keys: bool) -> None:
        self._workers = {it: holds for it, holds in self._workers.items() if _is_running(it)}
        self._workers[worker] = holds_keys
