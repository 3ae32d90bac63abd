"""How a comparison writes a change, and what its rows lead to."""

from dataclasses import dataclass

from ...db.queries.selection import Selection
from ...db.stats import Interval
from .figures import Scale
from .text import Piece


@dataclass(frozen=True)
class Behind:
    """The rollouts behind a row of a comparison, on one of its sides."""

    selection: Selection
    is_base: bool = False
    title: str = ""
    """What they are, where the slice does not say."""


def amount(value: float, scale: Scale) -> str:
    return scale.score(value).removesuffix("%")


def signed(value: float, scale: Scale) -> str:
    text = amount(value, scale)
    return f"+{text}" if value > 0 and text.strip("0.") else text


def between(interval: Interval, scale: Scale) -> str:
    return " to ".join(signed(end, scale) for end in interval)


def toned(text: str, gain: float) -> Piece:
    return (text, "good" if gain > 0 else "bad" if gain < 0 else "quiet")
