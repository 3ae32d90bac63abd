"""The SWE-bench report that grades a batch of trajectories, and how it is told from others."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from ..locations import is_file
from .harbor_folders import opens_with
from .neighbours import files_in, opened_files, question
from .source import Scan, Source
from .values import as_dict, as_integer, as_list, as_text, dig

PREDICTIONS = "preds.json"
_FOLDERS_ABOVE = 2
_OUTCOMES = {
    "unresolved_ids": "unresolved",
    "failed_ids": "evaluation error",
    "error_ids": "evaluation error",
    "empty_patch_ids": "empty patch",
    "resolved_ids": "resolved",
}


class Grading(Struct):
    """What is known of a batch from the files around it."""

    outcomes: dict[str, str] = {}
    suspicions: dict[str, Any] = {}
    """What the harness saw in an instance's logs that may be no fault of the patch."""
    resolved: int = 0
    instances: int | None = None
    model: str | None = None
    """The model that the predictions name."""
    caveat: str | None = None
    report: Path | None = None
    candidates: list[Path] = []
    """Every report that may be the batch's."""


def is_report(path: Path) -> bool:
    keys = ("resolved_instances", "resolved_ids")
    if path.suffix != ".json" or not any(opens_with(path, key) for key in keys):
        return False
    return not opens_with(path, "trial_name")  # Terminal-Bench lists resolved ids too


def grading_of(batch: Path, model: str | None, source: Source) -> Grading:
    grounds = [
        opened_files(".json"),
        files_in(batch, "*.json"),
        files_in(batch.parent, f"*/{PREDICTIONS}"),
        *(files_in(above, "*.*.json", PREDICTIONS) for above in batch.parents[:_FOLDERS_ABOVE]),
    ]
    return source.ask(grounds, grading_in, str(batch), model)


@question
def grading_in(scan: Scan, folder: str, model: str | None) -> Grading:
    """The grading of the batch in a folder, from the report that fits it.

    The harness names a report `<model>.<run id>.json` and leaves it wherever it was run.
    """
    batch = Path(folder)
    files = Source(batch / PREDICTIONS, scan)
    predictions = as_dict(files.companion_json(batch / PREDICTIONS))
    named = as_text(dig(next(iter(predictions.values()), None), "model_name_or_path"))
    prefixes = tuple(f"{name.replace('/', '__')}." for name in (model, named) if name)
    own = [path for path in scan.looks.listing(batch, "*.json") if is_report(path)]
    fitting = [path for path in own if path.name.startswith(prefixes)] or [
        path for path in own if predictions or "." not in path.stem
    ]
    fitting = fitting or _reports_elsewhere(batch, prefixes, scan)
    chosen = [path for path in fitting if path.stem.endswith(f".{batch.name}")] or fitting
    grading = Grading(model=named, candidates=chosen or own)
    if len(chosen) == 1:
        fill(grading, chosen[0], files.companion_json(chosen[0]))
        if chosen[0].parent != batch and not chosen[0].stem.endswith(f".{batch.name}"):
            grading.caveat = f"scores come from {scan.name_of(chosen[0])}, matched by model alone"
    elif chosen:
        names = ", ".join(map(scan.name_of, chosen))
        grading.caveat = f"unscored: several reports fit ({names}); keep one in the batch's folder"
    elif own:
        grading.caveat = f"unscored: {scan.name_of(own[0])} is named for another model"
    grading.caveat = next((problem.reason for problem in files.problems), grading.caveat)
    return grading


def _reports_elsewhere(batch: Path, prefixes: tuple[str, ...], scan: Scan) -> list[Path]:
    above = batch.parents[:_FOLDERS_ABOVE]
    nearby = {p for folder in above for p in scan.looks.listing(folder, "*.*.json")} | scan.files
    reports: list[Path] = []
    for path in sorted(path for path in nearby if path.name.startswith(prefixes)):
        run_id = path.stem.removeprefix(next(filter(path.name.startswith, prefixes)))
        claimants = {batch.parent / run_id, path.parent} - {batch}
        if is_report(path) and not any(is_file(folder / PREDICTIONS) for folder in claimants):
            reports.append(path)
    return reports


def fill(grading: Grading, path: Path, report: Any) -> Grading:
    grading.report = path
    for key, outcome in _OUTCOMES.items():
        grading.outcomes |= dict.fromkeys(map(str, as_list(dig(report, key))), outcome)
    # The harness itself accounts for all that it tested, and lists as submitted what it did not.
    if isinstance(dig(report, "resolved_ids"), list) and dig(report, "incomplete_ids") is None:
        for instance in map(str, as_list(dig(report, "submitted_ids"))):
            if instance not in as_list(dig(report, "pending_ids")):
                grading.outcomes.setdefault(instance, "unresolved")
    grading.suspicions = as_dict(dig(report, "failure_reasons"))
    grading.resolved = len(as_list(dig(report, "resolved_ids")))
    grading.instances = as_integer(dig(report, "total_instances"))
    return grading
