"""The workers of a Dask cluster. Its scheduler retries the work of one that dies."""

import logging
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from ..errors import RollscopeError
from ..version import own_digest

T = TypeVar("T")

_CONNECT_S, _WITHOUT_WORKERS_S, _WATCH_S = 10, 60, 2


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise RollscopeError(
                "--cluster needs the cluster extra: pip install '.[cluster]' in rollscope's folder"
            ) from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module="distributed")
        self._address = address
        self._faults = (OSError, CancelledError, distributed.KilledWorker)
        self._pending: set[Any] = set()
        self._closed = threading.Event()
        self._is_deserted = False
        try:
            self._client: Any = distributed.Client(
                address, timeout=_CONNECT_S, set_as_default=False
            )
        except (OSError, ValueError, RuntimeError):
            raise RollscopeError(f"--cluster: no Dask scheduler answers at {address}") from None
        try:
            self.count = self._checked_threads()
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, function: Callable[..., T], /, *arguments: Any) -> Future[T]:
        outcome = Future[T]()

        def ended(future: Any) -> None:
            self._pending.discard(future)
            try:
                with self._explained():
                    outcome.set_result(future.result())
            except Exception as error:
                outcome.set_exception(error)

        with self._explained():
            # In one object, or Dask would search the arguments for tasks.
            future = self._client.submit(_Call(function, arguments), pure=False)
        self._pending.add(future)
        future.add_done_callback(ended)
        return outcome

    def close(self) -> None:
        self._closed.set()
        with suppress(OSError):
            self._client.close(timeout=_CONNECT_S)

    def _watch(self) -> None:
        """Cancel the work once no worker is left, as the scheduler would wait for ever."""
        seen = time.monotonic()
        with suppress(Exception):  # a scheduler that has gone cancels the work itself
            while not self._closed.wait(_WATCH_S):
                if self._client.nthreads():
                    seen = time.monotonic()
                elif time.monotonic() - seen > _WITHOUT_WORKERS_S:
                    self._is_deserted = True
                    self._client.cancel(list(self._pending))

    def _checked_threads(self) -> int:
        """The number of the workers' threads, once all are known to run this very code.

        Ids and causes must not depend on who worked them out.
        """
        try:
            self._client.wait_for_workers(1, timeout=_WITHOUT_WORKERS_S)
        except TimeoutError:
            raise RollscopeError(
                f"--cluster: the scheduler at {self._address} has no worker"
            ) from None
        with self._explained():
            digests = self._client.run(own_digest, on_error="return")
            if others := [name for name, it in digests.items() if it != own_digest()]:
                raise RollscopeError(
                    f"--cluster: the worker {others[0]} lacks this very version of rollscope"
                )
            return sum(self._client.nthreads().values())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._faults as error:
            if self._client.status == "running" and isinstance(error, OSError):
                raise RollscopeError(f"--cluster: a worker failed: {error}") from None
            lost = "a job kept killing its workers"
            if self._is_deserted or self._client.status != "running":
                lost = "no worker is left" if self._is_deserted else "the scheduler is gone"
            raise RollscopeError(f"--cluster {self._address}: {lost}") from None


class _Call:
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._function, self._arguments = function, arguments
        self.__name__ = f"rollscope-{function.__name__}"

    def __call__(self) -> Any:
        return self._function(*self._arguments)
