"""NeMo Gym rollout files, with the failures that are written beside them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from ..file_notes import Headline
from ..locations import is_file, size_of
from ..rollout import Component, Rollout
from .messages import first_reading, to_messages
from .source import Reader, Source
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
    is_counter,
)

_REQUEST = "responses_create_params"
_FAILURE = "_ng_failure_class"
_FAILURES = "_failures"
_SIDE_FILES = ("_materialized_inputs", "_reward_profiling", "_aggregate_metrics", "_agent_metrics")
_ID_KEYS = ("task_id", "instance_id", "problem_id", "uuid", "id")
_EXPECTED_KEYS = ("expected_answer", "answer", "expected_output")
_ANSWER_KEYS = ("extracted_answer", "model_patch", "predicted_output")
_JUDGE_KEYS = ("judge_text", "judge_output", "judge_feedback")
_NOT_FACETS = {"reward", "agent_run_time", *_ID_KEYS, *_EXPECTED_KEYS, *_ANSWER_KEYS, *_JUDGE_KEYS}
_PLACEHOLDER_MODELS = (None, "model", "default")
# A flag that is false when all is well, or a number that describes the task, is no score.
_NOT_A_SCORE = re.compile(
    "error|fail|time|mask|trunc|invalid|empty|exceed|skip|penalty|violat|difficulty|level|seed"
    "|weight|threshold|version|(^|_)(id|idx|index|max|min|use|label)(_|$)|^(expected|pass_rate)"
)

AttemptKey = tuple[str | None, int | None, int | None]
"""An agent, a task index and a rollout index."""


def _recognises(source: Source) -> bool:
    row = source.first
    return _FAILURE in row or (_REQUEST in row and "response" in row and "reward" in row)


def _passes_over(source: Source) -> bool:
    if source.stem.endswith(_FAILURES) and source.suffix == ".jsonl":
        return not source.head.strip()
    if source.stem.endswith(_SIDE_FILES) and source.suffix in (".json", ".jsonl"):
        marks = (b'"agent_ref"', b"_ng_", _REQUEST.encode(), b'/reward"')
        return any(mark in source.head for mark in marks)
    return False


def _read(source: Source) -> Iterator[Rollout]:
    if source.stem.endswith(_FAILURES):
        yield from _failures(source)
        return
    run = _Run(source, source.run)
    yield from source.convert(source.records(), run.rollout)
    failures = source.companion(_sibling(source, f"{source.stem}{_FAILURES}"))
    if not source.is_opened_with(failures) and is_file(failures) and size_of(failures):
        source.doubt(f"failed rollouts are in {source.scan.name_of(failures)}; open the folder")
    summary = source.companion_json(source.path.with_name(f"{source.stem}_aggregate_metrics.json"))
    for entry in as_list(summary):
        value = as_number(dig(entry, "key_metrics", "mean/reward"))
        if value is None:
            value = as_number(dig(entry, "agent_metrics", "mean/reward"))
        if value is not None:
            headline = Headline(run=run.name, mode=_agent(entry), name="mean/reward", value=value)
            source.headlines.append(headline)


def _sibling(source: Source, stem: str) -> Path:
    return source.path.with_name(stem + source.path.name[len(source.stem) :])


def _failures(source: Source) -> Iterator[Rollout]:
    """The last failure of each rollout that did not succeed when it was tried again."""
    stem = source.stem.removesuffix(_FAILURES) or source.stem
    main = source.neighbour(source.companion(_sibling(source, stem)))
    run = _Run(source, main.run)
    if main.path != source.path and is_file(main.path) and main.head.strip():
        for _ in main.convert(main.records(), run.rollout):
            pass  # only to learn the names of its tasks and models, and what succeeded
    succeeded = set(run.attempts)
    latest: dict[AttemptKey | str, Rollout] = {}
    for rollout in source.convert(source.records(), run.rollout):
        attempt = run.attempts[-1]
        if attempt[1] is None:
            latest[rollout.place] = rollout
        elif attempt not in succeeded:
            latest[attempt] = rollout
    yield from latest.values()


class _Run:
    def __init__(self, source: Source, name: str) -> None:
        folder = source.path.parent
        self.name = name
        self.env = source.scan.name_of(folder.parent if folder.name == "data" else folder)
        self.env = self.env.rpartition("/")[2] or None
        self.attempts: list[AttemptKey] = []
        self.models: dict[str | None, str] = {}
        self.tasks: dict[tuple[str | None, int], str] = {}
        self.contents: dict[str, str] = {}

    def rollout(self, row: dict[str, Any]) -> Rollout:
        if _FAILURE not in row and "response" not in row:
            raise UnreadableError("not a rollout: it has no response")
        request, response = as_dict(row.get(_REQUEST)), as_dict(row.get("response"))
        agent = _agent(row)
        index, repeat = (as_integer(row.get(f"_ng_{kind}_index")) for kind in ("task", "rollout"))
        nested = (
            as_dict(request.get("metadata"))
            | as_dict(row.get("metadata"))
            | as_dict(row.get("verifier_metadata"))
        )
        expected = _first(_EXPECTED_KEYS, row, nested)
        prompt = to_messages(request.get("input"))
        question = [it.content for it in first_reading(prompt) if it.role == "user"]
        content = content_name([question or request, expected])
        error = _error(row, response)
        score = None if row.get(_FAILURE) else as_number(row.get("reward"))
        components = _components(row) if score is not None else []
        shown = _NOT_FACETS | {component.name for component in components}
        rollout = Rollout(
            task=self._task(_first(_ID_KEYS, row, nested), agent, index, content),
            env=self.env,
            model=self._model(agent, response.get("model"), request.get("model")),
            mode=agent,
            run=self.name,
            category=category_in(row)
            or category_in(nested)
            or category_in({"category": row.get("source")})
            or self.env,
            rollout=None if repeat is None else repeat + 1,
            score=score,
            components=components,
            expected=expected,
            answer=_first(_ANSWER_KEYS, row),
            messages=to_messages(request.get("instructions"), "system")
            + prompt
            + to_messages(response.get("output"), "assistant"),
            error=error,
            limit=_limit(row, response),
            latency_s=as_number(row.get("agent_run_time")),
            input_tokens=as_integer(dig(response, "usage", "input_tokens")),
            output_tokens=as_integer(dig(response, "usage", "output_tokens")),
            started_at=as_time(response.get("created_at") or None),
            metadata={
                key: value
                for key, value in (facets_in(nested) | facets_in(row)).items()
                if key not in shown and not key.startswith("_ng_")
            },
            from_path=("env",),
        )
        self.attempts.append((agent, index, repeat))
        return rollout

    def _task(self, own_id: str | None, agent: str | None, index: int | None, content: str) -> str:
        """A task's name. An index is only a position in one input file, so content is added."""
        if index is not None and (agent, index) in self.tasks:
            return self.tasks[agent, index]
        name = own_id or (None if index is None else str(index))
        if name is None:
            name = content
        elif own_id is None or self.contents.setdefault(own_id, content) != content:
            name = f"{name}-{content[:6]}"
        if index is not None:
            self.tasks[agent, index] = name
        return name

    def _model(self, agent: str | None, *names: Any) -> str | None:
        for name in map(as_text, names):
            if name is not None and name not in _PLACEHOLDER_MODELS:
                self.models[agent] = name
                break
        return self.models.get(agent)


def _agent(row: Any) -> str | None:
    return as_text(dig(row, "agent_ref", "name"))


def _first(keys: tuple[str, ...], *places: dict[str, Any]) -> str | None:
    return next(filter(None, (as_name(place.get(key)) for place in places for key in keys)), None)


def _components(row: dict[str, Any]) -> list[Component]:
    scores = as_dict(row.get("reward_components")) or {
        key: value
        for key, value in row.items()
        if isinstance(value, int | float)
        and not (key in _NOT_FACETS or key.startswith("_"))
        and not (is_counter(key) or _NOT_A_SCORE.search(key))
    }
    components = [Component(name, as_number(value)) for name, value in scores.items()]
    if verdict := _first(_JUDGE_KEYS, row):
        judge = next((part for part in components if part.name.startswith("judge")), None)
        if judge is None:
            components.append(judge := Component("judge"))
        judge.explanation = verdict
    return components


def _error(row: dict[str, Any], response: dict[str, Any]) -> str | None:
    error = row.get("_ng_failure_judge_error") or response.get("error")
    if row.get(_FAILURE):
        error = error or row.get("error") or row.get("_ng_failure_message")
    parts = (as_text(row.get(_FAILURE)), as_text(dig(error, "message") or error or None))
    return ": ".join(filter(None, parts)) or None


def _limit(row: dict[str, Any], response: dict[str, Any]) -> str | None:
    if row.get("agent_timed_out") is True:
        return "time"
    return "token" if dig(response, "incomplete_details", "reason") == "max_output_tokens" else None


READER = Reader("nemo-gym", _recognises, _read, _passes_over)
