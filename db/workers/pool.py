"""A pool of processes that survives the death of a worker, and dies with its parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from ..errors import RollscopeError

T = TypeVar("T")

_ATTEMPTS = 3
_NICENESS = 10


class Pool:
    def __init__(self, count: int, preloaded: str | None = None) -> None:
        """With the name of a module to load, every worker starts now and not at its first call."""
        self.count, self._preloaded = count, preloaded
        self._context = multiprocessing.get_context("spawn")
        self._their_end, self._lifeline = self._context.Pipe(duplex=False)
        self._lock = threading.Lock()
        self._executor: ProcessPoolExecutor | None = None
        # The working folder may be a stranger's, and must stay off the workers' import path.
        os.environ["PYTHONSAFEPATH"] = "1"
        for _ in range(count if preloaded else 0):
            self.submit(os.getpid)

    def submit(self, function: Callable[..., T], /, *arguments: Any) -> Future[T]:
        outcome = Future[T]()
        self._attempt(partial(function, *arguments), outcome, _ATTEMPTS, None)
        return outcome

    def close(self) -> None:
        with self._lock:
            self._lifeline.close()
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
        self._their_end.close()

    def _attempt(
        self, call: Callable[[], T], outcome: Future[T], left: int, broken: object
    ) -> None:
        def ended(future: Future[T]) -> None:
            error = None if future.cancelled() else future.exception()
            if isinstance(error, BrokenExecutor):
                # Not in this thread, which holds the broken pool's own lock.
                again = (call, outcome, left - 1, executor)
                threading.Thread(target=self._attempt, args=again, daemon=True).start()
            elif error:
                outcome.set_exception(error)
            elif not future.cancelled():
                outcome.set_result(future.result())

        with self._lock:
            if self._lifeline.closed:
                return
            if not left:
                killed = f"a worker was killed {_ATTEMPTS} times, perhaps for want of memory"
                outcome.set_exception(RollscopeError(f"{killed}; try --workers 1"))
                return
            if self._executor is None or self._executor is broken:
                self._executor = ProcessPoolExecutor(
                    self.count, self._context, _start_worker, (self._their_end, self._preloaded)
                )
            executor = self._executor
            try:
                executor.submit(call).add_done_callback(ended)
                return
            except BrokenExecutor:
                pass
            except OSError as error:
                outcome.set_exception(
                    RollscopeError(f"cannot start a worker: {error.strerror}; try --workers 1")
                )
                return
        self._attempt(call, outcome, left - 1, executor)


def _start_worker(lifeline: Connection, preloaded: str | None) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and ends us
    os.nice(max(_NICENESS - os.nice(0), 0))
    threading.Thread(target=exit_with_parent, daemon=True).start()
    if preloaded:
        import_module(preloaded)
