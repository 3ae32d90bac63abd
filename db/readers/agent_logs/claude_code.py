"""Claude Code: the events of `--output-format stream-json`, and its session files."""

from collections.abc import Iterable
from typing import Any

from ...errors import UnreadableError
from ...rollout import Message
from ..messages import text_of, to_messages
from ..subagents import UNNAMED, Started, attach
from ..values import as_dict, as_integer, as_list, as_number, as_text, as_time, dig, total
from .log import AgentLog, Dialect, Event, notice

_AGENT = "claude-code"
_NOT_A_MODEL = "<synthetic>"
"""The model of a reply that the program made up, mostly to report an error."""
_NO_REPLY = "No response requested."
_LIMITS = {"error_max_turns": "turn", "error_max_budget_usd": "cost"}
_INPUT_KEYS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def ending_of(steps: list[Event]) -> AgentLog | None:
    """A log with the error that ends Harbor's ATIF steps, where it looks like a reply."""
    message = {"model": dig(steps, -1, "model_name"), "content": dig(steps, -1, "message")}
    if dig(steps, -1, "extra", "is_sidechain") or not (error := _error_in({"message": message})):
        return None
    log = AgentLog(agent=_AGENT)
    log.stop(error)
    return log


def is_warm_up(subagent: list[Message]) -> bool:
    """Whether a subagent was started with no task, only to fill the provider's cache."""
    is_idle = len(subagent) <= 2 and not any(message.calls for message in subagent)
    return is_idle and all(it.content == "Warmup" for it in subagent if it.role != "assistant")


def _recognises(event: Event) -> bool:
    if "session_id" not in event and "sessionId" not in event:
        return False
    kind = event.get("type")
    if kind in ("user", "assistant"):
        return "content" in as_dict(event.get("message"))
    return kind == "system" and event.get("subtype") == "init"


class _Thread:
    """One agent's messages. Each block of a reply is an event, and results may come between."""

    def __init__(self, after: int = 0) -> None:
        self.after = after
        self.items: list[Any] = []
        self.replies: dict[str | int, Event] = {}

    def add(self, event: Event) -> None:
        message = as_dict(event.get("message"))
        content = message.get("content")
        if event["type"] == "user":
            is_typed = not any(map(event.get, ("isMeta", "isSynthetic", "isCompactSummary")))
            self.items.append({"role": "user" if is_typed else "system", "content": content})
        elif error := _error_in(event):
            self.items.append({"role": "system", "content": notice(error).content})
        elif message.get("model") != _NOT_A_MODEL:
            id = as_text(message.get("id")) or len(self.items)
            if id not in self.replies:
                self.replies[id] = {"role": "assistant", "content": []}
                self.items.append(self.replies[id])
            self.replies[id]["content"] += content if isinstance(content, list) else [content]
            self.replies[id] |= {key: message.get(key) for key in ("usage", "stop_reason")}

    def messages(self) -> list[Message]:
        messages = to_messages(self.items)
        for message in messages:
            if message.role == "tool":
                message.is_error = bool(message.is_error)
        return messages


def _read(events: Iterable[Event]) -> AgentLog:
    log = AgentLog(agent=_AGENT)
    threads: dict[str | None, _Thread] = {}
    results: list[Event] = []
    seen: set[str | None] = set()
    own: str | None = None
    for event in events:
        kind, uuid = event.get("type"), as_text(event.get("uuid"))
        if kind == "tool_call":
            raise UnreadableError("the log of another agent, in a form like Claude Code's")
        if uuid and uuid in seen:
            continue
        seen.add(uuid)
        log.version = log.version or as_text(
            event.get("version") or event.get("claude_code_version")
        )
        log.session = log.session or as_text(event.get("session_id") or event.get("sessionId"))
        if kind in ("user", "assistant"):
            agent = _agent_of(event)
            if not threads and event.get("isSidechain"):
                own = agent  # a subagent's file
            if agent not in threads:
                threads[agent] = _Thread(len(threads[own].items) if own in threads else 0)
            threads[agent].add(event)
            if agent == own:
                _note_own(log, event)
        elif kind == "result":
            results.append(event)
            _note_result(log, event)
        elif event.get("subtype") in ("api_retry", "api_error"):
            log.retrying = as_text(event.get("error")) or "the request failed"
    main = threads.pop(own, None) or _Thread()
    log.messages = main.messages()
    started = [
        Started(it.messages(), None, (id,), max(0, it.after - 1)) for id, it in threads.items()
    ]
    attach(log.messages, started)
    _take_usage(log, list(main.replies.values()), results)
    return log


def _agent_of(event: Event) -> str | None:
    """The id of the subagent that an event belongs to; None for the main agent."""
    if event.get("isSidechain"):
        return as_text(event.get("agentId")) or UNNAMED
    return as_text(event.get("parent_tool_use_id"))


def _error_in(event: Event) -> str | None:
    text = text_of(dig(event, "message", "content"))
    is_made_up = dig(event, "message", "model") == _NOT_A_MODEL
    is_error = event.get("isApiErrorMessage") or (is_made_up and text != _NO_REPLY)
    return (text or as_text(event.get("error"))) if is_error else None


def _note_own(log: AgentLog, event: Event) -> None:
    if time := as_time(event.get("timestamp")):
        log.times.append(time)
    if event["type"] != "assistant":
        return
    if error := _error_in(event):
        log.stop(error)
    elif (model := as_text(dig(event, "message", "model"))) != _NOT_A_MODEL:
        log.model = log.model or model
        log.go_on()


def _note_result(log: AgentLog, result: Event) -> None:
    kind = str(result.get("subtype"))
    if kind in _LIMITS:
        log.limit = _LIMITS[kind]
    elif result.get("is_error") and not log.fault:
        errors = (as_text(error) for error in as_list(result.get("errors")))
        log.stop(as_text(result.get("result")) or next(filter(None, errors), kind))


def _take_usage(log: AgentLog, replies: list[Event], results: list[Event]) -> None:
    """Set the log's tokens and cost.

    A reply with no `stop_reason` was logged unfinished, with too few output tokens.
    """
    usages = [it.get("usage") for it in results or replies]
    log.input_tokens = as_integer(total(dig(it, key) for it in usages for key in _INPUT_KEYS))
    if results or all(reply["stop_reason"] for reply in replies):
        log.output_tokens = as_integer(total(dig(it, "output_tokens") for it in usages))
    if len(results) == 1:
        log.cost_usd = as_number(results[0].get("total_cost_usd")) or None


def _parent_of(event: Event) -> str | None:
    return as_text(event.get("sessionId")) if event.get("isSidechain") else None


DIALECT = Dialect(_recognises, _read, _parent_of)
