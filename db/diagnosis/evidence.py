"""What a rollout can prove about its grader. Where in doubt, it proves nothing."""

from functools import reduce
from hashlib import blake2b
from operator import or_

from ..rollout import Rollout
from ..transcript import Exchange
from .equality import shown
from .fields import AnswerCheck
from .given_answer import Reply
from .marks import markers_in
from .result import Marker, Obstacle
from .scorers import scorers_giving

_NOT_OF_THE_ANSWER = ("latency", "cost", "perplexity", "perplexity-score")
_MARKED_TURNS = 10


def all_match(rollout: Rollout, comparison: AnswerCheck) -> bool | None:
    if not comparison.is_provable or not comparison.fields:
        return None
    found = {field.matches for field in comparison.fields}
    if False in found:
        # The grader did see the fault; it is a lowered threshold that lets the rollout pass.
        is_let_through = rollout.status == "passed" and (rollout.pass_at or 1) < 1
        return None if is_let_through and (rollout.score or 0) < 1 else False
    has_other_fault = _was_cut_short(rollout) or _has_failed_check(rollout)
    return None if None in found or (comparison.is_failing and has_other_fault) else True


def obstacle(rollout: Rollout, comparison: AnswerCheck) -> Obstacle | None:
    """What the failure could be laid to, were the answer right. None where the grader is clear."""
    attempt = comparison.attempt
    if rollout.status not in ("failed", "malformed") or _has_failed_check(rollout):
        return None
    if attempt is None:
        is_right = comparison.shape == "object" and all_match(rollout, comparison)
        return "unexplained" if is_right else None
    return None if _was_credited(rollout, attempt.taken == "identical") else attempt.obstacle


def _was_credited(rollout: Rollout, is_identical: bool) -> bool:
    """Whether the grader took the answer, and the score fell short for something else."""
    score, components = rollout.score or 0, rollout.components
    if score <= 0 or scorers_giving(0, components):
        return False
    has_most_marks = score >= (rollout.pass_at or 1) / 2 and not is_identical
    return has_most_marks or bool(scorers_giving(1, components))


def markers(rollout: Rollout, comparison: AnswerCheck) -> Marker | None:
    """The ways in which the last turns mark an answer. Some graders read more than the last."""
    if comparison.shape != "scalar" or rollout.checks:
        return None
    turns = [it.content for it in rollout.messages if it.role == "assistant"][-_MARKED_TURNS:]
    return reduce(or_, map(markers_in, turns)) if turns else None


def value_key(comparison: AnswerCheck) -> str | None:
    if attempt := comparison.attempt:
        return attempt.key and _digest(attempt.key)
    if not comparison.is_provable or {field.matches for field in comparison.fields} <= {None}:
        return None
    return _digest("\0".join(comparison.wrong_values))


def answer_key(
    rollout: Rollout, exchanges: list[Exchange], reply: Reply, comparison: AnswerCheck
) -> str | None:
    """A hash of all that the model said. None where the score may rest on more, as on its calls."""
    if comparison.shape == "none" or _was_cut_short(rollout):
        return None
    if exchanges and (rollout.checks or not comparison.fields or not reply.is_final):
        return None
    if any(check.subject in _NOT_OF_THE_ANSWER for check in rollout.checks):
        return None
    said = [it.content for it in rollout.messages if it.role == "assistant" and not it.calls]
    if rollout.answer is not None and (answer := shown(rollout.answer)) != reply.text:
        said.append(answer)
    return _digest("\0".join(said))


def _has_failed_check(rollout: Rollout) -> bool:
    return any(check.matches is False for check in rollout.checks)


def _was_cut_short(rollout: Rollout) -> bool:
    return bool(rollout.error or rollout.limit)


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
