"""What a Harbor trial learns from the others of its job: its repeat number and its model."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..errors import UnreadableError
from .atif import Trajectory
from .harbor_folders import RESULT
from .source import Scan, Source, read_document
from .values import as_dict, as_text, as_time, dig

AD_HOC_ENV = "harbor"
_TRAJECTORY = "trajectory.json"


class Trial(Struct, frozen=True):
    folder: Path
    name: str
    task: str
    env: str
    agent: str | None
    model: str | None
    """As the result gives it: many agents name theirs only in the trajectory."""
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


class Job:
    """The trials in a folder, whether or not the user opened them all."""

    def __init__(self, folder: Path, scan: Scan) -> None:
        self.folder = folder
        self.name = scan.name_of(folder)
        self.trials: list[Trial] = []
        self._scan = scan
        self._cells: dict[tuple[str | None, ...], list[Trial]] = defaultdict(list)
        self._models: dict[str | None, dict[str, Path]] = {}
        self._namesakes: dict[str, list[Path]] = defaultdict(list)
        for trial_folder in sorted(folder.glob("*/")):
            self._namesakes[trial_folder.name.rpartition("__")[0]].append(trial_folder)
            try:
                trial = Trial.of(trial_folder, _document(trial_folder / RESULT))
            except UnreadableError:
                continue  # reported when the file itself is read
            self.trials.append(trial)
            self._cells[trial.cell].append(trial)

    @classmethod
    def at(cls, folder: Path, scan: Scan) -> "Job":
        return scan.once(("harbor job", folder), lambda: cls(folder, scan))

    def repeat_number(self, trial: Trial, source: Source) -> int:
        """By time of start. A trial that is still running may yet turn out to be earlier."""
        if prefix := trial.folder.name.rpartition("__")[0]:
            for folder in self._namesakes[prefix]:
                if folder != trial.folder:
                    source.companion(folder / RESULT)
        return 1 + sum(_order(other) < _order(trial) for other in self._cells[trial.cell])

    def model_of(self, trial: Trial, source: Source) -> str | None:
        """For a trial that names none: the one model of its agent's trajectories, if only one."""
        if trial.agent not in self._models:
            self._models[trial.agent] = self._models_of(trial.agent)
        models = self._models[trial.agent]
        for path in models.values() or [self.folder / RESULT]:
            source.companion(path)
        return next(iter(models)) if len(models) == 1 else None

    def _models_of(self, agent: str | None) -> dict[str, Path]:
        models: dict[str, Path] = {}
        for trial in self.trials:
            if trial.agent == agent and trial.model is None:
                path = trajectory_in(trial.folder)
                quiet = Source(path, self._scan)
                if model := Trajectory(quiet, path, as_dict(_document(path))).model:
                    models.setdefault(model, path)
        return models


def trajectory_in(folder: Path) -> Path:
    """Where a trial or step keeps its trajectory, or would if it had one."""
    usual = folder / "agent" / _TRAJECTORY
    if usual.is_file():
        return usual
    elsewhere = [*folder.glob(_TRAJECTORY), *folder.glob(f"artifacts/**/{_TRAJECTORY}")]
    return min(elsewhere, key=lambda path: (len(path.parts), path), default=usual)


def _order(trial: Trial) -> tuple[datetime, str]:
    return trial.started_at or datetime.max, trial.name


def _document(path: Path) -> Any:
    try:
        return read_document(path) if path.is_file() else None
    except (UnreadableError, OSError):
        return None
