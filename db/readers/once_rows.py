"""Keeping the label keys of formats that the first release could open only as plain rows."""

from typing import Any

from ..rollout import Message, Rollout
from .messages import first_reading
from .tables.records import prompt_of
from .values import as_text, content_name

_UNREAD = ("env", "model", "mode", "answer", "latency_s", "started_at")


def keep_row_keys(
    rollout: Rollout, task: str, *, reply: str = "", error: Any = None, **names: str | None
) -> Rollout:
    """Give a rollout the keys that its row had, from the little that was read of that row."""
    read = {
        "task": task,
        "messages": [Message("assistant", reply)],
        "error": as_text(error) if error else None,
    }
    rollout.first_names = dict.fromkeys(_UNREAD) | read | names
    return rollout


def prompt_name(messages: list[Message]) -> str:
    """The task of a row that has no id."""
    return content_name(prompt_of(first_reading(messages)))
