"""Objects around rows: whether one is itself a rollout, and what it says of its rows."""

import re
from itertools import islice
from typing import Any

from ..values import as_dict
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
_ROW_COUNT = re.compile(
    r"total|n|(total|num|n)(samples|examples|tasks|items|rows|questions|cases|problems|queries)"
)
_SETTINGS = re.compile(
    r"(run|eval|experiment|model)?(config|configuration|settings|args|params|meta|metadata|info)"
    r"|summary|run|experiment|metrics|overall|aggregate"
)
_LABEL = re.compile(
    r"(run|config|variant|method|strategy|experiment|system)(name|id)?|name|label|id"
)
_VARIED = re.compile("temperature|top[pk]|k|(n|num)?shots?|chunksize")
_SHARED = {
    "model": (
        "model", "modelname", "modelid", "modelnameorpath", "modelpath", "llm", "llmmodel",
        "generatormodel", "generationmodel", "answermodel", "targetmodel",
    ),
    "env": ("env", *map(folded, OTHER_NAMES["env"]), "datasetname", "task", "taskname"),
    "mode": ("mode",),
    "checkpoint": ("checkpoint", *map(folded, OTHER_NAMES["checkpoint"])),
    "category": ("category",),
}  # fmt: skip
_A_PATH = re.compile(r"^[/.~]|\\|\.[a-z]{2,7}$")
_MOST_KEYS = 200
_LONGEST_NAME = 200


def holds_rows(
    document: dict[str, Any], names: dict[str, str], key: str, row: dict[str, str], size: int
) -> bool:
    """Whether the list under a key is the results, and not the tests or steps of one rollout.

    `names` and `row` give their name for each of our keys, in the object and in its rows.
    """
    if "rollscope" in document or key in map(names.get, _ROLLOUTS_OWN):
        return False
    if "messages" in names and document.get(names["messages"]):
        return False
    is_parts, is_rows = is_of_parts(key), _ROWS.search(folded(key))
    has_reply = any(names.get(ours, key) != key for ours in ("completion", "answer"))
    if folded(row.get("task", "")) in _TASK_IDS:
        return bool(is_rows and not is_parts) or not (has_reply or _is_one_task(document, names))
    if has_reply or _is_one_task(document, names) or "score" not in row:
        return False
    asks = "prompt" in row or "messages" in row
    if asks and "task" in row and is_rows:
        return True
    if is_parts or key == names.get("components"):
        return False
    return bool(is_rows) or asks or _states_count(document, size)


def is_of_parts(key: str) -> bool:
    """Whether a list's name says that it holds the tests, steps or the like of one rollout."""
    return bool(_PARTS.search(folded(key)))


def said_of_rows(wrappers: tuple[dict[str, Any], ...]) -> dict[str, Any]:
    """The model and the like, from the objects around the rows. The nearest wins."""
    said: dict[str, Any] = {}
    for wrapper in wrappers:
        settings = [as_dict(it) for key, it in wrapper.items() if _SETTINGS.fullmatch(folded(key))]
        for values in (*settings, wrapper):
            short = {
                folded(key): value
                for key, value in islice(values.items(), _MOST_KEYS)
                if type(value) in (str, int) and 0 < len(str(value)) <= _LONGEST_NAME
            }
            for ours, names in _SHARED.items():
                kind = int if ours == "checkpoint" else str
                found = (short[it] for it in names if type(short.get(it)) is kind)
                value = next(found, None)
                # Runs on one data set may have read it from different places.
                if value is not None and not (ours == "env" and _A_PATH.search(str(value))):
                    said[ours] = value
    return said


def label_in(group: dict[str, Any]) -> str | None:
    """What a group of rows is called, where that is no model's name."""
    labels = (it for key, it in group.items() if _LABEL.fullmatch(folded(key)))
    varied = [f"{key}={it}" for key, it in group.items() if _VARIED.fullmatch(folded(key))]
    return next((str(it) for it in labels if type(it) in (str, int)), " ".join(varied) or None)


def stated_count(wrappers: tuple[dict[str, Any], ...], count: int) -> str | None:
    """Words such as `total is 500`, where a wrapper states more rows than it holds."""
    near = wrappers[-1]
    stated = {
        key: value
        for values in (
            near,
            *(as_dict(it) for k, it in near.items() if _SETTINGS.fullmatch(folded(k))),
        )
        for key, value in values.items()
        if type(value) is int and _ROW_COUNT.fullmatch(folded(key))
    }
    if not stated or min(stated.values()) <= count:
        return None
    key = min(stated, key=stated.__getitem__)
    return f"{key} is {stated[key]:,}"


def _is_one_task(document: dict[str, Any], names: dict[str, str]) -> bool:
    """Whether an object has a verdict, an expected answer or a task's id, as no run does."""
    has_verdict = isinstance(document.get(names.get("score", "")), bool)
    has_id = folded(names.get("task", "")) in _TASK_IDS - {"task", "taskname"}
    return has_verdict or has_id or "expected" in names


def _states_count(document: dict[str, Any], count: int) -> bool:
    return any(value == count and _COUNT.fullmatch(folded(key)) for key, value in document.items())
