"""The hardware and versions that the figures belong to."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from .terminal import COLUMNS, LINES

_PACKAGES = ("rollscope", "duckdb", "textual", "rich", "typer", "msgspec")


def description(inspect_python: Path | None) -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in _PACKAGES]
    versions.append(_first_line("grep", "--version"))
    if inspect_python:
        script = "from importlib.metadata import version; print(version('inspect-ai'))"
        versions.append(f"inspect-ai {_first_line(inspect_python, '-c', script)}")
    return (
        f"{named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory / 2**30:.0f} GiB, Linux {platform.release()}; "
        f"load {os.getloadavg()[0]:.1f} at the start. Terminal {COLUMNS}×{LINES}, truecolor.\n"
        f"{', '.join(versions)}."
    )


def _first_line(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).splitlines()[0]
