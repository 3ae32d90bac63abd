"""Two values side by side: whether they are the same, and how sure we can be that they are not."""

import re
from decimal import Context, Decimal
from typing import Any, Literal

import msgspec
from msgspec import Struct

from .. import jsontext

Sameness = Literal["same", "differs", "doubtful", "unknown"]
"""A fair grader might forgive a `doubtful` difference. An `unknown` one proves nothing."""


class Agreement(Struct, frozen=True, gc=False):
    """Whether two values are the same, and if not, how they differ in a few characters."""

    verdict: Sameness
    difference: str | None = None


SAME = Agreement("same")
DIFFERS = Agreement("differs")
DOUBTFUL = Agreement("doubtful")
UNKNOWN = Agreement("unknown")


class Numeral(str):
    """A JSON number with a fraction or an exponent, kept as it was written."""

    __slots__ = ()


_decode = msgspec.json.Decoder(float_hook=Numeral).decode
_encode = msgspec.json.Encoder(
    enc_hook=lambda value: msgspec.Raw(str(value)) if isinstance(value, Numeral) else str(value)
).encode

# With a leading zero, digits are a code such as a postcode.
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_DRESSED_NUMBER = re.compile(
    r"([-−+]?)\\?[$€£¥]?\s?([0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]*\.?[0-9]+)\s?(?:\\?%)?"
)
_LONGEST_NUMBER = 200
_EXACT = Context(prec=2 * _LONGEST_NUMBER)
_FLOAT_NOISE = Decimal("1e-14")

_CODE = re.compile(r"[A-Za-z§]{1,8}[-_ ]?[0-9][\w.()]*")
_SET_NAME = re.compile(r"(?:clause|citation|rule|tag|label|source|reference|categorie)s$", re.I)
_SHORT_WORDS, _SHORT_LENGTH = 4, 60
_LISTED = 4


def parse(text: str) -> Any:
    """JSON with its numbers as written. Raises `UnreadableError`."""
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        return jsontext.decode(text)


def shown(value: Any) -> str:
    """A value as it was written; a list of single words as `R1 R7`."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list) and value and is_flat(value):
        items = [shown(item) for item in value]
        text = " ".join(items)
        return text if text.split() == items else ", ".join(items)
    return _encode(value).decode()


def brief(text: str, length: int = _SHORT_LENGTH) -> str:
    """Text on one line, cut to fit in a sentence."""
    line = " ".join(text.lstrip()[: 4 * length].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def is_flat(items: list[Any]) -> bool:
    return not any(isinstance(item, dict | list) for item in items)


def is_short(text: str) -> bool:
    """Whether text is a name or a value rather than free text."""
    if len(text) > _SHORT_LENGTH:
        return False
    words = len(text.split())
    return words <= 2 or (words <= _SHORT_WORDS and not text.rstrip().endswith((".", "!", "?")))


def number_in(value: Any) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = shown(value).strip()
    return Decimal(text) if len(text) <= _LONGEST_NUMBER and _NUMBER.fullmatch(text) else None


def dressed_number_in(value: Any) -> Decimal | None:
    """A number that may have a currency sign, thousands separators or a percent sign."""
    if (number := number_in(value)) is not None or not isinstance(value, str):
        return number
    found = _DRESSED_NUMBER.fullmatch(value.strip()) if len(value) <= _LONGEST_NUMBER else None
    return Decimal(found[1].replace("−", "-") + found[2].replace(",", "")) if found else None


def canonical(value: Any) -> str:
    """Text that is equal for values that compare as the same."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key!r}:{canonical(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    if (number := number_in(value)) is not None:
        return str(_EXACT.normalize(number)) if number else "0"
    return repr(str(value) if isinstance(value, str) else value)


def compare(expected: Any, actual: Any, name: str = "") -> Agreement:
    if isinstance(expected, list) and isinstance(actual, list):
        return _compare_lists(expected, actual, name)
    if isinstance(expected, dict | list) or isinstance(actual, dict | list):
        if canonical(expected) == canonical(actual):
            return SAME
        return Agreement("doubtful", "type") if shown(expected) == shown(actual) else DIFFERS
    if type(expected) is type(actual) and expected == actual:
        return SAME
    if (wanted := number_in(expected)) is not None and (given := number_in(actual)) is not None:
        return compare_numbers(wanted, given, float in (type(expected), type(actual)))
    if isinstance(expected, str) or isinstance(actual, str):
        return _compare_texts(expected, actual)
    is_flag = isinstance(expected, bool) or isinstance(actual, bool)
    return Agreement("doubtful", "type") if is_flag and expected == actual else DIFFERS


def compare_numbers(wanted: Decimal, given: Decimal, is_float: bool = False) -> Agreement:
    gap = _EXACT.subtract(given, wanted)
    if not gap or (is_float and abs(gap) <= abs(wanted) * _FLOAT_NOISE):
        return SAME
    places = [int(number.as_tuple().exponent) for number in (wanted, given)]
    is_rounding = places[0] != places[1] and 2 * abs(gap) <= Decimal(1).scaleb(min(0, max(places)))
    text = f"{gap:+f}"
    return Agreement(
        "doubtful" if is_rounding else "differs",
        text if len(text) <= 16 else f"{gap:+.3g}",
    )


def _compare_texts(expected: Any, actual: Any) -> Agreement:
    wanted, given = shown(expected), shown(actual)
    if wanted == given:
        return Agreement("doubtful", "type")
    if wanted.split() == given.split():
        return Agreement("doubtful", "spacing")
    if wanted.casefold() == given.casefold():
        return Agreement("doubtful", "letter case")
    if (number := dressed_number_in(expected)) is not None:
        if (other := dressed_number_in(actual)) is None:
            return DOUBTFUL if actual else DIFFERS
        if number == other:
            return Agreement("doubtful", "notation")
        return Agreement("doubtful", compare_numbers(number, other).difference)
    if actual is None or not given.strip():
        return DIFFERS if wanted.strip() and expected is not None else DOUBTFUL
    if not is_short(wanted):
        return UNKNOWN
    are_names = wanted.isidentifier() and given.isidentifier()
    return DIFFERS if are_names and isinstance(expected, str) else DOUBTFUL


def is_set(items: list[Any], name: str) -> bool:
    """Whether a list holds citations or the like, whose order and repeats mean nothing."""
    return _SET_NAME.search(name) is not None or all(
        isinstance(item, str) and _CODE.fullmatch(item) for item in items
    )


def _compare_lists(expected: list[Any], actual: list[Any], name: str) -> Agreement:
    if expected == actual and all(isinstance(item, str) for item in expected):
        return SAME
    wanted, given = [canonical(item) for item in expected], [canonical(item) for item in actual]
    if wanted == given:
        return SAME
    missing, extra = _lacking(wanted, expected, given), _lacking(given, actual, wanted)
    if not missing and not extra:
        if is_set(expected, name):
            return SAME
        return Agreement("doubtful", "order" if sorted(wanted) == sorted(given) else "repeats")
    if missing and extra and not any(is_short(shown(item)) for item in missing):
        return UNKNOWN
    pairs = [compare(one, other).verdict for one, other in zip(missing, extra, strict=False)]
    is_proven = len(missing) != len(extra) or "differs" in pairs
    parts = [
        f"{word} {brief(shown(items[:_LISTED]))}{' …' if len(items) > _LISTED else ''}"
        for word, items in (("missing", missing), ("extra", extra))
        if items
    ]
    return Agreement("differs" if is_proven else "doubtful", ", ".join(parts))


def _lacking(keys: list[str], items: list[Any], other_keys: list[str]) -> list[Any]:
    others = set(other_keys)
    return [item for key, item in dict(zip(keys, items, strict=True)).items() if key not in others]
