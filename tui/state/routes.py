"""Ways from one task page to the next: along a list of rollouts, or over the heatmap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ...db.queries.rollouts import Summary
from ...db.queries.selection import Slice
from .heat import HeatView


@dataclass(frozen=True)
class Stop:
    """A page: a cell and its worst rollout, or a rollout and its cell."""

    slice: Slice | None = None
    id: str | None = None
    from_behind: bool = False


class Route(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def stop(self) -> Stop: ...
    @property
    def position(self) -> str: ...
    @property
    def ids(self) -> Sequence[str] | None:
        """The whole list, where it is one."""

    def advance(self, by: int) -> bool: ...


@dataclass
class Queue:
    title: str
    ids: Sequence[str]
    at: int = 0
    is_cut: bool = False

    @property
    def stop(self) -> Stop:
        return Stop(id=self.ids[self.at])

    @property
    def position(self) -> str:
        whole = f"the first {len(self.ids):,}" if self.is_cut else f"{len(self.ids):,}"
        return f"{self.at + 1:,} of {whole}" if len(self.ids) > 1 else ""

    def advance(self, by: int) -> bool:
        can = 0 <= self.at + by < len(self.ids)
        self.at += by if can else 0
        return can


class OverHeatmap:
    """A route over the heatmap's failures. It moves the cursor, so going back lands there."""

    title, position, ids = "Heatmap", "", None

    def __init__(self, view: HeatView) -> None:
        self._view = view
        self.stop = Stop(view.slice)

    def advance(self, by: int) -> bool:
        if found := self._view.go_to_failure(by):
            self.stop = Stop(self._view.slice, from_behind=by < 0)
        return found


def worst_first(rollouts: Sequence[Summary], about: Sequence[str] = ()) -> list[Summary]:
    """The rollouts from worst to best.

    Those that match the filter come before all others; then those with an answer to a question that
    the view is `about`, a no last.
    """

    def order(it: Summary) -> tuple[object, ...]:
        answers = [not answer.is_a_claim for answer in it.answers if answer.name in about]
        return (
            not it.matches,
            min(answers, default=2),
            not it.is_failing,
            it.score is None,
            it.score,
        )

    return sorted(rollouts, key=order)


def failures_in(rollouts: Sequence[Summary]) -> list[str]:
    return [it.id for it in worst_first(rollouts) if it.matches and it.is_failing]
