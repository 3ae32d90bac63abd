"""What both tau benchmarks share: the expected actions, set against the calls that were made."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from ..jsontext import decode_or, encode
from ..rollout import Check, Message, ToolCall
from ..transcript import Exchange, call_text, pair_calls
from .source import Source
from .values import as_dict, as_list

# Most result files do not say which tools change the database, but the tools' names do.
_ONLY_READS = re.compile(
    r"(get|find|list|search|check|can|calculate|think|transfer_to_human|done|grep|kb|run_speed)"
    r"(_|$)",
    re.IGNORECASE,
)
_ARGUMENTS_NAMED = 3


class Action(Struct):
    name: str
    arguments: dict[str, Any]
    writes: bool
    by_user: bool = False
    compared: list[str] | None = None
    """The arguments that have to agree; None for all."""
    matched: bool | None = None
    """The harness's own verdict, where it gives one."""


def writes(tool: str) -> bool:
    return _ONLY_READS.match(tool) is None


def category_of(actions: list[Action]) -> str:
    """The change that the task calls for."""
    names = {action.name for action in actions if action.writes}
    return "several changes" if len(names) > 1 else next(iter(names), "no change")


def scenario_message(text: str | None) -> list[Message]:
    return [Message("system", f"[User's scenario, hidden from the agent]\n{text}")] if text else []


def action_checks(
    actions: list[Action], messages: list[Message], state_ok: bool | None, *, graded: bool = False
) -> list[Check]:
    """A check for each expected action, then one for changes that nothing called for.

    Other calls can reach the same final state, so unless actions are graded, a difference is a
    failure only where that state is wrong and the tool is one that changes it.
    """
    spare = pair_calls(messages)
    same = [_take(spare, action, exact=True) for action in actions]
    seen: Counter[str] = Counter()
    checks: list[Check] = []
    for action, made in zip(actions, same, strict=True):
        seen[action.name] += 1
        name = action.name + (f" #{seen[action.name]}" if seen[action.name] > 1 else "")
        check = Check(name, call_text(ToolCall(action.name, encode(action.arguments))))
        check.subject = action.name
        matched = made is not None if action.matched is None else action.matched
        made = made or _take(spare, action, exact=False)
        if made:
            check.actual = call_text(made.call)
        elif matched:
            check.actual = "done by the user" if action.by_user else "done"
        if matched:
            check.matches = True
        else:
            check.matches = False if graded or (state_ok is False and action.writes) else None
            check.reason = _difference(action, made)
        checks.append(check)
    changes = [made.call for made in spare if writes(made.call.name) and not made.is_error]
    if changes:
        verdict = False if state_ok is False else None
        reason = f"{changes[0].name} was called, which the task does not call for."
        actual = "\n".join(map(call_text, changes))
        checks.append(Check("other changes", "none", actual, verdict, changes[0].name, reason))
    return checks


def state_check(state_ok: bool | None, *, graded: bool = True) -> list[Check]:
    if state_ok is None:
        return []
    if state_ok:
        return [Check("database", "as expected", "as expected", True)]
    reason = "The database did not end in the expected state."
    given = "differs" if graded else "differs, but does not count"
    return [Check("database", "as expected", given, False if graded else None, None, reason)]


def said_check(text: str, said: bool | None, *, graded: bool = True) -> Check:
    check = Check(f"says {text}", text, text if said else None, subject="required information")
    if said is not None:
        check.matches = said if said or graded else None
        check.reason = None if said else f"The agent never told the user {text}."
    return check


def warn_of_uneven_trials(source: Source, tasks: Iterable[str]) -> None:
    """Results are saved after every episode, so an aborted run looks like a whole one."""
    counts = Counter(tasks).values()
    if len(set(counts)) > 1:
        source.warn(f"tasks have {min(counts)} to {max(counts)} trials; the run may be unfinished")


def _take(spare: list[Exchange], action: Action, *, exact: bool) -> Exchange | None:
    """Remove and return the call that comes nearest to the action."""
    ranked = [
        (len(_differing(action, made)), made.is_error, index)
        for index, made in enumerate(spare)
        if made.call.name == action.name and not action.by_user
    ]
    if not ranked or (exact and min(ranked)[0]):
        return None
    return spare.pop(min(ranked)[2])


def _differing(action: Action, made: Exchange) -> list[str]:
    given = as_dict(decode_or(made.call.arguments))
    keys = action.arguments | given if action.compared is None else action.compared
    return [key for key in keys if not _agree(action.arguments.get(key), given.get(key))]


def _agree(expected: Any, given: Any) -> bool:
    """Tools ignore further keys in a nested object, such as a flight's origin."""
    if isinstance(expected, dict) and isinstance(given, dict):
        return all(_agree(value, given.get(key)) for key, value in expected.items())
    if isinstance(expected, list) and len(expected) == len(as_list(given)) > 0:
        return all(map(_agree, expected, given))
    return expected == given


def _difference(action: Action, made: Exchange | None) -> str:
    if action.by_user:
        return f"The user was not led to call {action.name} as expected."
    if made is None:
        return f"The expected call to {action.name} was not made."
    keys = ", ".join(_differing(action, made)[:_ARGUMENTS_NAMED]) or "arguments"
    return f"{action.name} was called with different {keys}."
