"""A reply held against a target that is a single value, or any of several."""

import re
from typing import Any

from msgspec import Struct

from .answers import without_thinking
from .values import (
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
      | (?:^\#\#\#\#(?=\ ?[-$]?[0-9][0-9,.]*+\s*+$) | \banswer\*{0,2}\ ?:) ([^\n]{1,200}+)$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_ENDING = 600
_TRIMMINGS = " \t\r\n*`\"'"
_CHOICE = re.compile(r"\(?([A-J])(?:[).:](?:\s.*)?)?", re.DOTALL)
_NUMBERS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})++(?:\.[0-9]++)?|[0-9]*+\.[0-9]++|[0-9]++")


class Attempt(Struct, gc=False):
    given: str
    """The value that the reply gives, else the whole reply."""
    outcome: Outcome
    is_whole: bool = True
    """False where we picked the value out of the reply, as the grader may not have."""
    is_value: bool = True
    """False where the reply is free text."""


def attempt_at(targets: list[Any], answer: Any) -> Attempt:
    text = without_thinking(answer).strip() if isinstance(answer, str) else shown(answer)
    if any(text == shown(target).strip() for target in targets):
        return Attempt(text, SAME, is_value=is_short(text))
    marked = _marked_answer(text)
    if marked is None and not is_short(text):
        is_absent = all(_is_absent(shown(target), text) for target in targets)
        return Attempt(text, DOUBTFUL if is_absent else UNKNOWN, is_value=False)
    given = marked or text
    outcomes = [_compare(shown(target).strip(), given) for target in targets]
    closest = min(
        outcomes, key=lambda it: ("same", "unknown", "doubtful", "differs").index(it.verdict)
    )
    return Attempt(given, closest, is_whole=marked is None)


def _marked_answer(text: str) -> str | None:
    """The last value near the end that is boxed, tagged, or follows `Answer:` or `####`."""
    marks = list(_MARKED.finditer(text, max(0, len(text) - _ENDING)))
    if not marks:
        return None
    value = next(filter(None, marks[-1].groups())).strip(_TRIMMINGS)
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
    if len(target) == 1 and _CHOICE.fullmatch(target) and (choice := _CHOICE.fullmatch(bare)):
        return UNKNOWN if choice[1] == target else Outcome("differs")
    return DOUBTFUL if _is_absent(target, given) else UNKNOWN


def _is_absent(target: str, text: str) -> bool:
    """Whether a target is short enough to be looked for, and the text nowhere holds it."""
    if not is_short(target):
        return False
    if (wanted := dressed_number_in(target)) is not None:
        return all(dressed_number_in(n) != abs(wanted) for n in set(_NUMBERS.findall(text)))
    if len(target) == 1 and target.isupper():
        return not re.search(rf"\b{target}\b", text) and text.casefold() != target.casefold()
    words = words_of(target)
    if not target.isascii() or not words:
        return target.casefold() not in text.casefold()
    return f" {' '.join(words)} " not in f" {' '.join(words_of(text))} "
