"""Where in a transcript its page opens."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from ..actions.unmade_changes import parting_position
from ..filters.syntax import Filter
from ..rollout import Message
from .rollouts import Summary


class Evidence(Struct):
    position: int | None = None
    """The message's place in the transcript. None stands for the last."""
    quote: str | None = None
    """Words to point out in it; where they occur several times, the last."""


def evidence_for(
    rollout: Summary, cell: Sequence[Summary], filter: Filter, read: Callable[[str], list[Message]]
) -> Evidence:
    """The signal that the filter asks for, else the judge's quote, else what shows the cause.

    Where a change was never made and no words show why, that is where it parts from a repeat that
    passed. `read` gives the transcript of an id.
    """
    asked = [it for term in filter.terms if term.name == "signal" for it in term.values]
    for signal in rollout.signals:
        if signal.name in map(str.lower, asked):
            return Evidence(signal.position, signal.evidence)
    for answer in rollout.answers[:1]:
        if answer.verified and (answer.is_a_claim or filter.answers):
            return Evidence(answer.position, answer.quote)
    if rollout.cause == "missing-action" and rollout.quote is None:
        passing = [it for it in cell if it.status == "passed" and it.task == rollout.task]
        if repeat := max(passing, key=lambda it: it.cell == rollout.cell, default=None):
            at = parting_position(read(rollout.id), read(repeat.id))
            if at is not None:
                return Evidence(at)
    return Evidence(rollout.key_position, rollout.quote)
