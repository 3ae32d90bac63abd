"""The cause that a rollout's checks give: a fault in its actions, or else the first that failed."""

from ...actions.arguments import ids_in
from ...actions.departures import DATABASE, REQUIRED_INFORMATION, ActionReview
from ...actions.stored import reviewed
from ...actions.tool_names import writes
from ...rollout import Check, Rollout
from ...transcript import Exchange
from ..equality import brief, is_short
from ..given_answer import last_reply, without_thinking
from ..result import Explanation, Field
from ..sentences import as_clause, describe
from ..signals.refusals import refusal_in
from .faults import root_fault
from .moments import where_unsaid

_WANTS_REFUSAL = "is-refusal"
_MEASURES = {"latency", "cost"}


def failed_check(rollout: Rollout, exchanges: list[Exchange]) -> Explanation | None:
    if not rollout.checks:
        return None
    review, others = reviewed(rollout, exchanges)
    if not exchanges and (found := _refusal(rollout)):
        return found
    if review and (found := root_fault(review, rollout.messages, exchanges)):
        return found
    failed = [check for check in others if check.matches is False]
    if not failed:
        return None
    # That the database differs says less than any other check, and goes with what they say.
    check, *more = [it for it in failed if it.name != DATABASE] or failed
    why = _sentence(check, rollout)
    if check.subject == REQUIRED_INFORMATION and review and (tool := _unasked(review, exchanges)):
        why += f"; it never called {brief(tool)}"
    if more:
        why += f"; {len(more)} more {'check' if len(more) == 1 else 'checks'} failed"
    found = Explanation("failed-check", why, check.subject or check.name)
    if check.subject == REQUIRED_INFORMATION and (
        moment := where_unsaid(check.expected or "", rollout.messages)
    ):
        found.position, found.quote = moment.position, moment.words
    return found


def _unasked(review: ActionReview, exchanges: list[Exchange]) -> str | None:
    """The first tool with which a record was to be looked up, and that was not used at all."""
    used = {it.call.name for it in exchanges}
    wanted = (it.wanted for it in review.deeds if not it.wanted.by_user)
    look_ups = (it.name for it in wanted if not writes(it) and ids_in(it.arguments))
    return next((it for it in look_ups if it not in used), None)


def _refusal(rollout: Rollout) -> Explanation | None:
    """A refusal as the cause: it fails any check of the reply, unless a refusal was wanted."""
    kinds = {check.subject for check in rollout.checks}
    failed = {check.subject for check in rollout.checks if check.matches is False}
    if _WANTS_REFUSAL in kinds or failed <= _MEASURES:
        return None
    reply = last_reply(rollout.messages)
    if words := refusal_in(without_thinking(reply.text), has_acted=False):
        return Explanation(
            "refusal", f'declined: "{as_clause(words)}"', None, reply.position, words
        )
    return None


def _sentence(check: Check, rollout: Rollout) -> str:
    name = brief(check.name)
    if not check.reason:
        if check.expected is None or check.actual is None:
            return f"{name} failed"
        return describe(Field(check.name, check.expected, check.actual, False))
    reason = as_clause(check.reason)
    if check.subject == REQUIRED_INFORMATION or check.name == DATABASE:
        return reason
    given = (check.actual or "").strip()
    is_reply = given and is_short(given) and given == last_reply(rollout.messages).text.strip()
    if is_reply and given not in reason.split():
        reason += f", given {brief(given)}"
    return reason if reason.startswith(f"{name} ") else f"{name}: {reason}"
