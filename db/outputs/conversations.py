"""A transcript as a conversation to train on: only what the model saw and wrote, in TRL's form."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from msgspec.structs import replace

from ..jsontext import decode_or
from ..rollout import SCENARIO, Message, ToolCall
from ..transcript import pair_calls

Reasoning = Literal["tags", "key", "none"]
"""Where reasoning goes: in `<think>` tags before the reply, under a key of its own, or nowhere."""

_THINK = "<think>"
# What readers put into a transcript, for people to read.
_NOTES = (SCENARIO, "[Error] ", "[Step: ", "[earlier turns were compacted]")
_WITHHELD = re.compile(r"\[(?:redacted|encrypted) reasoning\]\s*")
_NOT_WRITTEN = re.compile(r"\[log-likelihood \S+\]")
_MEDIA = re.compile(r"^\[(?:image|audio|video)(?:: .*)?\]$", re.MULTILINE)


def conversation_in(messages: Sequence[Message]) -> list[Message]:
    return [
        replace(it, reasoning=_WITHHELD.sub("", it.reasoning)) if it.reasoning else it
        for it in messages
        if not (it.role == "system" and it.content.startswith(_NOTES))
        and not (it.role == "assistant" and _NOT_WRITTEN.fullmatch(it.content))
    ]


def opening_of(messages: Sequence[Message]) -> list[Message]:
    """The messages up to the user's first words, which a greeting may precede. Empty with none."""
    end = 0
    for position, message in enumerate(messages):
        if message.calls or message.role == "tool" or (end and message.role == "assistant"):
            break
        if message.role == "user" and message.content.strip():
            end = position + 1
    return list(messages[:end])


def to_last_question(messages: Sequence[Message]) -> list[Message]:
    users = [position for position, it in enumerate(messages, 1) if it.role == "user"]
    return list(messages[: max(users, default=0)])


def to_last_reply(messages: Sequence[Message]) -> list[Message]:
    replies = [
        position
        for position, it in enumerate(messages, 1)
        if it.role == "assistant" and (it.content.strip() or it.reasoning or it.calls)
    ]
    return list(messages[: max(replies, default=0)])


def shared_start(one: Sequence[Message], other: Sequence[Message]) -> list[Message]:
    shared: list[Message] = []
    for mine, theirs in zip(one, other, strict=False):
        if wording(mine) != wording(theirs):
            break
        shared.append(mine)
    return shared


def wording(message: Message) -> tuple[Any, ...]:
    """What a message says, for comparing: without the ids of calls, which differ every time."""
    calls = tuple((call.name, call.arguments) for call in message.calls)
    return message.role, message.content, message.reasoning, calls


def has_media(messages: Sequence[Message]) -> bool:
    return any(it.role != "assistant" and _MEDIA.search(it.content) for it in messages)


def as_chat(messages: Sequence[Message], reasoning: Reasoning) -> list[dict[str, Any]]:
    answered = {it.answered_at: it.call for it in pair_calls(messages)}
    chat: list[dict[str, Any]] = []
    for position, message in enumerate(messages):
        written: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.reasoning and reasoning == "key":
            written["reasoning_content"] = message.reasoning.removeprefix(_THINK).lstrip()
        elif message.reasoning and reasoning == "tags":
            written["content"] = _with_thinking(message)
        if message.calls:
            written["tool_calls"] = [_chat_call(call) for call in message.calls]
        if call := answered.get(position):
            written |= {"name": call.name} | ({"tool_call_id": call.id} if call.id else {})
        chat.append(written)
    return chat


def _with_thinking(message: Message) -> str:
    """A reply with its reasoning in tags. Thinking that was cut off is left unclosed."""
    if message.reasoning.startswith(_THINK) and not (message.content or message.calls):
        return message.reasoning
    return f"{_THINK}\n{message.reasoning.removeprefix(_THINK)}\n</think>\n\n{message.content}"


def _chat_call(call: ToolCall) -> dict[str, Any]:
    """A call as chat templates take it, with its arguments as an object if they are one."""
    decoded = decode_or(call.arguments.strip() or "{}")
    arguments = decoded if isinstance(decoded, dict) else call.arguments
    function = {"name": call.name, "arguments": arguments}
    return ({"id": call.id} if call.id else {}) | {"type": "function", "function": function}
