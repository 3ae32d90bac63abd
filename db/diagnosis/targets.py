"""A reply held against a target that is a single value, or any of several."""

import re
from decimal import Decimal
from functools import cached_property
from typing import Any

from msgspec import Struct

from .answers import without_thinking
from .equality import (
    DIFFERS,
    DOUBTFUL,
    SAME,
    UNKNOWN,
    Outcome,
    compare,
    compare_numbers,
    dressed_number_in,
    is_short,
    shown,
    words_of,
)
from .substrings import found_in

_MARKED = re.compile(
    r"""\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]{0,60}+\}){0,60}+\}){1,120}+)\}
      | <(?:answer|guess)>([^<]{1,200}+)</
      | (?:^\#\#\#\#(?=\ ?[-$]?[0-9][0-9,.]*+\s*+$) | \banswer(?:\ is\b:?|\*{0,2}\ ?:))
        ([^\n]{1,200}+)$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_HINTS = ("answer", "\\boxed", "####", "<guess>")
_ENDING = 600
_CLOSEST_FIRST = ("same", "unknown", "doubtful", "differs")
_TRIMMINGS = " \t\r\n*`\"'"
_CHOICE = re.compile(r"\(?([A-J])(?:[).:](?:\s.*)?)?", re.DOTALL)
_CAPITALS = re.compile(r"\b[A-J]\b")
_PLAIN_WORDS = re.compile(r"[\w ,.'()-]+", re.ASCII)
_NUMBERS = re.compile(
    r"""(?:(?<![\w)])[-−])?
        (?: [0-9]{1,3}(?:,[0-9]{3})++(?:\.[0-9]++)? | [0-9]++(?:\.[0-9]++)? | \.[0-9]++ )""",
    re.VERBOSE,
)


class Attempt(Struct, gc=False):
    given: str
    """The value that the reply gives, else the whole reply."""
    outcome: Outcome
    is_whole: bool = True
    """False where we picked the value out of the reply, as the grader may not have."""
    is_value: bool = True
    """False where the reply is free text."""
    mentions: str | None = None
    """The target, where the reply names it in a form that we cannot call the same."""
    wanted: str | None = None
    """The value that was looked for, where that is less than the whole target."""


class _Text:
    """A text that is gone through once, however many targets are looked for in it."""

    def __init__(self, text: str, targets: list[str]) -> None:
        self._text = text
        self._targets = targets

    def holds(self, target: str) -> bool:
        """For a number, or a short one of the targets."""
        if (wanted := dressed_number_in(target)) is not None:
            return wanted in self._numbers
        if _is_letter(target) and len(self._text) > 1:
            return target in self._capitals
        if _is_phrase(target):
            return _spaced(words_of(target)) in self._phrases
        return _squeezed(target) in self._formulas

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(self._words)

    @cached_property
    def _words(self) -> list[str]:
        return words_of(self._text)

    @cached_property
    def _numbers(self) -> set[Decimal | None]:
        return set(map(dressed_number_in, set(_NUMBERS.findall(self._text))))

    @cached_property
    def _capitals(self) -> set[str]:
        return set(_CAPITALS.findall(self._text))

    @cached_property
    def _phrases(self) -> set[str]:
        wanted = (it for it in self._targets if is_short(it) and _is_phrase(it))
        return found_in(_spaced(self._words), (_spaced(words_of(it)) for it in wanted))

    @cached_property
    def _formulas(self) -> set[str]:
        wanted = (it for it in self._targets if is_short(it) and not _is_phrase(it))
        return found_in(_squeezed(self._text), map(_squeezed, wanted))


def attempt_at(targets: list[Any], answer: Any, is_failing: bool) -> Attempt:
    text = without_thinking(answer).strip() if isinstance(answer, str) else shown(answer)
    written = [shown(target).strip() for target in targets]
    if text in written:
        return Attempt(text, SAME, is_value=is_short(text))
    marked = _marked_answer(text)
    given = marked or text
    is_value = is_short(given)
    if not (is_value or is_failing):
        return Attempt(text, UNKNOWN, is_value=False)
    # A target may be a worked solution that ends in its answer.
    wanted = [_marked_answer(target) or target for target in written]
    if is_value:
        value = _Text(given, wanted)
        outcomes = [_compare(target, given, value) for target in wanted]
        outcome = min(outcomes, key=lambda it: _CLOSEST_FIRST.index(it.verdict))
    else:
        reply = _Text(text, wanted)
        outcome = DOUBTFUL if all(_is_absent(target, reply) for target in wanted) else UNKNOWN
    mentions = _first_named(wanted, given[-_ENDING:]) if outcome is UNKNOWN and is_failing else None
    is_whole = marked is None and wanted == written
    return Attempt(given, outcome, is_whole, is_value, mentions, " or ".join(wanted))


def _marked_answer(text: str) -> str | None:
    """The last value near the end that is boxed, tagged, or follows `Answer:` or `####`."""
    ending = text[-_ENDING:]
    lowered = ending.lower()
    if not any(hint in lowered for hint in _HINTS) or not (marks := _MARKED.findall(ending)):
        return None
    value = "".join(marks[-1]).strip(_TRIMMINGS).removesuffix(".").strip(_TRIMMINGS)
    value = _marked_answer(value) or value
    return value if value and is_short(value) else None


def _compare(target: str, given: str, text: _Text) -> Outcome:
    if target == given:
        return SAME
    bare = given.strip(_TRIMMINGS).removesuffix(".").strip(_TRIMMINGS)
    wanted, number = dressed_number_in(target), dressed_number_in(bare)
    if wanted is not None and number is not None:
        if wanted == number:
            return SAME if compare(target, given) is SAME else UNKNOWN
        outcome = compare_numbers(wanted, number)
        return Outcome("doubtful", outcome.difference) if "%" in target + given else outcome
    if _is_letter(target) and (choice := _CHOICE.fullmatch(bare)):
        return UNKNOWN if choice[1] == target else DIFFERS
    return DOUBTFUL if is_short(target) and not text.holds(target) else UNKNOWN


def _is_absent(target: str, text: _Text) -> bool:
    """Whether free text has too little of a short target to be another way of writing it."""
    if not is_short(target) or text.holds(target):
        return False
    words = words_of(target)
    if len(words) < 2 or dressed_number_in(target) is not None:
        return True
    return 2 * len(text.vocabulary.intersection(words)) < len(words)


def _first_named(targets: list[str], ending: str) -> str | None:
    """Working is full of numbers and letters, so only the last number counts, and no letter."""
    whole = _Text(ending, targets)
    last_number = _Text(" ".join(_NUMBERS.findall(ending)[-1:]), [])
    for target in filter(is_short, targets):
        if dressed_number_in(target) is not None:
            if last_number.holds(target):
                return target
        elif (is_short(ending) or not _is_letter(target)) and whole.holds(target):
            return target
    return None


def _is_phrase(target: str) -> bool:
    """Scripts without spaces have no word boundaries, and in a formula the signs matter."""
    return _PLAIN_WORDS.fullmatch(target) is not None and bool(words_of(target))


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


def _is_letter(target: str) -> bool:
    return _CAPITALS.fullmatch(target) is not None
