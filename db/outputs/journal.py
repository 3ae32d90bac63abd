"""A file of native rows that grows as a run goes on, and from which the run can resume."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import msgspec
from msgspec import Struct

from ..atomic import put_in_place, scratch_beside
from ..errors import RollscopeError
from ..native_rows import to_row
from ..rollout import Rollout

PlannedRollout = tuple[str, int]
"""A task and a repeat number."""

_ROW_START = b'{"task":'


class Series(Struct, frozen=True):
    """Whose rollouts are being added. A file may hold other models' rollouts of the same env."""

    env: str
    model: str
    checkpoint: int | None
    settings: dict[str, Any]
    """How the model is run: each row's metadata, and the same for every row with a score."""


class _Row(Struct):
    task: str
    env: str
    model: str
    rollout: int
    status: str
    checkpoint: int | None = None
    rules: str | None = None
    metadata: dict[str, Any] = {}


class Journal:
    def __init__(self, path: Path, series: Series, rules: str) -> None:
        self._path, self._series = path, series
        self._unwritten_rules: str | None = rules
        self.pending: list[PlannedRollout] = []
        """What is still to play: first the untried, lest lasting errors hold them up."""
        self.was_torn = False
        """Whether the file ended in half a row, which is now dropped."""

    def append(self, rollout: Rollout) -> None:
        """Marks the rollout as one of the series, and writes it."""
        series = self._series
        rollout.model, rollout.checkpoint = series.model, series.checkpoint
        rollout.metadata = series.settings
        rollout.rules, self._unwritten_rules = self._unwritten_rules, None
        with self._path.open("ab") as stream:
            stream.write(msgspec.json.encode(to_row(rollout)) + b"\n")

    def _resume(self, wanted: Sequence[PlannedRollout], draft: Path) -> None:
        """Find what is left, and clear the file of the errors that are to be played again."""
        series, asked_for = self._series, set(wanted)
        done: set[PlannedRollout] = set()
        failed: set[PlannedRollout] = set()
        self._path.touch()
        with draft.open("wb") as kept:
            for line, row in self._rows():
                planned = (row.task, row.rollout)
                if (row.model, row.checkpoint) == (series.model, series.checkpoint):
                    if row.status != "error":
                        self._require_same_settings(row)
                        done.add(planned)
                    elif planned in asked_for:
                        failed.add(planned)
                        continue
                if row.rules:
                    self._unwritten_rules = None
                kept.write(line.rstrip() + b"\n")
        put_in_place(draft, self._path)
        self.pending = sorted((it for it in wanted if it not in done), key=failed.__contains__)

    def _rows(self) -> Iterator[tuple[bytes, _Row]]:
        with self._path.open("rb") as stream:
            for number, line in enumerate(stream, 1):
                if line.isspace():
                    continue
                if _is_torn(line):
                    self.was_torn = True
                    continue
                try:
                    row = msgspec.json.decode(line, type=_Row)
                except (ValueError, RecursionError):
                    row = None
                if row is None or row.env != self._series.env:
                    raise RollscopeError(
                        f"{self._path}:{number} is not a rollout of {self._series.env}; "
                        "remove that line, or write to another file"
                    )
                yield line, row

    def _require_same_settings(self, row: _Row) -> None:
        if row.metadata != self._series.settings:
            used = ", ".join(f"{name}={value}" for name, value in row.metadata.items())
            raise RollscopeError(
                f"{self._path} has rollouts of {row.model} made with other settings ({used}); "
                "use the same ones, or write to another file"
            )


@contextmanager
def open_journal(
    path: Path, series: Series, wanted: Sequence[PlannedRollout], rules: str
) -> Iterator[Journal]:
    """Open a journal for one writer at a time. A file that holds anything else is refused."""
    if path.suffix.lower() != ".jsonl":
        raise RollscopeError(f"{path}: the name must end in .jsonl")

    def refuse_to_wait() -> NoReturn:
        raise RollscopeError(f"another rollscope is writing {path}")

    path = Path(os.path.realpath(path))
    with scratch_beside(path, refuse_to_wait) as scratch:
        journal = Journal(path, series, rules)
        journal._resume(wanted, scratch / "draft")
        yield journal


def _is_torn(line: bytes) -> bool:
    """Whether it is the start of one of our rows, cut short by a kill or a full disk."""
    if line.endswith(b"\n") or not _ROW_START.startswith(line[: len(_ROW_START)]):
        return False
    try:
        msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return True
    return False
