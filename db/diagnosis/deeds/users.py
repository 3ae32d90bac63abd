"""What a simulated user did that kept a change from being made. The words are English."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...actions.arguments import ids_in
from ...rollout import SCENARIO, ExpectedCall, Message
from ..given_answer import without_thinking
from .moments import Moment, sentences

_READ = 8000
_MOST_IDS = 50
_LACKS = re.compile(
    r"\b(?:do not|don['’]t|cannot|can['’]t|doesn['’]t) (?:\w+ )?"
    r"(?:have|know|remember|recall|find)\b|\bforgot",
    re.IGNORECASE,
)
_WHAT_WAS_ASKED = re.compile(r" (?:it|that|those|them|these|either|the (?:details|information))\b")


def withheld_id(
    expected: Sequence[ExpectedCall], messages: Sequence[Message]
) -> tuple[str, Moment] | None:
    """The name of an id that the user was given and never passed on, and where it denied that."""
    scenario = next((it.content for it in messages if it.content.startswith(SCENARIO)), "")
    ids = dict.fromkeys(pair for it in expected for pair in ids_in(it.arguments).items())
    for key, value in list(ids)[:_MOST_IDS]:
        name = key.lower().replace("_", " ")
        if not _is_given(name, value, scenario) or _comes_up(value, messages):
            continue
        if denial := next(_denials(name, messages), None):
            return key, denial
    return None


def _is_given(name: str, value: str, scenario: str) -> bool:
    """Whether the scenario holds the id, and does not tell the user to play ignorant of it."""
    lines = sentences(scenario)
    is_unknown = any(name in it.lower() and (_LACKS.search(it) or "Unknown" in it) for it in lines)
    return value in scenario and not is_unknown


def _comes_up(value: str, messages: Sequence[Message]) -> bool:
    return any(
        value in it.content or any(value in call.arguments for call in it.calls)
        for it in messages
        if not it.content.startswith(SCENARIO)
    )


def _denials(name: str, messages: Sequence[Message]) -> Iterator[Moment]:
    for at, (question, answer) in enumerate(pairwise(messages), 1):
        if (question.role, answer.role) != ("assistant", "user"):
            continue
        if name not in without_thinking(question.content)[:_READ].lower():
            continue
        for sentence in sentences(without_thinking(answer.content)[:_READ]):
            if (lacks := _LACKS.search(sentence)) and (
                name in sentence[lacks.end() :].lower()
                or _WHAT_WAS_ASKED.match(sentence, lacks.end())
            ):
                yield Moment(at, sentence)
