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
    output: str


def run(command: Command, environment: Mapping[str, str]) -> Finished:
    with tempfile.TemporaryFile("w+") as output:
        peak, started = 0, time.perf_counter()
        with subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        ) as process:
            ending = os.pidfd_open(process.pid)
            while not select.select([ending], [], [], _SAMPLE_S)[0]:
                peak = max(peak, peak_bytes(process.pid))
            seconds = time.perf_counter() - started
            os.close(ending)
        output.seek(0)
        if process.returncode:
            raise MeasurementError(f"status {process.returncode} from {command}\n{output.read()}")
        return Finished(seconds, peak, output.read())


def peak_bytes(pid: int) -> int:
    """The sum of each living process's highest resident size, which errs on the high side."""
    return sum(
        int(line.split()[1]) * 1024
        for status in _read_all(pid, "status")
        for line in status.splitlines()
        if line.startswith("VmHWM:")
    )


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
