"""How deeply JSON nests, found without decoding it."""

from typing import Any

from ..jsontext import decode_or

MOST_LEVELS = 30
_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))


def nests_within(text: str, levels: int) -> bool:
    marks = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = marks.translate(_AS_SQUARE, _ALL_BUT_MARKS).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    for _ in range(levels):
        brackets = brackets.replace(b"[]", b"")
    return not brackets


def shallow_value(text: str) -> Any:
    """The decoded JSON; None if it is not JSON, or too deep to compare and encode again."""
    value = decode_or(text)
    return value if value is not None and nests_within(text, MOST_LEVELS) else None
