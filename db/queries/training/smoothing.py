"""A figure's course as a smooth line, with a value for each of so many columns."""

from itertools import pairwise
from statistics import median

from ..clustered_means import Sums
from .histories import Figure, History

_FEWEST_STEPS_SMOOTHED = 30
_NARROWEST, _WIDEST = 0.03, 0.1
_FEWEST_GROUPS = 20
_LONGEST_GAP = 5
"""The longest gap that a line is drawn across, as a multiple of the usual gap."""


def column_of(step: float, first: int, last: int, columns: int) -> int:
    return round((step - first) / (last - first) * (columns - 1)) if last > first else 0


def smoothed(
    history: History, figure: Figure, first: int, last: int, columns: int
) -> dict[int, float]:
    """Means at the columns that have rollouts. Nearer steps weigh more, as do fuller ones."""
    totals, counts = [0.0] * columns, [0.0] * columns
    for step, sums in zip(history.steps, history.sums.get(figure, ()), strict=False):
        at = column_of(step, first, last, columns)
        totals[at] += sums.total
        counts[at] += sums.count
    reach = round(_reach(history, _whole(history, figure)) * columns)
    means: dict[int, float] = {}
    for at in (at for at in range(columns) if counts[at]):
        near = range(max(at - reach, 0), min(at + reach + 1, columns))
        weights = [(it, reach + 1 - abs(it - at)) for it in near]
        total = sum(totals[it] * weight for it, weight in weights)
        means[at] = total / sum(counts[it] * weight for it, weight in weights)
    return means


def joined_up(means: dict[int, float]) -> dict[int, float]:
    """The means, with straight lines over the columns between them."""
    gaps = list(pairwise(means))
    longest = _LONGEST_GAP * max(median(right - left for left, right in gaps), 2) if gaps else 0
    between = {
        at: means[left] + (means[right] - means[left]) * (at - left) / (right - left)
        for left, right in gaps
        if right - left <= longest
        for at in range(left + 1, right)
    }
    return dict(sorted((means | between).items()))


def noise_in(history: History, figure: Figure) -> float:
    """The standard error of a point of the smooth line, roughly."""
    whole = _whole(history, figure)
    if whole.mean is None or not (reach := _reach(history, whole)):
        return 0
    return (whole.scatter(whole.mean) / (1.5 * reach)) ** 0.5 / whole.count


def _whole(history: History, figure: Figure) -> Sums:
    return sum(history.sums.get(figure, ()), Sums())


def _reach(history: History, whole: Sums) -> float:
    """The share of the width, to either side, that a point draws on."""
    if len(history.steps) < _FEWEST_STEPS_SMOOTHED:
        return 0
    return min(max(_FEWEST_GROUPS / max(whole.groups, 1), _NARROWEST), _WIDEST)
