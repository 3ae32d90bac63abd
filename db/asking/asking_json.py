"""The JSON of `ask` and `explain`."""

from typing import Any

from ..queries.answers import Count, Poll, Trust
from .judge import AskingProgress, Plan


def ask_json(
    name: str, plan: Plan, progress: AskingProgress | None, poll: Poll | None
) -> dict[str, Any]:
    """The JSON of `ask`. A dry run has no progress, and gives the tokens that it would send."""
    count, trust = (poll.overall, poll.trust) if poll else (Count(), Trust())
    type = poll and poll.question.type
    return {
        "name": name,
        "rollouts": plan.rollouts,
        "asked": progress.asked if progress else 0,
        "cached": plan.cached,
        "answered": count.answered,
        "unanswered": plan.rollouts - count.answered,
        "unverified": count.unverified.total(),
        "input_tokens": progress.input_tokens if progress else plan.tokens,
        "rate": count.rate if type == "yes-no" else None,
        "corrected_rate": trust.corrected and trust.corrected.mean,
        "corrected_ci95": trust.corrected and trust.corrected.ci95,
        "planned": plan.requests,
        "cut": count.cut if progress else plan.cut,
        "mean": count.mean if type == "number" else None,
        "values": dict(count.values) if type in ("yes-no", "choice") else None,
        "checks": trust.checks,
        "agreement": trust.agreement,
        "precision": trust.precision,
        "recall": trust.recall,
    }


def patterns_json(poll: Poll | None, failures: int) -> list[dict[str, Any]]:
    """The JSON of `explain`: a row for each pattern, and last one for failures that got none."""
    count = poll.overall if poll else Count()
    descriptions = poll.question.meanings if poll else {}
    groups = poll.groups.items() if poll else ()
    rows: list[dict[str, Any]] = [
        {
            "pattern": pattern,
            "count": times,
            "description": descriptions.get(pattern) or None,
            "unverified": count.unverified[pattern],
            "models": [
                {"model": dict(slice)["model"], "count": it.values[pattern]} for slice, it in groups
            ],
        }
        for pattern, times in count.values.most_common()
    ]
    lacking = failures - count.answered
    return [*rows, {"pattern": None, "count": lacking}] if lacking else rows
