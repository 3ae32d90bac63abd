"""A folder of SWE-agent or mini-swe-agent trajectories, and their SWE-bench scores."""

import re
from pathlib import Path
from typing import Any

from ..file_notes import Headline, Problem
from ..jsontext import decode_or, without_surrogates
from ..rollout import Rollout
from .neighbours import OPENED_NAMES, question
from .source import Scan, Source
from .swe_bench_report import PREDICTIONS, Grading, grading_of
from .swe_bench_tests import check_of
from .values import as_dict, as_text, dig

SUFFIX = ".traj"
ENV = "swe-bench"
"""The env of every batch, as batches of several models have to share one to be compared."""
_INSTANCE = re.compile(r"(?P<owner>[\w.-]+?)__(?P<repository>[\w.-]+)-\d+")


def graded(source: Source, task: str, grading: Grading, other_env: str | None = ENV) -> Rollout:
    """A rollout for an instance, with the report's verdict on it if there is one."""
    instance = _INSTANCE.fullmatch(task)
    outcome = grading.outcomes.get(task)
    checks = [check_of(source, task, outcome, grading.report)] if outcome else []
    if checks and (seen := as_text(grading.suspicions.get(task))):
        note = f"The report suspects the environment ({seen.replace('_', ' ')})."
        checks[0].reason = f"{note} {checks[0].reason or ''}".rstrip()
    return Rollout(
        task=task,
        env=ENV if instance else other_env,
        category=f"{instance['owner']}/{instance['repository']}" if instance else None,
        score=None if outcome is None else float(outcome == "resolved"),
        checks=checks,
    )


def add_headline(source: Source, run: str, grading: Grading) -> None:
    if grading.instances:
        share = grading.resolved / grading.instances
        method = f"{grading.resolved} of all the report's {grading.instances} instances"
        source.headlines.append(
            Headline(run=run, name="resolved", value=share, measure="pass_rate", method=method)
        )


def replay_config(trajectory: Any) -> dict[str, Any]:
    written = dig(trajectory, "replay_config")
    return as_dict(decode_or(written) if isinstance(written, str) else written)


def model_in(trajectory: Any) -> str | None:
    of_mini = dig(trajectory, "info", "config", "model", "model_name")
    return as_text(of_mini or dig(replay_config(trajectory), "agent", "model", "name"))


def batch_of(path: Path) -> Path:
    in_own_folder = f"{path.name}.".startswith(f"{path.parent.name}{SUFFIX}.")
    return path.parent.parent if in_own_folder else path.parent


def opened_batches(scan: Scan) -> dict[Path, list[Path]]:
    """The opened trajectories of each batch. Only a question may call this."""

    def group() -> dict[Path, list[Path]]:
        batches: dict[Path, list[Path]] = {}
        for path in sorted((it for it in scan.files if f"{SUFFIX}." in f"{it.name}."), key=str):
            batches.setdefault(batch_of(path), []).append(path)
        return batches

    return scan.once("swe-bench batches", group)


@question
def _first_trajectory(scan: Scan, batch: str) -> str | None:
    own = opened_batches(scan).get(Path(batch))
    return without_surrogates(str(own[0])) if own else None


class SweBenchBatch:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.folder = batch_of(source.path)
        marks = (PREDICTIONS, "all_preds.jsonl") if source.suffix == SUFFIX else (PREDICTIONS,)
        is_marked = (source.finds(self.folder / name) for name in marks)
        self.is_batch = self.folder != source.path.parent or any(is_marked)
        self.run = source.scan.name_of(self.folder) if self.is_batch else source.run

    def graded(self, trajectory: dict[str, Any]) -> Rollout:
        """A rollout with a trajectory's names and score, and nothing else yet."""
        own_name, model = as_text(trajectory.get("instance_id")), model_in(trajectory)
        task = own_name or self.source.stem.removesuffix(SUFFIX)
        grading = self._grading(model)
        rollout = graded(self.source, task, grading, without_surrogates(self.folder.name) or None)
        rollout.model, rollout.run = model or grading.model, self.run
        rollout.from_path = (() if own_name else ("task",)) + (() if rollout.category else ("env",))
        return rollout

    def _grading(self, model: str | None) -> Grading:
        """The batch's grading. Its caveat goes under the first trajectory, to be told once."""
        source = self.source
        grading = grading_of(self.folder, model, source)
        if grading.caveat:
            first = source.ask([OPENED_NAMES], _first_trajectory, str(self.folder))
            source.problems.append(Problem(first or source.file, grading.caveat, skipped=False))
        if self.is_batch:
            add_headline(source, self.run, grading)
        return grading
