"""mini-swe-agent trajectories, scored by the SWE-bench report of their batch where there is one."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from ..errors import UnreadableError
from ..jsontext import encode
from ..rollout import Message, Rollout, ToolCall
from .messages import amend, lift_text_calls, to_messages
from .settings import settings_in
from .source import Reader, Source
from .swe_bench_batch import SUFFIX, SweBenchBatch
from .swe_bench_report import PREDICTIONS
from .values import as_dict, as_integer, as_number, as_text, as_time, dig, seconds_spanned, total

_SUBMITTED = "Submitted"
_LIMITS = {"TimeExceeded": "time", "RepeatedFormatError": "format error"}
_OVERFLOW = "ContextWindowExceededError"
_COMMAND = re.compile(r"```(bash|mswea_bash_command)[ \t]*\n(.*?)\n```", re.DOTALL)
_RETURN_CODE = re.compile(r"<returncode>(-?\d+)</returncode>|\A\{\s*\"returncode\": (-?\d+)")


def _is_predictions(source: Source) -> bool:
    return source.path.name == PREDICTIONS and b'"model_name_or_path"' in source.head


def _recognises(source: Source) -> bool:
    first = source.first
    if str(first.get("trajectory_format")).startswith("mini-swe-agent"):
        return True
    if source.stem.endswith(SUFFIX):
        is_bare_list = "role" in first and isinstance(source.document, list)
        return is_bare_list or first.keys() >= {"info", "messages"}
    return _is_predictions(source)


def _passes_over(source: Source) -> bool:
    name = source.path.name
    is_statuses = name.startswith("exit_statuses_") and name.endswith(".yaml")
    return is_statuses or name == "minisweagent.log"


def _read(source: Source) -> Iterator[Rollout]:
    if _is_predictions(source):
        _warn_of_missing_trajectories(source)
        return
    records = [("", {"messages": source.document})] if "role" in source.first else source.records()
    yield from source.convert(records, partial(_rollout, SweBenchBatch(source)))


def _warn_of_missing_trajectories(source: Source) -> None:
    patterns = (f"*{SUFFIX}*", f"*/*{SUFFIX}*")
    found = [path for pattern in patterns for path in source.listing(source.path.parent, pattern)]
    missing = source.first.keys() - {path.name.rpartition(SUFFIX)[0] for path in found}
    if missing and found:
        source.doubt(
            f"{len(missing)} of its {len(source.first)} instances have no trajectory, "
            "and are left out"
        )
    elif missing:
        source.warn("predictions with no trajectories; only a SWE-bench report gives them rollouts")
    elif source.named and source.is_alone():
        source.warn("predictions hold no transcripts; open their folder")


def _rollout(batch: SweBenchBatch, document: dict[str, Any]) -> Rollout:
    if not isinstance(document.get("messages"), list):
        raise UnreadableError("not a trajectory: it has no list of messages")
    info = as_dict(document.get("info"))
    written = [as_dict(message) for message in document["messages"]]
    replies = [reply for message in written if (reply := _reply(message))]
    ending = as_text(info.get("exit_status"))
    limit = _limit(ending, info)
    times = [time for m in written if (time := as_time(dig(m, "extra", "timestamp")))]
    facets = {
        "exit_status": ending or ("unfinished" if info else None),
        "api_calls": as_integer(dig(info, "model_stats", "api_calls")),
        "mini_version": as_text(info.get("mini_version")),
    }
    graded = batch.graded(document)
    return replace(
        graded,
        model=graded.model or as_text(dig(replies, 0, "model")),
        answer=_patch(ending, info),
        messages=_messages(written),
        error=_error(ending, info, written) if not limit or ending == _OVERFLOW else None,
        limit=limit,
        latency_s=seconds_spanned(times),
        cost_usd=as_number(dig(info, "model_stats", "instance_cost")) or None,
        input_tokens=_tokens(replies, "prompt_tokens", "input_tokens"),
        output_tokens=_tokens(replies, "completion_tokens", "output_tokens"),
        started_at=min(times, default=None),
        metadata={key: value for key, value in facets.items() if value is not None},
        settings=_settings(as_dict(info.get("config"))),
    )


def _settings(config: dict[str, Any]) -> dict[str, str]:
    agent = as_dict(config.get("agent"))
    limits = {name: value for name, value in agent.items() if "limit" in name and value}
    prompts = {name: agent.get(name) for name in ("system_template", "instance_template")}
    return settings_in(dig(config, "model", "model_kwargs")) | settings_in(limits | prompts)


def _reply(message: dict[str, Any]) -> dict[str, Any]:
    """The provider's reply. Models built on the Responses API store it as the message itself."""
    is_reply = message.get("object") == "response"
    return message if is_reply else as_dict(dig(message, "extra", "response"))


def _tokens(replies: list[dict[str, Any]], *names: str) -> int | None:
    usages = (as_dict(reply.get("usage")) for reply in replies)
    return as_integer(total(usage.get(names[0], usage.get(names[1])) for usage in usages))


def _patch(ending: str | None, info: dict[str, Any]) -> str | None:
    """The submitted patch. After an exception, version 1 stores the exception's text instead."""
    if ending is None:
        return None
    submission = as_text(info.get("submission")) or ""
    return submission if ending == _SUBMITTED or submission.startswith("diff ") else ""


def _limit(ending: str | None, info: dict[str, Any]) -> str | None:
    if ending != "LimitsExceeded":
        return "token" if ending == _OVERFLOW else _LIMITS.get(ending or "")
    budget = as_number(dig(info, "config", "agent", "cost_limit"))
    spent = as_number(dig(info, "model_stats", "instance_cost"))
    if budget is None or spent is None:
        return "turn or cost"
    return "cost" if 0 < budget <= spent else "turn"


def _error(ending: str | None, info: dict[str, Any], written: list[dict[str, Any]]) -> str | None:
    if ending in (None, _SUBMITTED):
        return None
    detail = info.get("exception_str") or dig(written, -1, "extra", "exception_str")
    detail = as_text(detail or info.get("submission"))
    return f"{ending}: {detail}" if detail and not detail.startswith("diff ") else ending


def _messages(written: list[dict[str, Any]]) -> list[Message]:
    messages: list[Message] = []
    for item in written:
        extra = as_dict(item.get("extra"))
        if item.get("role") == "exit":
            text = f"[Exit: {extra.get('exit_status')}]\n{extra.get('submission') or ''}"
            messages.append(Message("system", text.rstrip()))
            continue
        if item.get("role") == "user":
            messages += _refused_reply(extra)
        messages += to_messages([item])
    lift_text_calls(messages, _command_in, lambda text: text)
    for message in messages:
        if message.role == "tool" and (code := _RETURN_CODE.search(message.content)):
            message.is_error = (code[1] or code[2]) != "0"
    return messages


def _refused_reply(extra: dict[str, Any]) -> list[Message]:
    """The malformed reply that is kept beside a format error. Its calls were never run."""
    if extra.get("interrupt_type") != "FormatError":
        return []
    reply = as_dict(extra.get("response")) or extra.get("model_response")
    refused = to_messages(reply, "assistant")
    amend(refused, _calls_as_text)
    return refused


def _calls_as_text(messages: list[Message]) -> None:
    for message in messages:
        calls = [f"[not run] {call.name}({call.arguments})" for call in message.calls]
        message.content, message.calls = "\n".join(filter(None, (message.content, *calls))), ()


def _command_in(text: str) -> ToolCall | None:
    """The command in a reply, which the agent runs only if there is exactly one block."""
    blocks = _COMMAND.findall(text)
    commands = [body for tag, body in blocks if tag != "bash"] or [body for _, body in blocks]
    if len(commands) != 1:
        return None
    return ToolCall("bash", encode({"command": commands[0].strip()}))


READER = Reader("mini-swe-agent", _recognises, _read, _passes_over)
