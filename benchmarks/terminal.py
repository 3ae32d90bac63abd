"""A program in a pseudo-terminal.

Output is stamped as it is read. It is interpreted only later, when the program is idle or has
ended, as the emulator is slower than what it measures.
"""

import os
import pty
import re
import select
import subprocess
import termios
import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import pyte

from .processes import Command, MeasurementError, cpu_seconds, peak_bytes

COLUMNS, LINES = 160, 48
ENTER, BACKSPACE = "\r", "\x7f"
UP, DOWN, RIGHT, LEFT, HOME, END = (f"\x1b[{letter}" for letter in "ABCDHF")

_FINDINGS = re.compile(r"(?<=▸1 Heatmap)(.*\n.*\n)(?:.*\n){5}")
_SILENCE_S = 0.15
_IDLE_CPU_S, _BUSY_CPU_S = 0.015, 0.15
_PATIENCE_S = 10
_LONGEST_WORK_S = 1800


@dataclass(frozen=True)
class Frame:
    """The screen after one read."""

    at: float
    size: int
    text: str


@dataclass(frozen=True)
class Response:
    shown_s: float
    """Until the awaited text was on the screen."""
    complete_s: float
    """Until the screen last changed, apart from the findings, which come later by design."""


class Terminal:
    def __init__(self, command: Command, environment: Mapping[str, str]) -> None:
        self._screen = pyte.Screen(COLUMNS, LINES)
        self._stream = pyte.ByteStream(self._screen)
        self._lines = [""] * LINES
        self._unread: deque[tuple[float, bytes]] = deque()
        self._has_ended = False
        self._fd, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (LINES, COLUMNS))
        self.started = time.perf_counter()
        self._process = subprocess.Popen(
            command,
            env=environment,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.quit()
        finally:
            self._process.kill()
            self._process.wait()
            os.close(self._fd)

    @property
    def text(self) -> str:
        """The screen, as far as it has been interpreted."""
        return "\n".join(self._lines)

    @property
    def peak_bytes(self) -> int:
        return peak_bytes(self._process.pid)

    @property
    def cpu_seconds(self) -> float:
        return cpu_seconds(self._process.pid)

    def send(self, keys: str) -> float:
        """In one write. Returns its time."""
        sent = time.perf_counter()
        os.write(self._fd, keys.encode())
        return sent

    def press(self, keys: str, pattern: str) -> Response:
        return self.expect(pattern, since=self.send(keys))

    def expect(self, pattern: str, since: float, at_last: str | None = None) -> Response:
        """Wait until the program is idle with this regular expression on its screen.

        With `at_last`, that one must be there too, so a pause is not taken for the end.
        """
        shown = changed = None
        before, heard = self.text, time.perf_counter()
        while shown is None or not re.search(at_last or pattern, before):
            if self._has_ended or time.perf_counter() > heard + _PATIENCE_S:
                raise self._failure(f"{at_last or pattern!r} did not appear")
            used = self.cpu_seconds
            self.settle()
            for frame in self.frames():
                if frame.text != before:
                    if not changed or _FINDINGS.sub(r"\1", frame.text) != _FINDINGS.sub(
                        r"\1", before
                    ):
                        changed = frame.at
                    before, heard = frame.text, frame.at
                    if shown is None and re.search(pattern, before):
                        shown = frame.at
            if self.cpu_seconds - used > _BUSY_CPU_S:
                heard = time.perf_counter()
        assert changed
        return Response(shown - since, changed - since)

    def require(self, pattern: str) -> None:
        if not re.search(pattern, self.text):
            raise self._failure(f"{pattern!r} is not on the screen")

    def record(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while not self._has_ended and (left := deadline - time.perf_counter()) > 0:
            self._read(left)

    def record_until(self, cue: str, within_s: float = 60) -> None:
        """The cue is sought in the raw output, so it must be drawn in one style."""
        sought, tail, deadline = cue.encode(), b"", time.perf_counter() + within_s
        while sought not in tail:
            if self._has_ended or time.perf_counter() > deadline:
                raise self._failure(f"{cue!r} was not sent")
            tail = tail[-len(sought) :] + self._read(1)

    def settle(self) -> None:
        """Record until the program has been silent, and has used no processor, for a moment."""
        deadline = time.perf_counter() + _LONGEST_WORK_S
        while not self._has_ended:
            if time.perf_counter() > deadline:
                raise self._failure("the program never came to rest")
            if not self._read(_SILENCE_S):
                used = self.cpu_seconds
                if not self._read(_SILENCE_S) and self.cpu_seconds - used < _IDLE_CPU_S:
                    return

    def peak_until_idle(self) -> int:
        """Memory is sampled, as a child's peak is lost when it ends."""
        peak, used = 0, -1.0
        while not self._has_ended and self.cpu_seconds - used > _BUSY_CPU_S:
            used = self.cpu_seconds
            for _ in range(20):
                self.record(0.05)
                peak = max(peak, self.peak_bytes)
        return peak

    def frames(self) -> Iterator[Frame]:
        """Interpret what has been recorded since the last call."""
        screen = self._screen
        while self._unread:
            at, chunk = self._unread.popleft()
            self._stream.feed(chunk)
            for y in screen.dirty:
                line = screen.buffer[y]
                self._lines[y] = "".join([line[x].data for x in range(COLUMNS)])
            screen.dirty.clear()
            yield Frame(at, len(chunk), self.text)

    def quit(self) -> float:
        """Seconds from `q` to the end of the process."""
        if self._has_ended:
            return 0
        sent = self.send("q")
        self.record(_PATIENCE_S)
        if not self._has_ended:
            raise self._failure("q did not end the program")
        if status := self._process.wait():
            raise self._failure(f"the program ended with status {status}")
        return time.perf_counter() - sent

    def _read(self, timeout_s: float) -> bytes:
        if not select.select([self._fd], [], [], timeout_s)[0]:
            return b""
        try:
            chunk = os.read(self._fd, 1 << 16)
        except OSError:  # how Linux says that the other side has closed
            self._has_ended = True
            return b""
        self._unread.append((time.perf_counter(), chunk))
        return chunk

    def _failure(self, what: str) -> MeasurementError:
        deque(self.frames(), maxlen=0)
        return MeasurementError(f"{what}\n{self.text.rstrip()}")
