"""The kinds of value that an answer can be."""

from collections.abc import Callable
from typing import Literal
from zlib import crc32

from msgspec import Struct

from .arithmetic import FAILURES, Number
from .expressions import Assignment, Formula
from .units import PhysicalUnit


class Scalar(Struct, frozen=True):
    """A number, or an expression in variables."""

    text: str
    formula: Formula
    samples: tuple[Number | None, ...]
    """The number alone, or the value at each of `POINTS`, where it has one."""
    variables: frozenset[str] = frozenset()
    unit: PhysicalUnit | None = None
    step: Number | None = None
    """What its last digit is worth, if it is written out in digits."""
    is_ambiguous: bool = False
    name: str = ""

    @property
    def number(self) -> Number:
        return self.samples[0]

    @property
    def is_code(self) -> bool:
        """Whether it has a leading zero, as a postcode may."""
        return len(self.text) > 1 and self.text[0] == "0" and self.text.isdigit()


class Digits(Struct, frozen=True):
    """A time of day, as `4:30` and `pm`, or digits and their base."""

    kind: Literal["time", "base"]
    digits: str
    mark: str
    name: str = ""


class Compound(Struct, frozen=True):
    """A value made of several others."""

    kind: Literal["list", "set", "parts", "tuple", "ratio", "matrix"]
    """A `list` has only commas, and `parts` are lettered. A matrix's items are its rows."""
    items: tuple["Value", ...]
    brackets: str = ""
    name: str = ""


class RealInterval(Struct, frozen=True):
    low: Scalar
    high: Scalar
    brackets: str


class Region(Struct, frozen=True):
    """A part of the number line."""

    intervals: tuple[RealInterval, ...]
    name: str = ""


class Relation(Struct, frozen=True):
    """An equation or inequality, as `difference < 0`."""

    difference: Scalar
    sign: str
    stated: str
    """The `0.6` of `sin A = 0.6`. A curve, or an equation that is yet to be solved, states none."""
    name: str = ""


Value = Scalar | Digits | Compound | Region | Relation


def _point(seed: int, spread: Callable[[int], Number]) -> Assignment:
    return lambda name: spread(crc32(name.encode(), seed) * (2 * seed + 40_503) >> 9)


POINTS = (
    _point(1, lambda hashed: 0.2 + hashed % 9973 / 14_000),
    _point(2, lambda hashed: 1.1 + hashed % 9973 / 2_000),
    _point(3, lambda hashed: -0.3 - hashed % 9973 / 2_000),
    *(_point(4 + rest, lambda hashed, rest=rest: 4 * (hashed % 7) + rest) for rest in range(3, 7)),
)
"""Where expressions are tried: two positive points, a negative one, then whole numbers."""
POSITIVE, WHOLE = slice(0, 2), slice(3, None)


def value_at(formula: Formula, point: Assignment) -> Number | None:
    try:
        return formula(point)
    except FAILURES:
        return None
