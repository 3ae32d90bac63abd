"""A rollout as a native row: the inverse of `readers/tables/records.py`."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import asdict

from .answer import Answer, marked
from .jsontext import encode
from .rollout import Identity, Label, Message, Rollout

FORMAT = 1
"""The value of the `rollscope` key, which marks a row that carries its identity."""

_IDENTITY = re.compile(r"(?:([a-z][0-9a-f]{16})|-) ([0-9]{1,9})(?: (\{.*\}))?", re.DOTALL)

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
    "identity": "VARCHAR",
    "judge_answers": "JSON",
}
"""Every key of a row, in order, with its DuckDB type."""


def to_row(rollout: Rollout) -> dict[str, Any]:
    """A rollout as plain JSON values, with what is unknown left out."""
    values = asdict(rollout) | {
        "components": [_known(component) for component in rollout.components] or None,
        "messages": [_chat_message(message) for message in rollout.messages] or None,
        "started_at": rollout.started_at and rollout.started_at.isoformat() + "Z",
        "metadata": rollout.metadata or None,
        "checks": [_known(check) for check in rollout.checks] or None,
        "labels": [_label(label) for label in rollout.labels] or None,
        "judge_answers": to_builtins(rollout.judge_answers) or None,
    }
    if rollout.identity:
        values |= {"rollscope": FORMAT, **asdict(rollout.identity)}
        values["identity"] = identity_text(values["own_key"], values["twin"], values["stated"])
    return {key: values[key] for key in PARQUET_COLUMNS if values.get(key) is not None}


def identity_text(own_key: str | None, twin: int, stated: str) -> str | None:
    """The parts of an identity that came after the first release, as one value."""
    return f"{own_key or '-'} {twin} {stated}".rstrip() if own_key or stated else None


def identity_in(id: str, label_key: str, source: str, text: str) -> Identity:
    if not (found := _IDENTITY.fullmatch(text)):
        return Identity(id, label_key, source)
    return Identity(id, label_key, source, found[1], int(found[2]), found[3] or "")


def label_cells(labels: Sequence[Label]) -> dict[str, str]:
    """Labels as a CSV export writes them: their names, a line for each note, and the task's."""
    own = {label.label for label in labels if not label.of_task}
    return {
        "labels": "; ".join(dict.fromkeys(label.label for label in labels)),
        "notes": "\n".join(f"{label.label}: {label.note}" for label in labels if label.note),
        "task_labels": "; ".join(label.label for label in labels if label.label not in own),
    }


def answer_cells(answers: Sequence[Answer]) -> dict[str, str]:
    """Answers as a CSV export writes them: a cell for each to read, and one to read back."""
    judged = (it for it in answers if it.judge is not None)
    values = {f"ask.{it.name}": marked(it.value) if it.is_unverified else it.value for it in judged}
    return values | {"judge_answers": encode(answers)} if answers else {}


def labels_in_cells(names: str, notes: str, of_task: str) -> list[dict[str, Any]]:
    labels = names.split("; ")
    _, *noted = re.split(f"(?:^|\r?\n)({'|'.join(map(re.escape, labels))}): ", notes)
    notes_of: dict[str, list[str]] = {}
    for label, note in zip(noted[::2], noted[1::2], strict=True):
        notes_of.setdefault(label, []).append(note)
    return [
        {
            "label": label,
            "note": "\n".join(notes_of.get(label, ())) or None,
            "of_task": label in of_task.split("; "),
        }
        for label in labels
    ]


def _known(part: Struct) -> dict[str, Any]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in to_builtins(part).items()
        if value not in (None, ())
    }


def _label(label: Label) -> dict[str, Any]:
    return {key: value for key, value in _known(label).items() if value is not False}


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
    if message.subagents:
        written["subagents"] = [
            {"name": agent.name, "messages": [_chat_message(it) for it in agent.messages]}
            for agent in message.subagents
        ]
    return written
