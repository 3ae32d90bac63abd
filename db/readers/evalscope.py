"""EvalScope: a file of reviews for each subset, beside its predictions and its dataset's report."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..errors import UnreadableError
from ..file_notes import Headline
from ..locations import is_file
from ..rollout import Check, Message, Rollout
from .graded import (
    BY_INSTRUCTION,
    add_instructions,
    components_in,
    instruction_checks,
    instructions_in,
    judge_by_tests,
    main_metric,
)
from .messages import to_messages, turns_in
from .once_rows import keep_row_keys, prompt_name
from .source import Reader, Source
from .values import (
    as_dict,
    as_integer,
    as_list,
    as_name,
    as_number,
    as_text,
    category_in,
    content_name,
    dig,
    facets_in,
    total,
)

_REVIEWS, _PREDICTIONS, _REPORTS = "reviews", "predictions", "reports"
_USABLE = (None, "success", "fallback", "degraded")
_RAN_OUT = ("length", "max_tokens", "model_length")
_OF_CODE = {"entry_point", "test_list", "evaluation_sample", "FAIL_TO_PASS"}
_USER = "**User**: \n"


def _is_report(source: Source) -> bool:
    first = source.first
    return "dataset_name" in first and dig(first, "metrics", 0, "categories") is not None


def _is_bare_prediction(source: Source) -> bool:
    """Whether a file has predictions without their prompts. The others open as plain rows."""
    first = source.first
    has_reply = dig(first, "model_output", "choices", 0, "stop_reason") is not None
    roles = {as_text(dig(it, "role")) for it in as_list(first.get("messages"))}
    return has_reply and first.keys() >= {"index", "messages"} and roles <= {"assistant"}


def _recognises(source: Source) -> bool:
    first = source.first
    is_review = isinstance(dig(first, "sample_score", "score"), dict) and "index" in first
    is_early = first.keys() >= {"reviewer_spec", "choices"}
    return is_review or is_early or _is_report(source) or _is_bare_prediction(source)


def _counterpart(path: Path, kind: str) -> Path:
    """The file of the same name and another kind. Each kind lies in `<kind>/<model>/`."""
    return path.parent.parent.parent / kind / path.parent.name / path.name


def _passes_over(source: Source) -> bool:
    path, kind = source.path, source.path.parent.parent.name
    if kind == _PREDICTIONS:
        return source.is_opened_with(_counterpart(path, _REVIEWS))
    if kind == _REPORTS:
        return bool(source.listing(_counterpart(path, _REVIEWS).parent, "*")) and _is_report(source)
    is_log = path.name in ("eval_log.log", "report.html") or path.name.startswith("task_config")
    return is_log and bool(source.listing(path.parent.parent, _REVIEWS))


def _read(source: Source) -> Iterator[Rollout]:
    if _is_bare_prediction(source):
        source.warn("unscored: EvalScope keeps the scores of these predictions in `reviews/`")
        yield from source.convert(source.records(), partial(_predicted, source))
    elif not _is_report(source):
        yield from _Subset(source).rollouts()
    elif source.is_alone():
        raise UnreadableError("an EvalScope report, which holds no rollouts; open `reviews/`")
    elif not source.named:
        source.warn("an EvalScope report with no reviews, which hold the rollouts")


def _predicted(source: Source, row: dict[str, Any]) -> Rollout:
    path, output = source.path, row["model_output"]
    is_in_place = path.parent.parent.name == _PREDICTIONS
    return Rollout(
        task=str(row["index"]),
        env=source.stem,
        model=path.parent.name if is_in_place else as_text(row.get("model")),
        run=source.scan.name_of(path.parent.parent.parent) if is_in_place else source.run,
        messages=to_messages(dig(output, "choices", 0, "message"), "assistant"),
        error=as_text(dig(output, "error")),
        limit="token" if dig(output, "choices", 0, "stop_reason") in _RAN_OUT else None,
    )


class _Subset:
    def __init__(self, source: Source) -> None:
        self.source, path = source, source.path
        is_in_place = path.parent.parent.name == _REVIEWS
        self.model = path.parent.name if is_in_place else None
        self.run = source.scan.name_of(path.parent.parent.parent) if is_in_place else source.run
        self.metric = ""
        self.report: dict[str, Any] = {}
        self.outputs: dict[str, dict[str, Any]] = {}
        if not is_in_place:
            return
        reports = source.listing(_counterpart(path, _REPORTS).parent, "*.json")
        if fitting := [it for it in reports if source.stem.startswith(f"{it.stem}_")]:
            self.report = as_dict(source.companion_json(max(fitting, key=lambda it: len(it.stem))))
        if is_file(predictions := source.companion(_counterpart(path, _PREDICTIONS))):
            for _, row in source.neighbour(predictions).records():
                if output := as_dict(dig(row, "model_output")):
                    ending = dig(output, "choices", 0, "stop_reason")
                    facts = {name: output.get(name) for name in ("usage", "time", "error")}
                    self.outputs[str(row.get("index"))] = facts | {"ending": ending}

    def rollouts(self) -> Iterator[Rollout]:
        source = self.source
        rows = source.neighbour(source.path).records()
        samples = [(as_name(dig(row, "index")) or f"@{at}", at) for at, row in rows]
        latest = dict(samples)
        if again := len(samples) - len(latest):
            source.warn(f"{again} samples were reviewed again; the last review counts")
        places = set(latest.values())
        records = ((at, row) for at, row in source.records() if at in places)
        yield from source.convert(records, self._rollouts)
        if unreviewed := self.outputs.keys() - latest.keys():
            source.doubt(f"{len(unreviewed)} predictions have no review, and are left out")
        self._add_headline()

    def _rollouts(self, row: dict[str, Any]) -> list[Rollout]:
        source = self.source
        named = Rollout(task="", env=source.stem, model=self.model, run=self.run)
        if "sample_score" in row:
            return [self._reviewed(named, row)]
        self.metric = as_text(dig(row, "reviewer_spec", "metric", 0)) or ""
        return [_early(named, row, as_dict(choice), self.metric) for choice in row["choices"]]

    def _reviewed(self, named: Rollout, row: dict[str, Any]) -> Rollout:
        sample, score = row["sample_score"], row["sample_score"]["score"]
        about, values = as_dict(sample.get("sample_metadata")), as_dict(score.get("value"))
        main = score.get("main_score_name")
        metric = main if main in values else next(iter(values), "")
        if score.get("status") == "degraded":  # the metric that failed may be the main one
            metric = main or self.metric or metric
        self.metric = metric or self.metric
        is_usable = score.get("status") in _USABLE
        components = components_in(values) if is_usable else []
        explanation = as_text(score.get("explanation"))
        for component in components:
            component.explanation = explanation if component.name == metric else None
        given = to_messages(row.get("messages")) or turns_in(row.get("input"), "user")
        first_task, first_reply = prompt_name(given), "".join(it.own_text for it in given)
        if len(given) == 1 and given[0].content.count("**: \n") == 1:
            given[0].content = given[0].content.removeprefix(_USER)
        reply, extracted = score.get("prediction"), score.get("extracted_prediction")
        if reply is not None and not any(it.role == "assistant" for it in given):
            given.append(Message("assistant", as_text(reply) or ""))
        output, target = self.outputs.get(str(row["index"]), {}), row.get("target")
        ids = (sample.get("group_id"), sample.get("sample_id"), row["index"])
        rollout = replace(
            named,
            task=next(filter(None, map(as_name, ids))),
            other_name=first_task,
            category=category_in(about),
            score=as_number(values.get(metric)) if is_usable else None,
            components=components,
            expected=(target[0] if isinstance(target, list) and len(target) == 1 else target)
            or None,
            answer=None if extracted == reply else extracted,
            messages=given,
            error=as_text(output.get("error"))
            or (None if is_usable else f"judge: {score['status']}"),
            limit="token" if output.get("ending") in _RAN_OUT else None,
            latency_s=as_number(output.get("time")),
            input_tokens=as_integer(dig(output, "usage", "input_tokens")),
            output_tokens=as_integer(dig(output, "usage", "output_tokens")),
            metadata=facets_in(about),
        )
        if (share := as_number(values.get("inst_level_strict"))) is not None:
            rollout.checks = _instructions(about, share)
        if about.keys() & _OF_CODE:
            judge_by_tests(rollout)
        return keep_row_keys(rollout, first_task, reply=first_reply)

    def _add_headline(self) -> None:
        source, own = self.source, self.metric
        subset = source.stem.removeprefix(f"{self.report.get('dataset_name')}_")
        for metric in as_list(self.report.get("metrics")):
            name = _name_of(metric)
            is_own = name in (own, f"mean_{own}") or (name, own) == ("mean_accuracy", "acc")
            groups = as_list(dig(metric, "categories")) if is_own else []
            parts = (it for group in groups for it in as_list(dig(group, "subsets")))
            stored = total(dig(it, "score") for it in parts if dig(it, "name") == subset)
            if name and stored is not None:
                source.headlines.append(
                    Headline(
                        run=self.run, env=source.stem, model=self.model, name=name, value=stored
                    )
                )


def _name_of(metric: Any) -> str | None:
    """A metric's name. Later reports give the metric and its aggregation apart."""
    identity = as_dict(dig(metric, "identity"))
    if not identity or identity.get("dimensions"):
        return as_text(dig(metric, "name"))
    return f"{identity.get('aggregation')}_{identity.get('name')}"


def _instructions(about: dict[str, Any], share: float) -> list[Check]:
    """IFEval's checks, from the share of instructions followed, which is all that a review has."""
    kinds = list(map(str, instructions_in(about)))
    if share in (0, 1) or not kinds:
        return instruction_checks(about, {BY_INSTRUCTION[0]: [share] * len(kinds)})
    followed = round(share * len(kinds))
    check = Check("instructions", f"{len(kinds)} followed", f"{followed} followed", False)
    check.reason = (
        f"missed {len(kinds) - followed} of {', '.join(kinds)}; the review does not say which"
    )
    return [check]


def _early(named: Rollout, row: dict[str, Any], choice: dict[str, Any], metric: str) -> Rollout:
    """A rollout of a version before 1.0, whose review is a completion with a verdict per choice."""
    review, asked = as_dict(choice.get("review")), as_dict(row.get("raw_input"))
    result, gold, prompt = review.get("result"), review.get("gold"), row.get("origin_prompt")
    components = components_in(result if isinstance(result, dict) else {metric or "score": result})
    scores = {component.name: component.score for component in components}
    main = metric if metric in scores else main_metric(scores)
    reply = to_messages(choice.get("message"), "assistant")
    usage = row.get("usage") if len(row["choices"]) == 1 else None
    rollout = replace(
        named,
        task=as_name(row.get("index")) or content_name(asked),
        other_name=content_name(asked),
        model=named.model or as_text(row.get("model")),
        category=category_in(asked),
        score=scores.get(main or ""),
        components=components,
        expected=None if isinstance(gold, dict) else gold,
        answer=None
        if review.get("pred") == dig(choice, "message", "content")
        else review.get("pred"),
        messages=to_messages(row.get("messages") or dig(prompt, "data")) + reply,
        limit="token" if choice.get("finish_reason") in _RAN_OUT else None,
        input_tokens=as_integer(dig(usage, "prompt_tokens")),
        output_tokens=as_integer(dig(usage, "completion_tokens")),
    )
    add_instructions(rollout, asked, result)
    if asked.keys() & _OF_CODE:
        judge_by_tests(rollout)
    if row.get("id") is None:
        return rollout
    return keep_row_keys(rollout, as_name(row["id"]) or "", model=as_text(row.get("model")))


READER = Reader("evalscope", _recognises, _read, _passes_over)
