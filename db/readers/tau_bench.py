"""tau-bench result files: one array of episodes, with the model only in the file's name."""

import re
from collections.abc import Iterator
from typing import Any

from ..errors import UnreadableError
from ..jsontext import decode_or, encode
from ..rollout import Component, ExpectedCall, Rollout, ToolCall
from .messages import lift_text_calls, text_of, to_messages
from .source import Reader, Source
from .tau_actions import (
    category_of,
    is_full_reward,
    said_check,
    scenario_message,
    state_check,
    warn_of_uneven_trials,
    with_actions,
)
from .values import as_dict, as_integer, as_list, as_name, as_number, as_text, content_name, dig

_DEFAULT_NAME = re.compile(
    r"(?:(?P<strategy>tool-calling|act|react|few-shot)-)?(?P<model>.+?)-\d+(?:\.\d+)?_range_"
)
_DOMAIN = re.compile("airline|retail", re.IGNORECASE)
_DOMAIN_SUFFIX = re.compile(r"[-_](airline|retail)$", re.IGNORECASE)
_POLICY_OPENING = 300
_SPEECH = "respond"
_RESULT = "API output:"


def _recognises(source: Source) -> bool:
    return source.first.keys() >= {"task_id", "reward", "info", "traj"}


def _read(source: Source) -> Iterator[Rollout]:
    records = list(source.records())
    run = _Run(source, [row for _, row in records])
    rollouts = list(source.convert(records, run.rollout))
    warn_of_uneven_trials(source, (rollout.task for rollout in rollouts))
    yield from rollouts


class _Run:
    def __init__(self, source: Source, rows: list[Any]) -> None:
        named = _DEFAULT_NAME.match(source.stem)
        self.model = named["model"] if named else _DOMAIN_SUFFIX.sub("", source.stem)
        self.mode = named["strategy"] if named else None
        policies = (text_of(dig(row, "traj", 0, "content"))[:_POLICY_OPENING] for row in rows)
        stated = next(filter(None, map(_DOMAIN.search, policies)), None)
        domain = stated or next(filter(None, map(_DOMAIN.search, source.path.parts[::-1])), None)
        # tau2-bench has domains of the same names, with other tasks under the same numbers.
        self.env = f"tau-{domain[0].lower()}" if domain else "tau-bench"
        self.from_path = ("model", "mode") if stated else ("model", "mode", "env")
        # An episode that crashed does not carry its task.
        self.tasks = {
            as_name(row.get("task_id")): task
            for row in rows
            if (task := as_dict(dig(row, "info", "task")))
        }

    def rollout(self, row: dict[str, Any]) -> Rollout:
        name = as_name(row.get("task_id"))
        if name is None:
            raise UnreadableError("not an episode: it has no task_id")
        info, task = as_dict(row.get("info")), self.tasks.get(name, {})
        score, trial = as_number(row.get("reward")), as_integer(row.get("trial"))
        passed = is_full_reward(score)
        messages = to_messages(row.get("traj"))
        lift_text_calls(messages, _text_action, _text_result)
        actions = [
            ExpectedCall(action["name"], as_dict(action.get("kwargs")))
            for action in as_list(task.get("actions"))
            if isinstance(dig(action, "name"), str) and action["name"] != _SPEECH
        ]
        grades = as_dict(dig(info, "reward_info", "info"))
        state, outputs = as_number(grades.get("r_actions")), as_number(grades.get("r_outputs"))
        if state is None and outputs == 1:
            state = score  # the output check is saved in its place, but both gate the reward
        state_ok = None if state is None else state == 1
        said = as_dict(grades.get("outputs"))
        checks = state_check(state_ok)
        for text in dict.fromkeys(map(str, as_list(task.get("outputs")))):
            checks.append(said_check(text, bool(said[text]) if text in said else None))
        error = as_text(info.get("error"))
        ran_out = "reward_info" in info and not (info["reward_info"] or error or passed)
        user_cost = as_number(info.get("user_cost"))
        return Rollout(
            task=name,
            env=self.env,
            model=self.model,
            mode=self.mode,
            category=category_of(actions) if task else None,
            rollout=None if trial is None else trial + 1,
            score=score,
            status="passed" if passed else None,
            components=[
                Component(part, value)
                for part, value in (("database", state), ("outputs", outputs))
                if value is not None
            ],
            checks=with_actions(actions, messages, checks),
            messages=scenario_message(as_text(task.get("instruction"))) + messages,
            error=error,
            limit="turn" if ran_out else None,
            metadata={} if user_cost is None else {"user_cost_usd": user_cost},
            from_path=self.from_path,
            # Numbers restart in each split, which is not saved. A task's wording gets revised.
            other_name=content_name([name, task["user_id"]]) if task.get("user_id") else None,
        )


def _text_action(text: str) -> ToolCall | None:
    action = as_dict(decode_or(text.rpartition("Action:")[2]))
    name = action.get("name")
    if not isinstance(name, str) or name == _SPEECH:
        return None
    return ToolCall(name, encode(action.get("arguments", {})))


def _text_result(text: str) -> str | None:
    return text.removeprefix(_RESULT).lstrip() if text.startswith(_RESULT) else None


READER = Reader("tau-bench", _recognises, _read)
