"""Putting each agent that another one started at the place where it was started."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from .. import limits
from ..jsontext import decode_or
from ..rollout import Message, Subagent
from ..transcript import pair_calls
from .messages import to_messages, without_first_reading
from .values import as_dict, as_list, as_text, dig

UNNAMED = "subagent"
_NAME_KEYS = ("subagent_type", "agent_type", "task_name", "description")


class Started(Struct):
    """A subagent, and what is known of the call that started it."""

    messages: list[Message]
    name: str | None = None
    clues: tuple[str | None, ...] = ()
    """The call's id, or a value among its arguments or in its result. The surest comes first."""
    after: int = -1
    """The index of the message that is to hold it where no clue fits."""


def attach(messages: list[Message], started: Sequence[Started]) -> None:
    """Attach each subagent at the call that started it, which also names one that has no name."""
    if not (messages and started):
        return
    places: dict[str, tuple[int, dict[str, Any]]] = {}
    for exchange in reversed(pair_calls(messages)):
        given = as_dict(decode_or(exchange.call.arguments))
        values = (exchange.call.id, *given.values(), *as_dict(decode_or(exchange.result)).values())
        place = (exchange.answered_at or exchange.called_at, given)
        places |= {value: place for value in values if value and isinstance(value, str)}
    for agent in started:
        prompt = next((it.content for it in agent.messages if it.role == "user"), None)
        fitting = (places[clue] for clue in (*agent.clues, prompt) if clue in places)
        at, given = next(fitting, (min(agent.after, len(messages) - 1), {}))
        described = ": ".join(filter(None, (as_text(given.get(key)) for key in _NAME_KEYS)))
        name = agent.name or described or UNNAMED
        messages[at].subagents += (Subagent(name, without_first_reading(agent.messages)),)


def with_subagents(items: Any, level: int = 0) -> list[Message]:
    """Messages, any of which may list its `subagents`, as exports write them."""
    messages = to_messages(items)
    if type(items) is list and len(items) == len(messages) and level < limits.SUBAGENT_LEVELS:
        for at, item in enumerate(items):
            if type(item) is dict and "subagents" in item:
                messages[at].subagents = tuple(
                    Subagent(as_text(agent.get("name")) or UNNAMED, with_subagents(own, level + 1))
                    for agent in as_list(item["subagents"])
                    if (own := as_list(dig(agent, "messages")))
                )
    return messages
