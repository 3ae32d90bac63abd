"""Colours for code, diffs and JSON, worked out only for the stretch that is about to be shown."""

import re
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pygments.lexer import Lexer

Span = tuple[int, int, str]

_BLOCK = 8000
"""Text is coloured in blocks of about this size. A string that runs across two may be misread."""
_LONGEST_LINE = 2000
_MOST_SECONDS = 0.1
_TOKENS = {
    "Token.Comment": "code.comment",
    "Token.Keyword": "code.keyword",
    "Token.Operator.Word": "code.keyword",
    "Token.Literal.String": "code.string",
    "Token.Literal.Number": "code.number",
    "Token.Name.Function": "code.name",
    "Token.Name.Class": "code.name",
    "Token.Name.Decorator": "code.name",
    "Token.Name.Tag": "code.name",
}
_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
# These two are shown in pieces, which a lexer would not follow.
_PATTERNS = {
    "json": re.compile(
        rf"""\A\ *"(?=[,}}\]\n]|\Z) | (?P<name>{_STRING}(?=:)) | (?P<string>{_STRING} | ".*)
           | (?P<number>-?\b\d[\d.eE+-]*+ | \b(?:true|false|null)\b)""",
        re.VERBOSE,
    ),
    "diff": re.compile(
        r"""^(?: (?P<file>(?:diff\ |\+\+\+\ |---\ (?=.*\n\+\+\+\ )|\*\*\*\ ).*) | (?P<name>@@.*)
               | (?P<added>\+.*) | (?P<removed>-.*) )""",
        re.VERBOSE | re.MULTILINE,
    ),
}


def colours(text: str, language: str, start: int, end: int) -> Iterator[Span]:
    """The spans that overlap a stretch of the text, cut to it."""
    for block in range(start // _BLOCK, (end + _LONGEST_LINE) // _BLOCK + 1) if language else ():
        first, last = _edge(text, block), _edge(text, block + 1)
        for low, high, style in _spans(text[first:last], language) if first < end else ():
            if first + high > start and first + low < end:
                yield max(first + low, start), min(first + high, end), style


def _edge(text: str, block: int) -> int:
    at = block * _BLOCK
    return at if at >= len(text) else text.rfind("\n", max(0, at - _LONGEST_LINE), at) + 1 or at


@lru_cache(maxsize=64)
def _spans(text: str, language: str) -> list[Span]:
    if language != "diff" and max(map(len, text.split("\n"))) > _LONGEST_LINE:
        text = "\n".join(
            it if len(it) <= _LONGEST_LINE else " " * len(it) for it in text.split("\n")
        )
    if pattern := _PATTERNS.get(language):
        return [(*it.span(), f"code.{it.lastgroup or 'string'}") for it in pattern.finditer(text)]
    opening = '"""' if language == "python" and _starts_in_docstring(text) else ""
    tokens = _lexer(language).get_tokens_unprocessed(f"{opening}{text}\n")
    spans, deadline = list[Span](), time.thread_time() + _MOST_SECONDS
    for start, token, value in tokens:
        if style := _style_of(str(token)):
            spans.append((max(0, start - len(opening)), start - len(opening) + len(value), style))
        if time.thread_time() > deadline:
            break
    return spans


def _starts_in_docstring(code: str) -> bool:
    """Whether an excerpt of Python starts inside a docstring.

    Its first triple quote then ends a line, and follows nothing that would open a string.
    """
    before, quotes, after = code.partition('"""')
    last_line = before.rstrip("rfb").rstrip().rpartition("\n")[2].lstrip("0123456789 \t")
    may_open = not last_line or last_line[0] == "#" or last_line[-1] in ":=(,"
    return bool(quotes) and after[:1] in "\n" and not may_open


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language)


@cache
def _style_of(token: str) -> str:
    return next((style for name, style in _TOKENS.items() if token.startswith(name)), "")
