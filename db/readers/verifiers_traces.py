"""verifiers' traces.jsonl: a trace a line in 0.2, an episode of traces a line from 0.3."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from ..jsontext import encode
from ..locations import is_file, read_whole
from ..rollout import Component, Rollout
from .messages import text_of, to_messages
from .settings import settings_in
from .source import Reader, Source
from .streams import raise_if_passing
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
    total,
)
from .verifiers_results import limit_in

_EXPECTED_KEYS = ("answer", "expected_answer", "expected", "target", "ground_truth")
_NOT_FACETS = {"prompt", "system_prompt", "artifact_max_bytes", "image", "workdir", *_EXPECTED_KEYS}
_LONGEST_KEY = 40
_NOT_THE_QUESTION = {
    "idx", "system_prompt", "timeout", "resources", "workdir", "skills", "artifacts",
    "artifact_max_bytes", "network_allow", "network_block",
}  # fmt: skip
_LIMITS = ("max_turns", "max_input_tokens", "max_output_tokens", "max_total_tokens")


def _recognises(source: Source) -> bool:
    line = source.first
    if isinstance(line.get("traces"), list):
        return "ok" in line or "env" in line or "nodes" in as_dict(dig(line, "traces", 0))
    return isinstance(line.get("nodes"), list) and isinstance(line.get("task"), dict)


def _passes_over(source: Source) -> bool:
    path = source.path
    if path.name in ("config.toml", "eval.log"):
        return source.finds_any_form(path.with_name("traces.jsonl"))
    nearby = (folder for folder in path.parents[:3] if folder.name in ("configs", "logs"))
    return any(source.finds_any_form(folder.with_name("traces.jsonl")) for folder in nearby)


def _read(source: Source) -> Iterator[Rollout]:
    run = _Run(source)
    # Resuming a run rewrites the file, so it is never read on from an offset.
    yield from source.convert(source.records(), run.rollouts)
    run.finish()


def _config(source: Source, folder: Path) -> dict[str, Any]:
    if resolved := source.companion_json(folder / "configs" / "resolved" / "eval.json"):
        return as_dict(resolved)
    path = source.companion(folder / "config.toml")
    try:
        return tomllib.loads(read_whole(path).decode("utf-8-sig")) if is_file(path) else {}
    except (ValueError, OSError, RecursionError) as error:
        raise_if_passing(error)
        source.warn(f"config.toml could not be read: {error}")
        return {}


class _Run:
    def __init__(self, source: Source) -> None:
        self.source = source
        folder = source.path.parent
        self.config = config = _config(source, folder)
        self.name = source.scan.name_of(folder) if source.stem == "traces" else source.run
        self.env = dig(config, "taskset", "id") or dig(config, "env", "taskset", "id")
        self.harness = dig(config, "harness", "id") or dig(config, "env", "agent", "harness", "id")
        self.identities: dict[tuple[str | None, str], Any] = {}
        self.episodes: Counter[tuple[str | None, str]] = Counter()
        self.supporting = 0
        self.settings_by_agent: dict[str, dict[str, str]] = {}

    def rollouts(self, line: dict[str, Any]) -> list[Rollout]:
        if "traces" not in line and "nodes" not in line:
            raise UnreadableError("neither an episode nor a trace")
        episode = line if "traces" in line else {}
        traces = [as_dict(trace) for trace in as_list(line.get("traces"))] if episode else [line]
        graded = [trace for trace in traces if dig(trace, "agent", "trainable") is not False]
        self.supporting += len(traces) - len(graded or traces)
        named = episode.get("env")
        env = as_text((named.get("id") if isinstance(named, dict) else named) or self.env)
        task = as_dict(line.get("task") or dig(graded or traces, 0, "task"))
        name = self._task_name(env, task)
        self.episodes[env, name] += 1
        rollouts = [
            self._rollout(trace, episode, env, name, as_dict(task.get("data")) or task)
            for trace in graded or traces or [{"ok": False}]
        ]
        other_name = _other_name(task)
        for rollout in rollouts:
            rollout.other_name = other_name
        return rollouts

    def _settings(self, agent: dict[str, Any]) -> dict[str, str]:
        """The run's settings, overridden by the agent's own, which each trace repeats."""
        own = {key: agent.get(key) for key in ("sampling", "harness", *_LIMITS)}
        if (key := encode(own)) not in self.settings_by_agent:
            run = self.config
            taskset = run.get("taskset") or dig(run, "env", "taskset")
            settings = settings_in(taskset, "env") | settings_in(run.get("args"), "env")
            for part in (run, own):
                settings |= settings_in(part.get("sampling"))
                settings |= settings_in(part.get("harness"), "harness")
                settings |= settings_in({limit: part.get(limit) for limit in _LIMITS})
            self.settings_by_agent[key] = settings
        return self.settings_by_agent[key]

    def _task_name(self, env: str | None, task: dict[str, Any]) -> str:
        if not task:
            raise UnreadableError(f"no task is named{f' in {env}' if env else ''}")
        data = as_dict(task.get("data")) or task
        key = as_text(task.get("key"))
        if key and key != task.get("hash") and len(key) <= _LONGEST_KEY:
            return key
        identity = key or data.get("idx")
        mark = content_name(data if identity is None else identity)[:6]
        label = as_name(data.get("id"))
        if label is None and data.get("name"):
            # Names need not be unique.
            return f"{as_text(data['name'])} {mark}"
        label = label or as_name(data.get("idx")) or content_name(key or data)
        is_taken = self.identities.setdefault((env, label), identity) != identity
        return f"{label} {mark}" if is_taken else label

    def _rollout(
        self,
        trace: dict[str, Any],
        episode: dict[str, Any],
        env: str | None,
        task: str,
        data: dict[str, Any],
    ) -> Rollout:
        agent = as_dict(trace.get("agent"))
        config = as_dict(agent.get("config")) or agent
        role = as_text(agent.get("name")) if agent.get("name") != "agent" else None
        harness = as_text(dig(config, "harness", "id") or self.harness)
        nodes = [as_dict(node) for node in as_list(trace.get("nodes"))]
        calls = as_list(trace.get("calls")) or nodes
        usages = [as_dict(dig(call, "usage")) for call in calls]
        has_failed = not trace["ok"] if "ok" in trace else bool(trace.get("errors"))
        error = _last_error(trace) if has_failed else None
        has_failed = has_failed or _has_failed_itself(episode)
        if has_failed:
            error = error or _last_error(episode)
        rewards = as_dict(trace.get("rewards"))
        branches = len(nodes) - len({node.get("parent") for node in nodes} - {None})
        messages = to_messages([node.get("message") for node in _last_branch(nodes)])
        reply = _reply(trace, nodes)
        last = next((m.content for m in reversed(messages) if m.role == "assistant"), "")
        run = episode.get("run") or trace.get("run")
        return Rollout(
            task=task,
            env=env,
            model=as_text(config.get("model") or self.config.get("model")),
            mode=" ".join(filter(None, (harness, role))) or None,
            checkpoint=as_integer(dig(dig(run, "work") or run, "step")),
            run=self.name,
            category=category_in(data) or category_in(data.get("info")) or env,
            score=None if has_failed else _score(rewards),
            components=_components(rewards, trace),
            expected=next(filter(None, (as_text(data.get(key)) for key in _EXPECTED_KEYS)), None),
            answer=None if reply == last else reply,
            messages=messages,
            error=error or ("the trace failed, with no error recorded" if has_failed else None),
            limit="time" if episode.get("is_timeout") else _limit(trace, calls),
            latency_s=_seconds(as_dict(trace.get("timing"))),
            cost_usd=total(usage.get("cost") for usage in usages),
            input_tokens=_tokens(usages, "prompt_tokens", "cached_input_tokens"),
            output_tokens=_tokens(usages, "completion_tokens"),
            started_at=as_time(dig(trace, "timing", "start") or None),
            metadata=facets_in(
                {key: value for key, value in data.items() if key not in _NOT_FACETS}
                | as_dict(trace.get("metrics"))
                | {"stop_condition": trace.get("stop_condition")}
                | {"branches": branches if branches > 1 else None}
            ),
            trial_id=as_text(trace.get("id") or episode.get("id")),
            settings=self._settings(config),
        )

    def finish(self) -> None:
        if self.supporting:
            self.source.warn(f"traces of supporting agents are not counted: {self.supporting}")
        planned = as_integer(self.config.get("num_rollouts")) or 0
        if short := sum(count < planned for count in self.episodes.values()):
            self.source.doubt(f"tasks with fewer than the {planned} planned rollouts: {short}")


def _other_name(task: dict[str, Any]) -> str | None:
    """A name by content for a task named by its position, which its own hash covers too."""
    data, key = as_dict(task.get("data")) or task, as_text(task.get("key"))
    if key and key != task.get("hash"):
        return None if len(key) <= _LONGEST_KEY else content_name(key)
    if data.get("idx") is None or data.get("id") is not None or data.get("name"):
        return None
    question = {
        name: value
        for name, value in data.items()
        if name not in _NOT_THE_QUESTION and value not in (None, [], {})
    }
    telling = question if question.get("prompt") else key or question
    return content_name(telling) if telling else None


def _has_failed_itself(episode: dict[str, Any]) -> bool:
    """Whether an episode failed outside its traces, as in finalize(), before rewards were done."""
    if episode.get("ok") is not False:
        return False
    traces = as_list(episode.get("traces"))
    return bool(episode.get("errors")) or all(dig(trace, "ok") for trace in traces)


def _last_branch(nodes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The nodes from the root to the last one: the final version, where history was rewritten."""
    branch = []
    position = len(nodes) - 1 if nodes else None
    while position is not None:
        branch.append(nodes[position])
        parent = as_integer(written := nodes[position].get("parent"))
        if written is not None and (parent is None or not 0 <= parent < position):
            raise UnreadableError(f"the parent of node {position} is not an earlier node")
        position = parent
    return branch[::-1]


def _reply(trace: dict[str, Any], nodes: list[dict[str, Any]]) -> str:
    sampled = (
        text_of(dig(node, "message", "content"))
        for node in reversed(nodes)
        if node.get("sampled") and dig(node, "message", "role") == "assistant"
    )
    return text_of(trace.get("root_reply")) or next(sampled, "")


def _score(rewards: dict[str, Any]) -> float | None:
    """The weighted sum of the rewards that are not null; None if one of them is no number."""
    parts = [_weighted(reward) for reward in rewards.values() if reward is not None]
    return None if None in parts else total(parts)


def _weighted(reward: Any) -> float | None:
    if not isinstance(reward, dict):
        return as_number(reward)
    score, weight = as_number(reward.get("score")), as_number(reward.get("weight", 1))
    return None if score is None or weight is None else score * weight


def _components(rewards: dict[str, Any], trace: dict[str, Any]) -> list[Component]:
    components = [
        Component(name, as_number(reward.get("score") if isinstance(reward, dict) else reward))
        for name, reward in rewards.items()
    ]
    verdicts = [
        text_of(dig(call, "text") or dig(call, "response") or call)
        for call in as_list(dig(trace, "info", "judge_calls"))
    ]
    if verdicts:
        components.append(Component("judge calls", explanation="\n\n".join(verdicts)))
    return components


def _last_error(record: dict[str, Any]) -> str | None:
    error = dig(record, "errors", -1)
    parts = (as_text(dig(error, "type")), as_text(dig(error, "message")))
    return ": ".join(filter(None, parts)) or as_text(error)


def _limit(trace: dict[str, Any], calls: list[Any]) -> str | None:
    if trace.get("is_timeout"):
        return "time"
    endings = [reason for call in calls if (reason := dig(call, "finish_reason"))]
    is_cut_off = endings[-1:] == ["length"]
    return limit_in(trace.get("stop_condition")) or ("token" if is_cut_off else None)


def _seconds(timing: dict[str, Any]) -> float | None:
    span = as_dict(timing.get("agent") or timing.get("generation"))
    start, end = as_number(span.get("start")), as_number(span.get("end"))
    return end - start if start and end else None


def _tokens(usages: list[dict[str, Any]], *keys: str) -> int | None:
    return as_integer(total(usage.get(key) for usage in usages for key in keys))


READER = Reader("verifiers-traces", _recognises, _read, _passes_over)
