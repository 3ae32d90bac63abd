"""A question about a rollout, and what a model, the judge, answered."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct

YES, NO, UNSURE, OTHER = "yes", "no", "unsure", "other"
NAME = r"\w[\w-]{0,63}"
"""The pattern of a question's name."""

AnswerType = Literal["yes-no", "number", "text", "choice"]
Sight = Literal["transcript", "expected", "outcome"]
"""What the judge is shown. Each takes in those before it; none has the score."""


class Question(Struct, frozen=True, omit_defaults=True):
    text: str
    type: AnswerType = "yes-no"
    choices: tuple[str, ...] = ()
    sees: Sight = "transcript"
    descriptions: tuple[str, ...] = ()
    """What each of the first choices means, where they have a description."""

    @property
    def meanings(self) -> dict[str, str]:
        return dict(zip(self.choices, self.descriptions, strict=False))


class Answer(Struct, frozen=True, omit_defaults=True, gc=False):
    name: Annotated[str, Meta(pattern=rf"\A{NAME}\Z")]
    question: Question
    judge: str | None
    """The model that answered. None where the user did, to check the judge."""
    value: str
    reason: str = ""
    quote: str | None = None
    position: Annotated[int, Meta(ge=0, lt=2**31)] | None = None
    """The position of the message in which the quote was found."""
    verified: bool | None = None
    """Whether the quote was found. None where none was given, and none was needed."""
    cut: bool = False
    """Whether the transcript was shortened to fit."""
    sent: str = ""
    """A hash of the judge's name and of all that it was sent."""

    def __post_init__(self) -> None:
        if self.question.type == "number" and not math.isfinite(float(self.value)):
            raise ValueError("the value is not a number")

    def is_like(self, other: "Answer") -> bool:
        """Whether the two may stand in one column."""
        return (self.question, self.judge) == (other.question, other.judge)

    def checked_as(self, value: str) -> "Answer":
        """The user's own answer to the same question."""
        return Answer(self.name, self.question, None, value)

    @property
    def is_a_claim(self) -> bool:
        """Whether it needs a quote. A no says that something is absent, which none can show."""
        return self.value != NO or self.question.type != "yes-no"

    @property
    def is_unverified(self) -> bool:
        return self.verified is False and self.is_a_claim


class Unverified:
    """A value whose quote was not found, in a list of values."""

    def __init__(self, value: str | float) -> None:
        self.value = value


def marked(value: str) -> str:
    """The value, marked as unverified. A long one has the mark first, lest it be cut off."""
    return f"{value} (unverified)" if len(value) < 10 else f"(unverified) {value}"
