"""Comparing expressions and equations by their values at fixed points."""

import re

from ..likeness import Match
from .arithmetic import Number, agree
from .expressions import Assignment, Formula
from .quantities import DIFFERENT, EQUAL, LIKELY, UNKNOWN
from .value_kinds import POINTS, POSITIVE, WHOLE, Relation, Scalar, value_at

_TOLERANCE = 1e-10
_SECANT_STEPS = 14
_LETTERS = re.compile(r"(?:[-\d.]+\s)?[A-Za-z\s/()]+")

_Samples = tuple[Number | None, ...]


def is_variable_in(question: str, name: str) -> bool:
    """Whether the question uses the letter by itself, and not as the unit of a number."""
    letter = re.escape(name[0])
    return bool(re.search(rf"(?<![\w'\\/~°])(?<!\d ){letter}(?![A-Za-z/])", question))


def _agreements(one: _Samples, other: _Samples, tolerance: float = _TOLERANCE) -> list[bool]:
    pairs = zip(one, other, strict=True)
    return [agree(a, b, tolerance) for a, b in pairs if a is not None and b is not None]


def _coincide(one: _Samples, other: _Samples) -> bool:
    found = _agreements(one, other)
    return len(found) > 1 and all(found)


def _sampled(value: Scalar, changes: dict[str, str | None]) -> _Samples:
    """An expression's samples with some variables renamed, and those that map to None at zero."""

    def changed(point: Assignment) -> Assignment:
        return lambda name: point(new) if (new := changes.get(name, name)) else 0

    return tuple(value_at(value.formula, changed(point)) for point in POINTS)


def compare_expressions(wanted: Scalar, given: Scalar, question: str) -> Match:
    one, other = (side.samples * (1 if side.variables else len(POINTS)) for side in (wanted, given))
    if _coincide(one, other):
        return EQUAL
    lost, added = wanted.variables - given.variables, given.variables - wanted.variables
    if lost | added == {"C"} and _coincide(*(_sampled(s, {"C": None}) for s in (wanted, given))):
        return Match("likely", note="constant") if added else UNKNOWN
    if lost and added:
        is_free = question and not any(is_variable_in(question, name) for name in lost | added)
        if is_free and len(lost) == len(added) == 1:
            renamed = _sampled(given, {min(added): min(lost)})
            return Match("likely", note="variable") if _coincide(one, renamed) else UNKNOWN
        return UNKNOWN
    if len(whole := _agreements(one[WHOLE], other[WHOLE])) > 2 and all(whole):
        is_stepped = re.search("[⌊⌈]|floor|ceil", wanted.text + given.text)
        return LIKELY if is_stepped and _agree_on_more_integers(wanted, given) else UNKNOWN
    has_decimals = "." in wanted.text + given.text
    positive = _agreements(one[POSITIVE], other[POSITIVE], 0.01 if has_decimals else _TOLERANCE)
    if positive and all(positive):
        return Match("close") if has_decimals else UNKNOWN
    is_doubtful = any(_may_be_same(*pair) for pair in ((wanted, given), (given, wanted)))
    return UNKNOWN if is_doubtful or all(_agreements(one, other)) else DIFFERENT


def _may_be_same(number: Scalar, other: Scalar) -> bool:
    """Whether a number and an expression may be one answer, though their values differ.

    A decimal may be a formula worked out, and letters may be a choice or an unknown unit.
    """
    if number.variables:
        return False
    return bool(
        number.unit or "." in number.text or (not other.name and _LETTERS.fullmatch(other.text))
    )


def _agree_on_more_integers(wanted: Scalar, given: Scalar) -> bool:
    points = [lambda name, n=n: POINTS[-1](name) + n for n in range(1, 13)]
    one, other = (tuple(value_at(s.formula, point) for point in points) for s in (wanted, given))
    return _coincide(one, other)


def compare_relations(wanted: Relation, given: Relation) -> Match:
    one, other = wanted.difference, given.difference
    if one.variables != other.variables:
        return UNKNOWN
    pairs = [(a, b) for a, b in zip(one.samples, other.samples, strict=True) if None not in (a, b)]
    ratios = [a / b if b else 0 for a, b in pairs if a or b]
    if len(ratios) > 2 and all(ratio and agree(ratio, ratios[0], _TOLERANCE) for ratio in ratios):
        is_same_way = wanted.sign in "=≠" or ratios[0].real > 0
        return EQUAL if wanted.sign == given.sign and is_same_way else DIFFERENT
    if "." in one.text + other.text:
        return UNKNOWN
    forth, back = _solves(one, other), _solves(other, one)
    if not forth or not back:
        return DIFFERENT if (forth or back) and not any(forth + back) else UNKNOWN
    if all(forth + back) and wanted.sign == given.sign == "=" and len(one.variables) > 1:
        return Match("likely", note="rearranged")
    return UNKNOWN if any(forth + back) else DIFFERENT


def _solves(one: Scalar, other: Scalar) -> list[bool]:
    """For some zeros of one expression, whether they are zeros of the other."""
    unknown, found = max(one.variables), []
    for point in POINTS[:3]:
        zero = _zero(one.formula, unknown, point)
        if zero is not None:
            rest = value_at(other.formula, _moved(point, unknown, zero))
            beside = value_at(other.formula, _moved(point, unknown, zero * 1.1 + 1e-9))
            if rest is not None and beside is not None:
                found.append(abs(rest) <= 1e-6 * abs(beside))
    return found


def _moved(point: Assignment, unknown: str, value: Number) -> Assignment:
    return lambda name: value if name == unknown else point(name)


def _zero(formula: Formula, unknown: str, point: Assignment) -> Number | None:
    """A value of the unknown at which the formula is zero, sought by the secant method."""
    last, guess = point(unknown), point(unknown) * (1.1 + 0.1j)
    before = value_at(formula, point)
    for _ in range(_SECANT_STEPS):
        now = value_at(formula, _moved(point, unknown, guess))
        if before is None or now is None or now == before:
            return None
        if abs(now) < 1e-11:
            return guess
        last, guess, before = guess, guess - now * (guess - last) / (now - before), now
    return None
