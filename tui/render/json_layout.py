"""JSON for reading: indented, with each string of several lines set out as those lines."""

import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from ...db.jsontext import decode_or, encode
from ...db.queries.nesting import MOST_LEVELS, nests_within
from .languages import language_shown
from .passages import Passage

SHORT = 68
"""What is no longer than this stays on one line."""

_OPENING = re.compile(r'\s{0,99}[\[{][\s\[{]{0,99}["\d]')
_INNERMOST = re.compile(
    r"(?<=[\[{])\n(?:[^\n]{1,150}+(?<![\[{\]}])(?<![\]}],)\n){1,20} *+(?=[\]}])"
)
_STRING = re.compile(r'"((?:[^"\\\n]++|\\(?:u[0-9a-fA-F]{4}|[^u]))*+)("?)')
_LONGEST_TIDIED = 200_000
_MOST_INDENTING = 60_000_000
_MOST_STRINGS = 1000
_DEEPEST = 3
_LONGEST_KEY = 1000


def json_passages(passage: Passage, depth: int = 0) -> list[Passage]:
    """A passage laid out as JSON, or nothing if it is not JSON.

    A result that was cut short still has its lines broken.
    """
    if depth > _DEEPEST or not _OPENING.match(passage.text):
        return []
    text = _indented(passage.text)
    if text is None and (passage.part != "result" or '":' not in passage.text[:_LONGEST_KEY]):
        return []
    return list(_pieces(replace(passage, language="json", style=""), text or passage.text, depth))


def _indented(text: str) -> str | None:
    """The JSON indented, or None. Numbers, escapes and repeated keys stay as written."""
    # Indenting what nests deeply could make gigabytes of a few megabytes.
    if not nests_within(text, min(MOST_LEVELS, _MOST_INDENTING // len(text))):
        return None
    try:
        indented = msgspec.json.format(text, indent=2)
    except ValueError:
        return None
    if len(text) <= SHORT:
        return text
    return _INNERMOST.sub(_closed_up, indented) if len(text) <= _LONGEST_TIDIED else indented


def _closed_up(found: re.Match[str]) -> str:
    line = " ".join(it.strip() for it in found[0].split("\n")).strip()
    lead = found.start() - found.string.rfind("\n", 0, found.start())
    return line if lead + len(line) <= SHORT else found[0]


def _pieces(passage: Passage, text: str, depth: int) -> Iterator[Passage]:
    held, start = "", 0
    for found in _escaped_strings(text):
        string = decode_or(f'"{found[1]}"')
        if string is None:
            continue
        line = text.rfind("\n", max(0, found.start() - _LONGEST_KEY), found.start()) + 1
        lead = text[line : found.start()] if line else ""
        margin = len(lead) - len(lead.lstrip())
        inner = replace(passage, text=string, indent=passage.indent + margin + 2)
        lines = json_passages(inner, depth + 1)
        if not lines and "\n" in string:
            lines = [replace(inner, language=language_shown(string))]
        held += text[start : found.start(1)]
        start = found.end(1)
        if lines:
            yield replace(passage, text=held)
            yield from lines
            held = " " * margin
        else:
            held += encode(string)[1:-1]
    yield replace(passage, text=held + text[start:])


def _escaped_strings(text: str) -> Iterator[re.Match[str]]:
    """The first strings that hold a backslash. Lines that have none are never looked at."""
    at = 0
    for _ in range(_MOST_STRINGS):
        if (backslash := text.find("\\", at)) < 0:
            return
        opening = text.rfind('"', at, backslash)
        if not (found := _STRING.match(text, opening) if opening >= 0 else None):
            return
        yield found
        at = found.end()
