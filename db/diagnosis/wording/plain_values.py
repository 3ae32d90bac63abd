"""Answers that can be shown to differ: yes or no, a number, a date."""

import re

from ..likeness import Match
from .aliases import Alias
from .mentions import ReadText, is_in_expression
from .stance import is_asserted
from .words import Word

TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
_STATED_TRUTH = re.compile(
    r"(?:^|\b(?:answer|statement|claim) is:? |: |\b(?:so|therefore|thus|hence),? )[\s*\"'`]*"
    r"(yes|no|true|false)[*\"'`]*(?=$|[.,;:!\n]| [-–—(])"
    r"(?!, (?:or|and) |.*\bbut\b.*\b(?:yes|no|true|false)\b)",
    re.IGNORECASE,
)
_MOST_VALUES = 20
_DATE = ("day", "month", "year")
_NO_VALUE = re.compile(r"(?<=[A-Za-z])\d|[Oo]ne (?:of|that|who|can|could|might)\b|(?<=the )one\b")
_VAGUE = re.compile(
    r"\b(?:about|around|approximately|roughly|over|nearly|between|least|most)\b"
    r"|%|percent|dozen|half"
)


def compare_truth(expected: set[bool], claims: list[str], reply: str) -> Match:
    said = [found for claim in claims for found in _STATED_TRUTH.findall(claim)]
    if len({TRUTHS.get(word.lower()) for word in said}) != 1:
        return Match("unknown")
    is_mention = len(reply.split(maxsplit=1)) > 1
    is_same = TRUTHS.get(said[0].lower()) in expected
    return Match("likely" if is_same else "different", said[0], None, is_mention)


def is_value(alias: Alias) -> bool:
    """Whether it is one number, or one date."""
    kinds = [word.kind for word in alias.words]
    return kinds in (["number"], ["ordinal"]) or all(kind in _DATE for kind in kinds)


def stated_values(passage: ReadText, like: Word) -> list[Word]:
    """The numbers, or the parts of dates, that are not the question's own."""
    kinds = _DATE if like.kind in _DATE else (like.kind,)
    if len(passage.words) == 1:
        kinds += ("number", "ordinal", "year")
    asked = passage.question.asked
    return [
        word
        for word in passage.words
        if word.kind in kinds
        and word.key not in asked
        and not _NO_VALUE.match(passage.text, word.start)
    ]


def differing_value(reply: list[ReadText], text: str) -> Match | None:
    """The one number or date that the reply states, if it conflicts with every alias."""
    passage = reply[0]
    aliases = passage.aliases.folded.values()
    if len(aliases) > _MOST_VALUES or not all(map(is_value, aliases)):
        return None
    like = next(iter(aliases)).words[0]
    stated = stated_values(passage, like)
    if len({word.start for word in stated}) != 1 or _VAGUE.search(passage.text.lower()):
        return None
    value, is_mention = stated[0], len(stated) < len(passage.words)
    if (
        not all(_conflicts(alias.words, stated) for alias in aliases)
        or (is_mention and any(alias.text in text for alias in aliases))
        or is_in_expression(passage.text, value)
        or not is_asserted(passage.text, value.start, value.end, passage.question)
    ):
        return None
    return Match("different", passage.text[value.start : value.end], None, is_mention)


def _conflicts(expected: list[Word], stated: list[Word]) -> bool:
    if expected[0].kind not in _DATE or (len(expected) == 1 and len(stated) == 1):
        return expected[0].key != stated[0].key
    parts = {word.kind: word.key for word in expected}
    return any(parts.get(word.kind, word.key) != word.key for word in stated)
