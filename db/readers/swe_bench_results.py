"""SWE-bench's reports as rollouts of their own, where no open trajectories take their scores."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..file_notes import Problem
from ..locations import stored_name
from ..rollout import Rollout
from .harbor_folders import opens_with
from .neighbours import OPENED_NAMES, files_in, opened_files, question
from .openhands import OUTPUT
from .source import Reader, Scan, Source, read_document
from .swe_bench_batch import SUFFIX, add_headline, graded, model_in, opened_batches
from .swe_bench_report import Grading, fill, grading_in, is_report
from .swe_bench_tests import add_logs
from .tables.reader import READER as TABLE_READER
from .values import as_dict

_INSTANCE_REPORT = "report.json"
_OF_ATTEMPT = ("run_instance.log", "patch.diff")
_LOGS = "run_evaluation"
_PREDICTION = {"instance_id", "model_patch", "model_name_or_path"}
_OTHER_OUTCOMES = {"unresolved_ids", "submitted_ids", "failed_ids"}
_TABLES = (".json", ".jsonl", ".csv", ".tsv", ".parquet")
_GROUNDS = [OPENED_NAMES, opened_files(".json", SUFFIX)]


def _is_summary(source: Source) -> bool:
    if not is_report(source.path):
        return False
    first = source.first
    return isinstance(first.get("resolved_ids"), list) and bool(first.keys() & _OTHER_OUTCOMES)


def _is_of_instance(source: Source) -> bool:
    return source.path.name == _INSTANCE_REPORT and b'"patch_exists"' in source.head


def _recognises(source: Source) -> bool:
    return _is_summary(source) or _is_of_instance(source)


def _passes_over(source: Source) -> bool:
    if _run_of_logs(source.path) and not source.is_json:
        return True
    if b'"model_patch"' in source.head and source.is_json:
        return source.first.keys() - {"full_output"} == _PREDICTION
    return _is_counted_elsewhere(source)


def _is_counted_elsewhere(source: Source) -> bool:
    if _is_of_instance(source):
        return source.ask(_GROUNDS, _is_summed_up, str(source.path))
    return is_report(source.path) and source.ask(_GROUNDS, _scores_others, str(source.path))


@question
def _scores_others(scan: Scan, report: str) -> bool:
    def taken() -> set[Path]:
        found: set[Path] = set()
        for batch, trajectories in opened_batches(scan).items():
            model = model_in(scan.if_readable(read_document, trajectories[0]))
            found.update(grading_in(scan, str(batch), model).candidates)
        return found

    output = Path(report).with_name(OUTPUT)
    if output in scan.files and opens_with(output, "test_result"):
        return True
    return Path(report) in scan.once("reports of batches", taken)


@question
def _is_summed_up(scan: Scan, report: str) -> bool:
    def tried() -> set[str]:
        batches = opened_batches(scan).values()
        return {path.name.rpartition(SUFFIX)[0] for paths in batches for path in paths}

    path = Path(report)
    if path.parent.name in scan.once("instances of batches", tried):
        return True
    summaries = scan.once("swe-bench reports", lambda: list(filter(is_report, scan.files)))
    if name := _run_of_logs(path):
        return any(summary.stem == ".".join(name) for summary in summaries)
    return any(summary.parent in path.parents for summary in summaries)


@question
def _scored_tables(scan: Scan, folder: str) -> dict[str, str]:
    """The user's own tables of results in a folder, each with its first task."""

    def first_task(path: Path) -> str | None:
        source = Source(path, scan)
        if is_report(path) or not TABLE_READER.recognises(source):
            return None
        first = next(TABLE_READER.read(source), None)
        return first.task if first and first.score is not None and not first.identity else None

    paths = (it for it in scan.looks.listing(folder, "*") if it.suffix in _TABLES)
    tasks = {it: scan.if_readable(first_task, it) for it in paths if it in scan.files}
    return {scan.name_of(path): task for path, task in tasks.items() if task}


@question
def _without_report(scan: Scan, folder: str) -> int:
    def holding(*names: str) -> set[Path]:
        paths = (path for name in names for path in scan.looks.listing(folder, f"*/{name}"))
        return {path.parent for path in paths if path in scan.files}

    return len(holding(*_OF_ATTEMPT) - holding(_INSTANCE_REPORT))


def _tell_of_untested(source: Source) -> None:
    folder = source.path.parent.parent
    if count := source.ask([OPENED_NAMES], _without_report, str(folder)):
        reason = (
            f"left out, tried but with no {_INSTANCE_REPORT}: {count} of its instances, "
            "which SWE-bench counts as failed; open the run's own report to count them"
        )
        source.problems.append(Problem(stored_name(folder), reason, skipped=False))


def _run_of_logs(path: Path) -> tuple[str, str] | None:
    """The model and run id in `run_evaluation/<run id>/<model>/<instance>/report.json`."""
    return (path.parts[-3], path.parts[-4]) if path.parts[-5:-4] == (_LOGS,) else None


def _read(source: Source) -> Iterator[Rollout]:
    if _is_counted_elsewhere(source):
        return
    if _is_of_instance(source):
        _tell_of_untested(source)
        yield from source.convert(source.records(), lambda it: _instances(source, it))
        return
    grading = fill(Grading(), source.path, source.first)
    grounds = [files_in(source.path.parent, *(f"*{it}" for it in _TABLES)), OPENED_NAMES]
    tables = {} if source.named else source.ask(grounds, _scored_tables, str(source.path.parent))
    if holder := next((name for name, task in tables.items() if task in grading.outcomes), None):
        source.warn(f"passed over, as its instances are in {holder}; name it to read it")
        return
    add_headline(source, source.run, grading)
    if not grading.outcomes:
        source.warn("a SWE-bench report in which no instance was tested")
    for task in sorted(grading.outcomes):
        # A model's name may hold dots, and a run id seldom does.
        yield _named(graded(source, task, grading), source.stem.rpartition(".")[0])


def _instances(source: Source, report: dict[str, Any]) -> list[Rollout]:
    rollouts: list[Rollout] = []
    for task, result in report.items():
        outcome = "resolved" if as_dict(result)["resolved"] else "unresolved"
        rollout = graded(source, task, Grading({task: outcome}))
        if outcome != "resolved":
            add_logs(rollout.checks[0], source, source.path.parent)
        rollout.run = source.scan.name_of(source.path.parent.parent)
        model, _ = _run_of_logs(source.path) or (None, None)
        rollouts.append(_named(rollout, model))
    return rollouts


def _named(rollout: Rollout, model: str | None) -> Rollout:
    rollout.model = model.replace("__", "/") if model else None
    rollout.from_path = ("model",)
    return rollout


READER = Reader("swe-bench", _recognises, _read, _passes_over)
