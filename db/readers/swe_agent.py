"""SWE-agent trajectories, scored by the SWE-bench report of their batch where there is one."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from ..errors import UnreadableError
from ..jsontext import encode
from ..rollout import Message, Rollout, ToolCall
from .messages import to_messages
from .once_rows import keep_row_keys
from .settings import settings_in
from .source import Reader, Source, read_document
from .swe_bench_batch import SUFFIX, SweBenchBatch, replay_config
from .values import as_dict, as_integer, as_list, as_number, as_text, content_name, dig, facets_in

_LIMITS = {
    "exit_cost": "cost or turn",
    "exit_context": "token",
    "exit_format": "format error",
    "exit_total_execution_time": "time",
    "exit_command_timeout": "time",
}
_CHOSEN_ENDINGS = ("submitted", "exit_forfeit", "exit_command", "skipped")
_BESIDE_TRAJECTORY = (".pred", ".patch", ".log", ".yaml")


def _recognises(source: Source) -> bool:
    if source.suffix == SUFFIX and not source.is_json:
        return source.head.removeprefix(BOM_UTF8).lstrip().startswith(b"{")
    return source.first.keys() >= {"trajectory", "history", "info"}


def _passes_over(source: Source) -> bool:
    path = source.path
    if path.suffix not in _BESIDE_TRAJECTORY:
        return False
    return path.name.startswith("run_batch") or bool(source.listing(path.parent, f"*{SUFFIX}"))


def _read(source: Source) -> Iterator[Rollout]:
    records = source.records() if source.is_json else [("1", read_document(source.path))]
    return source.convert(records, partial(_rollout, SweBenchBatch(source)))


def _rollout(batch: SweBenchBatch, document: dict[str, Any]) -> Rollout:
    if "trajectory" not in document and "history" not in document:
        raise UnreadableError("not a trajectory: it has no steps")
    info, steps = as_dict(document.get("info")), as_list(document.get("trajectory"))
    stats, ending = as_dict(info.get("model_stats")), as_text(info.get("exit_status"))
    # What there is of a patch is submitted when a run is stopped: `submitted (exit_cost)`.
    reason = (ending or "submitted").removeprefix("submitted (").removesuffix(")")
    model = as_dict(dig(replay_config(document), "agent", "model"))
    rollout = replace(
        batch.graded(document),
        answer=as_text(info.get("submission")) or ("" if ending else None),
        messages=_messages(as_list(document.get("history")), steps),
        error=None if reason in _LIMITS or reason in _CHOSEN_ENDINGS else _error(reason, steps),
        limit=_LIMITS.get(reason),
        cost_usd=as_number(stats.get("instance_cost")) or None,
        input_tokens=as_integer(stats.get("tokens_sent")) or None,
        output_tokens=as_integer(stats.get("tokens_received")) or None,
        metadata=facets_in(
            {"exit_status": ending or "unfinished", "api_calls": stats.get("api_calls")}
        ),
        settings=settings_in(model, without=("name",)),
        from_path=(),
    )
    first_task = as_text(document.get("instance_id")) or content_name(list(map(encode, steps)))
    return keep_row_keys(rollout, first_task, env=as_text(document.get("environment")))


def _error(reason: str, steps: list[Any]) -> str:
    said = as_text(dig(steps, -1, "thought")) or ""
    return f"{reason}: {said}" if said.startswith("Exit") else reason


def _messages(history: list[Any], steps: list[Any]) -> list[Message]:
    """The transcript: the history where that has real calls, else its prompt and the steps."""
    own = [item for item in map(as_dict, history) if not item.get("is_demo")]
    if not steps or any(item.get("tool_calls") for item in own):
        return to_messages([it | {"tool_call_id": dig(it, "tool_call_ids", 0)} for it in own])
    messages = to_messages(list(takewhile(lambda item: item.get("role") != "assistant", own)))
    for step in map(as_dict, steps):
        action = (as_text(step.get("action")) or "").strip()
        calls = (ToolCall("bash", encode({"command": action})),) if action else ()
        said = step.get("thought") if action else step.get("response")
        messages.append(Message("assistant", as_text(said) or "", calls=calls))
        if calls:
            messages.append(Message("tool", as_text(step.get("observation")) or ""))
    return messages


READER = Reader("swe-agent", _recognises, _read, _passes_over)
