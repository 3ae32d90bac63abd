"""The arguments of a call: which record they name, and how they differ from those expected."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ..jsontext import decode_or, encode
from ..rollout import ExpectedCall, ToolCall

Arguments = dict[str, Any]

_ID = re.compile(r"(?:^|_)id$|[a-z]I[dD]$")
_MEANS = ("payment", "card")
_PERSON = ("user", "customer")
_DEEPEST_PATH = 8


class ArgumentDifference(Struct, gc=False):
    path: str
    expected: str | None
    given: str | None
    is_slight: bool = False
    """Whether it is only another order or a further argument, which a tool may well ignore."""


def arguments_of(call: ToolCall) -> Arguments:
    arguments = decode_or(call.arguments)
    return arguments if isinstance(arguments, dict) else {}


def ids_in(arguments: Arguments) -> dict[str, str]:
    """The arguments that say what is acted on, and not how it is paid for."""
    return {
        key: str(value)
        for key, value in arguments.items()
        if isinstance(value, str | int) and _ID.search(key) and not key.startswith(_MEANS)
    }


def record_in(arguments: Arguments) -> str | None:
    """The id of the order, booking or the like; never the customer's, which is in every call."""
    return next((id for key, id in ids_in(arguments).items() if not key.startswith(_PERSON)), None)


def leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each single value inside, with its path."""
    if not isinstance(value, dict | list):
        yield path, value
    elif depth < _DEEPEST_PATH:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}.{key}" if path else str(key), depth + 1)


def differences(wanted: ExpectedCall, given: Arguments) -> list[ArgumentDifference]:
    found: list[ArgumentDifference] = []
    for key in wanted.arguments | given if wanted.compared is None else wanted.compared:
        if key in wanted.arguments:
            found += _walk(key, wanted.arguments[key], given.get(key), 1)
        elif given.get(key) is not None:
            found.append(ArgumentDifference(key, None, _shown(given[key]), is_slight=True))
    return found


def _walk(path: str, expected: Any, given: Any, depth: int) -> Iterator[ArgumentDifference]:
    if expected == given:
        return
    if depth < _DEEPEST_PATH and isinstance(expected, dict) and isinstance(given, dict):
        # Tools ignore further keys in a nested object, such as a flight's origin.
        for key, value in expected.items():
            yield from _walk(f"{path}.{key}", value, given.get(key), depth + 1)
    elif depth < _DEEPEST_PATH and isinstance(expected, list) and isinstance(given, list):
        yield from _walk_items(path, expected, given, depth)
    elif given is None:
        yield ArgumentDifference(path, _shown(expected), None)
    elif _shown(expected) == _shown(given):
        yield ArgumentDifference(path, encode(expected), encode(given))
    else:
        yield ArgumentDifference(path, _shown(expected), _shown(given))


def _walk_items(
    path: str, expected: list[Any], given: list[Any], depth: int
) -> Iterator[ArgumentDifference]:
    keys = dict.fromkeys(key for item in expected if isinstance(item, dict) for key in item)
    wanted, made = ([_item(it, keys) for it in items] for items in (expected, given))
    is_reordered = wanted != made and sorted(wanted) == sorted(made)
    if is_reordered or len(expected) != len(given):
        yield ArgumentDifference(
            path, ", ".join(wanted) or "[]", ", ".join(made) or "[]", is_reordered
        )
    else:
        for at, (one, other) in enumerate(zip(expected, given, strict=True)):
            yield from _walk(f"{path}.{at}", one, other, depth + 1)


def _item(item: Any, keys: dict[str, None]) -> str:
    """An object in a list, as the values of the keys that matter."""
    if isinstance(item, dict) and (known := [key for key in keys if key in item]):
        return " ".join(_shown(item[key]) for key in known)
    return _shown(item)


def _shown(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) and value else encode(value)
