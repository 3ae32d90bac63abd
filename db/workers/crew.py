"""Who is to do the work, as the user chose."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from .. import machine

T = TypeVar("T")


class Workers(Protocol):
    """A pool or cluster that runs calls. A call may be made twice, if a worker dies in it."""

    count: int

    def submit(self, function: Callable[..., T], /, *arguments: Any) -> Future[T]: ...

    def close(self) -> None:
        """Give up all that is unfinished."""


class Crew(Struct, frozen=True):
    workers: int | None = None
    """--workers. None for as many as the machine can spare."""
    cluster: str | None = None
    """--cluster: the address of a Dask scheduler."""

    @property
    def processes(self) -> int:
        return self.workers or machine.usual_workers()

    def hire(self, most: int, preloaded: str | None = None) -> Workers:
        """Join the cluster, or start up to `most` processes that load the `preloaded` module."""
        if self.cluster:
            from .cluster import Cluster

            return Cluster(self.cluster)
        from .pool import Pool

        return Pool(min(self.processes, most), preloaded)
