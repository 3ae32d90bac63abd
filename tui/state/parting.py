"""Where two transcripts stop doing the same thing."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from ...db.jsontext import decode_or
from ...db.transcript import Step


def parting_turn(left: Sequence[Step], right: Sequence[Step]) -> int | None:
    """The number of the first assistant turn whose tool calls differ, in name or arguments."""
    pairs = zip_longest(_calls_by_turn(left), _calls_by_turn(right), fillvalue=[])
    return next((number for number, (a, b) in enumerate(pairs, 1) if a != b), None)


def index_of_turn(steps: Sequence[Step], number: int) -> int:
    """The index of an assistant turn, or of the last step if the transcript ends before it."""
    return next((at for at, step in enumerate(steps) if step.number == number), len(steps) - 1)


def _calls_by_turn(steps: Sequence[Step]) -> list[list[tuple[str, Any]]]:
    """Each turn's calls, with arguments decoded so that spacing and key order do not count."""
    return [
        [(call.name, decode_or(call.arguments) or call.arguments) for call in step.message.calls]
        for step in steps
        if step.number
    ]
