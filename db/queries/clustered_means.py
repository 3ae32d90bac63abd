"""Means of rollouts that come in groups, whose members are alike and so count as one draw."""

import math
from collections.abc import Sequence
from operator import add, sub
from statistics import NormalDist

from msgspec import Struct
from msgspec.structs import astuple

_FALSE_ALARMS = 0.01
_FEWEST_GROUPS = 6


class Sums(Struct, frozen=True, gc=False):
    """Sums over groups, each of which has a total of some value and a count of rollouts."""

    total: float = 0
    count: float = 0
    total_squares: float = 0
    products: float = 0
    count_squares: float = 0

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*map(add, astuple(self), astuple(other)))

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(*map(sub, astuple(self), astuple(other)))

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    @property
    def groups(self) -> float:
        """The effective number of groups: how many there would be if all were of one size."""
        return self.count**2 / self.count_squares if self.count_squares else 0

    def scatter(self, mean: float) -> float:
        """The squared distances of the groups' totals from what this mean would give them."""
        squares = self.total_squares - 2 * mean * self.products + mean * mean * self.count_squares
        return squares if squares > 1e-12 * self.total_squares else 0


def sums_sql(total: str, count: str) -> str:
    """SQL for the fields of a `Sums`, from one row for each group."""
    parts = (total, count, f"{total} * {total}", f"{total} * {count}", f"{count} * {count}")
    return ", ".join(f"coalesce(sum({part}), 0)" for part in parts)


def sums_in(values: Sequence[float]) -> list[Sums]:
    """The `Sums` in a row that holds the columns of one `sums_sql` after another."""
    width = len(Sums.__struct_fields__)
    return [Sums(*values[at : at + width]) for at in range(0, len(values), width)]


def rise_in_errors(before: Sums, after: Sums) -> float:
    """How many standard errors the mean rose by; 0 if a side has too few groups to tell.

    The error is the larger of the pooled and the unpooled one: by chance, a few groups may show no
    scatter at all.
    """
    if min(before.groups, after.groups) < _FEWEST_GROUPS:
        return 0
    was, now = before.total / before.count, after.total / after.count
    both = (before.total + after.total) / (before.count + after.count)
    variance = max(
        before.scatter(was) / before.count**2 + after.scatter(now) / after.count**2,
        (before.scatter(both) + after.scatter(both)) / (before.count * after.count),
    )
    return (now - was) / math.sqrt(variance) if variance > 0 else 0


def errors_needed(tests: int) -> float:
    """The rise that chance gives in any of so many tests once in a hundred times, by Bonferroni."""
    return -NormalDist().inv_cdf(_FALSE_ALARMS / max(tests, 1))
