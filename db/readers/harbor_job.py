"""What a Harbor trial learns from the others of its job: its repeat number and its model."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..errors import UnreadableError
from ..locations import is_file
from .atif import Trajectory
from .harbor_folders import RESULT
from .neighbours import files_in, per_version, question
from .source import Scan, Source, read_document
from .values import as_dict, as_text, as_time, dig

AD_HOC_ENV = "harbor"
_TRAJECTORY = "trajectory.json"
_RESULTS = f"*/{RESULT}"
_TRAJECTORIES = tuple(f"*/{place}trajectory*.json" for place in ("agent/", "", "artifacts/**/"))


class Trial(Struct, frozen=True):
    folder: Path
    name: str
    task: str
    env: str
    agent: str | None
    model: str | None
    """The model that the result names. Many agents name theirs only in the trajectory."""
    started_at: datetime | None

    @classmethod
    def of(cls, folder: Path, result: Any) -> "Trial":
        task, name = as_text(dig(result, "task_name")), as_text(dig(result, "trial_name"))
        if task is None or name is None:
            raise UnreadableError("not a trial: it has no task_name or no trial_name")
        model = dig(result, "agent_info", "model_info", "name")
        return cls(
            folder,
            name,
            task,
            as_text(result.get("source")) or AD_HOC_ENV,
            as_text(dig(result, "agent_info", "name")),
            as_text(model or dig(result, "config", "agent", "model_name")),
            as_time(result.get("started_at")),
        )

    @property
    def cell(self) -> tuple[str | None, ...]:
        return self.env, self.task, self.agent, self.model


class HarborJob:
    """The trials in a folder, whether or not the user opened them all."""

    def __init__(self, folder: Path, source: Source) -> None:
        self.folder = folder
        self.name = source.scan.name_of(folder)
        self._source = source
        self._results = files_in(folder, _RESULTS)

    def trials(self) -> list[Trial]:
        return self._source.ask([self._results], _trials, str(self.folder))

    def repeat_number(self, trial: Trial) -> int:
        """A trial's place among its repeats by time of start. A running trial may change it."""
        facts = (*_order(trial), *trial.cell)
        return self._source.ask([self._results], _repeat_number, str(self.folder), *facts)

    def model_of(self, trial: Trial) -> str | None:
        """The model for a trial that names none: the one model of its agent's trajectories."""
        grounds = [self._results, files_in(self.folder, *_TRAJECTORIES)]
        return self._source.ask(grounds, _only_model, str(self.folder), trial.agent)


def trajectory_in(folder: Path, source: Source) -> Path:
    """Where a trial or step keeps its trajectory, or would if it had one."""
    usual = folder / "agent" / _TRAJECTORY
    for path in (usual, folder / _TRAJECTORY):
        if is_file(source.companion(path)):
            return path
    elsewhere = source.listing(folder / "artifacts", f"**/{_TRAJECTORY}")
    return min(elsewhere, key=lambda path: (len(path.parts), path), default=usual)


@question
def _repeat_number(scan: Scan, folder: str, start: str, name: str, *cell: str | None) -> int:
    def group() -> dict[tuple[str | None, ...], list[tuple[str, str]]]:
        cells = defaultdict(list)
        for trial in _trials(scan, folder):
            cells[trial.cell].append(_order(trial))
        return cells

    others = scan.once(("harbor cells", folder), group).get(cell, [])
    return 1 + sum(other < (start, name) for other in others)


@question
def _only_model(scan: Scan, folder: str, agent: str | None) -> str | None:
    def model_in(trial: Path) -> str | None:
        quiet = Source(trial, scan)
        path = trajectory_in(trial, quiet)
        return Trajectory(quiet, path, as_dict(quiet.companion_json(path))).model

    nameless = (it for it in _trials(scan, folder) if it.agent == agent and it.model is None)
    models = {scan.if_readable(model_in, trial.folder) for trial in nameless} - {None}
    return models.pop() if len(models) == 1 else None


@question
def _trials(scan: Scan, folder: str) -> list[Trial]:
    def read_all() -> list[Trial]:
        results = scan.looks.listing(folder, _RESULTS)
        return [trial for path in results if (trial := scan.if_readable(_trial_at, path))]

    return scan.once(("harbor trials", folder), read_all)


@per_version
def _trial_at(path: Path) -> Trial:
    return Trial.of(path.parent, read_document(path) if is_file(path) else None)


def _order(trial: Trial) -> tuple[str, str]:
    return (trial.started_at or datetime.max).isoformat(timespec="microseconds"), trial.name
