"""tau2-bench results: one file, or `results.json` beside a folder of simulations."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from ..locations import is_file
from ..rollout import Component, Rollout
from .messages import to_messages
from .neighbours import files_named, question
from .settings import settings_in
from .source import Reader, Scan, Source, explain, read_document
from .streams import raise_if_passing
from .tau2_criteria import Tasks, expected_calls, other_checks
from .tau_actions import (
    category_of,
    is_full_reward,
    scenario_message,
    warn_of_uneven_trials,
    with_actions,
)
from .values import as_dict, as_integer, as_list, as_number, as_text, as_time, dig, total

_SIMULATIONS = "simulations"
_HEADER = "results.json"
_DISCARDED = "hallucination_discarded"
_NORMAL_ENDS = (None, "user_stop", "agent_stop")
_LIMITS = {
    "max_steps": "turn",
    "timeout": "time",
    "context_window_exceeded": "token",
    "too_many_errors": "tool error",
}
_LEFT_OUT = "infrastructure_error"
_TELECOM_ID = re.compile(r"\[(?P<issue>[^\]]+)\].*?(?:\[PERSONA:(?P<persona>[^\]]*)\])?$")


def _is_header(document: Any) -> bool:
    return as_dict(dig(document, "info")).keys() >= {"agent_info", "environment_info"}


def _is_simulation(source: Source) -> bool:
    keys = {"task_id", "termination_reason", "reward_info"}
    return source.path.parent.name == _SIMULATIONS and source.first.keys() >= keys


def _recognises(source: Source) -> bool:
    return _is_header(source.first) or _is_simulation(source)


def _is_discarded(source: Source) -> bool:
    """Whether a file has simulations that tau2-bench discarded and the user did not ask for."""
    folders = source.scan.name_of(source.path).split("/")[:-1]
    return _DISCARDED in folders and not source.named


def _read(source: Source) -> Iterator[Rollout]:
    if _is_discarded(source):
        count = len(as_list(source.first.get(_SIMULATIONS))) if _is_header(source.first) else 1
        source.warn(
            f"left out: simulations that tau2-bench discarded, as the user hallucinated ({count}); "
            "open this file to see them"
        )
        return
    if not _is_header(source.first):
        yield from _read_simulation(source)
        return
    for _, document in source.records():
        run = _Run(source.run, as_dict(document))
        listed = enumerate(as_list(dig(document, _SIMULATIONS)), 1)
        rollouts = list(source.convert(((str(n), one) for n, one in listed), run.rollout))
        warn_of_uneven_trials(source, (rollout.task for rollout in rollouts))
        if not rollouts and source.path.name == _HEADER:
            rollouts = _simulations_outside_the_scan(source, run)
        elif not rollouts and not source.problems:
            source.warn("a tau2-bench run with no simulations")
        yield from rollouts


def _read_simulation(source: Source) -> Iterator[Rollout]:
    """The rollout of one file in `simulations/`. Each is a source, so a new one is read alone."""
    path = source.path.parent.parent / _HEADER
    header = source.ask([files_named(path.parent, _HEADER)], _header_at, str(path))
    if isinstance(header, str):
        raise UnreadableError(header)
    name = source.neighbour(path).run
    run = source.scan.once(("tau2-bench", path), lambda: _Run(name, header))
    yield from source.convert([("", source.first)], run.rollout)


@question
def _header_at(_: Scan, file: str) -> dict[str, Any] | str:
    """A run's header without its growing index of simulations, or else why there is none."""
    try:
        header = as_dict(read_document(Path(file))) if is_file(Path(file)) else {}
    except (UnreadableError, OSError) as error:
        raise_if_passing(error)
        return f"its ../{_HEADER} could not be read: {explain(error)}"
    if not _is_header(header):
        return f"a tau2-bench simulation without its ../{_HEADER}"
    return {key: header.get(key) for key in ("info", "tasks")}


def _simulations_outside_the_scan(source: Source, run: "_Run") -> list[Rollout]:
    files = source.listing(source.path.parent / _SIMULATIONS, "*.json")
    if (indexed := len(as_list(source.first.get("simulation_index")))) > len(files):
        source.doubt(f"{indexed} simulations are listed, but {_SIMULATIONS}/ holds {len(files)}")
    rollouts: list[Rollout] = []
    for path in files:
        if not source.is_opened_with(path):
            place = f"{_SIMULATIONS}/{source.scan.name_of(Path(path.name))}"
            try:
                record = (place, read_document(source.companion(path)))
            except (UnreadableError, OSError) as error:
                raise_if_passing(error)
                source.skip(place, explain(error))
            else:
                rollouts += source.convert([record], run.rollout)
    return rollouts


class _Run:
    def __init__(self, name: str, header: dict[str, Any]) -> None:
        self.name = name
        self.info = as_dict(header.get("info"))
        self.tasks = Tasks(as_list(header.get("tasks")))
        self.settings = _settings(self.info)

    def rollout(self, simulation: dict[str, Any]) -> Rollout:
        name = as_text(simulation.get("task_id"))
        if name is None:
            raise UnreadableError("not a simulation: it has no task_id")
        info, grades = self.info, as_dict(simulation.get("reward_info"))
        task = self.tasks.graded_as(name, grades)
        criteria = as_dict(task.get("evaluation_criteria"))
        ending = as_text(simulation.get("termination_reason"))
        score = None if ending == _LEFT_OUT else as_number(grades.get("reward"))
        written = as_list(simulation.get("messages") or simulation.get("ticks"))
        messages = to_messages(written)
        policy = simulation.get("policy") or dig(info, "environment_info", "policy")
        usages = [
            dig(turn, "usage")
            for turn in (dig(item, "agent_chunk") or item for item in written)
            if dig(turn, "role") == "assistant"
        ]
        telecom = _TELECOM_ID.match(name)
        trial = as_integer(simulation.get("trial"))
        actions = expected_calls(criteria, grades)
        checks = with_actions(actions, messages, other_checks(criteria, grades))
        facets = {
            "termination_reason": ending,
            "user_model": as_text(dig(info, "user_info", "llm")),
            "user_cost_usd": as_number(simulation.get("user_cost")),
            "seed": as_integer(simulation.get("seed")),
            "git_commit": as_text(info.get("git_commit")),
        }
        return Rollout(
            task=name,
            env=as_text(dig(info, "environment_info", "domain_name")),
            model=as_text(
                dig(info, "audio_native_config", "model") or dig(info, "agent_info", "llm")
            ),
            mode=as_text(dig(info, "agent_info", "implementation")),
            run=self.name,
            category=telecom["issue"] if telecom else category_of(actions) if criteria else None,
            subcategory=telecom["persona"] if telecom and telecom["persona"] != "None" else None,
            rollout=None if trial is None else trial + 1,
            score=score,
            status="passed" if is_full_reward(score) else None,
            components=[
                Component(part, as_number(value), explanation=_explanation(part, grades))
                for part, value in as_dict(grades.get("reward_breakdown")).items()
            ],
            checks=checks,
            messages=scenario_message(_scenario(task)) + to_messages(policy, "system") + messages,
            error=_error(ending, simulation),
            limit=_LIMITS.get(ending or ""),
            latency_s=as_number(simulation.get("duration")),
            cost_usd=as_number(simulation.get("agent_cost")) or None,  # 0 for an unpriced model
            input_tokens=as_integer(total(dig(usage, "prompt_tokens") for usage in usages)),
            output_tokens=as_integer(total(dig(usage, "completion_tokens") for usage in usages)),
            started_at=as_time(simulation.get("start_time")),
            metadata={key: value for key, value in facets.items() if value is not None},
            trial_id=as_text(simulation.get("id")) if _is_uuid(simulation.get("id")) else None,
            settings=self.settings,
        )


def _settings(info: dict[str, Any]) -> dict[str, str]:
    user = as_dict(info.get("user_info"))
    return (
        settings_in(dig(info, "agent_info", "llm_args"))
        | settings_in(user.get("llm_args"), "user")
        | settings_in({"model": user.get("llm"), "kind": user.get("implementation")}, "user")
        | settings_in({key: info.get(key) for key in ("max_steps", "max_errors")})
    )


def _is_uuid(value: Any) -> bool:
    """Whether an id is a UUID. Converted submissions may use numbers, which repeat across runs."""
    return isinstance(value, str) and re.fullmatch(r"[0-9a-f-]{32,36}", value) is not None


def _error(ending: str | None, simulation: dict[str, Any]) -> str | None:
    if ending in _NORMAL_ENDS or ending in _LIMITS:
        return None
    detail = as_text(dig(simulation, "info", "error"))
    return f"{ending}: {detail}" if detail else ending


def _scenario(task: dict[str, Any]) -> str:
    instructions = dig(task, "user_scenario", "instructions")
    parts = {
        "purpose": dig(task, "description", "purpose"),
        "persona": dig(task, "user_scenario", "persona"),
        **(instructions if isinstance(instructions, dict) else {"instructions": instructions}),
        "ticket": task.get("ticket"),
    }
    return "\n".join(
        f"{key.replace('_', ' ').capitalize()}: {as_text(value)}"
        for key, value in parts.items()
        if value and key != "domain"
    )


def _explanation(part: str, grades: dict[str, Any]) -> str | None:
    key = {"COMMUNICATE": "communicate_checks", "NL_ASSERTION": "nl_assertions"}.get(part)
    unmet = [entry for entry in as_list(grades.get(key or "")) if dig(entry, "met") is False]
    return "\n".join(filter(None, (as_text(entry.get("justification")) for entry in unmet))) or None


READER = Reader("tau2-bench", _recognises, _read)
