"""What was expected, compared with the answer field by field."""

from typing import Any

from msgspec import Struct

from ..errors import UnreadableError
from ..rollout import FAILING, Rollout
from .attempts import Attempt
from .equality import (
    Agreement,
    Numeral,
    Sameness,
    canonical,
    compare,
    is_flat,
    is_set,
    parse,
    shown,
)
from .given_answer import (
    Extracted,
    Reply,
    extract_object,
    last_turn,
    object_in,
    submitted,
    without_thinking,
)
from .likeness import Likeness, Match
from .result import WRAPPED, Field, Shape
from .scorers import was_picked
from .targets import AnswerKey, attempt_at

ANSWER = "answer"
"""The name of the one field of a target that is not an object."""

_ABSENT: Any = object()
_DEEPEST_PATH = 12
_LIKENESSES: dict[Sameness, Likeness] = {"same": "equal", "differs": "different"}


class AnswerCheck(Struct, gc=False):
    """An answer as compared with what was expected: its shape, and a row for each field."""

    is_failing: bool
    shape: Shape = "none"
    flaw: str | None = None
    fields: list[Field] = []
    wrong_values: list[str] = []
    """What was given for each field that differs, in a form that is equal for equal values."""
    is_provable: bool = True
    """False where the fields, whatever they say, are no evidence against the grader."""
    attempt: Attempt | None = None
    """The answer to a single target, where there is one and no object is expected."""
    position: int | None = None

    def add(
        self, name: str, expected: str | None, actual: str | None, agreement: Agreement
    ) -> None:
        """Add a row. A difference that a grader might forgive counts only if this one did not."""
        verdict = agreement.verdict
        is_wrong = verdict == "differs" or (verdict == "doubtful" and self.is_failing)
        matches = True if verdict == "same" else False if is_wrong else None
        self.fields.append(Field(name, expected, actual, matches, agreement.difference))


def expects_object(rollout: Rollout) -> bool:
    expected = rollout.expected
    found = object_in(expected) if isinstance(expected, str) else expected
    return isinstance(found, dict) and bool(found)


def compare_answer(rollout: Rollout, reply: Reply) -> AnswerCheck:
    expected, answer = rollout.expected, rollout.answer
    if isinstance(expected, str):
        expected = object_in(expected) or expected.strip() or None
    comparison = AnswerCheck(rollout.status in FAILING, position=reply.position)
    if answer is None and not reply.is_final and (at := last_turn(rollout.messages)) is not None:
        answer = submitted(rollout.messages[at], expected if isinstance(expected, dict) else ())
        comparison.position = reply.position if answer is None else at
    # What is said on the way to a tool call is an answer only if it looks like one.
    is_aside = answer is None and not reply.is_final
    if answer is None:
        answer = reply.text

    if isinstance(expected, dict) and expected:
        extracted = _object_of(answer, expected, rollout, reply)
        if not (is_aside and extracted.value is None):
            comparison.shape, comparison.flaw = extracted.shape, extracted.flaw
        _compare_object(comparison, expected, extracted.value)
        return comparison
    if not isinstance(answer, str) or without_thinking(answer).strip():
        comparison.shape = "scalar"
    _compare_target(comparison, expected, answer, rollout, reply, is_aside=is_aside)
    return comparison


def _object_of(answer: Any, expected: dict[str, Any], rollout: Rollout, reply: Reply) -> Extracted:
    if isinstance(answer, list):
        return Extracted("invalid", flaw="the JSON is a list, not an object")
    if isinstance(answer, dict):
        extracted = Extracted("object", answer)
    else:
        extracted = extract_object(shown(answer), expected)
    if rollout.answer is None or not reply.is_final:
        return extracted
    # A harness may dig the object out of a wrapped reply and still mark it down, or find nothing.
    if answer == "" or (rollout.status == "malformed" and extracted.shape == "object"):
        written = extract_object(reply.text, expected)
        if written.shape in WRAPPED:
            return Extracted(written.shape, extracted.value or written.value, written.flaw)
    return extracted


def _compare_object(
    comparison: AnswerCheck, expected: dict[str, Any], given: dict[str, Any] | None
) -> None:
    for key, value in expected.items():
        _walk(comparison, key, value, _ABSENT if given is None else given.get(key, _ABSENT), 1)
    # With no key in common, what is expected may not describe the answer at all.
    if given is None or given.keys().isdisjoint(expected):
        comparison.is_provable = False
        for field in comparison.fields:
            if given is None or not comparison.is_failing:
                field.matches = field.difference = None


def _walk(comparison: AnswerCheck, path: str, expected: Any, actual: Any, depth: int) -> None:
    if type(expected) is str and expected == actual:
        comparison.fields.append(Field(path, expected, expected, True))
    elif type(expected) is float and type(actual) is Numeral and expected == float(actual):
        comparison.fields.append(Field(path, shown(expected), str(actual), True))
    elif isinstance(expected, dict) and expected and depth < _DEEPEST_PATH:
        given = actual if isinstance(actual, dict) else {}
        for key, value in expected.items():
            _walk(comparison, f"{path}.{key}", value, given.get(key, _ABSENT), depth + 1)
    elif isinstance(expected, list) and not is_flat(expected) and depth < _DEEPEST_PATH:
        _walk_items(comparison, path, expected, actual if isinstance(actual, list) else [], depth)
    elif actual is _ABSENT:
        verdict = "doubtful" if expected in (None, "", [], {}) else "differs"
        comparison.add(path, shown(expected), None, Agreement(verdict, "missing"))
        comparison.wrong_values.append(path)
    else:
        agreement = compare(expected, actual, path)
        comparison.add(path, shown(expected), shown(actual), agreement)
        if agreement.verdict != "same":
            if isinstance(actual, list) and is_set(actual, path):
                actual = sorted(set(map(canonical, actual)))
            comparison.wrong_values.append(f"{path}={canonical(actual)}")


def _walk_items(
    comparison: AnswerCheck, path: str, expected: list[Any], given: list[Any], depth: int
) -> None:
    agreement = compare(expected, given)
    if agreement.difference == "order":
        comparison.add(path, shown(expected), shown(given), agreement)
        comparison.wrong_values.append(f"{path}={canonical(given)}")
        return
    for at, item in enumerate(expected):
        _walk(
            comparison, f"{path}.{at}", item, given[at] if at < len(given) else _ABSENT, depth + 1
        )
    if extra := given[len(expected) :]:
        comparison.add(f"{path}.{len(expected)}", None, shown(extra), Agreement("differs", "extra"))
        comparison.wrong_values.append(f"{path}+{canonical(extra)}")


def _compare_target(
    comparison: AnswerCheck,
    expected: Any,
    answer: Any,
    rollout: Rollout,
    reply: Reply,
    *,
    is_aside: bool,
) -> None:
    if isinstance(expected, list) and expected and (items := _list_in(answer)) is not None:
        return _compare_list(comparison, expected, items)
    is_choice = isinstance(expected, list) and all(isinstance(item, str) for item in expected)
    targets = [] if expected in (None, {}) else expected if is_choice else [expected]
    task = AnswerKey(
        [shown(target).strip() for target in targets],
        _question(rollout, reply),
        comparison.is_failing,
        was_picked(rollout.components),
    )
    extracted = None if answer is reply.text else shown(answer)
    attempt = attempt_at(task, reply.text if reply.is_final or is_aside else "", extracted)
    if is_aside and attempt and attempt.taken not in ("marked", "identical"):
        attempt = None
    comparison.attempt = attempt
    if not targets:
        return None
    wanted = " or ".join(task.targets)
    comparison.shape = "scalar" if attempt else "none"
    if attempt is None:
        return comparison.fields.append(Field(ANSWER, wanted, None, None))
    comparison.add(ANSWER, wanted, attempt.given, attempt.agreement)
    comparison.is_provable = attempt.taken == "identical" or attempt.is_plainly_wrong
    return None


def _compare_list(comparison: AnswerCheck, expected: list[Any], items: list[Any]) -> None:
    agreement, given = compare(expected, items), shown(items)
    likeness = _LIKENESSES.get(agreement.verdict, "unknown")
    match = Match(likeness, given, agreement.difference)
    taken = "identical" if likeness == "equal" else "whole"
    comparison.attempt = Attempt(given, match, taken, [shown(expected)], canonical(items))
    comparison.add(ANSWER, shown(expected), given, agreement)


def _question(rollout: Rollout, reply: Reply) -> str:
    told = rollout.messages[: reply.position]
    return "\n".join(it.content for it in told if it.role in ("system", "user"))


def _list_in(answer: Any) -> list[Any] | None:
    if isinstance(answer, str) and answer.lstrip().startswith("["):
        try:
            return parse(answer)
        except UnreadableError:
            return None
    return answer if isinstance(answer, list) else None
