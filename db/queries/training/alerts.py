"""An alert: something that changed for the worse in a training run, and when it began."""

from typing import Literal, get_args

from msgspec import Struct

from ..courses import Course
from ..selection import Selection
from .histories import SCORE, Figure
from .rewards import Payoff
from .shifts import Shift

AlertKind = Literal[
    "phrase-rising", "components-part", "score-falling", "scores-missing", "component-falling",
    "gradient-fading", "signal-rising", "length-collapsing", "length-growing",
]  # fmt: skip
"""The kinds of alert, the gravest first."""


class Alert(Struct, frozen=True):
    kind: AlertKind
    course: Course
    figure: Figure
    shift: Shift
    evidence: Selection
    beside: tuple[tuple[Figure, Shift], ...] = ()
    """The component that rose while this one fell, or those that fell with the score."""
    payoff: Payoff | None = None
    """For a phrase or a signal, whether it is rewarded."""
    words: str = ""
    """A phrase that most rollouts with the signal have."""

    @property
    def subject(self) -> str | None:
        return self.figure.name or None

    @property
    def reward(self) -> int | None:
        """1 where it is rewarded, -1 where penalised, 0 for neither, and None if unknown."""
        contrast = self.payoff and self.payoff.contrasts.get(SCORE)
        return contrast.sign if contrast else None

    def components(self, sign: int) -> list[Figure]:
        """The components that are clearly higher in the rollouts that have it or, for -1, lower."""
        contrasts = self.payoff.contrasts.items() if self.payoff else ()
        return [it for it, found in contrasts if it.kind == "component" and found.sign == sign]


def rank(alert: Alert) -> tuple[bool, float]:
    """An alert's sort key. A phrase that pays at a component's cost leads, as the likely cause."""
    kinds = get_args(AlertKind)
    gravity: float = kinds.index(alert.kind)
    is_trade = alert.components(-1) and (alert.reward == 1 or alert.components(1))
    if alert.kind == "phrase-rising" and is_trade and alert.reward != -1:
        return False, gravity
    if alert.reward == 1:
        gravity = kinds.index("score-falling") + 0.5
    elif alert.kind == "phrase-rising":
        gravity = len(kinds)
    return alert.shift.has_passed and alert.kind != "components-part", gravity
