"""A reply that gives an alias loosely: most of its words, or words of the same stem or sound."""

import re
from functools import lru_cache

from .aliases import Alias, items, may_move
from .mentions import Mention, ReadText, is_part_of_a_name
from .vocabulary import DIRECTIONS, HARMLESS, MINOR, QUALIFIERS, RANKS
from .words import Word

_SUFFIX = re.compile(r"(?<=\w{6})(?:ical|ic|al|ing|er|ed|ion|ive|ure|ian|an|ist|ism|y|a)$")
_SILENT = re.compile(r"(\w)(?=\1)|e(?=y)|(?<=a)h$")
_SOUNDS = str.maketrans("cyz", "kis")
_SHORTEST_RESPELT = 5
_LEAST_SHARE = 0.6
_MOST_WORDS = 8


def most_of(passage: ReadText, alias: Alias) -> Mention | None:
    """Where the passage gives most of the alias's words.

    Every number and qualifier must be there, and no other word in a missing one's place.
    """
    words = [word for word in alias.words if word.key not in MINOR]
    if len(words) > _MOST_WORDS or not may_move(words) or passage.question.wants_order():
        return None
    places = [_place_of(word, passage, is_name=alias.text[word.start].isupper()) for word in words]
    asked = {_stem(key) for key in passage.question.keys}
    new = [at for word, at in zip(words, places, strict=True) if _stem(word.key) not in asked]
    if not new or len(new) - new.count(None) < _LEAST_SHARE * len(new):
        return None
    held = [at for at in places if at is not None]
    first, last = min(held), max(held)
    between = {word.key for word in passage.words[first:last]}
    if not between.isdisjoint(DIRECTIONS) or is_part_of_a_name(passage, first, last):
        return None
    is_respelt = any(passage.words[at].key not in {it.key for it in words} for at in held)
    is_in_order = held == sorted(held) and last - first <= len(words)
    if (len(words) < 3 or items(alias.text)) and not (
        is_respelt and is_in_order and None not in places
    ):
        return None
    if any(at is None and _is_missed(passage, words, places, n) for n, at in enumerate(places)):
        return None
    return Mention(first, last, "most of its words" if None in places else "wording")


def _place_of(word: Word, passage: ReadText, *, is_name: bool) -> int | None:
    fold = _sound if is_name and len(word.key) >= _SHORTEST_RESPELT else _stem
    wanted = fold(word.key)
    return next((at for at, it in enumerate(passage.words) if fold(it.key) == wanted), None)


@lru_cache(maxsize=1 << 15)
def _stem(key: str) -> str:
    return _SUFFIX.sub("", key)


@lru_cache(maxsize=1 << 15)
def _sound(key: str) -> str:
    """A key that is the same for `Iktinos` and `Ictinos`, or `Bennett` and `Bennet`."""
    return _SILENT.sub("", _stem(key)).translate(_SOUNDS) if key.isalpha() else key


def _is_missed(passage: ReadText, words: list[Word], places: list[int | None], number: int) -> bool:
    """Whether a word is needed, or another stands in its place, as in `Asian utility vehicle`."""
    word = words[number]
    if word.kind != "word" or word.key in QUALIFIERS:
        return True
    slight = (HARMLESS - RANKS if word.key in RANKS else HARMLESS) | passage.question.asked
    for step in (-1, 1):
        beside = places[number - step] if 0 <= number - step < len(places) else None
        if beside is not None and beside + step not in places:
            other = passage.neighbour(beside, step)
            if other and other.key not in slight:
                return True
    return False
