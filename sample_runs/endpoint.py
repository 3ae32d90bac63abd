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
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"

# Finish reasons, in lower case. Any other is taken for an ordinary end.
_LIMITS = {
    "length",
    "model_length",
    "max_tokens",
    "max_output_tokens",
    "model_context_window_exceeded",
}
_FILTERS = {
    "content_filter",
    "refusal",
    "safety",
    "recitation",
    "language",
    "blocklist",
    "prohibited_content",
    "spii",
    "image_safety",
    "image_prohibited_content",
    "image_recitation",
}
_FAULTS = {"error", "abort", "aborted", "insufficient_system_resource", "other", "image_other"}
_BAD_CALLS = {"malformed_function_call", "unexpected_tool_call", "too_many_tool_calls"}

_Count = Annotated[int, Meta(ge=0, le=10**12)]


class _Function(Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


class _Call(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    text: str | None = None
    summary: Any = None
    thinking: "str | list[_Part] | None" = None


class _Said(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[_Part] | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: dict[str, Any] | None = None
    finish_reason: str | None = None
    native_finish_reason: str | None = None
    error: Any = None

    @property
    def reasons(self) -> set[str]:
        """Gemini writes two in one, as in `content_filter: RECITATION`."""
        both = f"{self.finish_reason or ''}:{self.native_finish_reason or ''}"
        return {reason.strip().lower() for reason in both.split(":")}


class _Details(Struct):
    reasoning_tokens: _Count | None = None


class _Usage(Struct):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    total_tokens: _Count | None = None
    reasoning_tokens: _Count | None = None
    completion_tokens_details: _Details | None = None

    @property
    def output_tokens(self) -> int | None:
        """Some servers leave reasoning out of `completion_tokens`, but not out of the total."""
        written = self.completion_tokens
        if self.prompt_tokens and self.total_tokens and self.total_tokens >= self.prompt_tokens:
            return max(self.total_tokens - self.prompt_tokens, written or 0)
        details = self.completion_tokens_details or _Details()
        reasoned = details.reasoning_tokens or self.reasoning_tokens or 0
        return written + reasoned if written is not None and reasoned > written else written


class _Completion(Struct):
    """What we read of a reply. The client's own types are not checked against what arrives."""

    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None
    error: Any = None


class _Reply(Message):
    """An assistant's turn that also holds what the server is to get back."""

    chat: dict[str, Any] = {}


class EndpointPolicy:
    """Serves many episodes at once. The client does the retrying, with back-off."""

    def __init__(
        self,
        model: str,
        base_url: str,
        key: str,
        *,
        temperature: float | None,
        max_tokens: int | None,
        retries: int,
        timeout_s: float,
    ) -> None:
        self._key = key
        self._request: dict[str, Any] = {"model": model, "tools": _tool_schemas()}
        if temperature is not None:
            self._request["temperature"] = temperature
        self._max_tokens, self._limit_name = max_tokens, _OLD_LIMIT
        # The client insists on a key, though a local server may not.
        self._client = openai.OpenAI(
            base_url=base_url, api_key=key or "none", max_retries=retries, timeout=timeout_s
        )

    def __call__(self, messages: Sequence[Message]) -> Turn:
        try:
            body, seconds = self._ask([_as_chat(message) for message in messages])
        except openai.APIStatusError as error:
            raise self._failure(f"HTTP {error.status_code}: {error.response.text}") from None
        except openai.OpenAIError as error:
            raise self._failure(f"{error} {error.__cause__ or ''}") from None
        # A short key is a placeholder, and may well be a part of an honest answer.
        if len(self._key) >= _SHORTEST_SECRET:
            body = body.replace(self._key, _HIDDEN)
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            choice, usage = completion.choices[0], completion.usage or _Usage()
            message = _as_reply(choice.message or {}, len(messages))
        except (ValueError, RecursionError) as error:
            raise self._failure(f"not a chat completion ({error}): {body}") from None
        if trouble := _trouble_with(completion):
            trouble = self._printable(trouble)
        elif choice.message is None and not choice.reasons & (_LIMITS | _BAD_CALLS):
            raise self._failure(f"not a chat completion (no message): {body}")
        cut_off = bool(choice.reasons & _LIMITS)
        return Turn(message, seconds, usage.prompt_tokens, usage.output_tokens, cut_off, trouble)

    def _ask(self, chat: list[Any]) -> tuple[str, float]:
        """The limit's old name goes first: Ollama ignores the new one without a word, whereas
        OpenAI's reasoning models refuse the old one and name the new. Some refuse the two together.
        """
        if self._max_tokens is None:
            return self._post(chat, {})
        name = self._limit_name
        try:
            return self._post(chat, {name: self._max_tokens})
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if name == _NEW_LIMIT or _NEW_LIMIT not in error.response.text:
                raise
        reply = self._post(chat, {_NEW_LIMIT: self._max_tokens})
        self._limit_name = _NEW_LIMIT
        return reply

    def _post(self, chat: list[Any], limit: dict[str, Any]) -> tuple[str, float]:
        reply = self._client.chat.completions.with_raw_response.create(
            messages=chat, **self._request, **limit
        )
        return reply.text, reply.elapsed.total_seconds()

    def _failure(self, reason: str) -> RequestError:
        return RequestError(self._printable(reason))

    def _printable(self, reason: str) -> str:
        reason = reason.replace(self._key, _HIDDEN) if self._key else reason
        return " ".join(reason.split())[:_LONGEST_ERROR]


def _trouble_with(completion: _Completion) -> str | None:
    """Why the reply cannot be graded, if it cannot."""
    choice = completion.choices[0]
    if choice.reasons & _BAD_CALLS:  # the model's own mistake, though OpenRouter says `error`
        return None
    error = choice.error or completion.error
    told = (choice.finish_reason, choice.native_finish_reason, error and to_json(error))
    details = ", ".join(dict.fromkeys(filter(None, told)))
    if choice.reasons & _FILTERS:
        return f"a content filter ended the reply ({details})"
    if choice.reasons & _FAULTS or error:
        return f"the server broke off its reply ({details})"
    return None


def _as_reply(sent: dict[str, Any], position: int) -> _Reply:
    said = msgspec.convert(sent, _Said)
    calls = []
    for number, call in enumerate(said.tool_calls or (), 1):
        given = call.function.arguments
        arguments = to_json(given) if isinstance(given, dict) else given or ""
        calls.append(
            ToolCall(call.function.name, arguments, call.id or f"call_{position}_{number}")
        )
    chat: dict[str, Any] = {"content": ""} | _without_nulls(sent) | {"role": "assistant"}
    if sent_calls := chat.pop("tool_calls", None):
        chat["tool_calls"] = list(map(_as_chat_call, calls, sent_calls))
    content = _text_of(said.content) or said.refusal or ""
    return _Reply("assistant", content, _reasoning_in(said), tuple(calls), chat=chat)


def _text_of(content: str | list[_Part] | None) -> str:
    if isinstance(content, list):
        return "".join(part.text or "" for part in content)
    return content or ""


def _reasoning_in(said: _Said) -> str:
    parts = said.content if isinstance(said.content, list) else []
    details = [part.text or part.summary for part in said.reasoning_details or ()]
    return (
        said.reasoning_content
        or said.reasoning
        or "".join(_text_of(part.thinking) for part in parts)
        or "".join(text for text in details if isinstance(text, str))
    )


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    """Gemini refuses a null field."""
    return {name: value for name, value in fields.items() if value is not None}


def _as_chat(message: Message) -> dict[str, Any]:
    if isinstance(message, _Reply):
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
