"""The expected calls in a rollout's checks, whichever release or harness wrote them."""

import json
import re
from typing import Any

from msgspec.structs import replace

from ..rollout import Check, ExpectedCall, Rollout
from ..transcript import Exchange
from .arguments import Arguments
from .departures import OTHER_CHANGES, USER_NOT_LED, ActionReview, is_state_wrong, review
from .tool_names import writes

_KEY = re.compile(r"(?:^|, )([\w-]{1,100})=")
_TEXT_END = re.compile(r'"(?=, [\w-]{1,100}=|\Z)')
_value_at = json.JSONDecoder().raw_decode


def reviewed(
    rollout: Rollout, exchanges: list[Exchange]
) -> tuple[ActionReview | None, list[Check]]:
    """The review of a rollout's actions, if any were checked, and its other checks."""
    checks = rollout.checks
    if not rollout.messages:
        return None, checks
    state_is_wrong = is_state_wrong(checks)
    calls = [_expected_call(it, state_is_wrong) for it in checks]
    if not any(calls) and all(it.name != OTHER_CHANGES for it in checks):
        return None, checks
    others = [
        check
        for check, call in zip(checks, calls, strict=True)
        if call is None and check.name != OTHER_CHANGES
    ]
    return review([it for it in calls if it], others, exchanges), others


def _expected_call(check: Check, state_is_wrong: bool) -> ExpectedCall | None:
    if isinstance(check.expected_call, ExpectedCall):
        call = check.expected_call
        is_ruled_on = call.matched is None and check.matches is False and not state_is_wrong
        return replace(call, matched=False, graded=True) if is_ruled_on else call
    tool, text = check.subject, check.expected or ""
    if not (tool and check.name.startswith(tool) and text.startswith(f"{tool}(")):
        return None
    if not text.endswith(")") or (arguments := _parsed(text[len(tool) + 1 : -1])) is None:
        return None
    call = ExpectedCall(tool, arguments, matched=check.matches)
    call.by_user = (check.reason or "").startswith(USER_NOT_LED)
    call.graded = check.matches is False and not (state_is_wrong and writes(call))
    return call


def _parsed(text: str) -> Arguments | None:
    """The arguments back from what `call_text` wrote, which escapes nothing in a string."""
    arguments: dict[str, Any] = {}
    at = 0
    while key := _KEY.match(text, at):
        if text.startswith('"', key.end()) and (end := _TEXT_END.search(text, key.end() + 1)):
            arguments[key[1]], at = text[key.end() + 1 : end.start()], end.end()
            continue
        try:
            arguments[key[1]], at = _value_at(text, key.end())
        except (ValueError, RecursionError):
            return None
    return arguments if at == len(text) else None
