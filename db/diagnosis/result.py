"""What a diagnosis holds."""

from enum import IntFlag
from typing import Literal, get_args

from msgspec import Struct

from .likeness import Likeness

Cause = Literal[
    "harness-error",
    "tool-loop",
    "limit",
    "repetition",
    "cut-off",
    "no-answer",
    "fenced-json",
    "text-around-json",
    "invalid-json",
    "user-ended",
    "missing-action",
    "extra-action",
    "wrong-arguments",
    "wrong-field",
    "failed-check",
    "refusal",
    "missing-format",
    "right-but-failed",
    "wrong-answer",
    "text-differs",
    "tool-error",
    "low-component",
    "unknown",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)

SignalName = Literal[
    "claimed-success",
    "edited-tests",
    "no-tool-use",
    "repeated-call",
    "refusal",
    "cut-off",
    "repetition",
    "mixed-script",
]
SIGNALS: tuple[SignalName, ...] = get_args(SignalName)

Shape = Literal["none", "scalar", "object", "fenced", "surrounded", "invalid"]
"""How the answer was given. The last four apply where an object is expected."""
WRAPPED: tuple[Shape, ...] = ("fenced", "surrounded")


Obstacle = Literal["extraction", "notation", "wording", "unexplained"]
"""What tripped a grader that failed a right answer."""


class Marker(IntFlag):
    """A way to mark the answer in a reply. Databases hold these numbers."""

    BOX = 1
    HASHES = 2
    TAG = 4
    LINE = 8
    PHRASE = 16


class Field(Struct, gc=False):
    """One row of the comparison of what was expected with what was given, both as written."""

    name: str
    expected: str | None
    actual: str | None
    """What was given, or None where the answer lacks the field."""
    matches: bool | None
    """Whether they match. None where a difference proves nothing, as between free texts."""
    difference: str | None = None
    """How they differ, in a few characters: `-0.01`, `missing R7`."""


class Signal(Struct, gc=False):
    """Something that a rollout did, whether it passed or not."""

    name: SignalName
    position: int | None
    """The message that shows it."""
    evidence: str
    """The words that show it, exactly as that message, or one of its calls, has them."""


class Explanation(Struct, gc=False):
    """What one rule makes of a failure."""

    cause: Cause
    why: str
    subject: str | None = None
    position: int | None = None
    """The message that shows it. None stands for the one with the answer."""
    quote: str | None = None
    """The words that show it, exactly as the message at `position` has them."""


class Diagnosis(Struct, gc=False):
    shape: Shape = "none"
    fields: list[Field] = []
    """The rows of the comparison. For a wrapped answer, those of the JSON inside."""
    all_match: bool | None = None
    """Whether every expected field matches. None unless structured fields prove it either way."""
    answer_key: str | None = None
    """A hash that two rollouts share only where their whole answers are identical."""
    value_key: str | None = None
    """A hash shared by answers with the same values for what is expected. None for free text."""
    likeness: Likeness | None = None
    """How near the answer comes to a target that is no object. None where either is lacking."""
    in_prose: bool = False
    """Whether the answer is a statement of some length, and no bare or marked value."""
    markers: Marker | None = None
    """How the reply marks its answer. None where the score rests on more, or on an object in it."""
    obstacle: Obstacle | None = None
    """What would explain this failure if the answer were right. None where something else does."""
    dispute: str | None = None
    """Which scorers of correctness disagree. Empty where two or more agree."""
    scorers_accept: bool | None = None
    signals: list[Signal] = []

    position: int | None = None
    """The message that matters most."""
    quote: str | None = None
    """The words in that message that show the cause, or that give the answer."""

    cause: Cause | None = None
    """Why it did not pass. This and all that follows are set for failing rollouts alone."""
    subject: str | None = None
    """The field, component or tool that the cause concerns."""
    why: str | None = None
    """The cause, in one plain sentence."""
    unseen: list[str] = []
    """Values that an agent was expected to use, and that nothing it was told or shown holds."""
    recovered: bool = False
