"""The value on which a worked solution ends, where nothing marks it."""

import re

from msgspec.structs import replace

from . import meaning
from .likeness import RIGHT, Match
from .marks import trimmed
from .wording.question_text import read_question
from .wording.stance import is_asserted

_READ = 2000
_DIGITS = r"-?[0-9]++(?:,[0-9]{3})*+(?:\.[0-9]++)?"
_NUMBER = re.compile(rf"(?<![\w.)])({_DIGITS})(?!\w)")
_RESULT = re.compile(rf"(?:=|\bis) ?(?:\\\(|\\?\$|\*\*)? ?({_DIGITS})(?:\\[)\]]|[$*.\s])*+\Z")
_OPERATION = re.compile(r"[\\^=<>/√π]|[0-9] ?[+*×:] ?[0-9]|[0-9] (?:thousand|[mbt]r?illion)")
_LISTING = re.compile(r"(?:,|\band|\bto|[0-9] ?[-–]) ?\$?\Z")
_WORKING = re.compile(r"=|\\[a-z(\[]|[0-9] ?[+*×] ?\$?[0-9]")


def is_worked_out(reply: str, question: str) -> bool:
    """Whether the reply is likely to show its working, so that only its conclusion counts."""
    return bool(_WORKING.search(reply[-_READ:]) or _NUMBER.findall(question[-_READ:])[1:])


def concluded_number(sentence: str, question: str) -> str | None:
    """The result that closes the sentence, or the one number in it that is not the question's."""
    numbers = [] if _OPERATION.search(sentence) else list(_NUMBER.finditer(sentence))
    if len({it[1] for it in numbers}) > 1:
        numbers = _new(numbers, question)
    only = numbers[-1] if len({it[1] for it in numbers}) == 1 else None
    return _if_asserted(_RESULT.search(sentence) or only, question)


def compare(targets: list[str], sentence: str, question: str) -> Match:
    """Compare the value in a closing sentence. As nothing marks it, it is at best `likely`."""
    match = meaning.compare_values(targets, sentence, question)
    if number := concluded_number(sentence, question):
        bare = meaning.compare_values(targets, number, "")
        # The whole sentence may have a unit, which the bare number lacks.
        are_agreed = match.likeness in RIGHT and bare.likeness == "equal"
        is_alone = sentence == f"A: {number}"
        match = bare if are_agreed or is_alone or match.likeness == "unknown" else match
    elif match.likeness == "unknown" and (number := _last_number(sentence, question)):
        guess = meaning.compare_values(targets, number, "")
        match = guess if guess.likeness == "equal" else match
    likeness = "likely" if match.likeness == "equal" else match.likeness
    return replace(match, likeness=likeness, words=trimmed(match.words))


def _last_number(sentence: str, question: str) -> str | None:
    """The sentence's last number, unless it is in a formula or a list, or the question's own."""
    last = _new(list(_NUMBER.finditer(sentence))[-1:], question)
    if not last or _OPERATION.search(sentence) or _LISTING.search(sentence[: last[0].start()]):
        return None
    return _if_asserted(last[0], question)


def _new(numbers: list[re.Match[str]], question: str) -> list[re.Match[str]]:
    given = set(_NUMBER.findall(question[-_READ:]))
    return [it for it in numbers if it[1] not in given]


def _if_asserted(number: re.Match[str] | None, question: str) -> str | None:
    if number and is_asserted(number.string, *number.span(1), read_question(question)):
        return number[1]
    return None
