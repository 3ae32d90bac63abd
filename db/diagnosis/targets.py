"""A reply held against a target that is a single value, or any of several."""

import re
from math import isclose

from msgspec import Struct
from msgspec.structs import replace

from . import choices, conclusions, meaning
from .attempts import Attempt, Taken
from .equality import dressed_number_in, is_short
from .given_answer import without_thinking
from .likeness import Match
from .marks import Mark, closing_sentence, marks_in, opening_sentence, own_part, trimmed
from .result import Marker

_DELIBERATE = Marker.BOX | Marker.HASHES | Marker.TAG
_TOLERANCE = 0.05
_REASON = re.compile(r",? (?:because|since)\b|, as\b")
_CONCLUDES = re.compile(r"\W*(?:So|Thus|Therefore|Hence)\b")
_ASKS_THE_NEWEST = re.compile(
    r"(?i)(?:when (?:does|do|is|are|will)\b|[^\n]{0,40}\b(?:latest|newest|most recent)\b).{0,80}\Z"
)


class AnswerKey(Struct, gc=False):
    """What a reply is held against: the accepted answers, the question and the grader's verdict."""

    targets: list[str]
    """The accepted answers, of which any one will do. There may be none."""
    question: str
    is_failing: bool
    is_pick: bool = False
    """Whether the harness chose the reply among given ones."""


def attempt_at(task: AnswerKey, reply: str, extracted: str | None) -> Attempt | None:
    """The answer, if any: what the harness extracted, unless the reply has a better one."""
    harness = _attempt(task, extracted) if extracted else None
    if harness and (harness.is_right or not (task.is_failing and task.targets)):
        return harness
    own = None if reply == extracted else _attempt(task, reply)
    if own is None or extracted is None:
        return own or harness
    is_better = own.is_right and own.taken != "prose"
    return harness if harness and not is_better else replace(own, extracted=extracted)


def _attempt(task: AnswerKey, text: str) -> Attempt | None:
    if not (text := without_thinking(text).strip()):
        return None
    if text in task.targets:
        return Attempt(text, Match("equal", text), "identical", [text], meaning.key_of(text))
    if task.is_pick and task.targets:
        return Attempt(text, Match("different", text), "whole", task.targets, text)
    task = replace(task, targets=[_ending_of(target) for target in task.targets])
    attempt = _marked_or_not(task, own_part(text))
    if attempt.match.likeness == "different" and _may_have_two_answers(task, attempt):
        attempt.match = replace(attempt.match, likeness="unknown")
    return attempt


def _ending_of(target: str) -> str:
    """The answer at the end of a target that is a worked solution, or else the whole target."""
    marks = marks_in(target) if len(target) > len("#### ") else []
    return marks[0].value if marks and is_short(marks[0].value) else target


def _may_have_two_answers(task: AnswerKey, attempt: Attempt) -> bool:
    """Whether another answer may be right: an event has several dates, and the newest changes."""
    has_date = any(map(meaning.has_date, (attempt.given, task.targets[0])))
    return has_date or _ASKS_THE_NEWEST.match(task.question) is not None


def _marked_or_not(task: AnswerKey, text: str) -> Attempt:
    if (mark := _mark_in(text)) is None:
        return _unmarked(task, text)
    if mark.retraction and task.is_failing:
        return _after_retraction(task, text, mark.retraction)
    attempt = _compared(task, _without_reason(mark), "marked")
    attempt.is_plainly_wrong &= mark.is_last_word and bool(mark.marker & _DELIBERATE)
    if attempt.is_right:
        if mark.is_last_word:
            return attempt
        attempt.match = replace(attempt.match, likeness="likely")
        if mark.marker & _DELIBERATE or not _CONCLUDES.match(closing_sentence(text)):
            return attempt
        later = _unmarked(task, text)
        is_other = later.taken == "closing" and later.match.likeness == "different"
        # The reply may have thought again, or only checked its answer.
        return (
            replace(later, match=replace(later.match, likeness="unknown")) if is_other else attempt
        )
    is_a_name = attempt.key and mark.is_last_word and not mark.value.startswith("not ")
    if mark.marker == Marker.PHRASE and not (is_a_name or meaning.is_value(attempt.given)):
        return _unmarked(task, text)
    if mark.is_last_word or not task.is_failing:
        return attempt
    later = _unmarked(task, text)
    return later if later.taken == "closing" else attempt


def _after_retraction(task: AnswerKey, text: str, retraction: str) -> Attempt:
    later = _unmarked(task, retraction)
    if later.taken == "closing":
        return later
    return Attempt(text, Match("unknown", closing_sentence(text)), "prose", task.targets)


def _without_reason(mark: Mark) -> str:
    """The value in `18, as each bag holds 6`."""
    value, *reason = _REASON.split(mark.value, 1)
    return value if reason and meaning.is_value(value) else mark.value


def _mark_in(text: str) -> Mark | None:
    """The latest marked answer, but `the answer is right` does not outweigh an earlier box."""
    marks = marks_in(text)
    if len(marks) < 2:
        return marks[0] if marks else None
    firm = (it for it in marks if it.marker & _DELIBERATE or meaning.is_value(it.value))
    return next(firm, marks[0])


def _unmarked(task: AnswerKey, text: str) -> Attempt:
    targets, question = task.targets, task.question
    if is_short(text):
        return _compared(task, text, "whole")
    prose = Attempt(text, Match("unknown"), "prose", targets)
    if not task.is_failing:
        return prose
    closing = closing_sentence(text)
    if not targets:
        number = conclusions.concluded_number(closing, question)
        return _compared(task, number, "closing") if number else prose
    is_of_values = all(map(meaning.is_value, targets))
    if _is_choice(task):
        return _chosen(task, text, closing)
    is_worked_out = is_of_values and conclusions.is_worked_out(text, question)
    match = Match("unknown") if is_worked_out else meaning.compare(targets, text, question)
    if match.likeness == "unknown" and is_of_values:
        match = conclusions.compare(targets, closing, question)
    if match.likeness == "unknown":
        prose.match = Match("unknown", closing if is_worked_out else opening_sentence(text))
        return prose
    taken = "closing" if is_worked_out else "prose"
    if is_worked_out and closing == text and 2 * len(match.words) > len(text):
        taken = "whole"  # a long value, or several with their names
    return Attempt(match.words or text, match, taken, targets, meaning.key_of(match.words))


def _is_choice(task: AnswerKey) -> bool:
    target = task.targets[0]
    return bool(choices.letter_of(target)) or target in choices.options_in(task.question).values()


def _chosen(task: AnswerKey, text: str, closing: str) -> Attempt:
    """The option that a reply picks in its last sentence or first line. The rest may name any."""
    match = Match("unknown")
    if not choices.ends_in_review(text, closing):
        match = conclusions.compare(task.targets, closing, task.question)
        if match.likeness == "unknown" and not meaning.is_value(task.targets[0]):
            match = meaning.compare(task.targets, closing, task.question)
    if match.likeness != "unknown":
        return Attempt(
            match.words or text, match, "closing", task.targets, meaning.key_of(match.words)
        )
    if opening := choices.opening_choice(text):
        attempt = _compared(task, opening, "marked")
        if attempt.is_right:
            attempt.match = replace(attempt.match, likeness="likely")
        return replace(attempt, is_plainly_wrong=False)
    return Attempt(text, Match("unknown", closing), "prose", task.targets)


def _compared(task: AnswerKey, given: str, taken: Taken) -> Attempt:
    targets, bare = task.targets, trimmed(given)
    match = meaning.compare(targets, given, task.question) if targets else Match("unknown", given)
    if match.is_mention and taken == "whole" and not meaning.is_value(given):
        taken = "prose"
    attempt = Attempt(given, match, taken, targets, meaning.key_of(bare))
    if match.likeness == "different":
        attempt.is_plainly_wrong = all(map(_is_plain, [bare, *targets])) and not any(
            _is_tolerable(target, bare) for target in targets
        )
    return attempt


def _is_tolerable(target: str, given: str) -> bool:
    """Whether a decimal is within the few percent that graders of science allow."""
    if "." not in target + given:
        return False
    wanted, value = dressed_number_in(target), dressed_number_in(given)
    if wanted is None or value is None or ("." not in target and float(value).is_integer()):
        return False
    return isclose(float(wanted), float(value), rel_tol=_TOLERANCE)


def _is_plain(text: str) -> bool:
    is_number = dressed_number_in(text) is not None and "%" not in text
    return is_number or choices.letter_of(text) is not None
