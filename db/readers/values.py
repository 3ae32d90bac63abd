"""Values of the type we need from whatever a record holds. What does not fit becomes None."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import blake2b
from typing import Any

import msgspec

from ..jsontext import encode

JsonObject = dict[str, Any]

_CATEGORY_KEYS = (
    "category", "subject", "topic", "domain", "problem_type", "task_type", "type", "kind",
    "difficulty", "level",
)  # fmt: skip
_COUNTER = re.compile(
    r"^(num|n|total)_|(^|_)(calls?|count|turns|steps|len|length|tokens|time|seconds|ms|timeout)$"
)
_LONGEST_CATEGORY = 60
_LONGEST_FACET = 200
_LARGEST_INTEGER = 2**53


def dig(value: Any, *keys: str | int) -> Any:
    """The value at a path of keys and indexes, or None where the path breaks off."""
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
            value = value[key]
        else:
            return None
    return value


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str | None:
    """Text as it is, anything else as JSON; None where there is nothing."""
    if isinstance(value, str):
        return value or None
    return None if value is None else encode(value)


def as_name(value: Any) -> str | None:
    """An id as text. A data frame with gaps turns 7 into 7.0, which is still task 7."""
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_number(value: Any) -> float | None:
    """A finite number, from a number, a boolean or a number written as text."""
    if not isinstance(value, float | int | str | Decimal):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_integer(value: Any) -> int | None:
    number = as_number(value)
    return round(number) if number is not None and abs(number) <= _LARGEST_INTEGER else None


def as_time(value: Any) -> datetime | None:
    """UTC, from ISO 8601 text or epoch seconds. A time without a zone is taken to be UTC."""
    try:
        if isinstance(value, str):
            value = datetime.fromisoformat(value.strip())
        elif type(value) in (int, float):
            value = datetime.fromtimestamp(value, UTC)
        if not isinstance(value, datetime):
            return None
        return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
    except (ValueError, OverflowError, OSError):
        return None


def seconds_spanned(times: list[datetime]) -> float | None:
    """The time from the earliest to the latest; None where there are fewer than two."""
    return (max(times) - min(times)).total_seconds() if len(times) > 1 else None


def total(values: Iterable[Any]) -> float | None:
    """The sum of the values that are numbers; None, not zero, where none is."""
    numbers = [number for value in values if (number := as_number(value)) is not None]
    try:
        return math.fsum(numbers) if numbers else None
    except OverflowError:
        return None


def category_in(metadata: Any) -> str | None:
    """The value of the metadata key that best serves as a category."""
    by_name = {key.lower(): value for key, value in as_dict(metadata).items()}
    for key in _CATEGORY_KEYS:
        value = by_name.get(key)
        if isinstance(value, str | int) and 0 < len(str(value)) <= _LONGEST_CATEGORY:
            return str(value)
    return None


def facets_in(values: Any) -> dict[str, Any]:
    """The entries of an object that are short and scalar, and so worth filtering by."""
    return {
        key: value
        for key, value in as_dict(values).items()
        if isinstance(value, int | float)
        or (isinstance(value, str) and 0 < len(value) <= _LONGEST_FACET)
    }


def is_counter(name: str) -> bool:
    """Whether a metric measures the rollout, as num_turns does, and does not judge it."""
    return _COUNTER.search(name) is not None and "reward" not in name and "score" not in name


def content_name(value: Any) -> str:
    """A short name for a task that has none, the same wherever its content is the same."""
    return blake2b(msgspec.json.encode(value, order="deterministic"), digest_size=6).hexdigest()
