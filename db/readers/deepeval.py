"""DeepEval's test runs: a rollout for each test case, and a check for each of its metrics."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from ..file_notes import Headline
from ..rollout import Check, Component, Message, Rollout, ToolCall
from .graded import numbered
from .harbor_folders import opens_with
from .messages import turns_in
from .neighbours import opened_files, per_version, question
from .once_rows import keep_row_keys, prompt_name
from .settings import settings_in
from .source import Reader, Scan, Source, read_document
from .values import (
    as_dict,
    as_integer,
    as_list,
    as_number,
    as_text,
    category_in,
    content_name,
    dig,
    facets_in,
)

_LISTS = ("testCases", "conversationalTestCases")
_WRAPPER = "testRunData"
_LINK = "testRunLink"
_SPANS = ("baseSpans", "agentSpans", "llmSpans", "retrieverSpans", "toolSpans")
_POSITION = re.compile(r"(conversational_)?test_case_\d+")
_PREAMBLE = re.compile(r"\A(.{0,600}?\. However, |The score is [\d.]+ because,? )")
"""What a judge says before it comes to the fault."""
_OWN_FOLDER = ".deepeval"


def _run_in(document: Any) -> dict[str, Any]:
    return as_dict(dig(document, _WRAPPER) or document)


def _document(source: Source) -> Any:
    """The file as JSON. Older versions name a saved run by its time alone, with no suffix."""
    is_bare = not source.is_json and source.stem.replace("_", "").isdecimal()
    return read_document(source.path) if is_bare else source.document


def _recognises(source: Source) -> bool:
    if b'"testCases"' not in source.head:
        return _LINK.encode() in source.head and source.first.keys() == {_LINK}
    run = _run_in(_document(source))
    cases = [case for name in _LISTS for case in as_list(run.get(name))]
    return "metricsScores" in run or any("metricsData" in as_dict(case) for case in cases)


def _passes_over(source: Source) -> bool:
    return source.path.parent.name == _OWN_FOLDER and b'"testCases"' not in source.head


@per_version
def _fingerprint(path: Path) -> str | None:
    return content_name(_run_in(read_document(path))) if opens_with(path, _LISTS[0]) else None


@question
def _kept_copy(scan: Scan, file: str) -> str | None:
    """The copy of this run that counts instead, if any. One with a lasting name is preferred."""
    own = scan.if_readable(_fingerprint, Path(file))
    paths = [it for it in scan.files if it.name.startswith((".latest_", ".temp_", "test_run_"))]
    paths.sort(key=lambda it: (it.name.startswith("."), it))
    kept = next((it for it in paths if own and scan.if_readable(_fingerprint, it) == own), None)
    return None if kept in (None, Path(file)) else scan.name_of(kept or Path(file))


def _read(source: Source) -> Iterator[Rollout]:
    if _LINK in source.first and _WRAPPER not in source.first:
        raise UnreadableError(
            "only a link to a run that DeepEval uploaded; "
            "set DEEPEVAL_RESULTS_FOLDER to keep a copy of the next"
        )
    is_hidden = source.path.name.startswith(".")
    if is_hidden and (kept := source.ask([opened_files(".json")], _kept_copy, str(source.path))):
        source.warn(f"passed over, as it repeats {kept}")
        return
    document = _document(source)
    run = _run_in(document)
    passed, failed = (as_integer(run.get(name)) or 0 for name in ("testPassed", "testFailed"))
    if passed + failed:
        share = passed / (passed + failed)
        source.headlines.append(
            Headline(run=source.run, name="pass rate", value=share, measure="pass_rate")
        )
    cases = [
        (f"{name}:{at}", case)
        for name in _LISTS
        for at, case in enumerate(as_list(run.get(name)), 1)
    ]
    if not cases:
        source.warn("a DeepEval run with no test cases")
    yield from source.convert(cases, partial(_rollout, run, _WRAPPER not in document))


def _rollout(run: dict[str, Any], was_row: bool, case: dict[str, Any]) -> Rollout:
    prompt = turns_in(case.get("input"), "user")
    turns = [as_dict(turn) for turn in as_list(case.get("turns"))]
    asked = prompt_name(prompt) if prompt else content_name(case.get("scenario") or turns[:1])
    name = as_text(case.get("name"))
    options = as_dict(run.get("hyperparameters"))
    model = next((key for key in options if key.lower() in ("model", "model_name", "llm")), "")
    metadata = as_dict(case.get("metadata") or case.get("additionalMetadata"))
    rollout = Rollout(
        task=asked if not name or _POSITION.fullmatch(name) else name,
        other_name=asked,
        env=as_text(run.get("datasetAlias")),
        model=as_text(options.get(model)),
        category=category_in(metadata) or as_text(dig(case, "tags", 0)),
        score=as_number(case.get("success")),
        expected=case.get("expectedOutput"),
        messages=[m for it in turns for m in _turn(it)] or prompt + _turn(case),
        latency_s=as_number(case.get("completionTime")),
        cost_usd=as_number(case.get("tokenCost")),
        input_tokens=as_integer(case.get("inputTokenCount")),
        output_tokens=as_integer(case.get("outputTokenCount")),
        metadata=facets_in({"name": name, "scenario": case.get("scenario")}) | metadata,
        settings=settings_in(options, without=(model,)),
    )
    rollout.checks = _label_checks(case)
    _add_metrics(rollout, _metrics_in(case))
    if rollout.score and not (rollout.components or rollout.checks or case.get("expectationsData")):
        rollout.score = None  # a test case starts out as a success
    return keep_row_keys(rollout, asked) if was_row and prompt else rollout


def _turn(turn: dict[str, Any]) -> list[Message]:
    """A test case's reply or a conversation's turn, after what was retrieved and called for it."""
    said = as_text(turn.get("content", turn.get("actualOutput"))) or ""
    if turn.get("role") == "user":
        return [Message("user", said)]
    retrieved = [as_text(it) or "" for it in as_list(turn.get("retrievalContext"))]
    messages = [Message("system", "\n\n".join(["[Retrieved]", *retrieved]))] if retrieved else []
    for tool in map(as_dict, as_list(turn.get("toolsCalled"))):
        arguments = as_text(tool.get("inputParameters", tool.get("input_parameters")))
        call = ToolCall(as_text(tool.get("name")) or "?", arguments or "")
        result = Message("tool", as_text(tool.get("output")) or "")
        messages += [Message("assistant", calls=(call,)), result]
    has_reply = "content" in turn or "actualOutput" in turn
    return [*messages, Message("assistant", said)] if has_reply else messages


def _metrics_in(case: dict[str, Any]) -> list[dict[str, Any]]:
    """The metrics of a test case and of its trace, less those that the trace repeats."""
    own = as_list(case.get("metricsData") or case.get("metricsMetadata"))
    parts = [span for kind in _SPANS for span in as_list(dig(case, "trace", kind))]
    parts += as_list(case.get("turns"))
    whole = [it for it in as_list(dig(case, "trace", "metricsData")) if it not in own]
    inner = [it for part in parts for it in as_list(dig(part, "metricsData"))]
    return list(map(as_dict, own + whole + inner))


def _label_checks(case: dict[str, Any]) -> list[Check]:
    checks: list[Check] = []
    for given in map(as_dict, as_list(case.get("classifications"))):
        if isinstance(has_passed := given.get("success"), bool):
            name, label = as_text(given.get("name")) or "label", as_text(given.get("label"))
            checks.append(Check(name, as_text(given.get("expectedLabel")), label, has_passed))
    return checks


def _add_metrics(rollout: Rollout, metrics: list[dict[str, Any]]) -> None:
    kinds = [as_text(it.get("name") or it.get("metric")) or "metric" for it in metrics]
    rollout.components, errors = [], []
    for metric, kind, name in zip(metrics, kinds, numbered(kinds), strict=True):
        score, threshold = as_number(metric.get("score")), as_number(metric.get("threshold"))
        reason, error = as_text(metric.get("reason")), as_text(metric.get("error"))
        rollout.components.append(Component(name, score, explanation=error or reason))
        if error:
            errors.append(f"{name}: {error}")
        elif score is not None and isinstance(has_passed := metric.get("success"), bool):
            # Some metrics, such as toxicity, have to stay below their threshold.
            bound = "" if threshold is None else f"{threshold:g}"
            bound = bound and f"{'≥' if (score >= (threshold or 0)) == has_passed else '≤'} {bound}"
            check = Check(name, bound or None, f"{score:.3g}", has_passed, kind)
            check.matches = None if metric.get("flaky") else has_passed
            if not has_passed:
                why = _PREAMBLE.sub("", reason or "")
                needs = f", needs {bound}" if bound else ""
                check.reason = f"{name} scored {score:.3g}{needs}" + (f": {why}" if why else "")
            rollout.checks.append(check)
    if errors and not rollout.score and all(it.matches is not False for it in rollout.checks):
        rollout.score, rollout.error = None, errors[0]


READER = Reader("deepeval", _recognises, _read, _passes_over)
