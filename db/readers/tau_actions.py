"""What both tau benchmarks share: the expected actions, set against the calls that were made."""

from collections import Counter
from collections.abc import Iterable

from ..actions.departures import DATABASE, OTHER_CHANGES, REQUIRED_INFORMATION, USER_NOT_LED, review
from ..actions.pairing import Deed
from ..actions.tool_names import writes
from ..jsontext import encode
from ..rollout import SCENARIO, Check, ExpectedCall, Message, ToolCall
from ..transcript import call_text, pair_calls
from .graded import numbered
from .source import Source

_ARGUMENTS_NAMED = 3
_PASS_TOLERANCE = 1e-6


def is_full_reward(score: float | None) -> bool:
    return score is not None and abs(score - 1) <= _PASS_TOLERANCE


def category_of(actions: list[ExpectedCall]) -> str:
    """A task's category: the change that it calls for."""
    names = {action.name for action in actions if writes(action)}
    return "several changes" if len(names) > 1 else next(iter(names), "no change")


def scenario_message(text: str | None) -> list[Message]:
    return [Message("system", f"{SCENARIO}\n{text}")] if text else []


def with_actions(
    actions: list[ExpectedCall], messages: list[Message], others: list[Check]
) -> list[Check]:
    """A check for each expected action, one for changes that nothing called for, and the others."""
    found = review(actions, others, pair_calls(messages))
    names = numbered(deed.wanted.name for deed in found.deeds)
    checks = list(map(_action_check, names, found.deeds))
    if found.extras:
        tool = found.extras[0].made.call.name
        verdict = False if any(it.matches is False for it in found.extras) else None
        reason = f"{tool} was called, which the task does not call for."
        actual = "\n".join(call_text(it.made.call) for it in found.extras)
        checks.append(Check(OTHER_CHANGES, "none", actual, verdict, tool, reason))
    return checks + others


def state_check(state_ok: bool | None, *, graded: bool = True) -> list[Check]:
    if state_ok is None:
        return []
    if state_ok:
        return [Check(DATABASE, "as expected", "as expected", True)]
    reason = "The database did not end in the expected state."
    given = "differs" if graded else "differs, but does not count"
    return [Check(DATABASE, "as expected", given, False if graded else None, None, reason)]


def said_check(text: str, said: bool | None, *, graded: bool = True) -> Check:
    check = Check(f"says {text}", text, text if said else None, subject=REQUIRED_INFORMATION)
    if said is not None:
        check.matches = said if said or graded else None
        check.reason = None if said else f"The agent never told the user {text}."
    return check


def warn_of_uneven_trials(source: Source, tasks: Iterable[str]) -> None:
    """Warn if tasks differ in their number of trials, the only sign of an aborted run."""
    counts = Counter(tasks).values()
    if len(set(counts)) > 1:
        source.doubt(f"tasks have {min(counts)} to {max(counts)} trials; the run may be unfinished")


def _action_check(name: str, deed: Deed) -> Check:
    action = deed.wanted
    expected = call_text(ToolCall(action.name, encode(action.arguments)))
    actual = call_text(deed.made.call) if deed.made else None
    if deed.matches:
        actual = actual or ("done by the user" if action.by_user else "done")
    reason = None if deed.matches else _reason(deed)
    return Check(name, expected, actual, deed.matches, action.name, reason, action)


def _reason(deed: Deed) -> str:
    tool = deed.wanted.name
    if deed.wanted.by_user:
        return f"{USER_NOT_LED} {tool} as expected."
    if deed.made is None:
        return f"The expected call to {tool} was not made."
    if deed.made.is_error and not deed.differences:
        return f"The expected call to {tool} was rejected."
    keys = list(dict.fromkeys(it.path.partition(".")[0] for it in deed.differences))
    return f"{tool} was called with different {', '.join(keys[:_ARGUMENTS_NAMED]) or 'arguments'}."
