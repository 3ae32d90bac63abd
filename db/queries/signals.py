"""How common each signal is, among failing and among passing rollouts."""

from msgspec import Struct

from ..diagnosis.result import SIGNALS, SignalName
from ..filters.conditions import IS_FAILING
from ..store.store import Store
from ..store.terms import IS_PASSED
from .selection import Query, Selection, natural_key


class StatusCounts(Struct):
    rollouts: int = 0
    failing: int = 0
    passing: int = 0

    def __add__(self, other: "StatusCounts") -> "StatusCounts":
        return StatusCounts(
            self.rollouts + other.rollouts,
            self.failing + other.failing,
            self.passing + other.passing,
        )


class Frequency(Struct):
    having: StatusCounts
    examined: StatusCounts
    """The rollouts in which the model took a turn."""

    @property
    def share_of_failing(self) -> float | None:
        return self.having.failing / self.examined.failing if self.examined.failing else None

    @property
    def share_of_passing(self) -> float | None:
        return self.having.passing / self.examined.passing if self.examined.passing else None


class SignalFigures(Struct):
    name: SignalName
    overall: Frequency
    by_model: dict[str | None, Frequency]


def signal_figures(store: Store, selection: Selection) -> list[SignalFigures]:
    """The figures of every signal, the commonest first."""
    query = Query(store)
    examined: dict[str | None, StatusCounts] = {}
    having: dict[tuple[str, str | None], StatusCounts] = {}
    for model, names, *counts in query.rows(
        f"""SELECT model, list_transform(signals, lambda it: it.name), count(*),
                   count(*) FILTER ({IS_FAILING}), count(*) FILTER ({IS_PASSED})
            {query.source(selection)} AND turns > 0 GROUP BY ALL"""
    ):
        examined[model] = examined.get(model, StatusCounts()) + StatusCounts(*counts)
        for name in names:
            having[name, model] = having.get((name, model), StatusCounts()) + StatusCounts(*counts)
    figures: list[SignalFigures] = []
    for name in SIGNALS:
        by_model = {
            model: Frequency(having.get((name, model), StatusCounts()), examined[model])
            for model in sorted(examined, key=natural_key)
        }
        total = sum((it.having for it in by_model.values()), StatusCounts())
        figures.append(
            SignalFigures(name, Frequency(total, sum(examined.values(), StatusCounts())), by_model)
        )
    return sorted(figures, key=lambda it: -it.overall.having.rollouts)
