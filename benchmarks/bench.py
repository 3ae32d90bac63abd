"""What every measurement needs: the installed program, folders of its own, and timing in pairs."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TypeVar

from . import processes, targets
from .data import Data
from .processes import Command, Finished
from .table import Baseline, Figure, Limits, Unit
from .terminal import Terminal

T = TypeVar("T")

ROLLSCOPE = Path(sysconfig.get_path("scripts")) / "rollscope"
CURSOR = "◆"
"""Drawn only on a heatmap that has cells."""


def program(name: str) -> Command:
    return [sys.executable, Path(__file__).parent / "programs" / f"{name}.py"]


def whole_heatmap(count: int) -> str:
    """The pattern of a heatmap with every rollout counted above it."""
    return rf"(?s)\n {count:,} rollouts? .*{CURSOR}"


@dataclass(frozen=True)
class Bench:
    data: Data
    scratch: Path
    rollouts: int
    repeats: int
    inspect_python: Path | None
    store_rollouts: int

    @property
    def is_large(self) -> bool:
        return self.rollouts >= targets.LARGE_SIZE

    @property
    def targets(self) -> targets.Targets:
        return targets.LARGE if self.is_large else targets.USUAL

    @property
    def slow_repeats(self) -> int:
        """For what takes a whole import each time."""
        return (self.repeats + 1) // 2

    @property
    def file(self) -> Path:
        return self.data.run(self.rollouts)

    def run(self, command: Command, home: Path | None = None, **variables: str) -> Finished:
        """Without a `home`, the cache is an empty one."""
        with self.empty_folder() as empty:
            return processes.run(command, _environment(home or empty) | variables)

    def terminal(self, command: Command, home: Path | None = None) -> Terminal:
        """Without a `home`, the cache is the one that lasts for the whole benchmark."""
        return Terminal(command, _environment(home or self.scratch))

    @contextmanager
    def explorer(self, path: Path, count: int, *options: str) -> Iterator[Terminal]:
        """At rest on the heatmap of a file that had been imported before it started."""
        self.fill_cache(path, count)
        with self.terminal([ROLLSCOPE, path, *options]) as terminal:
            terminal.expect(whole_heatmap(count), terminal.started)
            yield terminal

    def fill_cache(self, path: Path, count: int) -> None:
        done = self.scratch / f"{path.name}.cached"
        if not done.exists():
            with self.terminal([ROLLSCOPE, path]) as terminal:
                terminal.expect(whole_heatmap(count), terminal.started)
            done.touch()

    @contextmanager
    def empty_folder(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def copy_of(self, path: Path) -> Path:
        return Path(shutil.copy(path, self.scratch / f"copy-{path.name}"))


def in_pairs(count: int, ours: Callable[[int], T], theirs: Callable[[int], T]) -> list[tuple[T, T]]:
    """A machine's speed drifts, so the two run back to back, and take turns to go first."""
    pairs: list[tuple[T, T]] = []
    for turn in range(count):
        if turn % 2:
            first = theirs(turn)
            pairs.append((ours(turn), first))
        else:
            pairs.append((ours(turn), theirs(turn)))
    return pairs


def compared(
    title: str, against: str, pairs: list[tuple[float, float]], limits: Limits, unit: Unit = "s"
) -> Figure:
    """Medians. The ratio is the median of each pair's own."""
    ours, theirs = zip(*pairs, strict=True)
    ratios = [mine / other for mine, other in pairs]
    note = f"{len(pairs)} pairs, {min(ratios):.3g}× to {max(ratios):.3g}×" * (len(pairs) > 1)
    baseline = Baseline(against, median(theirs), median(ratios))
    return Figure(title, median(ours), unit, limits, baseline, note)


def _environment(home: Path) -> dict[str, str]:
    """Nothing of the user's settings, such as NO_COLOR or a theme, is passed on."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "XDG_DATA_HOME": str(home / "data"),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
    }
