"""A statement against the accepted answers: as a choice, as mathematics, or as words."""

import re
from collections.abc import Sequence

from . import choices
from .equality import is_short
from .likeness import Likeness, Match
from .marks import trimmed
from .maths import same_value as maths
from .wording import same_words as wording
from .wording.words import read_words

_MOST_VALUES = 20
_LONGEST_DATE = 80
_CLOSEST_FIRST: tuple[Likeness, ...] = ("equal", "likely", "close", "unknown", "different")
_FORMULA = re.compile(r"[\\^=<>{}]|[0-9)] ?[+*/] ?[\w(]")


def compare(targets: Sequence[str], statement: str, question: str) -> Match:
    if (bare := trimmed(statement)) in targets:
        return Match("equal", bare)
    value = compare_values(targets, statement, question)
    if value.likeness == "equal" or (value.likeness != "unknown" and not value.is_mention):
        return value
    if all(map(choices.letter_of, targets)) and (
        not is_short(statement) or choices.names_several(statement)
    ):
        return value
    is_formula = any(map(_FORMULA.search, (*targets[:1], statement[:200]))) and is_value(targets[0])
    words = wording.compare(targets, statement, question)
    if words.likeness == "equal" or not (is_formula or words.likeness == "unknown"):
        return words
    is_offered = is_short(bare) and all(
        choices.are_alternatives(target, bare, question) for target in targets
    )
    return Match("different", bare) if is_offered else value


def compare_values(targets: Sequence[str], statement: str, question: str) -> Match:
    """Compare as a choice or as mathematics, and give the match with the closest target."""
    matches = [_compare_value(target, statement, question) for target in targets[:_MOST_VALUES]]
    if targets[_MOST_VALUES:]:
        matches.append(Match("unknown", statement))
    return min(matches, key=lambda it: _CLOSEST_FIRST.index(it.likeness))


def is_value(text: str) -> bool:
    """Whether it is a choice's letter or mathematics, and not words."""
    return bool(choices.letter_of(text) or maths.value_key(text))


def is_mathematics(text: str) -> bool:
    """Whether it is a value, or a formula that has none, such as one with `for all x`."""
    return is_value(text) or _FORMULA.search(text) is not None


def has_date(text: str) -> bool:
    return len(text) < _LONGEST_DATE and any(word.kind == "month" for word in read_words(text))


def key_of(text: str) -> str | None:
    """Text that is the same for equal values, or None for free text."""
    return choices.letter_of(text) or maths.value_key(text) or wording.value_key(text)


def _compare_value(target: str, statement: str, question: str) -> Match:
    choice = choices.compare(target, statement, question, _compare_option)
    return choice or maths.compare(target, statement, question)


def _compare_option(option: str, statement: str) -> Match:
    match = maths.compare(option, statement)
    return wording.compare([option], statement) if match.likeness == "unknown" else match
