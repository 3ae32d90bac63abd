"""The fast path for OpenAI chat messages with nothing else in them, which most files hold.

msgspec checks their shape in one call, and the result is what the core of `messages.py` would give.
"""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..rollout import Message, Role, ToolCall


class _Function(Struct, forbid_unknown_fields=True, gc=False):
    name: str
    arguments: str


class _Call(Struct, forbid_unknown_fields=True, gc=False):
    function: _Function
    id: str | None = None
    type: Literal["function"] = "function"


class _Plain(Struct, forbid_unknown_fields=True, gc=False):
    role: Role
    content: str | None
    reasoning_content: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None


_LIST = list[_Plain]


def plain_chat(items: list[Any]) -> list[Message] | None:
    """The items as messages; None where any of them has another shape."""
    try:
        written = msgspec.convert(items, _LIST)
    except msgspec.ValidationError:
        return None
    messages: list[Message] = []
    for it in written:
        if it.role == "tool":
            messages.append(Message("tool", it.content or "", "", (), it.tool_call_id or None))
        elif not it.tool_calls:
            messages.append(Message(it.role, it.content or "", it.reasoning_content or ""))
        elif it.role == "assistant":
            calls = [
                ToolCall(call.function.name or "?", call.function.arguments, call.id or None)
                for call in it.tool_calls
            ]
            thought = it.reasoning_content or ""
            messages.append(Message("assistant", it.content or "", thought, tuple(calls)))
        else:
            return None
    return messages
