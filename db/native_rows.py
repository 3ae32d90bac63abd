"""A rollout as a native row: the inverse of `readers/native.py`."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from .rollout import Message, Rollout

FORMAT = 1
"""The value of the `rollscope` key, which marks a row that carries its identity."""

PARQUET_COLUMNS: dict[str, str] = {
    "task": "VARCHAR",
    "env": "VARCHAR",
    "model": "VARCHAR",
    "mode": "VARCHAR",
    "run": "VARCHAR",
    "category": "VARCHAR",
    "subcategory": "VARCHAR",
    "checkpoint": "BIGINT",
    "rollout": "BIGINT",
    "score": "DOUBLE",
    "status": "VARCHAR",
    "expected": "JSON",
    "answer": "JSON",
    "components": "JSON",
    "messages": "JSON",
    "latency_s": "DOUBLE",
    "cost_usd": "DOUBLE",
    "input_tokens": "BIGINT",
    "output_tokens": "BIGINT",
    "started_at": "TIMESTAMP",
    "error": "VARCHAR",
    "metadata": "JSON",
    "limit": "VARCHAR",
    "checks": "JSON",
    "labels": "JSON",
    "rules": "VARCHAR",
    "pass_at": "DOUBLE",
    "trial_id": "VARCHAR",
    "rollscope": "INTEGER",
    "id": "VARCHAR",
    "label_key": "VARCHAR",
    "source": "VARCHAR",
}
"""Every key of a row, in order, with its DuckDB type."""


def to_row(rollout: Rollout) -> dict[str, Any]:
    """Plain JSON values, with what is unknown left out."""
    values = asdict(rollout) | {
        "components": [_known(component) for component in rollout.components] or None,
        "messages": [_chat_message(message) for message in rollout.messages] or None,
        "started_at": rollout.started_at and rollout.started_at.isoformat() + "Z",
        "metadata": rollout.metadata or None,
        "checks": [_known(check) for check in rollout.checks] or None,
        "labels": [_known(label) for label in rollout.labels] or None,
    }
    if rollout.identity:
        values |= {"rollscope": FORMAT, **asdict(rollout.identity)}
    return {key: values[key] for key in PARQUET_COLUMNS if values.get(key) is not None}


def _known(part: Struct) -> dict[str, Any]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in asdict(part).items()
        if value not in (None, ())
    }


def _chat_message(message: Message) -> dict[str, Any]:
    written: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.reasoning:
        written["reasoning_content"] = message.reasoning
    if message.calls:
        written["tool_calls"] = [
            ({} if call.id is None else {"id": call.id})
            | {"type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    if message.call_id is not None:
        written["tool_call_id"] = message.call_id
    if message.is_error is not None:
        written["is_error"] = message.is_error
    return written
