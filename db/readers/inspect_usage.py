"""The tokens and cost of an Inspect AI sample, without those of its graders and other roles."""

from typing import Any

import msgspec

from .inspect_logs import expand
from .values import as_dict, as_integer, as_list, as_number, dig, total


class TokenUsage(msgspec.Struct, gc=False):
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class _Output(msgspec.Struct, gc=False):
    usage: Any = None


class _Event(msgspec.Struct, gc=False):
    """The few fields that are needed, so that decoding can step over the rest."""

    event: Any = None
    type: Any = None
    action: Any = None
    id: Any = None
    model: Any = None
    role: Any = None
    cache: Any = None
    output: _Output | str | list[Any] | float | bool | None = None


_decode_events = msgspec.json.Decoder(list[_Event]).decode


def usage_of(sample: dict[str, Any], model: str | None, roles: dict[str, Any]) -> TokenUsage:
    recorded = as_dict(dig(sample, "model_usage", model or ""))
    usages = [recorded]
    # A model's calls in all its roles are recorded as one sum, unless that sum is a single call.
    if recorded and recorded != dig(sample, "output", "usage"):
        if events := _events(sample):
            usages = _own_calls(events, model) or usages
        else:
            usages = [_less_roles(recorded, sample, model, roles)]
    return TokenUsage(
        as_integer(total(map(_input_tokens, usages))),
        as_integer(total(usage.get("output_tokens") for usage in usages)),
        total(usage.get("total_cost") for usage in usages),
    )


def _input_tokens(usage: dict[str, Any]) -> float | None:
    """All input tokens, with cached ones, which older logs may already count in `input_tokens`."""
    fresh = as_number(usage.get("input_tokens"))
    cached = total([usage.get("input_tokens_cache_read"), usage.get("input_tokens_cache_write")])
    if fresh is None or not cached:
        return fresh
    apart = fresh + cached + (as_number(usage.get("output_tokens")) or 0)
    return fresh + cached if apart <= (as_number(usage.get("total_tokens")) or apart) else fresh


def _events(sample: dict[str, Any]) -> list[_Event]:
    events = sample.get("events", dig(sample, "transcript", "events"))
    try:
        if isinstance(events, msgspec.Raw):
            return _decode_events(events)
    except ValueError:
        events = expand(events)
    try:
        return msgspec.convert(as_list(events), list[_Event])
    except msgspec.ValidationError:
        return []


def _less_roles(
    recorded: dict[str, Any], sample: dict[str, Any], model: str | None, roles: dict[str, Any]
) -> dict[str, Any]:
    """The recorded usage less that of the model's other roles, for a log without events."""
    is_only_model = len(sample["model_usage"]) == 1
    played = [
        as_dict(usage)
        for role, usage in as_dict(sample.get("role_usage")).items()
        if is_only_model or dig(roles, role, "model") == model
    ]
    rest = {
        key: number - (total(usage.get(key) for usage in played) or 0)
        for key, value in recorded.items()
        if (number := as_number(value)) is not None
    }
    return rest if any(rest.values()) and min(rest.values()) >= 0 else recorded


def _own_calls(events: list[_Event], model: str | None) -> list[dict[str, Any]]:
    """The usage of each of the model's calls as the solver; nothing, if it made no others."""
    scorers: set[str] = set()
    calls: list[dict[str, Any]] = []
    in_roles: list[dict[str, Any]] = []
    has_graded = False
    for event in events:
        if event.type == "scorer" and (event.event == "span_begin" or event.action == "begin"):
            scorers.add(str(event.id))
        elif event.event == "span_end" or (event.type == "scorer" and event.action == "end"):
            scorers.discard(str(event.id))
        elif event.event == "model" and event.model == model and event.cache != "read":
            if scorers or event.role == "grader":
                has_graded = True
            elif isinstance(event.output, _Output):
                (in_roles if event.role else calls).append(as_dict(event.output.usage))
    # A solver may make all its calls under a role.
    return (calls or in_roles or [{}]) if has_graded or in_roles else []
