"""Standard output and error that may be closed, full, or unable to encode a character."""

import io
import os
import signal
import sys
from typing import Any, TextIO

from ...db.errors import RollscopeError


class _Output(io.FileIO):
    """A stream that takes no more after one failure, so that the fault is told once."""

    has_failed = False

    def write(self, data: Any, /) -> int:
        if not self.has_failed:
            try:
                return super().write(data)
            except OSError as error:
                self.has_failed = True
                self.fail(error)
        return len(data)

    def fail(self, error: OSError) -> None:
        if isinstance(error, BrokenPipeError):
            sys.exit(128 + signal.SIGPIPE)  # not 1, which would say that a gate failed
        raise RollscopeError(f"cannot write the output: {error.strerror}") from None


class _Messages(_Output):
    def fail(self, error: OSError) -> None:
        """Carry on: a warning that nobody can read is no reason to give up the work."""


def guard_streams() -> None:
    sys.stdout = _guarded(_Output, sys.stdout)
    sys.stderr = _guarded(_Messages, sys.stderr)


def _guarded(kind: type[_Output], stream: TextIO | None) -> TextIO:
    if stream is None:
        raw, encoding = kind(os.devnull, "w"), "utf-8"
    else:
        raw, encoding = kind(stream.fileno(), "w", closefd=False), stream.encoding
    by_line = kind is _Messages or raw.isatty()
    return io.TextIOWrapper(
        io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=by_line
    )
