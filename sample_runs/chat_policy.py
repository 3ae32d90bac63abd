"""A real model as a policy, behind any OpenAI-compatible chat endpoint."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from ..db.chat.completions import ChatReply
from ..db.rollout import Message, ToolCall
from .episode import Turn
from .payroll_tools import TOOLS

if TYPE_CHECKING:
    from ..db.chat.client import Client


class _Said(Message):
    """An assistant's turn that also holds what the server is to get back."""

    chat: dict[str, Any] = {}


class EndpointPolicy:
    """A policy that asks a chat endpoint for each turn. One serves many episodes at once."""

    def __init__(self, client: "Client", temperature: float | None, max_tokens: int | None) -> None:
        self._client = client
        self._max_tokens = max_tokens
        self._request = _without_nulls({"tools": _tool_schemas(), "temperature": temperature})

    def __call__(self, messages: Sequence[Message]) -> Turn:
        chat = [_as_chat(message) for message in messages]
        it = self._client.complete(chat, self._max_tokens, **self._request)
        said = _said_in(it, len(messages))
        return Turn(said, it.seconds, it.input_tokens, it.output_tokens, it.cut_off, it.trouble)


def _said_in(reply: ChatReply, position: int) -> _Said:
    message = reply.message
    calls = tuple(
        ToolCall(call.name, call.arguments, call.id or f"call_{position}_{number}")
        for number, call in enumerate(message.calls, 1)
    )
    chat: dict[str, Any] = {"content": ""} | _without_nulls(reply.sent) | {"role": "assistant"}
    if sent_calls := chat.pop("tool_calls", None):
        chat["tool_calls"] = list(map(_as_chat_call, calls, sent_calls))
    return _Said("assistant", message.content, message.reasoning, calls, chat=chat)


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that are not null, as Gemini refuses a null one."""
    return {name: value for name, value in fields.items() if value is not None}


def _as_chat(message: Message) -> dict[str, Any]:
    if isinstance(message, _Said):
        return message.chat
    return _without_nulls(
        {"role": message.role, "content": message.content, "tool_call_id": message.call_id}
    )


def _as_chat_call(call: ToolCall, sent: dict[str, Any]) -> dict[str, Any]:
    arguments = call.arguments
    try:
        msgspec.json.decode(arguments, type=dict[str, Any])
    except (ValueError, RecursionError):
        # Servers refuse a history with broken arguments, which would turn the model's own
        # mistake into an unscored error.
        arguments = "{}"
    function = _without_nulls(sent["function"]) | {"arguments": arguments}
    return {"type": "function"} | _without_nulls(sent) | {"id": call.id, "function": function}


def _tool_schemas() -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {
                "name": name,
                "description": tool.description,
                "parameters": {
                    "type": "object",
                    "properties": {parameter: {"type": "string"} for parameter in tool.parameters},
                    "required": list(tool.parameters),
                },
            },
        }
        for name, tool in TOOLS.items()
    ]
