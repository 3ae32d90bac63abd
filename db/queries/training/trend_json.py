"""The JSON of `trend`. docs/commands.md promises this shape."""

from collections.abc import Callable
from typing import Any

from ..selection import Range
from .alerts import Alert
from .histories import CHARS, FLAT, SCORE, UNSCORED, FigureKind, History, Trend
from .ranking import Ranking
from .review import Review


def trend_json(
    trend: Trend,
    review: Review,
    rankings: list[Ranking],
    bin_size: int | None,
    sentence: Callable[[Alert], str],
) -> dict[str, Any]:
    return {
        "bins": [
            _bin(trend, it, stretch) for it in trend.histories for stretch in it.bins(bin_size)
        ],
        "alerts": [_alert(alert, sentence(alert)) for alert in review.alerts],
        "ranking": list(map(_ranking, rankings)),
    }


def _bin(trend: Trend, history: History, stretch: Range) -> dict[str, Any]:
    def means(kind: FigureKind) -> dict[str, float | None]:
        return {it.name: history.mean(it, stretch) for it in trend.of_kind(kind)}

    places = history.places(stretch)
    return {
        **dict(history.course.slice),
        "first": history.steps[places][0],
        "last": history.steps[places][-1],
        "rollouts": sum(history.rollouts[places]),
        "unscored": history.mean(UNSCORED, stretch),
        "mean_score": history.mean(SCORE, stretch) if trend.has_scores else None,
        "components": means("component"),
        "chars": history.mean(CHARS, stretch),
        "flat": history.mean(FLAT, stretch),
        "signals": means("signal"),
        "tracked": means("filter"),
        "columns": means("column"),
    }


def _alert(alert: Alert, detail: str) -> dict[str, Any]:
    contrasts = alert.payoff.contrasts.items() if alert.payoff else ()
    return {
        "kind": alert.kind,
        **dict(alert.course.slice),
        "checkpoint": alert.shift.began,
        "subject": alert.subject,
        "detail": detail,
        "before": alert.shift.before,
        "after": alert.shift.after,
        "where": str(alert.evidence.as_filter()),
        "advantage": alert.payoff and alert.payoff.advantage,
        "rewarded": None if alert.reward is None else alert.reward == 1,
        "components": {
            figure.name: {"with": it.having, "without": it.lacking}
            for figure, it in contrasts
            if figure.kind == "component"
        },
    }


def _ranking(ranking: Ranking) -> dict[str, Any]:
    factors = [
        {
            "column": it.figure.column,
            **{side: getattr(it, side) / it.pairs for side in ("more", "same", "less")},
            "correlation": it.correlation,
        }
        for it in ranking.factors
    ]
    decides = ranking.decider and ranking.decider.figure.name
    return {**dict(ranking.slice), "pairs": ranking.pairs, "decides": decides, "factors": factors}
