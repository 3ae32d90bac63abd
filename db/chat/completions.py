"""A chat completion, in all the ways that servers write one."""

import json
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..rollout import Message, ToolCall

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
        """The finish reasons. Gemini writes two in one, as in `content_filter: RECITATION`."""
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
        """The tokens written, with reasoning, which some servers count only in the total."""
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


class ChatReply(Struct):
    message: Message
    sent: dict[str, Any]
    """The message as the server wrote it."""
    input_tokens: int | None
    output_tokens: int | None
    cut_off: bool
    trouble: str | None
    """Why the server, not the model, ended the reply."""
    seconds: float


def reply_in(body: str, seconds: float) -> ChatReply:
    """The reply in a response's body. Raises ValueError or RecursionError if it holds none."""
    completion = msgspec.json.decode(body, type=_Completion)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    sent, trouble = choice.message or {}, _trouble_with(completion)
    if choice.message is None and not (trouble or choice.reasons & (_LIMITS | _BAD_CALLS)):
        raise ValueError("no message")
    cut_off = bool(choice.reasons & _LIMITS)
    return ChatReply(
        _message(sent), sent, usage.prompt_tokens, usage.output_tokens, cut_off, trouble, seconds
    )


def _trouble_with(completion: _Completion) -> str | None:
    """Why the reply cannot be used, if it cannot."""
    choice = completion.choices[0]
    if choice.reasons & _BAD_CALLS:  # the model's own mistake, though OpenRouter says `error`
        return None
    error = choice.error or completion.error
    told = (choice.finish_reason, choice.native_finish_reason, error and _as_json(error))
    details = ", ".join(dict.fromkeys(filter(None, told)))
    if choice.reasons & _FILTERS:
        return f"a content filter ended the reply ({details})"
    if choice.reasons & _FAULTS or error:
        return f"the server broke off its reply ({details})"
    return None


def _message(sent: dict[str, Any]) -> Message:
    said = msgspec.convert(sent, _Said)
    calls = []
    for call in said.tool_calls or ():
        given = call.function.arguments
        arguments = _as_json(given) if isinstance(given, dict) else given or ""
        calls.append(ToolCall(call.function.name, arguments, call.id))
    content = _text_of(said.content) or said.refusal or ""
    return Message("assistant", content, _reasoning_in(said), tuple(calls))


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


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
