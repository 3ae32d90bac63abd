"""What an agent's log tells, whichever agent wrote it, and the events that it is made of."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from ... import limits
from ...errors import UnreadableError
from ...jsontext import decode
from ...rollout import Message
from ..source import Source, bounded_lines, read_document
from ..values import as_dict, as_list

Event = dict[str, Any]

_ARRAY = re.compile(rb'\s*\[\s*\{\s*"(?:type|parentUuid|timestamp)"')
_OUT_OF_TOKENS = re.compile(
    r"prompt is too long|context (?:window|length)|output token maximum", re.IGNORECASE
)


class AgentLog(Struct, kw_only=True):
    agent: str
    session: str | None = None
    alias: str | None = None
    """What the agent that started it calls it."""
    version: str | None = None
    model: str | None = None
    messages: list[Message] = []
    fault: str | None = None
    """The error that ended its work. One that it recovered from is only in the transcript."""
    retrying: str | None = None
    """The error that it was still trying to get past when the log ends."""
    limit: str | None = None
    times: list[datetime] = []
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def stop(self, message: str) -> None:
        self.fault = message
        self.limit = "token" if _OUT_OF_TOKENS.search(message) else None

    def go_on(self) -> None:
        self.fault = self.retrying = self.limit = None

    def error(self, transcript: list[Message]) -> str | None:
        """The error to give the rollout. Retries count only if the agent never got to work."""
        message = self.fault if has_worked(transcript) else self.fault or self.retrying
        return message and f"{self.agent} stopped on an error: {message}"


class Dialect(Struct, frozen=True):
    recognises: Callable[[Event], bool]
    read: Callable[[Iterable[Event]], AgentLog]
    parent_of: Callable[[Event], str | None] = lambda _: None
    """Gives the id of the session that started this one, from the first event recognised."""


def has_worked(transcript: list[Message]) -> bool:
    return any(message.role == "assistant" for message in transcript)


def notice(text: str) -> Message:
    return Message("system", f"[Error] {text}")


def events_of(log: Source, on_damage: Callable[[int], None] = lambda _: None) -> Iterator[Event]:
    if _ARRAY.match(log.head):
        yield from map(as_dict, as_list(read_document(log.path)))
        return
    with log.open() as stream:
        lines = (line for line, _ in bounded_lines(stream, limits.RECORD_BYTES))
        yield from events_in(lines, on_damage)


def events_in(
    lines: Iterable[bytes], on_damage: Callable[[int], None] = lambda _: None
) -> Iterator[Event]:
    """The events among some lines. The others are standard error, sent to the same file."""
    for number, line in enumerate(lines, 1):
        if (line := line.removeprefix(codecs.BOM_UTF8).lstrip()).startswith(b'{"'):
            try:
                yield decode(line)
            except UnreadableError:
                on_damage(number)
