"""Where a rollout that left a change unmade parts from one that made it."""

from collections.abc import Sequence

import msgspec

from ..rollout import Message, ToolCall
from ..transcript import pair_calls
from .arguments import arguments_of, record_in
from .tool_names import writes


def parting_position(failing: Sequence[Message], passing: Sequence[Message]) -> int | None:
    """The failing rollout's first reply after the last call that both make before that change.

    Calls are shared in whatever order. Of the look-ups that the passing one alone makes, only those
    of a record that it goes on to change are a parting.
    """
    made_at = {_key(it.call): it.called_at for it in reversed(pair_calls(failing))}
    calls = [it.call for it in pair_calls(passing) if not it.is_error]
    unmade = [it for it in calls if writes(it) and _key(it) not in made_at]
    records = {record_in(arguments_of(it)) for it in unmade} - {None}
    shared: list[int] = []
    for call in calls if unmade else ():
        if (at := made_at.get(_key(call))) is not None:
            shared.append(at)
        elif writes(call) or record_in(arguments_of(call)) in records:
            break
    later = range(max(shared, default=len(failing)) + 1, len(failing))
    replies = (at for at in later if failing[at].role == "assistant" and not failing[at].calls)
    return next(replies, None)


def _key(call: ToolCall) -> tuple[str, bytes]:
    return call.name, msgspec.json.encode(arguments_of(call) or call.arguments, order="sorted")
