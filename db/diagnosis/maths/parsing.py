"""Reading a whole answer: lists, tuples, sets, intervals, equations and matrices."""

import re
from itertools import product

from msgspec.structs import replace

from . import regions
from .arithmetic import FAILURES
from .expressions import is_word
from .scalars import read_expression, read_scalar, read_time_or_base
from .spelling import is_enclosed, masked, split, squeezed, without_separators
from .value_kinds import Compound, Region, Relation, Scalar, Value

LONGEST = 500
_DEEPEST = 6
_MOST_ITEMS = 40

_LEAD = re.compile(
    r"(?:(?i:only|about|approx(?:imately|\.)?|roughly|exactly)|[≈=]|\(?[A-E](?:\)|\.|:)(?=\s)"
    r"|[A-Z](?=\s*\([^()]*,[^=]*$))\s*"
)
CONDITION = re.compile(
    r"^∀[^,]*,|[\s,;(]{1,6}(?:(?:for\s+(?:all|any|every|each|some|integers?)|where)\b|∀|"
    r"(?:for\s+)?[a-zA-Z]\s*∈\s*[ZNRQ](?![A-Za-z]))(?:(?!;|⦄|(?:\bor\b|\band\b|,)[^,]*=).)*"
)
DOUBT = re.compile(
    r"\b(?:not|no|never|cannot|neither|nor|or|either|maybe|perhaps|possibly|might|could|unless|if|"
    r"between|(?:more|less|fewer|[a-z]+er) than(?= \W?\d)|rather|other than|"
    r"least|most|up to|above|below|under(?= \W?\d)|(?:is|just) over|too|wrong|"
    r"doubt|whether|suppose|"
    r"incorrect|unsure|instead|but|except|option|negative|minus|plus|half|twice|root|"
    r"mod|modulo|congruent|multiples?|divisible|divided|"
    r"times [b-z]|squared|cubed|factorial|power|thirds?|dozen)\b|n[’']t\b|[?<>≤≥≠±]",
    re.I,
)
"""What denies a value, hedges it, or makes it part of another."""
# `0.25 (or 25%)` and `4500 J (4.5 kJ)` give one value twice.
_RESTATED = re.compile(
    r"\s\(\s*(?:(?:or|about|approx\w*\.?|≈)\s*([^()]+)|([\d.]+\s*(?:%|\s[A-Za-z]+)))\)$"
)
_PART = re.compile(r"(?:^|(?<=[\s,;]))(?:\((?:[a-h1-5]|i{1,3}|iv)\)|[a-h]\))(?=\s)")
_SEPARATOR = re.compile(r"[,;]\s*(?:(?:and|or)\b)?|\b(?:and|or)\b|或|和")
_COMMA, _COLON, _UNION = re.compile("[,;]"), re.compile(":"), re.compile("∪")
_EQUALS, _ORDER, _MEMBER = re.compile("[=≈]"), re.compile("[<>≤≥≠]"), re.compile("∈")
_WITHOUT, _SUCH_THAT = re.compile(r"∖|[-\\]\s*(?=⦃)"), re.compile("[|:]")
_MATRIX = re.compile(
    r"(.*?)[(\[]?\s*\\begin\{([pb]?matrix|array)\}(?:\{[lcr]+\})?(.*)\\end\{\2\}\s*[)\]]?"
)
_SYMBOL = (
    r"(?:\\(?:vec|bar|hat|angle|overline))?[A-Za-zΑ-ω]{1,3}'*(?:_(?:\\?\w{1,9}|n[-+]1))?(?:\^-1)?"
    r"(?:\([\w,+=<>≤≥|]{1,9}\)|\[\w\])?"
)
_NAME = re.compile(rf"{_SYMBOL}|\({_SYMBOL}(?:,{_SYMBOL})+\)|[A-Za-z]{{4,30}}")
_VARIABLE = re.compile(r"[A-Za-zΑ-ορ-ω](?:_\w+|\(\w\))?")
_ARITHMETIC = re.compile(r"(?:[\W\dπ]|(?<=\\)(?:frac|binom)|(?<=\d )x(?= \d))+")
_MIRRORED = {">": "<", "≥": "≤", "<": ">", "≤": "≥", "≠": "≠"}
_EMPTY = re.compile(r"∅|⦃\s*⦄|no (?:real )?solutions?|(?:the )?empty set", re.I)
_REALS = re.compile(r"R|[Aa]ll real(?:s| numbers)")


def read(text: str) -> Value | None:
    """The value of tidy text, if all of it is understood."""
    if not text or len(text) > LONGEST:
        return None
    try:
        text = without_separators(_RESTATED.sub(r" or \1\2", text))
        if _PART.match(text) and len(parts := _PART.split(text)[1:]) > 1:
            cleaned = [re.sub(r"[\s,;.]+(?:and\s*)?$", "", part).strip() for part in parts]
            return Compound("parts", tuple(_listed(part, 1) for part in cleaned))
        return _listed(text, 0)
    except FAILURES:
        return None


def _items(pieces: list[str], depth: int) -> tuple[Value, ...]:
    spelt = [each for piece in pieces for each in _with_each_sign(piece)]
    if len(spelt) > _MOST_ITEMS or sum(map(len, spelt)) > LONGEST:
        raise OverflowError
    return tuple(_item(each, depth + 1) for each in spelt)


def _with_each_sign(text: str) -> list[str]:
    first, *rest = text.split("±")
    if not rest or len(rest) > 3 or "⦃" in text:
        return [text]
    if "∓" in text:
        return [text.replace("±", one).replace("∓", other) for one, other in ("+-", "-+")]
    return [
        first + "".join(map(str.__add__, signs, rest)) for signs in product("+-", repeat=len(rest))
    ]


def _listed(text: str, depth: int) -> Value:
    if depth > _DEEPEST:
        raise OverflowError
    if not is_enclosed(text):
        text = CONDITION.sub("", text)
    pieces, signs = split(text, _SEPARATOR)
    items = _items(pieces, depth)
    if len(items) == 1:
        return items[0]
    spans = [item for item in items if isinstance(item, Region)]
    if len(spans) == len(items) and not any("or" in sign or sign == "或" for sign in signs):
        common = regions.intersection(spans)
        if common and common.intervals:
            return common
    return (regions.union(list(items)) if spans else None) or Compound("list", items)


def _item(text: str, depth: int) -> Value:
    if depth > _DEEPEST:
        raise OverflowError
    if lead := _LEAD.match(text):
        text = text[lead.end() :]
    if text.isdigit():
        return read_scalar(text)
    if len(sides := split(text, _MEMBER)[0]) == 2 and _NAME.fullmatch(squeezed(sides[0])):
        return replace(_item(sides[1], depth + 1), name=squeezed(sides[0]))
    if len(sides := split(text, _EQUALS)[0]) > 1:
        return _equation(sides, depth)
    if (chain := split(text, _ORDER))[1]:
        return _inequality(*chain)
    if len(pieces := split(text, _UNION)[0]) > 1:
        return _sure(regions.union(list(_items(pieces, depth))))
    if len(pieces := split(text, _WITHOUT)[0]) == 2:
        whole, taken = (_sure(regions.as_region(each)) for each in _items(pieces, depth))
        return _sure(regions.intersection([whole, regions.complement(taken)]))
    if _EMPTY.fullmatch(text):
        return Compound("set", ())
    if _REALS.fullmatch(text):
        return regions.LINE
    if found := _MATRIX.fullmatch(text):
        return _matrix(found[1].strip(), found[3], depth)
    if is_enclosed(text) and (value := _enclosed(text, depth)):
        return value
    if digits := read_time_or_base(text):
        return digits
    if len(terms := split(text, _COLON)[0]) > 1:
        return Compound("ratio", tuple(map(read_scalar, terms)))
    return read_scalar(text)


def _sure(region: Region | None) -> Region:
    if region is None:
        raise ValueError("not a part of the number line")
    return region


def _enclosed(text: str, depth: int) -> Value | None:
    inner, brackets = text[1:-1].strip(), text[0] + text[-1]
    if text[0] in "⦃{" and len(sides := split(inner, _SUCH_THAT)[0]) == 2:
        if not _VARIABLE.fullmatch(squeezed(sides[0]).removesuffix("∈R")):
            raise ValueError(text)
        return _listed(sides[1], depth + 1)
    pieces = split(inner, _COMMA)[0]
    if text[0] == "⦃":
        return Compound("set", _items(pieces, depth))
    if text[0] == "{":
        return _listed(inner, depth + 1)
    if len(pieces) == 1:
        return None
    pair = Compound("tuple", _items(pieces, depth), brackets)
    is_interval = brackets in ("(]", "[)") or (len(pieces) == 2 and "∞" in inner)
    return _sure(regions.as_region(pair)) if is_interval else pair


def _matrix(factor: str, body: str, depth: int) -> Compound:
    lines = [line.strip().split("&") for line in body.split("¶") if line.strip()]
    if sum(map(len, lines)) > _MOST_ITEMS:
        raise OverflowError
    rows = [
        _items([f"{factor}({cell})" if factor else cell.strip() for cell in line], depth)
        for line in lines
    ]
    if len(rows) == 1 or all(len(row) == 1 for row in rows):
        return Compound("tuple", tuple(cell for row in rows for cell in row))
    return Compound("matrix", tuple(Compound("tuple", row) for row in rows))


def _equation(sides: list[str], depth: int) -> Value:
    """The value that an equation gives, or else the equation as a relation.

    `x = 2` names a value. Of `x = 1/3 ≈ 0.33` and `9 * 2 = 18`, the result is taken.
    """
    name = squeezed(sides[0])
    if DOUBT.search(sides[0]):
        raise ValueError(name)
    if len(sides) > 2 and all(len(side) == 1 and side.isalpha() for side in sides[:-1]):
        shared = read_scalar(sides[-1])
        return Compound("list", tuple(replace(shared, name=side) for side in sides[:-1]))
    is_product = re.fullmatch("[a-z]{2,3}", name) and not is_word(name)
    is_sum = "_" in name and re.search("[-+]", masked(sides[0]))
    if _NAME.fullmatch(name) and name != "π" and not is_product and not is_sum:
        value = _result(sides[1:], depth)
        if not (isinstance(value, Scalar) and name in value.variables):
            return replace(value, name=name)
    if _ARITHMETIC.fullmatch(sides[0]):
        if _VARIABLE.fullmatch(last := squeezed(sides[-1])):
            return replace(read_scalar(sides[0]), name=last)
        if not read_scalar(sides[-1]).variables:
            return _result(sides, depth)
    left, right = sides
    return relation(left, "=", right)


def _result(sides: list[str], depth: int) -> Value:
    last = _item(sides[-1], depth + 1)
    if len(sides) > 1 and isinstance(last, Scalar) and last.step and last.step < 1:
        exact = read_scalar(sides[-2])
        is_same = not exact.variables and abs(exact.number - last.number) < last.step
        if is_same and not exact.step and not last.unit:
            return exact
    return last


def relation(left: str, sign: str, right: str) -> Relation:
    if sign in ">≥":
        left, sign, right = right, _MIRRORED[sign], left
    difference = read_expression(f"({left})-({right})")
    if not difference.variables:
        raise ValueError(left)
    is_stated = sign == "=" and right not in ("0", "1") and not re.search(r"\d", left)
    return Relation(difference, sign, right if is_stated else "")


def _inequality(sides: list[str], signs: list[str]) -> Value:
    is_named = [bool(_VARIABLE.fullmatch(squeezed(side))) and side != "e" for side in sides]
    if len(sides) == 3 and is_named[1]:
        if signs[0] in ">≥":
            sides, signs = sides[::-1], [_MIRRORED[sign] for sign in signs[::-1]]
        if not set(signs) <= {"<", "≤"}:
            raise ValueError(signs)
        brackets = ("(" if signs[0] == "<" else "[") + (")" if signs[1] == "<" else "]")
        low, high = read_scalar(sides[0]), read_scalar(sides[2])
        return regions.between(low, high, brackets, squeezed(sides[1]))
    (left, right), (sign,) = sides, signs
    if is_named[1] and not is_named[0]:
        left, sign, right = right, _MIRRORED[sign], left
    if not any(is_named) or (bound := read_scalar(right)).variables:
        return relation(left, sign, right)
    name, brackets = squeezed(left), "()" if sign in "<>" else "[]"
    if sign == "≠":
        return regions.complement(regions.between(bound, bound, "[]", name))
    low, high = (None, bound) if sign in "<≤" else (bound, None)
    return regions.between(low, high, brackets, name)
