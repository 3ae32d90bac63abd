"""What a rollout can prove about its grader. Where in doubt, it proves nothing."""

from hashlib import blake2b

from ..rollout import Rollout
from ..transcript import Exchange
from .answers import Reply
from .equality import shown
from .fields import AnswerCheck

_NOT_OF_THE_ANSWER = ("latency", "cost", "perplexity", "perplexity-score")


def all_match(rollout: Rollout, comparison: AnswerCheck) -> bool | None:
    if not comparison.is_provable or not comparison.fields:
        return None
    found = {field.matches for field in comparison.fields}
    if False in found:
        # The grader did see the fault; it is a lowered threshold that lets the rollout pass.
        is_let_through = rollout.status == "passed" and (rollout.pass_at or 1) < 1
        return None if is_let_through and (rollout.score or 0) < 1 else False
    has_other_fault = _was_cut_short(rollout) or any(it.matches is False for it in rollout.checks)
    return None if None in found or (comparison.is_failing and has_other_fault) else True


def value_key(comparison: AnswerCheck) -> str | None:
    if not comparison.is_provable or {field.matches for field in comparison.fields} <= {None}:
        return None
    return _digest("\0".join(comparison.wrong_values))


def answer_key(
    rollout: Rollout, exchanges: list[Exchange], reply: Reply, comparison: AnswerCheck
) -> str | None:
    """None where the score may rest on more than was said, as on what an agent did."""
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


def _was_cut_short(rollout: Rollout) -> bool:
    return bool(rollout.error or rollout.limit)


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
