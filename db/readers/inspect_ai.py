"""Inspect AI logs, as .eval archives and as .json."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from string import ascii_uppercase
from typing import Any

from ..errors import UnreadableError
from ..file_notes import Headline
from ..jsontext import encode
from ..rollout import Component, Message, Rollout
from .inspect_logs import expand, is_header, is_zip, open_archive, replacement_of
from .inspect_settings import settings_of
from .inspect_usage import usage_of
from .messages import text_of, to_messages
from .source import Reader, Record, Source
from .values import (
    as_dict,
    as_integer,
    as_list,
    as_name,
    as_number,
    as_text,
    as_time,
    category_in,
    content_name,
    dig,
    facets_in,
)

_NEWEST_VERSION = 2
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_LIMITS = {"working": "time", "max_tokens": "token", "model_length": "context"}
_UNFINISHED = {"started": "has not finished", "cancelled": "was cancelled", "error": "failed"}
_ATTACHMENT = "attachment://"
_MEDIA = ("image", "audio", "video", "document")
_LOG_INDEX = re.compile(rb'\s*\{\s*(\}|"[^"]*\.(eval|json)"\s*:\s*\{)')
_PRIVATE_ARGUMENT = re.compile("key|secret|passw|auth|token$|url", re.IGNORECASE)
_LONGEST_ARGUMENT = 40
# A provider's error quotes the whole request, headers included, ahead of the cause.
_QUOTED_REQUEST = re.compile(r"\A(\w+\(.)\\nRequest\b.*?\\n\}\\n\\n", re.DOTALL)


def _recognises(source: Source) -> bool:
    if not is_zip(source):
        return is_header(source.first)
    if source.suffix == ".eval":
        return True
    try:
        with open_archive(source) as archive:
            return bool(archive.header())
    except UnreadableError:
        return False


def _passes_over(source: Source) -> bool:
    if source.path.name in ("logs.json", "listing.json"):
        return _LOG_INDEX.match(source.head) is not None
    return source.path.name in ("eval-set.json", ".eval-set-id")


def _read(source: Source) -> Iterator[Rollout]:
    if is_zip(source):
        with open_archive(source) as archive:
            log = _Log(source, archive.header(), [int(own) for own, _ in archive.twins])
            yield from log.rollouts(archive.samples(source))
    else:
        if source.document is not source.first:
            raise UnreadableError("several Inspect AI logs in one file; save each on its own")
        samples = as_list(source.first.get("samples"))
        log = _Log(source, source.first, [dig(sample, "id") for sample in samples])
        yield from log.rollouts((str(n), sample) for n, sample in enumerate(samples, 1))


class _Log:
    def __init__(self, source: Source, header: dict[str, Any], ids: list[Any]) -> None:
        self.source = source
        self.header = header
        self.spec = header["eval"]
        self.env = _suite_name(self.spec)
        self.model = as_text(self.spec["model"])
        self.entry = _headline_entry(as_dict(header.get("results")))
        self.scorer = as_text(
            self.entry.get("scorer")
            or self.entry.get("name")
            or dig(self.spec, "scorers", 0, "name")
        )
        self.key = as_text(self.entry.get("name"))
        """Which part of a score counts, where the score is an object."""
        self.is_part_a_guess = False
        self.remarks: Counter[str] = Counter()
        self.settings = settings_of(header)
        listed = as_list(dig(self.spec, "dataset", "sample_ids"))
        self.numbered = {str(own) for own in (*ids, *listed) if type(own) is int}
        self.is_shuffled = dig(self.spec, "dataset", "shuffled") is True
        self.questions: dict[str, str] = {}

    def rollouts(self, samples: Iterable[Record]) -> Iterator[Rollout]:
        source = self.source
        if replacement := replacement_of(source):
            source.warn(f"left out: {source.scan.name_of(replacement)} is the same run, and counts")
            return
        count, highest = 0, 0.0
        for rollout in source.convert(samples, self._rollout):
            count += 1
            highest = max(highest, rollout.score or 0)
            yield rollout
        self._warn(count)
        if count:
            self._add_headline(highest)

    def _warn(self, count: int) -> None:
        warn = self.source.warn
        if (as_number(self.header["version"]) or 0) > _NEWEST_VERSION:
            warn(f"log version {self.header['version']} is newer than those that rollscope knows")
        if ending := _UNFINISHED.get(str(self.header.get("status", "started"))):
            cause = (as_text(dig(self.header, "error", "message")) or "").partition("\n")[0]
            why = f" ({cause[:200]})" if cause else ""
            self.source.doubt(f"the run {ending}{why}; samples logged: {count}")
        elif not count:
            warn("the log holds no samples")
        for remark, samples in self.remarks.items():
            warn(f"{samples} of {count} samples {remark}")

    def _add_headline(self, highest_score: float) -> None:
        metrics = as_dict(self.entry.get("metrics"))
        chosen = as_text(dig(self.header, "results", "headline", "metric"))
        for name in (chosen, *metrics):
            value = as_number(dig(metrics, name or "", "value"))
            if name in ("accuracy", "mean") and value is not None:
                reducer = as_text(self.entry.get("reducer"))
                method = f"epochs reduced by {reducer}" if reducer not in (None, "mean") else None
                if value > 1 >= highest_score:
                    method = "stored as a percentage"
                headline = Headline(run=self.source.run, name=name, value=value, method=method)
                self.source.headlines.append(headline)
                return

    def _rollout(self, sample: dict[str, Any]) -> Rollout:
        task = as_name(sample["id"])
        if task is None:
            raise UnreadableError("the sample has no id")
        scores = as_dict(sample.get("scores"))
        if not scores and sample.get("score"):
            scores = {self.scorer or "score": sample["score"]}
        self.scorer = self.scorer or next(iter(scores), None)
        main = as_dict(scores.get(self.scorer or "") or scores.get(self.key or ""))
        if scores and not main:
            self.remarks[f"have no score from {self.scorer}, and count as unscored"] += 1
        messages = _messages(sample)
        metadata = facets_in(sample.get("metadata"))
        if retries := as_list(sample.get("error_retries")):
            metadata["error_retries"] = len(retries)
        if sample.get("invalidation"):
            metadata["invalidated"] = True
            self.remarks["were invalidated but still count (meta.invalidated=true)"] += 1
        usage = usage_of(sample, self.model, as_dict(self.spec.get("model_roles")))
        collides = isinstance(sample["id"], str) and task in self.numbered
        return Rollout(
            task=encode(task) if collides else task,
            env=self.env,
            model=self.model,
            mode=as_text(self.spec.get("solver")),
            category=category_in(sample.get("metadata")) or self.env,
            rollout=as_integer(sample.get("epoch")),
            score=self._score(main.get("value")),
            components=_components(scores),
            expected=_target(sample.get("target")),
            answer=_answer(main, sample, messages),
            messages=messages,
            error=_error(sample.get("error")),
            limit=_limit(sample),
            latency_s=as_number(sample.get("total_time")),
            cost_usd=usage.cost_usd,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            started_at=as_time(sample.get("started_at")),
            metadata=metadata,
            trial_id=as_text(sample.get("uuid")),
            first_names={"task": task} if collides else {},
            other_name=self._other_name(task, sample),
            settings=self.settings,
        )

    def _other_name(self, task: str, sample: dict[str, Any]) -> str | None:
        """A name by content for a shuffled sample, whose id is only its position."""
        if not (self.is_shuffled and type(sample["id"]) is int):
            return None
        name = _question_name(sample)
        if self.questions.setdefault(name, task) != task:
            self.remarks["have the input and target of another, and only a position for an id"] += 1
        return name

    def _score(self, value: Any) -> float | None:
        if isinstance(value, dict):
            if self.key in (None, self.scorer) and self.key not in value:
                self._choose_part(value)
            if self.is_part_a_guess:
                self.remarks[f"are scored by {self.key}, the first part of their score"] += 1
            value = value.get(self.key, value)
        score = _to_number(value)
        if score is None and value is not None:
            remark = "have a score that is no number or grade: unscored here, 0 in Inspect's means"
            self.remarks[remark] += 1
        return score

    def _choose_part(self, value: dict[str, Any]) -> None:
        """Choose the part of a score that counts: the one named like a metric, or the first."""
        chosen = as_text(dig(self.header, "results", "headline", "metric"))
        names = (chosen, *as_dict(self.entry.get("metrics")))
        named = next((name for name in names if name in value), None)
        self.key = named or next(iter(value), None)
        self.is_part_a_guess = named is None


def _question_name(sample: dict[str, Any]) -> str:
    """A name for a sample's question that survives new message ids and shuffled choices."""
    given = sample.get("input")
    if _ATTACHMENT in encode(given):
        given = _with_attachments(given, as_dict(expand(sample.get("attachments"))))
    contents = [dig(item, "content") for item in given] if isinstance(given, list) else [given]
    media = [dig(part, kind) for it in contents for part in as_list(it) for kind in _MEDIA]
    choices = [as_text(choice) or "" for choice in as_list(sample.get("choices"))]
    lettered = dict(zip(ascii_uppercase, choices, strict=False))
    targets = [as_text(it) or "" for it in as_list(sample.get("target")) or [sample.get("target")]]
    return content_name(
        [
            list(map(text_of, contents)),
            list(filter(None, media)),
            sorted(choices),
            sorted(lettered.get(target, target) for target in targets),
        ]
    )


def _suite_name(spec: dict[str, Any]) -> str | None:
    """The task's name with the arguments given to it, since they may pick other samples."""
    given = spec.get("task_args_passed")
    arguments = as_dict(spec.get("task_args") if given is None else given)
    shown = []
    for name, value in sorted(arguments.items()):
        text = as_text(value) or ""
        is_plain = len(text) <= _LONGEST_ARGUMENT and not _PRIVATE_ARGUMENT.search(name)
        shown.append(f"{name}={text if is_plain else content_name(value)}")
    return f"{spec['task']}({', '.join(shown)})" if shown else as_text(spec["task"])


def _headline_entry(results: dict[str, Any]) -> dict[str, Any]:
    entries = [as_dict(entry) for entry in as_list(results.get("scores"))]
    if not entries and results.get("scorer"):
        return {"metrics": results.get("metrics")} | as_dict(results["scorer"])
    chosen = as_dict(results.get("headline"))
    names = {"scorer": "scorer", "score": "name", "reducer": "reducer"}
    wanted = {field: chosen[key] for key, field in names.items() if chosen.get(key)}
    fitting = [e for e in entries if all(e.get(field) == name for field, name in wanted.items())]
    return next(iter(fitting or entries), {})


def _to_number(value: Any) -> float | None:
    if isinstance(value, str):
        return _GRADES.get(value, _WORDS.get(value.lower(), as_number(value)))
    return as_number(value)


def _components(scores: dict[str, Any]) -> list[Component]:
    components = []
    for scorer, score in scores.items():
        value = dig(score, "value")
        explanation = as_text(dig(score, "explanation") or dig(score, "reason"))
        is_split = isinstance(value, dict)
        parts = {f"{scorer}.{key}": value[key] for key in value} if is_split else {scorer: value}
        for name, part in parts.items():
            number = _to_number(part)
            unmapped = f"Value: {as_text(part)}" if number is None and part is not None else None
            text = "\n".join(filter(None, (unmapped, explanation))) or None
            components.append(Component(name, number, explanation=text))
            explanation = None  # the parts share it
    return components


def _messages(sample: dict[str, Any]) -> list[Message]:
    items = sample.get("messages") or sample.get("input")
    if _ATTACHMENT in encode(items):
        attachments = expand(sample.get("attachments")) or dig(sample, "transcript", "content")
        items = _with_attachments(items, as_dict(attachments))
    messages = to_messages(items)
    if not any(message.role == "assistant" for message in messages):
        messages += to_messages(dig(sample, "output", "choices", 0, "message"), "assistant")
    for message in messages:
        if message.role == "tool":
            message.is_error = bool(message.is_error)
    return messages


def _with_attachments(value: Any, attachments: dict[str, Any]) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, list):
        return [_with_attachments(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _with_attachments(item, attachments) for key, item in value.items()}
    return value


def _target(target: Any) -> Any:
    if isinstance(target, list) and len(target) > 1:
        return target
    return as_text(dig(target, 0) if isinstance(target, list) else target)


def _answer(score: dict[str, Any], sample: dict[str, Any], messages: list[Message]) -> str | None:
    answer = as_text(score.get("answer")) or as_text(dig(sample, "output", "completion"))
    last = next((m.content for m in reversed(messages) if m.role == "assistant"), None)
    return None if answer == last else answer


def _error(error: Any) -> str | None:
    text = as_text(dig(error, "message") or error or None)
    if text and text.startswith("CancelledError"):
        return "CancelledError: the run was stopped before this sample finished"
    return text and _QUOTED_REQUEST.sub(r"\1", text)


def _limit(sample: dict[str, Any]) -> str | None:
    if kind := as_text(dig(sample, "limit", "type")):
        return _LIMITS.get(kind, kind)
    return _LIMITS.get(str(dig(sample, "output", "choices", 0, "stop_reason")))


READER = Reader("inspect", _recognises, _read, _passes_over)
