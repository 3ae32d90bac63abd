"""The structure of a transcript: calls paired with their results, and turns as steps."""

import re
from collections.abc import Sequence

from msgspec import Struct

from .exit_codes import exit_code_in
from .jsontext import decode_or, encode
from .rollout import Message, Subagent, ToolCall

_ERROR_TEXT = re.compile(
    r"""\s*(?: error\b(?![ -](?:rate|bar|code\W*0|correct|handling|count|function))
             | traceback\ \(most\ recent
             | \w+(?:error|exception):
             | unknown\ (?:action|tool)\b
             | \{\s*["']error["']\s*:\s*(?!\s|null|none|false|0\b|""|''|\[\]|\{\}) )""",
    re.IGNORECASE | re.VERBOSE,
)


class Exchange(Struct, gc=False):
    """A tool call and its result. Positions index the rollout's messages."""

    call: ToolCall
    called_at: int
    answered_at: int | None = None
    result: str | None = None
    is_error: bool = False

    @property
    def exit_code(self) -> int | None:
        """The exit code of its command, where the result states one."""
        return exit_code_in(self.result or "")


class Step(Struct):
    """An assistant turn with its calls, or another message that answers no call."""

    position: int
    message: Message
    number: int | None
    """Its number among the assistant's turns, from 1. Other messages have none."""
    exchanges: list[Exchange]
    subagents: tuple[Subagent, ...] = ()
    """The agents started by its message, and then by its calls' results."""


def is_tool_error(message: Message) -> bool:
    """Whether a tool's result is an error: by the harness's flag, its exit code or its opening."""
    if message.is_error is not None:
        return message.is_error
    text = message.content
    # Every way of stating a code has these letters, and most results do not.
    if "ode" in text and (code := exit_code_in(text)) is not None:
        return code != 0
    return _ERROR_TEXT.match(text) is not None


def pair_calls(messages: Sequence[Message]) -> list[Exchange]:
    """Every call in order, with its result.

    Ids repeat in some logs and are missing in others, so a result goes to the nearest earlier
    open call with its id, else to the first open call of the latest turn.
    """
    exchanges: list[Exchange] = []
    open_by_id: dict[str | None, list[Exchange]] = {}
    latest_turn: list[Exchange] = []
    for position, message in enumerate(messages):
        if message.calls:
            latest_turn = [Exchange(call, position) for call in reversed(message.calls)]
            exchanges += reversed(latest_turn)
            for exchange in latest_turn:
                open_by_id.setdefault(exchange.call.id, []).append(exchange)
        elif message.role == "tool":
            waiting = open_by_id.get(message.call_id) if message.call_id else latest_turn
            if waiting is None:
                waiting = open_by_id.get(None, [])
            while waiting:
                exchange = waiting.pop()
                if exchange.answered_at is None:
                    exchange.answered_at = position
                    exchange.result = message.content
                    exchange.is_error = is_tool_error(message)
                    break
    return exchanges


def steps_of(messages: Sequence[Message]) -> list[Step]:
    made_at: dict[int, list[Exchange]] = {}
    answers: set[int | None] = set()
    for exchange in pair_calls(messages):
        made_at.setdefault(exchange.called_at, []).append(exchange)
        answers.add(exchange.answered_at)
    steps: list[Step] = []
    turns = 0
    for position, message in enumerate(messages):
        if position not in answers:
            is_turn = message.role == "assistant"
            turns += is_turn
            number = turns if is_turn else None
            exchanges = made_at.get(position, [])
            results = [messages[it.answered_at] for it in exchanges if it.answered_at is not None]
            subagents = tuple(agent for it in (message, *results) for agent in it.subagents)
            steps.append(Step(position, message, number, exchanges, subagents))
    return steps


def call_text(call: ToolCall) -> str:
    """A call as it is shown and searched: `name(key="value")`, with no JSON escapes."""
    arguments = decode_or(call.arguments)
    if not isinstance(arguments, dict):
        return f"{call.name}({call.arguments})"
    pairs = [
        f'{key}="{value}"' if isinstance(value, str) else f"{key}={encode(value)}"
        for key, value in arguments.items()
    ]
    return f"{call.name}({', '.join(pairs)})"
