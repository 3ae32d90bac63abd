"""`-` among a command's paths: standard input."""

import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from pathlib import Path
from threading import Timer
from typing import Any

from ...db.errors import RollscopeError

_NAMES = (Path("-"), Path("/dev/stdin"))
_SILENT_S = 3.0


def with_piped_input(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that it gets a file in place of `-`, and need know nothing of pipes."""

    @wraps(command)
    def run(**given: Any) -> None:
        paths = given.get("paths", ())
        if not any(path in _NAMES for path in paths):
            return command(**given)
        if given.get("follow"):
            raise RollscopeError("--follow cannot follow standard input; write it to a file")
        with _piped_file() as file:
            return command(**given | {"paths": [file if it in _NAMES else it for it in paths]})

    return run


@contextmanager
def _piped_file() -> Iterator[Path]:
    from ...db.ingest.piped import kept_copy
    from .output import tell

    if sys.stdin is None or sys.stdin.isatty():
        raise RollscopeError("- is standard input, and nothing is piped to it")
    notice = Timer(_SILENT_S, tell, ["waiting for standard input to end"])
    with ExitStack() as stack:
        if sys.stderr.isatty():
            notice.start()
        try:
            file = stack.enter_context(kept_copy(sys.stdin.buffer))
        finally:
            notice.cancel()
        _take_keys_from_the_terminal()
        yield file


def _take_keys_from_the_terminal() -> None:
    """Point standard input at standard error's terminal, on which the explorer draws."""
    if sys.stderr.isatty() and fcntl.fcntl(sys.stderr, fcntl.F_GETFL) & os.O_RDWR:
        os.dup2(sys.stderr.fileno(), sys.stdin.fileno())
