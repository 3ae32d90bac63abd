"""A real model as a policy, behind any OpenAI-compatible chat endpoint. Needs the `gym` extra."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import openai
from msgspec import Meta, Struct

from ..db.rollout import Message, ToolCall
from .episode import RequestError, Turn
from .tools import TOOLS, to_json

_LONGEST_ERROR = 500
_SHORTEST_SECRET = 8
_HIDDEN = "[key]"

_Count = Annotated[int, Meta(ge=0, le=10**12)]


class _Function(Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


class _Call(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    text: str = ""


class _Said(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: _Said
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None


class _Completion(Struct):
    """What we read of a reply. The client's own types are not checked against what arrives."""

    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class EndpointPolicy:
    """Serves many episodes at once. The client does the retrying, with back-off."""

    def __init__(
        self,
        model: str,
        base_url: str,
        key: str,
        *,
        sampling: dict[str, Any],
        retries: int,
        timeout_s: float,
    ) -> None:
        self._key = key
        self._request = {"model": model, "tools": _tool_schemas(), **sampling}
        self._reasoning_name = "reasoning_content"
        # The client insists on a key, though a local server may not.
        self._client = openai.OpenAI(
            base_url=base_url, api_key=key or "none", max_retries=retries, timeout=timeout_s
        )

    def __call__(self, messages: Sequence[Message]) -> Turn:
        chat: list[Any] = [self._as_chat(message) for message in messages]
        try:
            reply = self._client.chat.completions.with_raw_response.create(
                messages=chat, **self._request
            )
        except openai.APIStatusError as error:
            raise self._failure(f"HTTP {error.status_code}: {error.response.text}") from None
        except openai.OpenAIError as error:
            raise self._failure(f"{error} {error.__cause__ or ''}") from None
        body = reply.text
        # A short key is a placeholder, and may well be a part of an honest answer.
        if len(self._key) >= _SHORTEST_SECRET:
            body = body.replace(self._key, _HIDDEN)
        try:
            completion = msgspec.json.decode(body, type=_Completion)
        except (ValueError, RecursionError) as error:
            raise self._failure(f"not a chat completion ({error}): {body}") from None
        choice, usage = completion.choices[0], completion.usage or _Usage()
        if choice.finish_reason in ("error", "abort"):
            raise self._failure(f"the server broke off its reply: {body}")
        return Turn(
            self._as_message(choice.message, len(messages)),
            reply.elapsed.total_seconds(),
            usage.prompt_tokens,
            usage.completion_tokens,
            cut_off=choice.finish_reason == "length",
        )

    def _failure(self, reason: str) -> RequestError:
        reason = reason.replace(self._key, _HIDDEN) if self._key else reason
        return RequestError(" ".join(reason.split())[:_LONGEST_ERROR])

    def _as_message(self, said: _Said, position: int) -> Message:
        content = said.content or said.refusal or ""
        if isinstance(content, list):
            content = "".join(part.text for part in content)
        if said.reasoning and not said.reasoning_content:
            self._reasoning_name = "reasoning"
        calls = []
        for number, call in enumerate(said.tool_calls or (), 1):
            given = call.function.arguments
            arguments = to_json(given) if isinstance(given, dict) else given or ""
            calls.append(
                ToolCall(call.function.name, arguments, call.id or f"call_{position}_{number}")
            )
        reasoning = said.reasoning_content or said.reasoning or ""
        return Message("assistant", content, reasoning, tuple(calls))

    def _as_chat(self, message: Message) -> dict[str, Any]:
        parts = {
            self._reasoning_name: message.reasoning,
            "tool_call_id": message.call_id,
            "tool_calls": [_as_chat_call(call) for call in message.calls],
        }
        present = {name: part for name, part in parts.items() if part}
        return {"role": message.role, "content": message.content, **present}


def _as_chat_call(call: ToolCall) -> dict[str, Any]:
    arguments = call.arguments
    try:
        msgspec.json.decode(arguments, type=dict[str, Any])
    except (ValueError, RecursionError):
        # Servers refuse a history with broken arguments, which would turn the model's own
        # mistake into an unscored error.
        arguments = "{}"
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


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
