"""Codex: the events of `codex exec --json`, and the files in its `sessions` folder."""

from collections.abc import Iterable
from typing import Any

from ...jsontext import encode
from ...rollout import Message, ToolCall
from ..messages import text_of, to_messages
from ..values import as_dict, as_integer, as_text, as_time, dig
from .log import AgentLog, Dialect, Event, notice

_AGENT = "codex"
_EXEC_EVENTS = (
    "thread.started", "turn.started", "turn.completed", "turn.failed", "item.started",
    "item.completed",
)  # fmt: skip
_OUTCOME_KEYS = ("aggregated_output", "exit_code", "result", "error", "agents_states", "status")
_NOT_ARGUMENTS = ("id", "type", "sender_thread_id", *_OUTCOME_KEYS)
_SPAWN = ("source", "subagent", "thread_spawn")
_CONTEXT = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions")


def _read_exec(events: Iterable[Event]) -> AgentLog:
    log = AgentLog(agent=_AGENT)
    running: dict[str | None, ToolCall] = {}
    for event in events:
        kind = str(event.get("type"))
        if kind == "thread.started":
            log.session = as_text(event.get("thread_id"))
            running.clear()
        elif kind == "turn.completed":
            log.go_on()
            _take_usage(log, event.get("usage"))
        elif kind in ("error", "turn.failed"):
            message = _error_in(event)
            if log.messages[-1:] != [notice(message)]:
                log.messages.append(notice(message))
            if kind == "error" and message.startswith("Reconnecting"):
                log.retrying = message
            else:
                log.stop(message)
        elif kind.startswith("item.") and (item := as_dict(event.get("item"))):
            _add_item(log, item, kind == "item.completed", running)
    return log


def _add_item(
    log: AgentLog, item: Event, is_complete: bool, running: dict[str | None, ToolCall]
) -> None:
    kind, id = str(item.get("type")), as_text(item.get("id"))
    if kind == "error":
        log.messages.append(notice(_error_in(item)))
    elif "text" in item:
        if is_complete:
            turn, part = _turn(log), "reasoning" if kind == "reasoning" else "content"
            texts = (getattr(turn, part), as_text(item["text"]))
            setattr(turn, part, "\n".join(filter(None, texts)))
    elif kind == "todo_list":
        # Each change of the list is a call. It is "completed" only as the turn ends.
        if not is_complete:
            _turn(log).calls += (ToolCall(kind, _arguments(item), id),)
            log.messages.append(Message("tool", call_id=id, is_error=False))
    else:
        if id not in running:
            running[id] = ToolCall(_tool_name(item), id=id)
            _turn(log).calls += (running[id],)
        running[id].arguments = _arguments(item)
        if is_complete:
            del running[id]
            log.messages.append(_result(item))


def _turn(log: AgentLog) -> Message:
    """The assistant's turn in progress. No event ends a turn, so its first result does."""
    log.go_on()
    if not log.messages or log.messages[-1].role != "assistant":
        log.messages.append(Message("assistant"))
    return log.messages[-1]


def _tool_name(item: Event) -> str:
    names = (as_text(item.get("server")), as_text(item.get("tool") or item.get("type")))
    return ".".join(filter(None, names)) or "?"


def _arguments(item: Event) -> str:
    if "arguments" in item:
        return as_text(item["arguments"]) or ""
    return encode({key: value for key, value in item.items() if key not in _NOT_ARGUMENTS})


def _result(item: Event) -> Message:
    code, status = as_integer(item.get("exit_code")), as_text(item.get("status"))
    has_failed = bool(code) or status in ("failed", "declined")
    parts = (
        text_of(item.get("aggregated_output")).removesuffix("\n"),
        text_of(dig(item, "result", "content") or dig(item, "result", "structured_content")),
        as_text(dig(item, "error", "message") or item.get("agents_states") or None),
        f"[exit code {code}]" if code else None,
    )
    text = "\n".join(filter(None, parts)) or (f"[{status}]" if has_failed else "")
    return Message("tool", text, call_id=as_text(item.get("id")), is_error=has_failed)


def _read_session(events: Iterable[Event]) -> AgentLog:
    log = AgentLog(agent=_AGENT)
    items: list[Any] = []
    own_from = 0
    for event in events:
        kind, payload = event.get("type"), as_dict(event.get("payload"))
        if kind == "session_meta" and log.session is None:
            log.session = as_text(payload.get("id"))
            log.version = as_text(payload.get("cli_version"))
            log.alias = as_text(dig(payload, *_SPAWN, "agent_path"))
            own_from = as_integer(payload.get("subagent_history_start_ordinal")) or 0
        elif (as_integer(event.get("ordinal")) or 0) < own_from:
            continue  # copied from the agent that started it
        if time := as_time(event.get("timestamp")):
            log.times.append(time)
        if kind == "turn_context":
            log.model = log.model or as_text(payload.get("model"))
        elif kind == "compacted":
            items.append({"type": "compaction"})
        elif kind == "response_item" and (item := _transcript_item(payload)):
            items.append(item)
            if item.get("role") == "assistant" or str(item.get("type")).endswith("_call"):
                log.go_on()
        elif kind == "event_msg" and payload.get("type") == "token_count":
            _take_usage(log, dig(payload, "info", "total_token_usage"))
        elif kind == "event_msg" and _is_fatal(payload) and _error_in(payload) != log.fault:
            log.stop(message := _error_in(payload))
            items.append({"role": "system", "content": notice(message).content})
    log.messages = to_messages(items)
    return log


def _transcript_item(payload: Event) -> Event | None:
    """The Responses item to show, if any. Context that Codex adds becomes a system message."""
    kind = str(payload.get("type"))
    if kind == "agent_message":
        return {"role": "user", "content": payload.get("content")}
    if payload.get("role") == "user" and text_of(payload.get("content")).startswith(_CONTEXT):
        return payload | {"role": "system"}
    is_said = kind in ("message", "reasoning") or kind.endswith(("_call", "_output"))
    return payload if is_said else None


def _is_fatal(payload: Event) -> bool:
    kind = payload.get("type")
    return kind == "error" or (
        kind in ("task_complete", "turn_complete") and bool(payload.get("error"))
    )


def _error_in(holder: Event) -> str:
    return as_text(dig(holder, "error", "message") or holder.get("message")) or "no message"


def _take_usage(log: AgentLog, usage: Any) -> None:
    """Set the log's tokens from a report, each of which is the total so far."""
    if usage:
        log.input_tokens = as_integer(dig(usage, "input_tokens"))
        log.output_tokens = as_integer(dig(usage, "output_tokens"))


def _parent_of(meta: Event) -> str | None:
    return as_text(dig(meta, "payload", *_SPAWN, "parent_thread_id"))


EXEC = Dialect(lambda event: event.get("type") in _EXEC_EVENTS, _read_exec)
SESSION = Dialect(
    lambda event: event.get("type") == "session_meta" and "payload" in event,
    _read_session,
    _parent_of,
)
