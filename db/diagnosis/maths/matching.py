"""Comparing two values of any kind."""

import re
from collections.abc import Iterable, Sequence
from itertools import product

from msgspec.structs import replace

from ..likeness import Match
from .algebra import compare_expressions, compare_relations, is_variable_in
from .arithmetic import FAILURES
from .parsing import relation
from .quantities import (
    DIFFERENT,
    EQUAL,
    LIKELY,
    RANKS,
    UNKNOWN,
    at_most_likely,
    compare_quantities,
    holds,
)
from .regions import as_region
from .scalars import read_expression
from .value_keys import key_of
from .value_kinds import Compound, Digits, Region, Relation, Scalar, Value

_ASKS_FOR_ORDER = re.compile(
    r"\(b\)|(?:\b(?:order|ordered|respectively|sort|arrange|rank|permutation)\b"
    r"|(?:least|smallest|greatest|largest) to)[^.?]{0,200}[.?]?\s*$",
    re.I,
)
_LETTER_AS_UNIT = re.compile(r"-?(\d+ *)([a-z]|(?<=\d)[A-Z])(?:\^\{?\d\}?)?")
_UNORDERED = ("list", "set")
_MOST_UNPAIRED = 4


def match_values(wanted: Value, given: Value, question: str) -> Match:
    try:
        match = _match(wanted, given, question)
    except FAILURES:
        return UNKNOWN
    if wanted.name and given.name and wanted.name.lower() != given.name.lower() and holds(match):
        are_letters = len(wanted.name) == len(given.name) == 1
        is_number = isinstance(wanted, Scalar) and not wanted.variables
        is_axis = {wanted.name, given.name} == {"x", "y"}
        return UNKNOWN if are_letters and (is_number or is_axis) else at_most_likely(match)
    return match


def _match(wanted: Value, given: Value, question: str) -> Match:
    kinds = {type(wanted), type(given)}
    if isinstance(wanted, Scalar) and isinstance(given, Scalar):
        match = _match_scalars(wanted, given, question)
        is_solved_otherwise = wanted.name in given.variables and given.name in wanted.variables
        if not is_solved_otherwise:
            is_ambiguous = wanted.is_ambiguous or given.is_ambiguous
            return UNKNOWN if is_ambiguous and match.likeness == "different" else match
    if kinds == {Scalar, Relation} and not wanted.name + given.name:
        match = match_values(_stated(wanted), _stated(given), question)
        return at_most_likely(match) if holds(match) else UNKNOWN
    if kinds <= {Scalar, Relation}:
        return compare_relations(_as_relation(wanted), _as_relation(given))
    if Region in kinds:
        return _match_regions(wanted, given, question)
    if isinstance(wanted, Digits) and isinstance(given, Digits):
        return _match_digits(wanted, given)
    for written, other in ((wanted, given), (given, wanted)):
        if isinstance(written, Digits) and written.kind == "base" and isinstance(other, Scalar):
            if other.text == written.digits:
                return Match("likely", note="base")
            is_converted = other.number == int(written.digits, int(written.mark))
            return UNKNOWN if is_converted else DIFFERENT
    one, other = _as_compound(wanted), _as_compound(given)
    is_lone = Compound not in kinds and one.kind == other.kind
    return UNKNOWN if is_lone else _match_compounds(one, other, question)


def _match_scalars(wanted: Scalar, given: Scalar, question: str) -> Match:
    if wanted.variables or given.variables:
        if wanted.unit and given.unit and wanted.unit != given.unit:
            return UNKNOWN
        match = compare_expressions(_as_product(wanted), _as_product(given), question)
        is_measure = any(side.unit and " " in side.text for side in (wanted, given))
        return UNKNOWN if is_measure and match.likeness == "different" else match
    match = compare_quantities(wanted, given, question)
    if holds(match) and bool(wanted.unit) != bool(given.unit):
        found = _LETTER_AS_UNIT.fullmatch((wanted if wanted.unit else given).text)
        if found and (len(found[1]) == 1 or is_variable_in(question, found[2])):
            return UNKNOWN
    return match


def _as_product(value: Scalar) -> Scalar:
    """The value with its unit read as variables, as the `m` of `3m` is beside an expression."""
    is_firm = not value.unit or re.search("[\t°%]", value.text)
    return value if is_firm else read_expression(value.text)


def _stated(value: Value) -> Value:
    return read_expression(value.stated) if isinstance(value, Relation) else value


def _as_relation(value: Value) -> Relation:
    if isinstance(value, Scalar):
        return relation(re.sub(r"^[a-z]\(x\)$", "y", value.name), "=", value.text)
    if isinstance(value, Relation):
        return value
    raise TypeError


def _match_digits(wanted: Digits, given: Digits) -> Match:
    if wanted.kind != given.kind or (wanted.kind == "base" and wanted.mark != given.mark):
        return UNKNOWN
    if wanted.digits != given.digits:
        if wanted.mark or given.mark:
            return DIFFERENT
        (a, b), (c, d) = (map(int, side.digits.split(":")) for side in (wanted, given))
        return UNKNOWN if a * d == b * c else DIFFERENT
    if wanted.mark == given.mark:
        return EQUAL
    return DIFFERENT if wanted.mark and given.mark else LIKELY


def _match_regions(wanted: Value, given: Value, question: str) -> Match:
    one, other = as_region(wanted), as_region(given)
    if one is None or other is None or Scalar in (type(wanted), type(given)):
        return UNKNOWN
    if len(one.intervals) != len(other.intervals):
        return DIFFERENT if isinstance(wanted, Region) and isinstance(given, Region) else UNKNOWN
    return _worst(
        match_values(*ends, question) if a.brackets == b.brackets else DIFFERENT
        for a, b in zip(one.intervals, other.intervals, strict=True)
        for ends in ((a.low, b.low), (a.high, b.high))
    )


def _as_compound(value: Value) -> Compound:
    if isinstance(value, Digits) and value.kind == "time" and not value.mark:
        return Compound("ratio", tuple(map(read_expression, value.digits.split(":"))))
    return value if isinstance(value, Compound) else Compound("list", (value,))


def _worst(matches: Iterable[Match]) -> Match:
    worst = max(matches, key=lambda match: RANKS[match.likeness], default=EQUAL)
    return worst if holds(worst) else Match(worst.likeness)


def _in_order(wanted: Sequence[Value], given: Sequence[Value], question: str) -> Match:
    return _worst(match_values(*pair, question) for pair in zip(wanted, given, strict=True))


def _in_any_order(wanted: list[Value], given: list[Value], question: str) -> Match:
    """Compare two lists whatever their order. Equal keys are paired first, to save time."""
    left, matches, unpaired = [(key_of(item), item) for item in given], [], []
    for item in wanted:
        key = key_of(item)
        place = next((place for place, each in enumerate(left) if each[0] == key), None)
        if place is None:
            unpaired.append(item)
        else:
            matches.append(match_values(item, left.pop(place)[1], question))
    for item in unpaired:
        tried = [match_values(item, other, question) for _, other in left]
        best = min(range(len(tried)), key=lambda place: RANKS[tried[place].likeness])
        if tried[best].likeness == "different":
            return DIFFERENT
        if len(unpaired) > _MOST_UNPAIRED:
            return UNKNOWN
        matches.append(tried[best])
        del left[best]
    return _worst(matches)


def _names(compound: Compound) -> set[str]:
    return {item.name for item in _unnumbered(compound)} - {""}


def _unnumbered(compound: Compound) -> list[Value]:
    """The items without the numbers in their names, as `x_1` and `x_2` are two values of `x`."""
    return [replace(item, name=re.sub(r"_\d$", "", item.name)) for item in compound.items]


def _match_compounds(wanted: Compound, given: Compound, question: str) -> Match:
    if "ratio" in (wanted.kind, given.kind):
        return _match_ratios(wanted, given, question)
    wanted, given = _beside(wanted, given), _beside(given, wanted)
    kinds = {wanted.kind, given.kind}
    if len(wanted.items) != len(given.items):
        return _match_unequal_counts(wanted, given, question)
    names = _names(wanted)
    if len(names) == len(wanted.items) > 1 and names == _names(given):
        one, other = (sorted(side.items, key=lambda item: item.name) for side in (wanted, given))
        return _in_order(one, other, question)
    match = _in_order(wanted.items, given.items, question)
    if holds(match):
        if {wanted.brackets, given.brackets} == {"()", "[]"} and len(wanted.items) == 2:
            return UNKNOWN
        if kinds == {"set", "tuple"}:
            return UNKNOWN
        return at_most_likely(match) if kinds == {"list", "tuple"} else match
    if not kinds & set(_UNORDERED):
        return match
    is_ordered = not kinds <= set(_UNORDERED) or max(len(_names(wanted)), len(_names(given))) > 1
    is_ordered |= "set" not in kinds and _ASKS_FOR_ORDER.search(question) is not None
    shuffled = _in_any_order(_unnumbered(wanted), _unnumbered(given), question)
    if is_ordered and holds(shuffled):
        return Match("unknown", note="order")
    return shuffled


def _beside(compound: Compound, other: Compound) -> Compound:
    """The compound as it reads beside the other: by a list of tuples, a tuple is a list of one."""
    depths = [any(isinstance(item, Compound) for item in each.items) for each in (compound, other)]
    is_lone = compound.kind == "tuple" and other.kind in _UNORDERED and depths == [False, True]
    return Compound("list", (compound,)) if is_lone else compound


def _match_unequal_counts(wanted: Compound, given: Compound, question: str) -> Match:
    kinds = {wanted.kind, given.kind}
    if kinds in ({"tuple"}, {"matrix"}, {"set"}):
        return DIFFERENT
    fewer, more = sorted((wanted, given), key=lambda compound: len(compound.items))
    if not kinds <= set(_UNORDERED):
        return UNKNOWN
    if len(fewer.items) == 1:
        pairs = product(wanted.items, given.items)
        matches = [match_values(one, other, question) for one, other in pairs]
        if all(map(holds, matches)):
            return at_most_likely(_worst(matches))
        if fewer is wanted and any(match.likeness != "different" for match in matches):
            return UNKNOWN
    is_repeated = len(set(map(key_of, more.items))) < len(more.items)
    is_alike = len({type(item) for item in fewer.items + more.items}) == 1
    is_clear = is_alike and not is_repeated and _is_pure(wanted) and _is_pure(given)
    return DIFFERENT if is_clear else UNKNOWN


def _is_pure(value: Value) -> bool:
    """Whether it is exact numbers alone, which leave no doubt about how many values there are."""
    if isinstance(value, Compound):
        return all(map(_is_pure, value.items))
    return isinstance(value, Scalar) and not (value.variables or value.unit or "." in value.text)


def _match_ratios(wanted: Compound, given: Compound, question: str) -> Match:
    one, other = _shares(wanted), _shares(given)
    if len(one) != len(other):
        return UNKNOWN
    match = _in_order(one, other, question)
    is_as_written = key_of(wanted) == key_of(given)
    return match if is_as_written else at_most_likely(match, "ratio")


def _shares(compound: Compound) -> list[Value]:
    """Each term of a ratio over the last. A lone number stands for its ratio to one."""
    if compound.kind != "ratio":
        (item,) = compound.items
        return [item]
    *terms, last = (item.text for item in compound.items if isinstance(item, Scalar))
    return [read_expression(f"({term})/({last})") for term in terms]
