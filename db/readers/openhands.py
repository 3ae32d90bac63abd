"""OpenHands: an evaluation's `output.jsonl` with its report, or one saved trajectory."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ..rollout import Message, Rollout
from .harbor_folders import opens_with
from .once_rows import keep_row_keys
from .openhands_events import messages_in
from .settings import settings_in
from .source import Reader, Source
from .swe_bench_batch import add_headline, graded
from .swe_bench_report import Grading, fill, is_report
from .values import (
    as_dict,
    as_integer,
    as_list,
    as_name,
    as_number,
    as_text,
    as_time,
    dig,
    seconds_spanned,
    total,
)

OUTPUT = "output.jsonl"
_ERRORS = "output_errors.jsonl"
_EVALUATED = "output.swebench_eval.jsonl"
_COPIES = re.compile(
    r"output\.(critic_attempt_\d+|swebench|swebench_eval|with_completions)\.jsonl(\.gz)?"
    r"|output\.jsonl\.bak|metadata\.json|cost_report\.jsonl"
)
_EVENT_KEYS = (("action", "args"), ("observation", "extras"))
_LOG_FOLDERS = ("llm_completions", "infer_logs", "logs", "conversations", "eval_outputs")
_VERDICTS = ("resolved", "success", "correct", "passed", "result", "score", "reward")
_LIMITS = {"maximum iteration": "turn", "maxiterations": "turn", "maximum budget": "cost"}
_SAMPLING = ("temperature", "top_p", "max_output_tokens", "reasoning_effort")


def _is_output(source: Source) -> bool:
    first = source.first
    return first.keys() >= {"instance_id", "test_result"} and "history" in first


def _recognises(source: Source) -> bool:
    is_event = any(source.first.keys() >= {"id", "source", *keys} for keys in _EVENT_KEYS)
    return _is_output(source) or (is_event and isinstance(source.document, list))


def _passes_over(source: Source) -> bool:
    path = source.path
    folders = [it.parent for it in path.parents[:3] if it.name in _LOG_FOLDERS]
    folders += [path.parent] if _COPIES.fullmatch(path.name) else []
    outputs = filter(source.is_opened_with, (folder / OUTPUT for folder in folders))
    return any(opens_with(source.companion(output), "test_result") for output in outputs)


def _read(source: Source) -> Iterator[Rollout]:
    if not _is_output(source):
        messages = messages_in(source.document)
        yield Rollout(
            task=source.stem,
            env="agent-log",
            mode="openhands",
            messages=messages,
            from_path=("task",),
        )
        return
    if _passes_over(source):
        return
    output = source.path.with_name(OUTPUT)
    run, records = source.run, source.records()
    if source.path.name == _ERRORS and source.is_opened_with(output):
        main = source.neighbour(source.companion(output))
        finished = {str(dig(row, "instance_id")) for _, row in main.records()}
        latest = {str(dig(row, "instance_id")): (place, row) for place, row in records}
        run, records = main.run, (it for task, it in latest.items() if task not in finished)
    grading = _grading(source)
    add_headline(source, run, grading)
    is_scored = False
    for rollout in source.convert(records, lambda row: _rollout(source, row, grading)):
        rollout.run = run
        is_scored |= rollout.score is not None
        yield rollout
    if not is_scored and source.path.name != _ERRORS:
        source.warn("unscored: its rows have no verdict, and no SWE-bench report is beside it")


def _grading(source: Source) -> Grading:
    """The verdicts of the report beside a file, which is of the final output, not each attempt."""
    folder = source.path.parent
    names = [f"{source.stem}.report.json"]
    if source.path.name in (OUTPUT, _ERRORS):
        reports = [it.name for it in source.listing(folder, "*.json") if is_report(it)]
        names += ["output.report.json", "report.json", *(reports if len(reports) == 1 else ())]
    for path in (folder / name for name in names):
        if is_report(source.companion(path)):
            return fill(Grading(), path, source.companion_json(path))
    if source.path.name == OUTPUT and source.finds(folder / _EVALUATED):
        rows = source.neighbour(source.companion(folder / _EVALUATED)).records()
        outcomes = ((str(dig(row, "instance_id")), _outcome(row)) for _, row in rows)
        return Grading({task: outcome for task, outcome in outcomes if outcome})
    return Grading()


def _outcome(row: Any) -> str | None:
    report = as_dict(dig(row, "report") or dig(row, "test_result", "report"))
    if not isinstance(report.get("resolved"), bool):
        return None
    if report["resolved"] or report.get("empty_generation"):
        return "resolved" if report["resolved"] else "empty patch"
    is_untested = any(map(report.get, ("failed_apply_patch", "error_eval", "test_timeout")))
    return "evaluation error" if is_untested else "unresolved"


def _rollout(source: Source, row: dict[str, Any], grading: Grading) -> Rollout:
    task = as_name(row["instance_id"]) or ""
    if task not in grading.outcomes and (outcome := _outcome(row)):
        grading = Grading({task: outcome})
    about, result = as_dict(row.get("metadata")), as_dict(row["test_result"])
    model = as_dict(about.get("llm_config") or about.get("llm"))
    error = as_text(row.get("error") or None)
    limit = next((it for words, it in _LIMITS.items() if words in (error or "").lower()), None)
    history, metrics = as_list(row.get("history")), row.get("metrics")
    usage = as_dict(dig(metrics, "accumulated_token_usage"))
    usages = [usage] if usage else as_list(dig(metrics, "token_usages"))
    times = [time for event in history if (time := as_time(dig(event, "timestamp")))]
    instruction = Message("user", as_text(row.get("instruction")) or "")
    rollout = replace(
        graded(source, task, grading, as_text(about.get("dataset")) or "openhands"),
        model=as_text(model.get("model") or about.get("model_name")),
        mode=as_text(about.get("agent_class")),
        rollout=as_integer(row.get("attempt")),
        expected=result.get("ground_truth"),
        answer=result.get("git_patch", row.get("git_patch", result.get("model_answer"))),
        messages=messages_in(history) or [instruction],
        error=None if limit else error,
        limit=limit,
        latency_s=seconds_spanned(times),
        started_at=min(times, default=None),
        cost_usd=as_number(dig(metrics, "accumulated_cost")) or None,
        input_tokens=as_integer(total(dig(it, "prompt_tokens") for it in usages)) or None,
        output_tokens=as_integer(total(dig(it, "completion_tokens") for it in usages)) or None,
        settings=settings_in(
            {name: model.get(name) for name in _SAMPLING}
            | {"max_iterations": about.get("max_iterations")}
        ),
    )
    if rollout.score is None:  # other benchmarks are judged as they run
        verdicts = (result.get(name) for name in _VERDICTS)
        rollout.score = as_number(next((v for v in verdicts if isinstance(v, int | float)), None))
    return keep_row_keys(rollout, task, error=error)


READER = Reader("openhands", _recognises, _read, _passes_over)
