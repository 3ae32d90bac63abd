"""Which of a record's keys stand for which of ours."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ...jsontext import decode_or
from ..values import as_dict

_FIRST_VERDICTS = ("passed", "pass", "is_correct", "correct", "resolved")
VERDICTS = (*_FIRST_VERDICTS, "is_resolved")
OTHER_NAMES: dict[str, tuple[str, ...]] = {
    "task": (
        "task_id", "example_id", "problem_id", "question_id", "instance_id", "sample_id",
        "doc_id", "item_id", "case_id", "test_id", "prompt_id", "task_name", "row_id", "id",
    ),
    "env": ("environment", "env_id", "env_name", "benchmark", "suite", "dataset"),
    "model": ("model_name", "model_id"),
    "mode": (),
    "run": ("run_name",),
    "category": (),
    "subcategory": (),
    "checkpoint": ("global_step", "training_step"),
    "rollout": ("repeat", "trial", "attempt"),
    "score": (
        "reward", "total_reward", "final_score", *_FIRST_VERDICTS, "success", "accuracy", "acc",
        "exact_match", "grade", "is_resolved",
    ),
    "status": (),
    "expected": (
        "target", "ground_truth", "expected_answer", "expected_output", "correct_answer", "gold",
        "gold_answer", "reference", "reference_answer",
    ),
    "answer": ("prediction", "pred", "predicted", "model_answer", "extracted_answer"),
    "components": ("scores", "rewards"),
    "messages": ("conversation", "conversations", "transcript", "trajectory"),
    "system": ("system_prompt",),
    "prompt": ("question", "input", "problem", "query", "instruction"),
    "completion": ("response", "output", "generation", "model_output", "model_response"),
    "latency_s": ("latency_seconds", "duration_s", "duration_seconds", "elapsed_s"),
    "cost_usd": ("cost", "total_cost"),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
    "started_at": ("start_time", "timestamp", "created_at"),
    "error": ("error_message", "exception"),
    "metadata": ("meta",),
}  # fmt: skip
"""Each of our keys, with the other names understood for it, best first."""
MAPPABLE = tuple(OTHER_NAMES)
ABSENT: Any = object()
EVERY = "*"
"""The step of a path that asks whether the rest is true of every item of a list."""

_EXACT_ONLY = ("limit", "checks", "labels", "rules", "pass_at", "trial_id")
_BETWEEN_WORDS = re.compile(r"[\W_]+")
_NOT_A_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
_LONGEST_PRINTED = 50_000
_MOST_LISTED = 30
_LONGEST_LISTED = 40


def folded(name: str) -> str:
    """A name without case or separators, the same for `Task ID`, `taskId` and `task_id`."""
    return _BETWEEN_WORDS.sub("", name).casefold()


_FOLDED = {ours: [folded(name) for name in (ours, *more)] for ours, more in OTHER_NAMES.items()}


@lru_cache(maxsize=1024)
def claims(keys: tuple[str, ...], mapped: tuple[str, ...] = ()) -> dict[str, str]:
    """Our key for each of theirs that we understand, leaving aside those of ours mapped."""
    by_folded = {folded(key): key for key in reversed(keys)}
    found = {key: key for key in _EXACT_ONLY if key in keys}
    for ours, names in _FOLDED.items():
        theirs = ours if ours in keys else next(filter(None, map(by_folded.get, names)), None)
        if theirs and ours not in mapped:
            found[theirs] = ours
    return found


def key_like(record: dict[str, Any], name: str) -> str | None:
    if name in record:
        return name
    return next((key for key in record if key.casefold() == name.casefold()), None)


def name_of_item(item: Any) -> str | None:
    """The step of a path to an item in a list such as `[{"name": "style", "score": 1}]`."""
    if not (isinstance(item, dict) and ("score" in item or "value" in item)):
        return None
    name = item.get("name") or item.get("key") or item.get("metric")
    return name if isinstance(name, str) and not name.isdecimal() else None


def structure_in(text: str) -> Any:
    """What a cell holds as JSON, fenced or not, or as Python prints it; else None."""
    if text.startswith("```"):
        text = text.removeprefix("```").removeprefix("json").rstrip().removesuffix("```")
    if text.startswith(("{'", "[{'")) and len(text) <= _LONGEST_PRINTED:
        with suppress(*_NOT_A_LITERAL), warnings.catch_warnings(action="ignore"):
            text = json.dumps(ast.literal_eval(text))
    return decode_or(text)


def at_path(value: Any, path: str) -> Any:
    """What a dotted path leads to, through objects, lists and JSON text; else ABSENT."""
    if isinstance(value, str):
        value = structure_in(value)
    steps = path.split(".")
    if steps[0] == EVERY and isinstance(value, list):
        found = [at_path(item, ".".join(steps[1:])) for item in value]
        return all(found) if found and all(type(it) is bool for it in found) else ABSENT
    # A key may hold dots itself, as the columns of a flattened table do.
    for taken in range(len(steps), 0, -1):
        step, inner = ".".join(steps[:taken]), ABSENT
        if isinstance(value, dict) and (key := key_like(value, step)) is not None:
            inner = value[key]
        elif isinstance(value, list) and step.removeprefix("-").isdecimal():
            inner = value[int(step)] if -len(value) <= int(step) < len(value) else ABSENT
        elif isinstance(value, list):
            inner = next((item for item in value if name_of_item(item) == step), ABSENT)
        if inner is not ABSENT and taken < len(steps):
            inner = at_path(inner, ".".join(steps[taken:]))
        if inner is not ABSENT:
            return inner
    return ABSENT


def listing(records: Iterable[dict[str, Any]]) -> str:
    """The columns of some records for a message, with the paths one level into objects."""
    columns: dict[str, None] = {}
    inner: dict[str, None] = {}
    for record in records:
        columns |= dict.fromkeys(record)
        inner |= {f"{key}.{name}": None for key in record for name in as_dict(record[key])}
    names = [*columns, *inner]
    shown = ", ".join(name[:_LONGEST_LISTED] for name in names[:_MOST_LISTED]) or "none"
    return shown + (f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else "")
