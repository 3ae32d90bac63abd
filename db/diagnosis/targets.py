"""A reply held against a target that is a single value, or any of several."""

import re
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
        outcomes = [_compare(target, given) for target in wanted]
        outcome = min(outcomes, key=lambda it: _CLOSEST_FIRST.index(it.verdict))
    else:
        outcome = DOUBTFUL if all(_is_absent(target, text) for target in wanted) else UNKNOWN
    named = (target for target in wanted if _is_named(target, given[-_ENDING:]))
    mentions = next(named, None) if outcome is UNKNOWN and is_failing else None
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


def _compare(target: str, given: str) -> Outcome:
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
    return DOUBTFUL if is_short(target) and not _holds(given, target) else UNKNOWN


def _is_absent(target: str, text: str) -> bool:
    """Whether free text has too little of a short target to be another way of writing it."""
    if not is_short(target) or _holds(text, target):
        return False
    words = words_of(target)
    if len(words) < 2 or dressed_number_in(target) is not None:
        return True
    return 2 * len(set(words).intersection(words_of(text))) < len(words)


def _is_named(target: str, ending: str) -> bool:
    """Working is full of numbers and letters, so only the last number counts, and no letter."""
    if dressed_number_in(target) is not None:
        ending = " ".join(_NUMBERS.findall(ending)[-1:])
    elif _is_letter(target) and not is_short(ending):
        return False
    return is_short(target) and _holds(ending, target)


def _holds(text: str, target: str) -> bool:
    if (wanted := dressed_number_in(target)) is not None:
        return any(dressed_number_in(n) == wanted for n in set(_NUMBERS.findall(text)))
    if _is_letter(target) and len(text) > 1:
        return target in _CAPITALS.findall(text)
    words = words_of(target)
    # Scripts without spaces have no word boundaries, and in a formula the signs matter.
    if not _PLAIN_WORDS.fullmatch(target) or not words:
        return "".join(target.casefold().split()) in "".join(text.casefold().split())
    return f" {' '.join(words)} " in f" {' '.join(words_of(text))} "


def _is_letter(target: str) -> bool:
    return _CAPITALS.fullmatch(target) is not None
