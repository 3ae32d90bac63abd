"""What is about to be sent to a judge, and what came of it."""

from ...db.asking.judge import AskingProgress, Judge, Plan
from .figures import counted
from .text import one_line


def plan_text(plan: Plan, judge: Judge) -> str:
    """What will be sent and to whom, for the user to agree to."""
    to = f"to {one_line(judge.endpoint.model or 'a judge')}"
    to += f" at {one_line(judge.address)}" if judge.address else ""
    short = counted(plan.follow_ups, "short request")
    if not plan.requests:
        return f"Send {short} {to}." if plan.sends else f"Nothing to send {to}."
    sent = counted(plan.requests, "transcript")
    sent += " with what was expected" if plan.sends_expected else ""
    sentences = [
        f"Send {sent}, about {plan.tokens:,} tokens, {to}.",
        f"Up to {short} follow." if plan.follow_ups else "",
        f"{plan.cached:,} more need no request." if plan.cached else "",
        f"{plan.cut:,} shortened to fit {judge.context_tokens:,} tokens." if plan.cut else "",
        f"{counted(plan.masked, 'key-like string')} masked." if plan.masked else "",
    ]
    return " ".join(filter(None, sentences))


def unanswered_text(progress: AskingProgress) -> str:
    """How many rollouts got no answer, and why. Empty where all got one."""
    reasons = "; ".join(f"{n:,}: {reason}" for reason, n in progress.unanswered.most_common())
    error = f" The last error: {progress.last_error}" if progress.last_error else ""
    error += f" One ended “{one_line(progress.last_ending)}”." if progress.last_ending else ""
    return f"No answer for {progress.unanswered.total():,} ({reasons}).{error}" if reasons else ""
