"""The one place where each message dialect becomes ours.

It takes OpenAI chat messages (and their variants in Inspect, verifiers and tau2), Responses
items, Anthropic content blocks and ATIF steps. Dialects may be mixed within one list.
"""

from typing import Any

from ..jsontext import decode_or, encode
from ..rollout import Message, Role, ToolCall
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


def to_messages(items: Any, default_role: Role = "user") -> list[Message]:
    """A list of messages in any dialect, a single message, or plain text in the given role."""
    if not isinstance(items, list):
        items = [] if items is None or items == "" else [items]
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
        elif isinstance(item.get("message"), dict):
            _add_chat_message(messages, item["message"], default_role)
        else:
            in_turn = _add_responses_item(messages, item, default_role, in_turn)
    return messages


def text_of(content: Any) -> str:
    """Content as text, whether it is a string or a list of parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := _part_text(part)))
    return _part_text(content)


def _role(name: Any) -> Role | None:
    return _ROLES.get(name.lower()) if isinstance(name, str) else None


def _add_chat_message(messages: list[Message], item: dict[str, Any], default_role: Role) -> None:
    name = item.get("role") or item.get("from") or item.get("type")
    role = _role(name)
    content = item.get("content")
    if content is None:
        content = item.get("value") or item.get("text") or item.get("refusal") or ""
    if role is None:
        shown = f"[{name}] {text_of(content)}" if name else text_of(content) or encode(item)
        messages.append(Message("user" if name else default_role, shown))
    elif role == "tool":
        messages.extend(map(_tool_result, as_list(item.get("tool_messages")) or [item]))
    else:
        listed = item.get("tool_calls") or item.get("function_call")
        calls = _tool_calls(listed) if listed else ()
        reasoning = _reasoning_in(item) if len(item) > 2 else ""
        if isinstance(content, str):
            messages.append(Message(role, content, reasoning, calls))
        else:
            _add_parts(messages, Message(role, "", reasoning, calls), content)


def _reasoning_in(item: dict[str, Any]) -> str:
    for key in ("reasoning_content", "reasoning", "thinking", "thinking_blocks"):
        if value := item.get(key):
            return text_of(value)
    return ""


def _tool_result(item: dict[str, Any]) -> Message:
    content = text_of(item.get("content"))
    flag = item.get("is_error", item.get("error"))
    if flag and not isinstance(flag, int):
        # Inspect leaves a failed call's content empty and puts the text in the error.
        error = as_text(dig(flag, "message") or flag)
        content = f"{content}\n{error}" if content else error or ""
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
    for result in map(as_dict, as_list(dig(step, "observation", "results"))):
        content = result.get("content")
        if content is None and (subagents := result.get("subagent_trajectory_ref")):
            content = f"[subagent: {encode(subagents)}]"
        found = {"content": content, "id": result.get("source_call_id")}
        messages.append(_tool_result(found | {"is_error": result.get("is_error")}))
