"""JSON as result files hold it: with bare NaN, lone surrogates and a byte-order mark."""

import json
import math
import re
from typing import Any

import msgspec

from .errors import UnreadableError

_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(data: bytes | str) -> Any:
    """Decode JSON. NaN and infinities become None, and lone surrogates U+FFFD."""
    try:
        return _decode(data)
    except (ValueError, RecursionError):
        pass
    try:
        return _mend(json.loads(data))
    except RecursionError:
        raise UnreadableError("JSON nested too deeply") from None
    except UnicodeDecodeError:
        raise UnreadableError("not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise UnreadableError(f"invalid JSON: {_fault(error)}") from None
    except ValueError:
        raise UnreadableError("invalid JSON: a number is too long") from None


def decode_or(text: Any, fallback: Any = None) -> Any:
    """The value that a string holds as JSON, or the fallback if it holds none."""
    if not isinstance(text, str):
        return fallback
    try:
        return decode(text)
    except UnreadableError:
        return fallback


def encode(value: Any) -> str:
    """Compact JSON, with every script left readable."""
    return _encode(value).decode()


def without_surrogates(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def _fault(error: json.JSONDecodeError) -> str:
    text = error.doc.rstrip()
    if error.pos >= len(text) and text:
        return "it ends too soon"
    if error.msg == "Extra data" and text[: error.pos].endswith("\r"):
        return "its lines end in a bare carriage return; save it with line feeds"
    line = f"line {error.lineno}, " if "\n" in text else ""
    return f"{error.msg.removesuffix(' at')} at {line}column {error.colno}"


def _mend(value: Any) -> Any:
    if isinstance(value, str):
        return without_surrogates(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list):
        return [_mend(item) for item in value]
    if isinstance(value, dict):
        return {without_surrogates(key): _mend(item) for key, item in value.items()}
    return value
