"""Causes that lie in the answer to a single target: right, wrong, or only in other words."""

from ..rollout import Rollout
from .attempts import Attempt
from .equality import brief, is_short
from .result import Explanation
from .scorers import reason_given

_LONGEST_QUOTE = 300
_SAID = 90
_MOST_NAMED = 20


def right_but_failed(attempt: Attempt, rollout: Rollout) -> Explanation:
    why = _with_reason(_what_speaks_for(attempt), rollout)
    return Explanation("right-but-failed", why, attempt.obstacle)


def wrong_answer(attempt: Attempt) -> Explanation | None:
    if attempt.match.likeness != "different":
        return None
    return Explanation("wrong-answer", answered(attempt))


def text_differs(attempt: Attempt, rollout: Rollout) -> Explanation:
    why = _with_reason(answered(attempt), rollout)
    return Explanation("text-differs", why)


def answered(attempt: Attempt) -> str:
    match, wanted = attempt.match, brief(" or ".join(attempt.wanted[:_MOST_NAMED]))
    note = f" ({match.note})" if match.note else ""
    if match.likeness == "close":
        return f"answered {brief(attempt.given)}, close to the expected {wanted}{note}"
    if match.likeness != "unknown" or attempt.taken != "prose" or is_short(attempt.given):
        return f"answered {brief(attempt.given)}, expected {wanted}{note}"
    said = " ".join((match.words or attempt.given)[-_LONGEST_QUOTE:].split())
    said = said if len(said) <= _SAID else f"…{said[-_SAID:].partition(' ')[2]}"
    return f"expected {wanted}; the reply says “{said}”"


def quote_of(attempt: Attempt) -> str | None:
    words = attempt.match.words or (attempt.given if attempt.taken != "prose" else "")
    return words if 0 < len(words) <= _LONGEST_QUOTE else None


def _what_speaks_for(attempt: Attempt) -> str:
    match = attempt.match
    given = brief(match.words or attempt.given)
    verb = {"prose": "mentions", "closing": "ends on"}.get(attempt.taken, "answered")
    if attempt.is_verbatim:
        said = f"{verb} {given}, as expected"
    else:
        relation = "equal to" if match.likeness == "equal" else "very likely"
        note = f" ({match.note})" if match.note else ""
        said = f"{verb} {given}, {relation} the expected {brief(attempt.nearest)}{note}"
    if attempt.extracted is None:
        return said
    return f"{said}; the harness extracted {brief(attempt.extracted) or 'nothing'}"


def _with_reason(why: str, rollout: Rollout) -> str:
    reason = reason_given(rollout)
    return f"{why}; {reason}" if reason else why
