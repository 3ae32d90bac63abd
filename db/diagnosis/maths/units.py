"""What follows a number: a unit, the thing that is counted, or both."""

import math
import re
from functools import cache

from msgspec import Struct

from .expressions import is_word


class PhysicalUnit(Struct, frozen=True):
    scale: float = 1.0
    """Its size in base units."""
    powers: tuple[tuple[str, int], ...] = ()
    """Each base unit with its power, sorted."""
    zero: float = 0.0
    """Where a scale of temperature starts, in kelvin."""
    words: frozenset[str] = frozenset()
    """What is counted or measured: `apples`, `of water`."""


PERCENT = PhysicalUnit(0.01, (("%", 1),))
MONEY = PhysicalUnit(1.0, (("¤", 1),))

# Symbols, then names after `;`, then the size. A `+` marks a unit that takes prefixes.
_TABLE = """
+m; meter metre
+g; gram gramme
+s sec; second
+A; amp ampere
+K °K; kelvin
+mol gmol; mole
+rad; radian
¤ USD; dollar buck
%; percent pct = 0.01 %
+B; byte
+b; bit = 0.125 B
¢; cent = 0.01 ¤
° deg; degree = 0.017453292519943295 rad
°C; celsius centigrade = 1 K
°F °R; fahrenheit = 0.5555555555555556 K
arcmin; arcminute = 0.016666666666666666 deg
min; minute = 60 s
h hr; hour = 3600 s
; day = 24 h
wk; week = 7 day
yr; year = 365.25 day
; month = 0.08333333333333333 yr
in; inch inches = 0.0254 m
ft; foot feet = 12 in
yd; yard = 3 ft
mi; mile = 5280 ft
Å; angstrom = 1e-10 m
+L l; liter litre = 0.001 m^3
gm gms; = 1 g
cc; = 1 cm^3
gal; gallon = 3.785411784 L
lb lbm; pound = 453.59237 g
oz; ounce = 0.0625 lb
amu; = 1.66053907e-24 g
mph; = 1 mi/h
kph; = 1 km/h
+Hz; hertz = 1 s^-1
+N; newton = 1 kg m/s^2
lbf; = 4.4482216 N
dyn; dyne = 1e-5 N
+J; joule = 1 N m
erg; = 1e-7 J
+cal; calorie = 4.184 J
Btu BTU; = 1055.056 J
+eV; = 1.602176634e-19 J
+W; watt = 1 J/s
+Wh; = 1 W h
hp; horsepower = 745.7 W
+Pa; pascal = 1 N/m^2
+bar; = 1e5 Pa
atm; atmosphere = 101325 Pa
mmHg Torr; torr = 133.322368 Pa
psi psia; = 6894.757 Pa
+C; coulomb = 1 A s
+V; volt = 1 W/A
+Ω; ohm = 1 V/A
+F; farad = 1 C/V
+H; henry = 1 V s/A
+Wb; weber = 1 V s
+T; tesla = 1 Wb/m^2
+M; molar = 1 mol/L
c; = 299792458 m/s
dB; decibel
rpm;
ppm;
"""
_PREFIXES = {
    **{"p": 1e-12, "n": 1e-9, "μ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 1e-2, "d": 0.1, "k": 1e3},
    **{"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "nano": 1e-9, "micro": 1e-6, "milli": 1e-3},
    **{"centi": 1e-2, "kilo": 1e3, "mega": 1e6, "giga": 1e9},
}
_ZEROS = {
    **dict.fromkeys(("°C", "celsius", "centigrade"), 273.15),
    **dict.fromkeys(("°F", "fahrenheit"), 459.67 / 1.8),
}
_SHAPES = {"square": 2, "sq": 2, "cubic": 3, "cu": 3}
_FACTOR = re.compile(
    r"[\s*.(){}-]*(/|per\b)?[\s({]*(?:(square|sq|cubic|cu)\b\.?\s*)?(°?[A-Za-zμΩÅ]+|[°%¤¢])"
    r"[\s)}]*(?:\^\s*[{(]?\s*(-?\d)(?!\d)[})]?|(-?[1-3])(?![\d.])|(squared|cubed))?[.)}]*"
)
_SPACED = re.compile(r"(?:°|\bdeg(?:rees?)?)\s*(?=[CFK]\b|[Cc]elsius|[Ff]ahrenheit)")
_WORDS = re.compile(r"[A-Za-z' \t()/-]*(?:\^\{?[23]\}?)?")
# After these, the number is no longer the value that is stated.
_CHANGES_VALUE = re.compile(
    r"\b(?:or|and|not|no|to|than|least|most|plus|minus|over|root|factorial|squared|cubed|mod|"
    r"if|is|are|was|were|dozen|half|halves|quarters?|thirds?|[a-z]+ths?(?<!month)(?<!months)|"
    r"hundreds?|thousands?|[a-z]+illions?|negative|below|sin|cos|tan|log|bce?|[ap]m|[b-z])\b"
)
# `24 / b` and `2m - c` are not measurements.
_ALGEBRA = re.compile(r"^ *[*/({-] *[A-Za-z]{1,2}\b|^ *[a-z]+ ?- ?[a-z]\b| - ")
_CHINESE = re.compile("[元个人天种次岁米度]")
_FILLERS = frozenset(["of", "the", "a", "in", "total", "unit", "each", "per", "square", "cubic"])

_LONGEST = 60

_Units = dict[str, PhysicalUnit]


@cache
def _known() -> _Units:
    units: _Units = {}
    for line in _TABLE.strip().splitlines():
        spellings, _, size = line.partition(" = ")
        symbols, _, names = spellings.lstrip("+").partition(";")
        every = (symbols + names).split()
        factor, _, rest = size.partition(" ")
        base = _measure(rest, units)[0] if every[0] != "%" else PhysicalUnit(1.0, PERCENT.powers)
        scale, powers = (float(factor) * base.scale, base.powers) if size else (1, ((every[0], 1),))
        for name in every:
            units[name] = PhysicalUnit(scale, powers, _ZEROS.get(name, 0.0))
        for name in every if line[0] == "+" else ():
            for prefix, times in _PREFIXES.items():
                if (len(prefix) > 1) == (name in names.split()):
                    units.setdefault(prefix + name, PhysicalUnit(times * scale, powers))
    return units


def _lookup(name: str, units: _Units) -> PhysicalUnit | None:
    if name in units or len(name) < 3:
        return units.get(name)
    lower = name.lower()
    return units.get(lower) or (units.get(lower[:-1]) if lower[-1] == "s" else None)


def _measure(text: str, units: _Units) -> tuple[PhysicalUnit, str]:
    """The known units that the text starts with, and the rest. All after a `/` divides."""
    scale, sign, end, zeros = 1.0, 1, 0, []
    powers: dict[str, int] = {}
    while (found := _FACTOR.match(text, end)) and (unit := _lookup(found[3], units)):
        if found[3] == "in" and re.match(r"\s*[a-z]{3}", text[found.end(3) :]):
            break
        sign = -1 if found[1] else sign
        exponent = int(found[4] or found[5] or {"squared": 2, "cubed": 3}.get(found[6], 1))
        exponent *= sign * _SHAPES.get(found[2], 1)
        scale *= unit.scale**exponent
        for base, count in unit.powers:
            powers[base] = powers.get(base, 0) + count * exponent
        zeros.append(unit.zero)
        end = found.end()
    kept = tuple(sorted(item for item in powers.items() if item[1]))
    return PhysicalUnit(scale, kept, zeros[0] if len(zeros) == 1 else 0.0), text[end:]


def _joined(text: str) -> str:
    text = re.sub(r"°(?=\w\w)", "", _SPACED.sub("°", text))
    return re.sub(r"μ\s+", "μ", text).replace("per cent", "%").replace("lb force", "lbf")


def is_measure(text: str) -> bool:
    """Whether tidy text is known units and nothing else."""
    return not _measure(_joined(text), _known())[1]


def read_unit(text: str) -> PhysicalUnit | None:
    """The unit of tidy text, which includes the space that parts it from its number."""
    if len(text) > _LONGEST or _ALGEBRA.search(text):
        return None
    if _CHINESE.fullmatch(text.strip()):
        return PhysicalUnit(words=frozenset([text.strip()]))
    joined = _joined(text)
    unit, rest = _measure(joined, _known())
    words = re.findall(r"[A-Za-z]+", rest)
    if not _WORDS.fullmatch(rest) or _CHANGES_VALUE.search(rest) or len(words) > 4:
        return None
    if rest == joined:
        first = words[0] if words and text[0].isspace() else ""
        if not (first.islower() and (len(first) > 3 or is_word(first))):
            return None
    if not 0 < unit.scale < math.inf:
        return None
    counted = frozenset(word.lower().removesuffix("s") for word in words) - _FILLERS
    return PhysicalUnit(unit.scale, unit.powers, unit.zero, counted)


def is_physical(unit: PhysicalUnit | None) -> bool:
    """Whether it is a unit of science, unlike the days, metres and degrees of school problems."""
    bases = {base for base, _ in unit.powers} if unit else set()
    return "¤" not in bases and (len(bases) > 1 or bool(bases & {"g", "K", "mol", "A"}))


def converted(number: float, source: PhysicalUnit, target: PhysicalUnit) -> float:
    return (number * source.scale + source.zero - target.zero) / target.scale
