"""Whether a JSON object that looks like a rollout is one, or sums up rows that it holds."""

import re
from typing import Any

from .names import OTHER_NAMES, folded

_ROWS = re.compile(
    r"(results|rows|records|samples|examples|items|instances|predictions|rollouts|episodes|trials"
    r"|evals|evaluations|entries|tasks|problems|questions|outputs|responses|details|data)$"
)
_PARTS = re.compile(r"test|check|assert|criteri|rubric|step|turn|call|tool|sub(task|goal)|judge")
_COUNT = re.compile(r"total.*|n|num.*|.*count|n(samples|examples|tasks|items|rows)")
_LOOSE_IDS = {"id", "testid", "caseid", "rowid", "itemid"}
_TASK_IDS = {"task", *map(folded, OTHER_NAMES["task"])} - _LOOSE_IDS
_ROLLOUTS_OWN = ("messages", "checks", "labels", "expected", "answer", "prompt", "metadata")


def holds_rows(
    document: dict[str, Any], names: dict[str, str], key: str, row_names: list[dict[str, str]]
) -> bool:
    """Whether the list under a key is the results, and not the tests or steps of one rollout.

    `names` and `row_names` give their name for each of our keys, in the object and in some rows.
    """
    if "rollscope" in document or key in map(names.get, _ROLLOUTS_OWN):
        return False
    if "messages" in names and document.get(names["messages"]):
        return False
    is_parts, is_rows = _PARTS.search(folded(key)), _ROWS.search(folded(key))
    has_reply = any(names.get(ours, key) != key for ours in ("completion", "answer"))
    if all(folded(row.get("task", "")) in _TASK_IDS for row in row_names):
        return bool(is_rows and not is_parts) or not (has_reply or _is_one_task(document, names))
    if has_reply or _is_one_task(document, names) or not any("score" in row for row in row_names):
        return False
    if any(row.keys() & {"prompt", "messages"} and "task" in row for row in row_names) and is_rows:
        return True
    if is_parts or key == names.get("components"):
        return False
    asks = any(row.keys() & {"prompt", "messages"} for row in row_names)
    return bool(is_rows) or asks or _states_count(document, len(document[key]))


def _is_one_task(document: dict[str, Any], names: dict[str, str]) -> bool:
    """A run has no verdict or expected answer of its own, and no task's id."""
    has_verdict = isinstance(document.get(names.get("score", "")), bool)
    has_id = folded(names.get("task", "")) in _TASK_IDS - {"task", "taskname"}
    return has_verdict or has_id or "expected" in names


def _states_count(document: dict[str, Any], count: int) -> bool:
    return any(value == count and _COUNT.fullmatch(folded(key)) for key, value in document.items())
