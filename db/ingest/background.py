"""The explorer's handle on its importer. It is a process, as a thread makes the keys stutter."""

import pickle
import subprocess
import sys
from collections.abc import Iterator

from msgspec import Struct

from ..workers.crew import Crew
from .request import Request


class News(Struct, frozen=True):
    fraction: float | None
    """How far the importer has come; None once it has caught up with the files."""
    has_rows: bool = False
    """Whether the cache has changed."""
    waiting: bool = False
    error: str | None = None
    tries_again: bool = False


class BackgroundImport:
    def __init__(self, request: Request, crew: Crew, *, follow: bool) -> None:
        self.follow = follow
        self._stopped = False
        # -P keeps the working folder, which may be a stranger's, off the import path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            process_group=0,  # in a session of its own, Linux would ignore its niceness
        )
        assert self._process.stdin
        pickle.dump((request, crew, follow), self._process.stdin)
        self._process.stdin.flush()

    def news(self) -> Iterator[News]:
        """Yield each piece of news as it comes, until the importer ends."""
        assert self._process.stdout and self._process.stdin
        with self._process.stdout as stream, self._process.stdin:
            try:
                while True:
                    yield pickle.load(stream)
            except (EOFError, pickle.UnpicklingError):
                status = self._process.wait()
        if status and not self._stopped:
            error = f"the import stopped with status {status}; `rollscope ls` will show why"
            yield News(None, has_rows=True, error=error)

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()
        self._process.wait()
