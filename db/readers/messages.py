"""The one place where each message dialect becomes ours.

It takes OpenAI chat messages (and their variants in Inspect, verifiers and tau2), Responses
items, Anthropic content blocks, ATIF steps and tau2 ticks. Dialects may be mixed within one list.

Keys and task names rest on the first reading: what the core, `_read`, makes of the items as they
were written. So the core's roles, texts and calls must never change. A better reading is a rewrite
in `dialects.py`, and the messages that come of it carry their first reading with them.
"""

from collections.abc import Callable
from copy import copy
from typing import Any

from ..jsontext import decode_or, encode
from ..rollout import Message, Role, ToolCall
from .dialects import rewrite
from .plain_chat import plain_chat
from .values import as_dict, as_list, as_text, dig

_ROLES: dict[str, Role] = {
    "system": "system", "developer": "system",
    "user": "user", "human": "user",
    "assistant": "assistant", "agent": "assistant", "ai": "assistant", "gpt": "assistant",
    "model": "assistant",
    "tool": "tool", "function": "tool", "ipython": "tool", "observation": "tool",
}  # fmt: skip
_TEXT_PARTS = {"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"}
_REASONING_PARTS = {"reasoning", "thinking", "redacted_thinking"}
_CALL_PARTS = {"tool_use", "server_tool_use", "mcp_tool_use"}
_MEDIA = ("image", "audio", "video", "document", "file")
_LONGEST_MEDIA_NAME = 200
_FAILED_BY_STATUS = {"error": True, "failed": True, "success": False}


class _Reread(Message, gc=False):
    """A message of a list that was rewritten."""

    first: tuple[Message, ...] = ()
    """The list's first reading, on its first message alone, so that lists can be joined."""


def to_messages(items: Any, default_role: Role = "user") -> list[Message]:
    """A list of messages in any dialect, a single message, or plain text in the given role."""
    items = _listed(items)
    if (plain := plain_chat(items)) is not None:
        return plain
    first = _read(items, default_role)
    if (rewritten := rewrite(items, default_role)) is None:
        return first
    return with_first_reading(_read(rewritten, default_role), first)


def is_reread(messages: list[Message]) -> bool:
    return _Reread in map(type, messages)


def first_reading(messages: list[Message]) -> list[Message]:
    """The messages as the first release read them, for whatever is named after their text."""
    return [old for new in messages for old in (new.first if isinstance(new, _Reread) else (new,))]


def with_first_reading(messages: list[Message], first: list[Message]) -> list[Message]:
    """The messages, with `own_text` that adds up to that of their first reading."""
    if not messages or messages == first:
        return first
    reread = [
        _Reread(m.role, m.content, m.reasoning, m.calls, m.call_id, m.is_error, None, m.subagents)
        for m in messages
    ]
    reread[0].first = tuple(first)
    turns = [message for message in reread if message.role == "assistant"]
    texts = [message.own_text for message in first if message.role == "assistant"]
    whole = "".join([message.own_text for message in first])
    if len(turns) != len(texts) or "".join(texts) != whole:
        turns = turns or reread[:1]
        texts = [whole, *[""] * (len(turns) - 1)]
    for turn, text in zip(turns, texts, strict=True):
        if turn.own_text != text:
            turn.first_text = text
    return list(reread)


def without_first_reading(messages: list[Message]) -> list[Message]:
    """Plain copies of the messages, for those that no key rests on."""
    return [
        Message(m.role, m.content, m.reasoning, m.calls, m.call_id, m.is_error, None, m.subagents)
        for m in messages
    ]


def keep_first_text(messages: list[Message], text: str) -> None:
    """Make their `own_text` add up to what the first release gave for the whole transcript."""
    for message in messages:
        message.first_text, text = text, ""


def amend(messages: list[Message], change: Callable[[list[Message]], None]) -> None:
    """Make a change that the first release also made, to the messages and their first reading."""
    if not is_reread(messages):
        change(messages)
        return
    first = [copy(message) for message in first_reading(messages)]
    change(first)
    change(messages)
    messages[:] = with_first_reading(messages, first)


def _listed(items: Any) -> list[Any]:
    if isinstance(items, list):
        return items
    return [] if items is None or items == "" else [items]


def _read(items: list[Any], default_role: Role) -> list[Message]:
    messages: list[Message] = []
    in_turn = False
    for item in items:
        if not isinstance(item, dict):
            if item is not None:
                messages.append(Message(default_role, as_text(item) or ""))
            in_turn = False
        elif "role" in item and "type" not in item:
            _add_chat_message(messages, item, default_role)
            in_turn = False
        elif "source" in item and ("step_id" in item or "message" in item):
            _add_atif_step(messages, item)
            in_turn = False
        elif "tick_id" in item:
            _add_tick(messages, item)
        elif item.get("object") == "response" or isinstance(item.get("choices"), list):
            reply = item.get("output") or dig(item, "choices", 0, "message")
            messages += _read(_listed(reply), "assistant")
            in_turn = False
        elif isinstance(item.get("message"), dict):
            _add_chat_message(messages, item["message"], default_role)
            in_turn = False
        else:
            in_turn = _add_responses_item(messages, item, default_role, in_turn)
    return messages


def turns_in(value: Any, role: Any) -> list[Message]:
    """A prompt or completion: text, messages, or messages as JSON text."""
    if isinstance(value, str) and value.startswith("["):
        listed = decode_or(value)
        if listed and isinstance(listed, list) and all("role" in as_dict(m) for m in listed):
            value = listed
    return to_messages(value, role)


def text_of(content: Any) -> str:
    """Content as text, whether it is a string or a list of parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := _part_text(part)))
    return _part_text(content)


def lift_text_calls(
    messages: list[Message],
    call_in: Callable[[str], ToolCall | None],
    result_in: Callable[[str], str | None],
) -> None:
    """Make calls and results of those that an agent writes as text and gets as user messages.

    A transcript that has calls of its own is left as it is.
    """
    amend(messages, lambda reading: _lift(reading, call_in, result_in))


def _lift(
    messages: list[Message],
    call_in: Callable[[str], ToolCall | None],
    result_in: Callable[[str], str | None],
) -> None:
    if any(message.calls for message in messages):
        return
    for message, reply in zip(messages, [*messages[1:], None], strict=False):
        if message.role != "assistant" or not (call := call_in(message.content)):
            continue
        if reply is None or reply.role != "user":
            message.calls = (call,)
        elif (result := result_in(reply.content)) is not None:
            message.calls = (call,)
            reply.role, reply.content = "tool", result


def _role(name: Any) -> Role | None:
    return _ROLES.get(name.lower()) if isinstance(name, str) else None


def _add_chat_message(messages: list[Message], item: dict[str, Any], default_role: Role) -> None:
    name = item.get("role") or item.get("from") or item.get("type")
    role = _role(name)
    content = item.get("content")
    if content is None:
        others = (item.get(key) for key in ("value", "text", "parts", "refusal"))
        content = next(filter(None, others), "")
    if role is None:
        shown = f"[{name}] {text_of(content)}" if name else text_of(content) or encode(item)
        messages.append(Message("user" if name else default_role, shown))
    elif role == "tool":
        messages.extend(map(_tool_result, as_list(item.get("tool_messages")) or [item]))
    else:
        listed = item.get("tool_calls") or item.get("function_call")
        calls = _tool_calls(listed) if listed else ()
        reasoning = _reasoning_in(item) if len(item) > 2 else ""
        if role == "user" and calls:
            messages.append(_user_action(text_of(content), calls))
        elif isinstance(content, str):
            messages.append(Message(role, content, reasoning, calls))
        else:
            _add_parts(messages, Message(role, "", reasoning, calls), content)


def _user_action(text: str, calls: tuple[ToolCall, ...]) -> Message:
    """A simulated user's message, with its calls as text, so that they are never the model's."""
    lines = [f"[user's call] {call.name}({call.arguments})" for call in calls]
    return Message("user", "\n".join(filter(None, (text, *lines))))


def _reasoning_in(item: dict[str, Any]) -> str:
    for key in ("reasoning_content", "reasoning", "thinking", "thinking_blocks"):
        if value := item.get(key):
            return text_of(value)
    raw = item.get("raw_data")
    reply = raw and (dig(raw, "message") or dig(raw, "choices", 0, "message"))
    return _reasoning_in(reply) if isinstance(reply, dict) else ""


def _tool_result(item: dict[str, Any]) -> Message:
    content = text_of(item.get("content"))
    if item.get("requestor") == "user":
        return Message("user", f"[user's result] {content}")
    flag = item.get("is_error", item.get("error"))
    if flag and not isinstance(flag, int):
        # Inspect leaves a failed call's content empty and puts the text in the error.
        error = as_text(dig(flag, "message") or flag)
        content = f"{content}\n{error}" if content else error or ""
    if flag is None and "status" in item:
        flag = _FAILED_BY_STATUS.get(str(item["status"]))
    call_id = as_text(item.get("tool_call_id") or item.get("tool_use_id") or item.get("id"))
    return Message("tool", content, "", (), call_id, None if flag is None else bool(flag))


def _tool_calls(listed: Any) -> tuple[ToolCall, ...]:
    if isinstance(listed, str):
        listed = decode_or(listed, listed)
    return tuple([_tool_call(call) for call in (listed if isinstance(listed, list) else [listed])])


def _tool_call(written: Any) -> ToolCall:
    call = written if isinstance(written, dict) else decode_or(written)
    if not isinstance(call, dict):
        return ToolCall("?", as_text(written) or "")
    function = call.get("function")
    body = function if isinstance(function, dict) else call
    name = body.get("name") or body.get("function_name") or body.get("function")
    arguments = body.get("arguments")
    if arguments is None:
        arguments = body.get("input", body.get("args"))
    call_id = call.get("call_id") or call.get("tool_call_id") or call.get("id")
    return ToolCall(as_text(name) or "?", as_text(arguments) or "", as_text(call_id))


def _add_parts(messages: list[Message], message: Message, content: Any) -> None:
    """Spread a list of content parts over a message, and tool results beside it."""
    texts: list[str] = []
    thoughts: list[str] = []
    results: list[Message] = []
    for part in content if isinstance(content, list) else [content]:
        kind = str(dig(part, "type"))
        if kind in _REASONING_PARTS:
            thoughts.append(_part_text(part))
        elif kind in _CALL_PARTS:
            call = _tool_call(part)
            message.calls += (call,)
            if "result" in part or part.get("error"):  # run by the provider
                results.append(_tool_result({**part, "content": part.get("result")}))
        elif kind.endswith("tool_result"):
            results.append(_tool_result(part))
        else:
            texts.append(_part_text(part))
    message.content = "\n".join(filter(None, texts))
    message.reasoning = "\n".join(filter(None, thoughts)) or message.reasoning
    if message.role == "assistant":
        messages += [message, *results]
    else:
        messages += results
        if message.content or message.calls or not results:
            messages.append(message)


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return as_text(part) or ""
    kind = str(part.get("type", "text" if "text" in part else None))
    if kind in _TEXT_PARTS:
        return as_text(part.get("text", part.get("refusal"))) or ""
    if kind in _REASONING_PARTS:
        if part.get("redacted") or kind == "redacted_thinking":
            return text_of(part.get("summary")) or "[redacted reasoning]"
        found = (part.get(key) for key in ("reasoning", "thinking", "text", "content", "summary"))
        hidden = "[encrypted reasoning]" if part.get("encrypted_content") else ""
        return text_of(next(filter(None, found), hidden))
    if inline := as_dict(part.get("inlineData") or part.get("inline_data")):
        kind = str(inline.get("mimeType") or inline.get("mime_type")) + " file"
    for medium in _MEDIA:
        if medium in kind:
            return _placeholder(medium, part.get(kind) or part.get("source") or part.get("url"))
    return encode(part)


def _placeholder(medium: str, where: Any) -> str:
    name = dig(where, "url") or dig(where, "path") or where
    is_name = isinstance(name, str) and len(name) <= _LONGEST_MEDIA_NAME
    if is_name and not name.startswith(("data:", "attachment:")):
        return f"[{medium}: {name}]"
    return f"[{medium}]"


def _add_responses_item(
    messages: list[Message], item: dict[str, Any], default_role: Role, in_turn: bool
) -> bool:
    """Add one item; say whether the next reasoning, text or call belongs to the same turn."""
    kind = str(item.get("type"))
    if kind.endswith("_call_output"):
        result = {"content": item.get("output"), "id": item.get("call_id")}
        messages.append(_tool_result(result | {"error": item.get("error")}))
        return False
    if kind == "reasoning":
        new = [Message("assistant", reasoning=_part_text(item))]
    elif kind.endswith("_call"):
        rest = {key: value for key, value in item.items() if key not in ("type", "id", "status")}
        call = _tool_call(item if "name" in item else item | {"name": kind, "arguments": rest})
        new = [Message("assistant", calls=(call,))]
        if item.get("output") is not None or item.get("error"):
            new.append(_tool_result({**item, "content": item.get("output"), "id": call.id}))
    elif kind == "message" or "role" in item or "from" in item or _role(kind):
        new = []
        _add_chat_message(new, item, default_role)
    else:
        new = [Message(default_role, _part_text(item))]
    if in_turn and new and new[0].role == "assistant":
        turn, more = messages[-1], new.pop(0)
        turn.content = "\n".join(filter(None, (turn.content, more.content)))
        turn.reasoning = "\n".join(filter(None, (turn.reasoning, more.reasoning)))
        turn.calls += more.calls
    messages += new
    return bool(messages) and messages[-1].role == "assistant"


def _add_atif_step(messages: list[Message], step: dict[str, Any]) -> None:
    role = _role(step.get("source")) or "user"
    calls = _tool_calls(as_list(step.get("tool_calls")))
    messages.append(Message(role, text_of(step.get("message")), _reasoning_in(step), calls))
    results = [as_dict(result) for result in as_list(dig(step, "observation", "results"))]
    # One terminal screen may answer several calls, so it goes after the last of them.
    shared = calls[-1].id if calls and len(results) == 1 else None
    for result in results:
        content = text_of(result.get("content"))
        if subagents := result.get("subagent_trajectory_ref"):
            content = f"{content}\n[subagent: {encode(subagents)}]".lstrip("\n")
        call_id = result.get("source_call_id") or shared
        if calls or call_id:
            found = {"content": content, "id": call_id, "is_error": result.get("is_error")}
            message = _tool_result(found)
            if message.is_error is None:
                message.is_error = _atif_flag(result, step if len(results) == 1 else {})
            messages.append(message)
        elif content:
            messages.append(Message("system" if role == "system" else "user", content))


def _atif_flag(*holders: dict[str, Any]) -> bool | None:
    keys = ("tool_result_is_error", "is_error")
    flags = (dig(holder, "extra", key) for holder in holders for key in keys)
    return next((flag for flag in flags if isinstance(flag, bool)), None)


def _add_tick(messages: list[Message], tick: dict[str, Any]) -> None:
    """Add a tick, a fraction of a second of speech, to each speaker's utterance."""
    speakers: tuple[tuple[str, Role], ...] = (("user", "user"), ("agent", "assistant"))
    pieces = {side: text_of(dig(tick, f"{side}_chunk", "content")) for side, _ in speakers}
    for side, role in speakers:
        if piece := pieces[side]:
            # While both speak at once, each goes on with their own last message.
            recent = messages[-2:] if all(pieces.values()) else messages[-1:]
            spoken = [m for m in recent if m.role == role and not m.calls]
            if spoken and not spoken[-1].content.startswith("[user's "):
                spoken[-1].content += piece
            else:
                messages.append(Message(role, piece))
    for side, role in speakers:
        if calls := tick.get(f"{side}_tool_calls") or dig(tick, f"{side}_chunk", "tool_calls"):
            _add_chat_message(messages, {"role": role, "tool_calls": calls}, role)
        for result in as_list(tick.get(f"{side}_tool_results")):
            messages.append(_tool_result(as_dict(result) | {"requestor": role}))
