"""Figures, their limits, and the Markdown table of them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Unit = Literal["s", "µs", "bytes", "share", "modules", "×"]


@dataclass(frozen=True)
class Limits:
    must: float | None = None
    aim: float | None = None
    of_ratio: Literal["×", "share"] | None = None
    """How they are written, if they bound the ratio to the baseline and not the figure itself."""


@dataclass(frozen=True)
class Baseline:
    name: str
    value: float
    ratio: float


@dataclass(frozen=True)
class Figure:
    title: str
    value: float
    unit: Unit
    limits: Limits = Limits()
    baseline: Baseline | None = None
    note: str = ""

    def meets(self, limit: float | None) -> bool:
        judged = self.baseline.ratio if self.baseline and self.limits.of_ratio else self.value
        return limit is None or judged <= limit


@dataclass(frozen=True)
class Missing:
    title: str
    reason: str
    is_failure: bool


Line = Figure | Missing


def holds(line: Line) -> bool:
    return line.meets(line.limits.must) if isinstance(line, Figure) else not line.is_failure


def percentile(values: Sequence[float], rank: int) -> float:
    """By nearest rank, so it is a value that was measured."""
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


def written(value: float, unit: Unit) -> str:
    match unit:
        case "s":
            return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"
        case "bytes":
            return f"{value / 1e6:,.0f} MB" if value >= 1e6 else f"{value / 1e3:.3g} KB"
        case "share":
            return f"{value * 100:.3g}%"
        case "×":
            return f"{value:.3g}×"
        case _:
            return f"{value:.3g} {unit}"


def markdown(heading: str, lines: Iterable[Line]) -> str:
    titles = [heading, "Measured", "Baseline", "Ratio", "Must reach", "Aim", "Notes"]
    rows = [titles, ["---"] * len(titles), *map(_cells, lines)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cells(line: Line) -> list[str]:
    if isinstance(line, Missing):
        state, verdict = ("failed", "✗") if line.is_failure else ("not run", "")
        return [line.title, state, "", "", verdict, "", line.reason.replace("|", r"\|")]
    limits, baseline = line.limits, line.baseline

    def judged(limit: float | None) -> str:
        if limit is None:
            return ""
        return f"{'✓' if line.meets(limit) else '✗'} {written(limit, limits.of_ratio or line.unit)}"

    return [
        line.title,
        written(line.value, line.unit),
        f"{baseline.name}: {written(baseline.value, line.unit)}" if baseline else "",
        written(baseline.ratio, limits.of_ratio or "×") if baseline else "",
        judged(limits.must),
        judged(limits.aim),
        line.note,
    ]
