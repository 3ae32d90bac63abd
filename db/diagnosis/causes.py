"""Why a rollout did not pass: the first rule that explains it."""

from collections.abc import Callable

from msgspec import Struct

from ..rollout import FAILING, SCORE_FROM, Rollout
from ..transcript import Exchange
from . import answer_causes, deeds, evidence, scorers
from .attempts import Attempt
from .equality import brief
from .fields import AnswerCheck, compare_answer, expects_object
from .given_answer import Reply, last_reply, last_turn
from .reasons import deciding_components, own_reason
from .result import WRAPPED, Cause, Diagnosis, Explanation, Field
from .sentences import describe, describe_all, gist_of_error
from .signals.detection import signals_of

_LIMITS = {"operator": "stopped by the operator", "custom": "stopped at a custom limit"}
_OPEN_TO_REASONS = ("right-but-failed", "wrong-answer", "text-differs", "low-component")
_FLAWS: dict[Cause, str] = {"repetition": "loops", "cut-off": "stops short", "refusal": "declines"}


class _Case(Struct, gc=False):
    rollout: Rollout
    exchanges: list[Exchange]
    reply: Reply
    comparison: AnswerCheck
    diagnosis: Diagnosis

    @property
    def attempt(self) -> Attempt | None:
        """The answer, where there is a single target to hold it against."""
        return self.comparison.attempt if self.diagnosis.likeness else None

    @property
    def right_answer(self) -> Attempt | None:
        """The answer, where it is right and only the grader can explain the failure."""
        attempt = self.attempt
        return attempt if attempt and attempt.is_right and self.diagnosis.obstacle else None


def diagnose(rollout: Rollout, exchanges: list[Exchange]) -> Diagnosis:
    """Compare a settled rollout with what was expected, and give a failing one its cause."""
    reply = last_reply(rollout.messages)
    try:
        comparison = compare_answer(rollout, reply)
        answer_key = evidence.answer_key(rollout, exchanges, reply, comparison)
    except (RecursionError, UnicodeError):
        comparison, answer_key = AnswerCheck(rollout.status in FAILING, "scalar"), None
    diagnosis = Diagnosis(
        comparison.shape,
        comparison.fields + deeds.check_fields(rollout, exchanges),
        evidence.all_match(rollout, comparison),
        answer_key,
        evidence.value_key(comparison),
        markers=evidence.markers(rollout, comparison),
        signals=signals_of(rollout, exchanges),
        position=_end(rollout) if comparison.position is None else comparison.position,
    )
    if attempt := comparison.attempt:
        diagnosis.likeness = attempt.match.likeness if comparison.fields else None
        diagnosis.in_prose = attempt.taken == "prose"
        diagnosis.quote = answer_causes.quote_of(attempt)
    if comparison.shape == "scalar" and rollout.components and not rollout.checks:
        diagnosis.dispute = scorers.dispute(rollout.components)
        diagnosis.scorers_accept = scorers.acceptance(rollout.components)
    if comparison.is_failing:
        diagnosis.obstacle = evidence.obstacle(rollout, comparison)
        _explain(_Case(rollout, exchanges, reply, comparison, diagnosis))
    return diagnosis


def _explain(case: _Case) -> None:
    diagnosis = case.diagnosis
    found = next(filter(None, (rule(case) for rule in _RULES)), None) or _unknown(case)
    diagnosis.cause, diagnosis.subject, diagnosis.why = found.cause, found.subject, found.why
    if found.cause in _OPEN_TO_REASONS and (reason := own_reason(case.rollout)):
        diagnosis.why += "" if reason in found.why else f"; {reason}"
    diagnosis.unseen = deeds.unseen_values(case.rollout, case.exchanges)
    diagnosis.recovered = case.comparison.shape in WRAPPED and _is_right(case.comparison)
    right = case.right_answer
    if right and found.cause != "right-but-failed":
        diagnosis.why += f", though it gives {brief(right.match.words or right.given)}"
    if found.position is not None and not right:
        diagnosis.position, diagnosis.quote = found.position, found.quote


def _harness_error(case: _Case) -> Explanation | None:
    rollout = case.rollout
    if rollout.limit or not (rollout.error or rollout.status == "error"):
        return None
    why = gist_of_error(rollout.error or "") or "the harness recorded an error, with no message"
    return Explanation("harness-error", why + _what_was_left(case), position=_end(rollout))


def _tool_loop(case: _Case) -> Explanation | None:
    return deeds.tool_loop(case.rollout, case.exchanges)


def _limit(case: _Case) -> Explanation | None:
    if not (limit := case.rollout.limit):
        return None
    why = _LIMITS.get(limit) or f"stopped at the {brief(limit)} limit"
    return Explanation("limit", why + _what_was_left(case), position=_end(case.rollout))


def _what_was_left(case: _Case) -> str:
    """A clause that names the failed test, where work that was cut short passed most of them."""
    tests = [it.matches for it in case.rollout.checks if not it.expected_call]
    passed, failed = tests.count(True), tests.count(False)
    found = _failed_check(case) if passed > failed > 0 else None
    if found is None or found.cause != "failed-check":
        return ""
    return f"; {passed} of {passed + failed} checks passed, but not {found.why}"


def _flawed_reply(case: _Case) -> Explanation | None:
    """A last reply that loops, stops short or declines. An object has causes of its own."""
    rollout = case.rollout
    if not case.diagnosis.signals or expects_object(rollout) or (case.exchanges and rollout.checks):
        return None
    at = last_turn(rollout.messages)
    shown = {it.name: it.evidence for it in case.diagnosis.signals if it.position == at}
    if case.exchanges and not case.comparison.fields:
        shown.pop("refusal", None)  # an agent may be right to decline
    for cause, did in _FLAWS.items():
        if (words := shown.get(cause)) is not None:
            return Explanation(cause, f"the reply {did}: “{brief(words, 80)}”", None, at, words)
    return None


def _no_answer(case: _Case) -> Explanation | None:
    rollout, is_expected = case.rollout, bool(case.comparison.fields)
    # An agent that is judged by its deeds owes no reply.
    if case.comparison.shape != "none" or (case.exchanges and not is_expected):
        return None
    at = last_turn(rollout.messages)
    if at is None:
        is_known = rollout.answer is not None or (is_expected and rollout.messages)
        return Explanation("no-answer", "no reply was recorded") if is_known else None
    turn = rollout.messages[at]
    if turn.calls:
        steps = sum(message.role == "assistant" for message in rollout.messages)
        why = f"ended at step {steps} on a call to {brief(turn.calls[-1].name)}, with no answer"
    elif rollout.answer == "" and turn.content.strip():
        why = "the harness extracted no answer"
    elif turn.reasoning or turn.content.strip():
        why = "the last turn holds reasoning but no answer"
    else:
        why = "the last reply is empty"
    return Explanation("no-answer", why, position=at)


def _nothing_extracted(case: _Case) -> Explanation | None:
    attempt = case.attempt
    if attempt is None or attempt.extracted != "":
        return None
    is_shown = attempt.match.likeness in ("different", "close")
    reading = f"; the reply {answer_causes.answered(attempt)}" if is_shown else ""
    return Explanation("no-answer", f"the harness extracted no answer{reading}")


def _wrapping(case: _Case) -> Explanation | None:
    comparison = case.comparison
    if comparison.shape not in WRAPPED:
        return None
    if _is_right(comparison):
        inside = "the JSON matches Expected"
    elif case.rollout.status != "malformed":
        return None
    elif wrong := _wrong_fields(comparison):
        inside = f"also {describe(wrong[0])}"
    else:
        inside = "its free text cannot be compared"
    cause = "fenced-json" if comparison.shape == "fenced" else "text-around-json"
    return Explanation(cause, f"{comparison.flaw}; {inside}")


def _invalid_json(case: _Case) -> Explanation | None:
    if case.comparison.shape != "invalid":
        return None
    return Explanation("invalid-json", case.comparison.flaw or "the reply is not JSON")


def _wrong_field(case: _Case) -> Explanation | None:
    if case.comparison.attempt or not (wrong := _wrong_fields(case.comparison)):
        return None
    return Explanation("wrong-field", describe_all(wrong), wrong[0].name)


def _failed_check(case: _Case) -> Explanation | None:
    return deeds.failed_check(case.rollout, case.exchanges)


def _right_but_failed(case: _Case) -> Explanation | None:
    return case.right_answer and answer_causes.right_but_failed(case.right_answer, case.rollout)


def _wrong_answer(case: _Case) -> Explanation | None:
    return case.attempt and answer_causes.wrong_answer(case.attempt)


def _text_differs(case: _Case) -> Explanation | None:
    attempt = case.attempt
    if attempt is None or attempt.is_right:
        return None
    # A target of several lines may be a rubric or a test, and a metric need not compare with it.
    is_moot = "\n" in attempt.wanted[0] or SCORE_FROM in case.rollout.metadata
    if is_moot and _low_component(case):
        return None
    return answer_causes.text_differs(attempt, case.rollout)


def _tool_error(case: _Case) -> Explanation | None:
    return None if _is_right(case.comparison) else deeds.tool_error(case.exchanges)


def _low_component(case: _Case) -> Explanation | None:
    if (lowest := scorers.lowest(deciding_components(case.rollout))) is None:
        return None
    why = f"{brief(lowest.name)} scored {lowest.score:.{3 if abs(lowest.score or 0) < 1 else 6}g}"
    why += _doubt(case.comparison)
    if reason := scorers.reason_of(lowest, case.rollout):
        why += f": {reason}"
    return Explanation("low-component", why, lowest.name)


def _unknown(case: _Case) -> Explanation:
    score = case.rollout.score
    verdict = (
        f"marked {case.rollout.status}"
        if score is None
        else f"scored {score:.{4 if abs(score) < 1 else 6}g}"
    )
    doubt = _doubt(case.comparison)
    if reason := own_reason(case.rollout):
        return Explanation("unknown", reason + doubt)
    return Explanation("unknown", verdict + (doubt or "; nothing recorded shows why"))


def _doubt(comparison: AnswerCheck) -> str:
    """What speaks for the answer of a rollout that failed."""
    if _is_right(comparison):
        return ", though the answer matches Expected"
    is_likely = comparison.attempt and comparison.attempt.is_right
    return ", though the answer is very likely the expected one" if is_likely else ""


_RULES: tuple[Callable[[_Case], Explanation | None], ...] = (
    _harness_error,
    _tool_loop,
    _limit,
    _flawed_reply,
    _no_answer,
    _wrapping,
    _invalid_json,
    _wrong_field,
    _failed_check,
    _right_but_failed,
    _nothing_extracted,
    _wrong_answer,
    _tool_error,
    _text_differs,
    _low_component,
)


def _end(rollout: Rollout) -> int | None:
    at = last_turn(rollout.messages)
    return len(rollout.messages) - 1 if at is None and rollout.messages else at


def _is_right(comparison: AnswerCheck) -> bool:
    return bool(comparison.fields) and all(field.matches for field in comparison.fields)


def _wrong_fields(comparison: AnswerCheck) -> list[Field]:
    return [field for field in comparison.fields if field.matches is False]
