"""The components that judge whether an answer is correct, and what they said."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ..rollout import Component, Rollout
from .equality import brief
from .given_answer import last_reply
from .sentences import gist_of_explanation

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OF_CORRECTNESS = frozenset(
    """acc accuracy answer choice correct correctness em equiv equivalence exact fact graded grader
    includes judge match pattern verify verifier""".split()  # noqa: SIM905
)
_NEUTRAL = frozenset(
    """based check extractive final flexible fn func function is llm loose math metric model qa
    quasi reward rule score scorer strict string symbolic""".split()  # noqa: SIM905
)
_OF_A_PICK = ("Log-likelihoods:", "Likeliest for its length:")
_OF_A_READER = (*_OF_A_PICK, "Extracted:", "The filter extracted")
"""What our own readers put for an explanation."""


@lru_cache(maxsize=1024)
def judges_correctness(name: str) -> bool:
    """Whether a component's name says that it judges the answer's correctness.

    Any other word in a name, as in `acc_norm` or `style_judge`, makes it a different measure.
    """
    metric, _, extraction = name.partition("(")[0].partition(",")
    words = {word.lower() for word in _WORDS.findall(metric)} - _NEUTRAL
    is_a_vote = "maj" in extraction
    return bool(words) and words <= _OF_CORRECTNESS and not is_a_vote


def scorers_giving(score: float, components: Sequence[Component]) -> list[str]:
    return [it.name for it in components if it.score == score and judges_correctness(it.name)]


def was_picked(components: Sequence[Component]) -> bool:
    """Whether the reply is the likeliest of given choices, so that any other text is wrong."""
    return any((it.explanation or "").startswith(_OF_A_PICK) for it in components)


def lowest(components: Sequence[Component]) -> Component | None:
    """The component with the lowest score below 1; of several, one that says why."""
    low = [it for it in components if it.score is not None and it.score < 1]
    return min(low, key=lambda it: (it.score, not it.explanation), default=None)


def reason_of(component: Component, rollout: Rollout) -> str:
    explanation = component.explanation or ""
    if not explanation or explanation.startswith(_OF_A_READER):
        return ""
    return gist_of_explanation(explanation, last_reply(rollout.messages).text)


def reason_given(rollout: Rollout) -> str:
    """The lowest component's name and reason, as in `judge: It names another city.`"""
    component = lowest(rollout.components)
    reason = component and reason_of(component, rollout)
    return f"{brief(component.name)}: {reason}" if component and reason else ""


def dispute(components: Sequence[Component]) -> str | None:
    """Which scorer of correctness accepts what which rejects: empty if none, None short of two."""
    accepting, rejecting = scorers_giving(1, components), scorers_giving(0, components)
    if accepting and rejecting:
        return f"{brief(accepting[0])} accepts what {brief(rejecting[0])} rejects"
    return "" if len(accepting + rejecting) > 1 else None


def acceptance(components: Sequence[Component]) -> bool | None:
    """Whether all scorers of correctness accept the answer. None where there are none."""
    return False if scorers_giving(0, components) else bool(scorers_giving(1, components)) or None
