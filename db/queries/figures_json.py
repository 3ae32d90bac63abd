"""The JSON of the commands that print figures. docs/commands.md promises these shapes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import asdict

from .audit import Audit
from .changes import Change
from .comparison import Comparison, Particulars
from .failures import FailureGroup
from .group_figures import Group
from .phrases.phrase_changes import PhraseChange
from .report import Detail, Overview
from .selection import Range, Slice, known_column, slice_filter
from .sides import Pair
from .signals import Frequency, SignalFigures


def report_json(
    main: Overview, rest: Detail, typed_by: str | None, pass_rule: str
) -> dict[str, Any]:
    groups = {group.slice: _group_json(group, main.by, typed_by) for group in main.groups}
    for key, found in (("categories", rest.categories), ("components", rest.components)):
        means: dict[Any, dict[str, float | None]] = defaultdict(dict)
        for (slice, part), mean in found.means.items():
            if part is not None and found.dimension != "env":
                means[slice][part] = mean
        for slice, group in groups.items():
            group[key] = dict(sorted(means[slice].items()))
    return {
        "rollouts": main.totals.rollouts,
        "tasks": main.totals.tasks,
        "scored": main.totals.scored,
        "pass_rule": pass_rule or None,
        "groups": list(groups.values()),
        "histogram": rest.histogram,
        "tools": rest.tools,
        "harness_differs": [
            asdict(it.headline) | {"ours": it.ours, "reason": it.reason}
            for it in main.disagreements
        ],
    }


def _group_json(group: Group, by: str | None, typed_by: str | None) -> dict[str, Any]:
    """One group's figures. `key` repeats the grouping, as a column may share a figure's name."""
    key = _key_json(group.slice, by, typed_by)
    score = group.score
    return {
        **key,
        "key": key,
        **_bin_json(group.slice),
        "rollouts": group.rollouts,
        "tasks": group.tasks,
        "scored": group.scored,
        "judged": group.judged,
        "scored_tasks": group.scored_tasks,
        "mean_score": score and score.mean,
        "stderr": score and score.stderr,
        "ci95": score and score.ci95,
        "pass_rate": group.pass_rate,
        "pass_rate_ci95": group.pass_rate_ci95,
        "pass_at_k": {str(it.k): it.any_passes for it in group.pass_k},
        "pass_hat_k": {str(it.k): it.all_pass for it in group.pass_k},
        "pass_k_tasks": {str(it.k): it.tasks for it in group.pass_k},
        "passed": group.passed,
        "malformed": group.malformed,
        "errors": group.errors,
        "unscored": group.unscored,
        "scored_errors": group.scored_errors,
        **asdict(group.expenses),
        "mean_chars": group.mean_chars,
        "repeats": group.spread,
    }


def _key_json(slice: Slice, by: str | None, typed_by: str | None) -> dict[str, Any]:
    """A group's keys. An alias or family's column goes by the name typed, a bin by its filter."""
    key = {
        name: str(slice_filter(((name, value),))) if isinstance(value, Range) else value
        for name, value in slice
    }
    if by and typed_by:
        if known_column(by).family:
            return {typed_by: key[by]}
        key.setdefault(typed_by.lower(), key[by])
    return key


def _bin_json(slice: Slice) -> dict[str, Any]:
    *_, (_, value) = slice
    return {"bin": value} if isinstance(value, Range) else {}


def diff_json(
    found: Comparison, rest: Particulars, phrases: list[PhraseChange], sides: Pair
) -> dict[str, Any]:
    def side(role: str) -> dict[str, Any]:
        figures = asdict(getattr(rest, role))
        expenses = asdict(figures.pop("expenses"))
        del figures["models"]
        return {"filter": str(getattr(sides, role).as_filter()), **figures, **expenses}

    def flips(role: str) -> list[dict[str, Any]]:
        listed = getattr(found, role)
        return [{"env": it.env, "task": it.task, "base": it.base, "head": it.head} for it in listed]

    def named(changes: list[Change]) -> list[dict[str, Any]]:
        return [{"name": change.name, **_change_json(change)} for change in changes]

    return {
        **_change_json(found.overall),
        "paired": found.paired,
        "only_base": found.only_base,
        "only_head": found.only_head,
        "unscored": found.unscored,
        "in_both": found.in_both,
        "base": side("base"),
        "head": side("head"),
        "categories": named(found.categories) if found.dimension == "category" else [],
        "envs": named(found.categories) if found.dimension == "env" else [],
        "components": named(rest.components),
        "causes": [
            {
                "cause": it.cause,
                "field": it.subject,
                "base": it.base,
                "head": it.head,
                "base_share": it.base / rest.base.rollouts if rest.base.rollouts else None,
                "head_share": it.head / rest.head.rollouts if rest.head.rollouts else None,
            }
            for it in rest.causes
        ],
        "signals": rest.signals.changed,
        "phrases": [{"text": it.text, "base": it.base, "head": it.head} for it in phrases],
        "improved": flips("improved"),
        "regressed": flips("regressed"),
    }


def _change_json(change: Change | None) -> dict[str, Any]:
    difference = change and change.difference
    return {
        "tasks": change.tasks if change else 0,
        "base_tasks": change.base_tasks if change else 0,
        "head_tasks": change.head_tasks if change else 0,
        "delta": difference and difference.mean,
        "stderr": difference and difference.stderr,
        "ci95": difference and difference.ci95,
        "verdict": change.verdict if change else "unclear",
        "detectable": difference and difference.detectable,
        "base_score": change and change.base,
        "head_score": change and change.head,
    }


def failures_json(
    groups: Iterable[FailureGroup], by: str | None, typed_by: str | None
) -> Iterator[dict[str, Any]]:
    for group in groups:
        counts = {"count": group.count, "recovered": group.recovered}
        key = _key_json(group.slice, by, typed_by)
        if by is None:
            yield {"cause": key["cause"], "field": key["subject"], **counts}
        else:
            causes = dict(group.causes.most_common())
            yield {**key, "key": key, **_bin_json(group.slice), **counts, "causes": causes}


def audit_json(audit: Audit) -> dict[str, Any]:
    groups = [
        dict(it.slice)
        | it.counts
        | {"pass_rate": it.pass_rate, "pass_rate_if_accepted": it.pass_rate_if_accepted}
        for it in audit.stakes
    ]
    return {"checks": audit.checks, "groups": groups, "ranking_changes": bool(audit.overtakings)}


def signals_json(signals: Iterable[SignalFigures]) -> list[dict[str, Any]]:
    def figures(it: Frequency) -> dict[str, Any]:
        return {
            "count": it.having.rollouts,
            "share_of_failing": it.share_of_failing,
            "share_of_passing": it.share_of_passing,
        }

    return [
        {
            "name": signal.name,
            **figures(signal.overall),
            "models": [{"model": model, **figures(it)} for model, it in signal.by_model.items()],
        }
        for signal in signals
    ]
