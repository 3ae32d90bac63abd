"""The reward weights that TRL does not store, solved from the advantages that it does.

Whatever the scaling, a group's advantages are a positive multiple of its weighted rewards less
their mean.
"""

import math
import shlex
from collections.abc import Sequence
from itertools import product
from statistics import fmean, median, stdev

Vector = list[float]
WeighedRow = tuple[tuple[float, ...], float]
"""One completion's rewards, and its advantage."""

_EPSILON = 1e-4  # what TRL adds to a deviation before dividing by it
_FLOAT32_NOISE = 2e-6
_LARGEST_SPREAD = 1 - 1e-5
_SINGULAR = 1e-9
_MOST_REWARDS = 24


class _Group:
    def __init__(self, rows: Sequence[WeighedRow]) -> None:
        rewards, advantages = zip(*rows, strict=True)
        columns = list(zip(*rewards, strict=True))
        self.sizes = [max(map(abs, column)) for column in columns]
        self.columns = [_centred(column) for column in columns]
        self.advantages = _centred(advantages)
        self.spare = max(0, len(set(rewards)) - 2)
        """How many conditions it puts on the weights, once its mean and scale are set."""

    def rewards(self, weights: Vector) -> Vector:
        return [_dot(weights, row) for row in zip(*self.columns, strict=True)]

    def unexplained(self, values: Vector) -> Vector:
        """What is left of values without their part along the advantages."""
        square = _dot(self.advantages, self.advantages)
        share = _dot(values, self.advantages) / square if square else 0
        return [it - share * along for it, along in zip(values, self.advantages, strict=True)]

    def fits(self, weights: Vector) -> bool:
        rewards = self.rewards(weights)
        noise = _FLOAT32_NOISE * _dot([abs(it) for it in weights], self.sizes)
        if max(map(abs, rewards)) <= noise:
            return max(map(abs, self.advantages)) <= noise / _EPSILON
        is_along = _dot(rewards, self.advantages) > 0
        return is_along and max(map(abs, self.unexplained(rewards))) <= noise


def advice(names: list[str], grouped_rows: Sequence[Sequence[WeighedRow]]) -> str | None:
    """A warning on the plain sum of these rewards; None where the advantages bear it out."""
    plain = f"the score is the plain sum of {', '.join(names)}"
    unknown = f"{plain}, as TRL stores no weights; give them with --weights NAME=X,…"
    try:
        groups = [_Group(it) for it in grouped_rows if len(it) > 1 and len(names) <= _MOST_REWARDS]
        varying = [at for at in range(len(names)) if any(any(it.columns[at]) for it in groups)]
        is_tested = sum(it.spare for it in groups) >= len(varying)
        if all(it.fits([1.0] * len(names)) for it in groups):
            return None if is_tested and len(varying) == len(names) else unknown
        weights = _solved(groups, varying, len(names)) if is_tested and varying else None
    except (ArithmeticError, ValueError):
        return unknown
    if weights is None:
        return f"{plain}, which does not give TRL's advantages; set --weights NAME=X,…"
    pairs = [f"{name}={weights[at] if at in varying else 1:.8g}" for at, name in enumerate(names)]
    guessed = ", ".join(name for at, name in enumerate(names) if at not in varying)
    return (
        "the score is a plain sum, but TRL's advantages fit the ratio "
        f"--weights {shlex.quote(','.join(pairs))}"
        + (f" (the 1 is a guess for {guessed}, alike within each group)" if guessed else "")
    )


def _solved(groups: list[_Group], varying: list[int], count: int) -> Vector | None:
    left = [[x for it in groups for x in it.unexplained(it.columns[at])] for at in varying]
    direction = _null_vector([[_dot(one, other) for other in left] for one in left])
    if direction is None:
        return None
    by_column = dict(zip(varying, direction, strict=True))
    weights = [by_column.get(at, 0.0) for at in range(count)]
    agreement = sum(_dot(it.rewards(weights), it.advantages) for it in groups)
    largest = math.copysign(max(map(abs, weights)), agreement)
    weights = [it / largest for it in weights]
    # Without the scale, thirds would be written as long decimals.
    scales = [scale] if (scale := _scale(groups, weights)) else [1, 3]
    for digits, scale in product(range(1, 8), scales):
        places = digits - math.floor(math.log10(scale))
        rounded = [round(it * scale, places) + 0.0 for it in weights]
        if all(it.fits(rounded) for it in groups):
            return rounded
    return None


def _scale(groups: list[_Group], weights: Vector) -> float | None:
    """The largest weight. Unscaled advantages show it, and scaled ones by how far their
    deviation falls short of 1."""
    pairs = [(stdev(it.advantages), stdev(it.rewards(weights))) for it in groups]
    pairs = [pair for pair in pairs if min(pair) > _EPSILON]
    unscaled = [spread / rewards for spread, rewards in pairs]
    scaled = [_EPSILON * it / (1 - it) / rewards for it, rewards in pairs if it < _LARGEST_SPREAD]
    for found, error in ((unscaled, 1e-4), (scaled, 0.01)):
        if len(found) >= max(2, len(pairs) / 2):
            scale = float(f"{median(found):.2g}")
            if sum(abs(it / scale - 1) <= error for it in found) >= 0.75 * len(found):
                return scale
    return None


def _null_vector(matrix: list[Vector]) -> Vector | None:
    """The null direction of a Gram matrix, by elimination; None where there is more than one."""
    floor = _SINGULAR * max(row[at] for at, row in enumerate(matrix))
    free = list(range(len(matrix)))
    while len(free) > 1:
        pivot = max(free, key=lambda at: matrix[at][at])
        if matrix[pivot][pivot] <= floor:
            return None
        free.remove(pivot)
        unit = [it / matrix[pivot][pivot] for it in matrix[pivot]]
        matrix = [[x - row[pivot] * u for x, u in zip(row, unit, strict=True)] for row in matrix]
        matrix[pivot] = unit
    return [1.0 if at in free else -row[free[0]] for at, row in enumerate(matrix)]


def _centred(values: Sequence[float]) -> Vector:
    mean = values[0] if min(values) == max(values) else fmean(values)
    return [it - mean for it in values]


def _dot(one: Sequence[float], other: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(one, other, strict=True))
