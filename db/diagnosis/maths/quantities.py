"""Comparing two numbers: their units, and how far one may be a rounding of the other."""

import math
import re
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from ..equality import compare_numbers
from ..likeness import Match
from .arithmetic import Number, agree, is_exact
from .units import MONEY, PERCENT, PhysicalUnit, converted, is_physical
from .value_kinds import Scalar

EQUAL, LIKELY, DIFFERENT, UNKNOWN = map(Match, ("equal", "likely", "different", "unknown"))
RANKS = {"equal": 0, "likely": 1, "close": 2, "unknown": 3, "different": 4}

_ROUNDED = Match("likely", note="rounded")
_A_LITTLE, _TINY, _LOST_IN_FLOATS = 0.01, 0.002, 1e-7
_ANGLE = (("rad", 1),)
_SCALED = re.compile(r"\d[eE]|10\s*\^|illion|thousand")
# A bare number that is off by such a factor may be right in another unit.
_UNIT_FACTORS = (60, 100, 3600, 1e3, 1e6, 1e9, 1e12)


def holds(match: Match) -> bool:
    return RANKS[match.likeness] <= RANKS["likely"]


def at_most_likely(match: Match, note: str | None = None) -> Match:
    return replace(match, likeness="likely", note=note) if match.likeness == "equal" else match


def compare_quantities(wanted: Scalar, given: Scalar, question: str) -> Match:
    one, other = wanted.unit, given.unit
    if one and other and not (one.words <= other.words or other.words <= one.words):
        return UNKNOWN
    if one and other and one.powers and other.powers:
        if one.powers != other.powers:
            return UNKNOWN
        if not agree(one.scale, other.scale) or one.zero != other.zero:
            return _compare_numbers(wanted, _in_unit(given, other, one))
        return _compare_numbers(wanted, given)
    match = _compare_numbers(wanted, given)
    if wanted.is_code or given.is_code:
        return at_most_likely(match, "leading zeros")
    unit = one if one and (one.powers or not other) else other
    if not holds(match):
        return _in_other_terms(wanted, given, unit or PhysicalUnit(), match)
    if unit is None:
        return match
    is_share = one is None and unit.powers == PERCENT.powers and abs(wanted.number) < 1
    if is_share and not re.search("percent|%", question):
        return UNKNOWN
    return at_most_likely(match) if unit.words else match


def _in_unit(value: Scalar, source: PhysicalUnit, target: PhysicalUnit) -> Scalar:
    step = value.step and float(value.step) * source.scale / target.scale
    return replace(value, samples=(converted(value.number, source, target),), step=step)


def _in_other_terms(wanted: Scalar, given: Scalar, unit: PhysicalUnit, as_written: Match) -> Match:
    """Compare unequal numbers again, as the side with no unit may be meant in another."""
    if unit.powers in (PERCENT.powers, _ANGLE, MONEY.powers) and unit.scale != 1:
        one, other = (
            _in_unit(side, unit, PhysicalUnit()) if side.unit is unit else side
            for side in (wanted, given)
        )
        match = _compare_numbers(one, other)
        if RANKS[match.likeness] < RANKS[as_written.likeness]:
            return at_most_likely(match, "unit")
    is_in_millions = "illion" in wanted.text + given.text
    if (unit.powers or is_in_millions) and wanted.number and given.number:
        ratio = wanted.number / given.number
        if any(
            abs(each / factor - 1) < _A_LITTLE
            for factor in _UNIT_FACTORS
            for each in (ratio, 1 / ratio)
        ):
            return UNKNOWN
    return as_written


def _compare_numbers(wanted: Scalar, given: Scalar) -> Match:
    one, other = wanted.number, given.number
    if agree(one, other):
        return EQUAL
    if math.inf in (abs(one), abs(other)):
        return DIFFERENT
    gap = abs(one - other) / max(abs(one), abs(other))
    if not wanted.step and not given.step:
        are_exact = is_exact(one) and is_exact(other)
        return DIFFERENT if are_exact or gap > _LOST_IN_FLOATS else UNKNOWN
    is_science = is_physical(wanted.unit) or is_physical(given.unit)
    note = _difference(wanted, given)
    if all(is_exact(side.number) and _is_whole(side) for side in (wanted, given)):
        return Match("close" if is_science and gap <= _A_LITTLE else "different", note=note)
    is_measured = _is_measured(wanted) or _is_measured(given)
    coarse, fine = (wanted, given) if (wanted.step or 0) >= (given.step or 0) else (given, wanted)
    if _is_whole(coarse) and not is_measured:
        is_near = gap <= _A_LITTLE and (fine.step or not _terminates(fine.number))
        return Match("close" if is_near else "different", note=note)
    step = coarse.step or 1
    size = abs(coarse.number) / step
    is_rounding = 2 * abs(one - other) / step <= 1.000001 and step != fine.step
    if is_rounding and (size >= 99.5 or _needs_few_digits(wanted, given, gap, size)):
        return _ROUNDED
    is_cut = not fine.step and 0 < abs(fine.number) - abs(coarse.number) < step
    if gap <= _TINY and (is_cut or is_science or (is_measured and not _is_whole(coarse))):
        return _ROUNDED
    return Match("close" if gap <= _A_LITTLE or (is_rounding and size) else "different", note=note)


def _needs_few_digits(wanted: Scalar, given: Scalar, gap: Number, size: Number) -> bool:
    """Whether a rounding to `size` steps is fair, though it has under three digits."""
    is_key_rounded = (wanted.step or 0) > (given.step or 0)
    if size >= 9.5 and (_is_measured(wanted) or _is_measured(given)):
        return gap <= (2 * _A_LITTLE if is_key_rounded else _A_LITTLE)
    if not is_key_rounded or given.step or _terminates(given.number):
        return False
    # A key of 0.17 looks rounded, while 0.25 and 1.7 may well be exact.
    return gap <= _A_LITTLE / 2 or (size > 10 and size % 5 != 0 and abs(wanted.number) < 1)


def _is_whole(value: Scalar) -> bool:
    """Whether it is a plain integer or an exact expression that is one."""
    return type(value.step) is int or (not value.step and type(value.number) is int)


def _is_measured(value: Scalar) -> bool:
    """Whether it is a measurement, like a length or `6.0e23`. Money and counts are exact."""
    if value.unit and value.unit.powers not in ((), MONEY.powers):
        return True
    return type(value.step) is Fraction and _SCALED.search(value.text) is not None


def _terminates(number: Number) -> bool:
    return is_exact(number) and 10**6 % number.denominator == 0


def _difference(wanted: Scalar, given: Scalar) -> str | None:
    if not all(side.step and _terminates(side.number) for side in (wanted, given)):
        return None
    one, other = (
        Decimal(side.number.numerator) / side.number.denominator for side in (wanted, given)
    )
    return compare_numbers(one, other).difference
