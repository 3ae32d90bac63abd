"""Finding a judge's quote in what it was shown."""

import re
from collections.abc import Iterator, Sequence

from .fitting import GAP, SentPassage

_EMPHASIS = r"\*\*|`"
"""Markdown's marks of emphasis, which a model drops or adds as it copies."""
_ALIKE = ("'‘’", '"“”', "-–—‑−")
_NOT_IN_A_NUMBER = r"(?!(?<=\d)[.,]?\d|(?<=\d[.,])\d)"
_NOT_IN_A_WORD = r"(?!(?<=[a-z\d])[a-z\d])"
_FEW_WORDS = 4
_HEADING = re.compile(r"\[(?:step \d[^\]]*|system|user|tool)\]:?\s*")
_WRAPPED = re.compile(r"""[<"“'‘«](.*)[>"”'’»]\.?""", re.DOTALL)
_TRAILING = re.compile(r"^(?:\.\.\.|…)|(?:\.\.\.|…|\.)$")


def located(quote: str, passages: Sequence[SentPassage]) -> tuple[int, str] | None:
    """The message that holds the quote, and its words as they stand there.

    Of several, the assistant's own come first, and then the latest.
    """
    by_rank = sorted(passages, key=lambda it: (it.kind != "own", -it.position))
    for pattern in map(_pattern, _readings(quote)):
        for passage in by_rank:
            for text in GAP.split(passage.text):
                if found := pattern.search(text):
                    return passage.position, found[0]
    return None


def _readings(quote: str) -> Iterator[str]:
    """The quote as written, and then without what a model puts around one."""
    bare = _HEADING.sub("", quote.strip(" *`"), 1)
    bare = wrapped[1] if (wrapped := _WRAPPED.fullmatch(bare)) else bare
    unescaped = bare.replace('\\"', '"').replace("\\n", "\n")
    for it in dict.fromkeys((quote, bare, _TRAILING.sub("", bare), unescaped)):
        if any(map(str.isalnum, it)):
            yield it


def _pattern(quote: str) -> re.Pattern[str]:
    """A pattern for the quote. It cannot start or end in a number, nor a short one in a word."""
    words = re.sub(_EMPHASIS, "", quote).split()
    spelled = (f"(?:{_EMPHASIS})?".join(map(_character, word)) for word in words)
    edge = _NOT_IN_A_NUMBER + (_NOT_IN_A_WORD if len(words) < _FEW_WORDS else "")
    return re.compile(edge + rf"(?:\s|{_EMPHASIS})++".join(spelled) + edge, re.IGNORECASE)


def _character(character: str) -> str:
    return next((f"[{re.escape(it)}]" for it in _ALIKE if character in it), re.escape(character))
