"""What a process and its descendants use, from Linux's /proc."""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

_SAMPLE_S = 0.05
_GONE = (FileNotFoundError, ProcessLookupError)


class MeasurementError(Exception):
    """The program did not do what was to be timed."""


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    largest_bytes: int
    """The peak of any one process."""
    output: str


def run(command: Command, environment: Mapping[str, str]) -> Finished:
    with tempfile.TemporaryFile("w+") as output:
        peak, largest, started = 0, 0, time.perf_counter()
        with subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        ) as process:
            ending = os.pidfd_open(process.pid)
            while not select.select([ending], [], [], _SAMPLE_S)[0]:
                peaks = _peaks(process.pid)
                peak, largest = max(peak, sum(peaks)), max([largest, *peaks])
            seconds = time.perf_counter() - started
            os.close(ending)
        output.seek(0)
        if process.returncode:
            raise MeasurementError(f"status {process.returncode} from {command}\n{output.read()}")
        return Finished(seconds, peak, largest, output.read())


def peak_bytes(pid: int) -> int:
    """The sum of each living process's highest resident size, which errs on the high side."""
    return sum(_peaks(pid))


def _peaks(pid: int) -> list[int]:
    lines = (line for status in _read_all(pid, "status") for line in status.splitlines())
    return [int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM:")]


def cpu_seconds(pid: int) -> float:
    """User and system time, with that of descendants which have ended."""
    fields = (stat.rpartition(")")[2].split()[11:15] for stat in _read_all(pid, "stat"))
    return sum(int(ticks) for times in fields for ticks in times) / os.sysconf("SC_CLK_TCK")


def _read_all(pid: int, name: str) -> list[str]:
    texts: list[str] = []
    with suppress(*_GONE):
        texts.append(Path(f"/proc/{pid}/{name}").read_text())
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(*_GONE):
                for child in (thread / "children").read_text().split():
                    texts += _read_all(int(child), name)
    return texts
