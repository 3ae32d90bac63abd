"""Reading one number or expression, with its unit."""

import cmath
import re
from fractions import Fraction

from msgspec.structs import replace

from ..wording.vocabulary import CARDINALS
from .arithmetic import is_exact, multiply, power
from .expressions import Expression, number_of
from .spelling import masked
from .units import MONEY, read_unit
from .value_kinds import POINTS, Digits, Scalar, value_at

_MULTIPLIERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_DIGITS = re.compile(
    r"([-+]?)\s*(\d+\.?\d*|\.\d+)"
    r"(?:[eE]([-+]?\d{1,3})|\s*\*\s*10\s*\^\s*[{(]?\s*([-+]?\s*\d{1,3})(?:\s*[})])?)?"
    rf"(?:\s*((?i:{'|'.join(_MULTIPLIERS)}))\b)?"
)
_UNIT_START = re.compile(r"(?<=[\d)}π])(?=\s*[A-Za-zμΩÅ°%¢])|(?<=[a-z])(?=\s*\t)")
_COMPOUND = re.compile(r"(\d+)(\s*(?:°|[a-z]+))\s*(\d+)(\s*(?:'|[a-z]+))")
_ANGLE_FUNCTION = re.compile(r"(?:sin|cos|tan|cot|sec|csc)[^a-z]*°")
# A range, a date, a telephone number, a decade or a formula of chemistry.
_NOT_ARITHMETIC = re.compile(
    r"\d[\d.]*(?: ?- ?[\d.]+)+(?:[%°]|\s+[A-Za-z]{2}.*)?|\d+/\d+/\d+|"
    r"\d\d?\d?0s|(?:[A-Z][a-z]?(?:_\{?\d+\}?)?){2,9}"
)
_TIME = re.compile(r"(\d\d?)(?::([0-5]\d))?\s*(?:([ap])\.?\s?m\.?)?", re.I)
_BASE = re.compile(r"\(?([\dA-F]+(?:\.\d+)?)\s*\)?(?:_\{?\s*|\s+\(?(?:in )?base )(\d\d?)\s*[})]?")


def read_scalar(text: str) -> Scalar:
    text = text.strip()
    if "¤" in text:
        amount = read_scalar(text.replace("¤", ""))
        if amount.unit and amount.unit.powers != MONEY.powers:
            return replace(amount, unit=replace(MONEY, words=amount.unit.words))
        return replace(amount, unit=amount.unit or MONEY)
    if text[:1].isalpha():
        text = _in_digits(text)
    if _NOT_ARITHMETIC.fullmatch(text):
        raise ValueError(text)
    if found := _DIGITS.match(text):
        if found.end() == len(text):
            return _written_out(found, text)
        if unit := read_unit(text[found.end() :]):
            return replace(_written_out(found, text), unit=unit)
    if (found := _COMPOUND.fullmatch(text)) and (total := _total(found, text)):
        return total
    starts = [] if _ANGLE_FUNCTION.search(text) else list(_UNIT_START.finditer(masked(text)))
    for start in starts[:3]:
        rest = text[start.end() :]
        is_set_apart = rest.lstrip(" ")[0] in "\t°%" or (rest[0] == " " and len(rest) > 2)
        if is_set_apart and (unit := read_unit(rest)):
            return replace(read_expression(text[: start.end()]), unit=unit, text=text)
    return read_expression(text)


def _in_digits(text: str) -> str:
    match [CARDINALS.get(word) for word in re.split("[- ]", text.lower())]:
        case [int(number)]:
            return str(number)
        case [int(tens), int(ones)] if tens >= 20 and 0 < ones < 10:
            return str(tens + ones)
    return text


def _total(found: re.Match[str], text: str) -> Scalar | None:
    """The sum of two measures, such as `2 hours 30 minutes`, in the larger unit."""
    large, small = read_unit(found[2]), read_unit(found[4].replace("'", "arcmin"))
    if not (large and small and large.powers == small.powers and large.scale > small.scale):
        return None
    number = int(found[1]) + int(found[3]) * small.scale / large.scale
    return Scalar(text, lambda _: number, (number,), unit=large)


def _written_out(found: re.Match[str], text: str) -> Scalar:
    sign, digits, exponent, raised, word = found.groups()
    shift = int((exponent or raised or "0").replace(" ", ""))
    shift += _MULTIPLIERS[word.lower()] if word else 0
    whole, _, places = digits.partition(".")
    step = power(10, shift - len(places))
    number = multiply(number_of(whole + places), -step if sign == "-" else step)
    is_rounded = bool(places or exponent or raised or word)
    return Scalar(text, lambda _: number, (number,), step=Fraction(step) if is_rounded else 1)


def read_expression(text: str) -> Scalar:
    parsed = Expression(text)
    points = POINTS if parsed.variables else POINTS[:1]
    samples = tuple(value_at(parsed.formula, point) for point in points)
    if "∞" not in text or len(text) > 3:
        samples = tuple(
            each if each is None or is_exact(each) or cmath.isfinite(each) else None
            for each in samples
        )
    if all(each is None for each in samples):
        raise ValueError(text)
    variables = frozenset(parsed.variables)
    return Scalar(text, parsed.formula, samples, variables, is_ambiguous=parsed.is_ambiguous)


def read_time_or_base(text: str) -> Digits | None:
    """A time of day, or a number in another base.

    `4:30` may be a ratio too. `4 pm` is a time, but `154 pm` is a length.
    """
    found = _TIME.fullmatch(text)
    if found and (found[2] or found[3]) and int(found[1]) <= (12 if found[3] else 24):
        hour, half = int(found[1]), (found[3] or "").lower()
        if not half and not 0 < hour <= 12:
            half = "p" if 12 < hour < 24 else "a"
        return Digits("time", f"{hour % 12}:{found[2] or '00'}", half)
    if (found := _BASE.fullmatch(text)) and not (len(found[1]) == 1 and found[1].isalpha()):
        return Digits("base", found[1].lstrip("0"), found[2])
    if re.fullmatch(r"0x[\da-fA-F]+|0b[01]+", text):
        return Digits("base", text[2:].upper().lstrip("0"), "16" if text[1] == "x" else "2")
    return None
