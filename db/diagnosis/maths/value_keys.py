"""Text that is the same for values that are the same."""

import re
from decimal import Decimal

from .arithmetic import FAILURES, Number, is_exact
from .units import MONEY, PhysicalUnit, converted
from .value_kinds import Compound, Digits, Region, Relation, Scalar, Value

_PLAIN = re.compile(r"-?(?:[1-9][0-9]{0,29}|0)(\.[0-9]{1,30})?")


def plain_key(text: str) -> str | None:
    """The key of a number in digits alone, without the cost of reading it."""
    if not (found := _PLAIN.fullmatch(text)):
        return None
    key = text.rstrip("0").rstrip(".") if found[1] else text
    return "0" if key == "-0" else key


def key_of(value: Value) -> str | None:
    try:
        return _key(value)
    except FAILURES:
        return None


def _key(value: Value) -> str:
    match value:
        case Scalar():
            return _scalar_key(value)
        case Digits():
            return f"{value.digits} {value.kind} {value.mark}"
        case Relation():
            return f"{_key(value.difference)}{value.sign}0"
        case Region():
            return "∪".join(
                f"{each.brackets[0]}{_key(each.low)}…{_key(each.high)}{each.brackets[1]}"
                for each in value.intervals
            )
        case Compound():
            are_named = len({item.name for item in value.items}) > 1
            keys = [(f"{item.name}=" if are_named else "") + _key(item) for item in value.items]
            if value.kind in ("list", "set"):
                return "{" + ",".join(sorted(keys)) + "}"
            return f"{value.kind}{value.brackets or '()'}({','.join(keys)})"


def _scalar_key(value: Scalar) -> str:
    unit = value.unit
    if value.is_code:
        return value.text
    if unit is None or unit == MONEY:
        return "|".join(map(_number_key, value.samples))
    sizes = (
        None if each is None else converted(each, unit, PhysicalUnit()) for each in value.samples
    )
    return f"{'|'.join(map(_number_key, sizes))} {unit.powers} {sorted(unit.words)}"


def _number_key(number: Number | None) -> str:
    """A number's key: its digits written out, so that a plain numeral is its own key."""
    if number is None:
        return "?"
    if type(number) is complex:
        return f"{_number_key(round(number.real, 12))}+{_number_key(number.imag)}i"
    if not is_exact(number):
        return f"{Decimal(f'{number + 0.0:.12g}'):f}"
    places = number.denominator.bit_length()
    if number.denominator == 1 or 10**places % number.denominator:
        return str(number)
    return f"{Decimal(f'{number * 10**places}e-{places}'):f}".rstrip("0")
