"""verifiers' results.jsonl with its metadata.json, in each layout up to 0.3.1."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ..errors import UnreadableError
from ..file_notes import Headline
from ..locations import is_file
from ..rollout import Component, Rollout
from .messages import to_messages
from .settings import settings_in
from .source import Reader, Record, Source
from .streams import raise_if_passing
from .values import (
    as_dict,
    as_integer,
    as_name,
    as_number,
    as_text,
    as_time,
    category_in,
    content_name,
    dig,
    facets_in,
    is_counter,
    total,
)

_CORE = {"prompt", "completion", "reward"}
_TELLING = {"is_completed", "stop_condition", "token_usage", "generation_ms"}
_NOT_METRICS = {"id", "example_id", "reward", "answer", "task", "error"}
_LIMITS = {
    "turn": "turn", "token": "token", "too_long": "context", "context": "context",
    "timeout": "time", "timed_out": "time",
}  # fmt: skip
_ROUNDING = 1e-3
_ROWS_COMPARED = 256


def limit_in(stop_condition: Any) -> str | None:
    stop = as_text(stop_condition) or ""
    if stop.startswith("max_") or any(word in stop for word in ("too_long", "context", "time")):
        return next((limit for word, limit in _LIMITS.items() if word in stop), None)
    return None


def _describes_run(source: Source) -> bool:
    return "rollouts_per_example" in source.first and "model" in source.first


def _is_validation(source: Source) -> bool:
    return source.stem == "results" and {"valid", "reason", "mode"} <= source.first.keys()


def _recognises(source: Source) -> bool:
    keys = source.first.keys()
    if not keys >= _CORE:
        return _is_validation(source)
    if source.stem == "results":
        metadata = source.neighbour(source.companion(source.path.with_name("metadata.json")))
        try:
            if is_file(metadata.path) and _describes_run(metadata):
                return True
        except (UnreadableError, OSError) as error:
            raise_if_passing(error)
            return True
    if "model" in keys:
        return False
    if "example_id" in keys:
        return not _TELLING.isdisjoint(keys)
    return source.stem == "results" and {"id", "task"} <= keys


def _passes_over(source: Source) -> bool:
    if source.path.name != "metadata.json":
        return False
    results = source.path.with_name("results.jsonl")
    return b'"rollouts_per_example"' in source.head or source.finds_any_form(results)


def _read(source: Source) -> Iterator[Rollout]:
    if _is_validation(source):
        raise UnreadableError("written by vf-validate, which checks tasks and holds no rollouts")
    run = _Run(source)
    records = source.records()
    if "example_id" not in source.first:
        records = _with_example_ids(source, records, as_integer(run.facts.get("num_examples")))
    opening = list(islice(records, _ROWS_COMPARED))
    run.has_unsteady_ids |= _share_a_prompt(as_dict(row) for _, row in opening)
    yield from source.convert(chain(opening, records), run.rollout)
    run.finish()


def _share_a_prompt(rows: Iterable[dict[str, Any]]) -> bool:
    """Whether some tasks have one prompt and differ only in their hidden answer, as games do."""
    prompted = (row for row in rows if row.get("prompt"))
    questions = {(as_text(row["prompt"]), as_text(row.get("answer"))) for row in prompted}
    return len(questions) > len({prompt for prompt, _ in questions})


def _with_example_ids(
    source: Source, records: Iterable[Record], examples: int | None
) -> Iterator[Record]:
    """The records, each given an `example_id`.

    Up to 0.1.5 `id` counts blocks of rows, while the rows cycle through the problems.
    """
    records = list(records)
    rows = [(int(place) - 1, row) for place, row in records if isinstance(row, dict)]
    problems = [content_name([row.get(k) for k in ("prompt", "answer", "info")]) for _, row in rows]
    stored = [as_text(row.get("id")) for _, row in rows]
    cycle = len(set(stored))  # num_examples may be -1, or more than the dataset holds
    for ids in (stored, [number % cycle for number, _ in rows]):
        if None not in ids and len(set(zip(ids, problems, strict=True))) == len(set(ids)):
            break
    else:
        order = {problem: number for number, problem in enumerate(dict.fromkeys(problems))}
        ids = [order[problem] for problem in problems]
        if len(order) != examples:
            source.warn("the rows have no sound ids, so tasks are told apart by prompt and answer")
    for (_, row), example in zip(rows, ids, strict=True):
        row["example_id"] = example
    return iter(records)


class _Run:
    def __init__(self, source: Source) -> None:
        self.source = source
        folder = source.path.parent
        self.facts = facts = as_dict(source.companion_json(folder / "metadata.json"))
        self.name = source.scan.name_of(folder) if source.stem == "results" else source.run
        self.env = as_text(facts.get("env_id") or facts.get("env"))
        self.model = as_text(facts.get("model"))
        self.from_path: tuple[str, ...] = ()
        if not facts:
            source.warn("there is no metadata.json to name the model and the environment")
            env, _, model = source.scan.name_of(folder.parent).rpartition("/")[2].partition("--")
            if model:
                self.env, self.model = env, model.replace("--", "/")
                self.from_path = ("env", "model")
        self.started_at = as_time(f"{facts.get('date')}T{facts.get('time')}")
        averaged = {key.removeprefix("avg_") for key in facts if key.startswith("avg_")}
        named = as_dict(facts["avg_metrics"]).keys() if "avg_metrics" in facts else averaged
        self.metric_names = named - _NOT_METRICS
        self.rewards: list[float | None] = []
        self.has_errors = False
        older = {key: facts.get(key) for key in ("max_tokens", "temperature")}
        self.settings = (
            settings_in(older)
            | settings_in(facts.get("sampling_args"))
            | settings_in(facts.get("env_args"), "env")
        )
        arguments = as_dict(facts.get("env_args")).items()
        self.has_unsteady_ids = any(on and "shuffle" in name for name, on in arguments)
        """Whether another run may well have another question at the same position."""

    def rollout(self, row: dict[str, Any]) -> Rollout:
        task = as_name(row.get("example_id"))
        if task is None or not ("prompt" in row or "completion" in row):
            raise UnreadableError("not a rollout: it lacks example_id, or prompt and completion")
        error = _error(row.get("error"))
        reward = as_number(row.get("reward"))
        metrics = self._metrics(row)
        subset = as_text(row.get("task")) if isinstance(row.get("task"), str) else None
        metadata = facets_in(row.get("info")) | facets_in(
            {name: value for name, value in metrics.items() if is_counter(name)}
            | {"stop_condition": row.get("stop_condition")}
            | {"stored_reward": reward if error else None}
        )
        prompt = to_messages(row.get("prompt"))
        asked = [message.content for message in prompt if message.role == "user"]
        expected = as_text(row.get("answer"))
        rollout = Rollout(
            task=task,
            env=self.env,
            model=self.model,
            run=self.name,
            category=category_in(row.get("info"))
            or (category_in({"category": subset}) if subset != "default" else None)
            or self.env,
            score=None if error else reward,
            components=[
                Component(name, None if error else as_number(value))
                for name, value in metrics.items()
                if not is_counter(name)
            ],
            expected=expected,
            messages=prompt + to_messages(row.get("completion"), "assistant"),
            error=error,
            limit=limit_in(row.get("stop_condition"))
            or ("token" if row.get("is_truncated") is True else None),
            latency_s=_seconds(row),
            input_tokens=as_integer(dig(row, "token_usage", "input_tokens")),
            output_tokens=as_integer(dig(row, "token_usage", "output_tokens")),
            started_at=as_time(dig(row, "timing", "start_time") or None) or self.started_at,
            metadata=metadata,
            from_path=self.from_path,
            other_name=content_name([asked, expected]) if self.has_unsteady_ids and asked else None,
            settings=self.settings,
        )
        self.rewards.append(reward)
        self.has_errors |= error is not None
        return rollout

    def _metrics(self, row: dict[str, Any]) -> dict[str, Any]:
        if isinstance(row.get("metrics"), dict):
            return row["metrics"]
        if self.metric_names:
            return {name: value for name, value in row.items() if name in self.metric_names}
        return {
            name: value
            for name, value in row.items()
            if type(value) in (int, float) and name not in _NOT_METRICS and name[-3:] != "_ms"
        }

    def finish(self) -> None:
        source, count = self.source, len(self.rewards)
        sizes = [
            as_integer(self.facts.get(key)) for key in ("num_examples", "rollouts_per_example")
        ]
        planned = math.prod(max(size or 0, 0) for size in sizes)
        if count < planned:
            source.doubt(f"holds {count} of the {planned} rollouts that were planned")
        stored = as_number(self.facts.get("avg_reward"))
        if stored is None or not count:
            return
        method = "errored rollouts count with their reward" if self.has_errors else None
        source.headlines.append(
            Headline(run=self.name, name="avg_reward", value=stored, method=method)
        )
        if count >= planned and None not in self.rewards:
            mean = total(reward / count for reward in self.rewards if reward) or 0
            if abs(mean - stored) > _ROUNDING:
                source.warn(f"avg_reward is stored as {stored:.6g}, but the rows give {mean:.6g}")


def _error(error: Any) -> str | None:
    return as_text(dig(error, "error_chain_repr") or dig(error, "error") or error or None)


def _seconds(row: dict[str, Any]) -> float | None:
    timing = as_dict(row.get("timing")) or row
    milliseconds = as_number(timing.get("total_ms"))
    if milliseconds is None:
        return as_number(dig(row, "timing", "total")) or None
    # A generation time of zero means that the clock was not running.
    return milliseconds / 1000 if milliseconds and timing.get("generation_ms") != 0 else None


READER = Reader("verifiers", _recognises, _read, _passes_over)
