"""Parts of the number line, from intervals and inequalities."""

from .arithmetic import agree
from .scalars import read_expression
from .value_kinds import Compound, RealInterval, Region, Scalar, Value

_BELOW, _ABOVE = read_expression("-∞"), read_expression("∞")
LINE = Region((RealInterval(_BELOW, _ABOVE, "()"),))


def between(low: Scalar | None, high: Scalar | None, brackets: str, name: str = "") -> Region:
    low, high = low or _BELOW, high or _ABOVE
    opener = "(" if low.number == _BELOW.number else brackets[0]
    closer = ")" if high.number == _ABOVE.number else brackets[1]
    return Region((RealInterval(low, high, opener + closer),), name)


def as_region(value: Value) -> Region | None:
    """A value as a region: a pair in brackets is an interval, and numbers are single points."""
    if isinstance(value, Region):
        return value
    if isinstance(value, Scalar):
        return between(value, value, "[]", value.name)
    if not isinstance(value, Compound):
        return None
    if value.kind in ("list", "set"):
        return union(list(value.items)) if value.items else None
    match value.items:
        case (Scalar() as low, Scalar() as high) if value.brackets in ("()", "(]", "[)", "[]"):
            return between(low, high, value.brackets, value.name)
    return None


def union(values: list[Value]) -> Region | None:
    regions = [region for value in values if (region := as_region(value))]
    names = {region.name for region in regions} - {""}
    if len(regions) < len(values) or len(names) > 1:
        return None
    merged: list[RealInterval] = []
    pieces = [interval for region in regions for interval in region.intervals]
    for piece in sorted(pieces, key=lambda each: (each.low.number, each.brackets[0] == "(")):
        if not merged or not _meet(merged[-1], piece):
            merged.append(piece)
            continue
        last = merged[-1]
        end = max(last, piece, key=lambda each: (each.high.number, each.brackets[1] == "]"))
        merged[-1] = RealInterval(last.low, end.high, last.brackets[0] + end.brackets[1])
    return Region(tuple(merged), "".join(names))


def _meet(first: RealInterval, second: RealInterval) -> bool:
    if any(end.variables for end in (first.low, first.high, second.low, second.high)):
        return False
    if agree(first.high.number, second.low.number):
        return first.brackets[1] == "]" or second.brackets[0] == "["
    return first.high.number > second.low.number


def complement(region: Region) -> Region:
    gaps: list[RealInterval] = []
    low, opener = _BELOW, "("
    for piece in region.intervals:
        if piece.low.number != _BELOW.number:
            gaps.append(
                RealInterval(low, piece.low, opener + (")" if piece.brackets[0] == "[" else "]"))
            )
        low, opener = piece.high, "(" if piece.brackets[1] == "]" else "["
    if low.number != _ABOVE.number:
        gaps.append(RealInterval(low, _ABOVE, opener + ")"))
    return Region(tuple(gaps), region.name)


def intersection(regions: list[Region]) -> Region | None:
    outside = union([complement(region) for region in regions])
    return complement(outside) if outside else None
