"""A rollout as a row of the `rollout_data` table, and back."""

from typing import Any

import msgspec
from msgspec import Struct

from .. import limits
from ..diagnosis.result import Diagnosis
from ..errors import UnreadableError
from ..jsontext import encode
from ..rollout import Check, Component, Identity, Label, Message, Role, Rollout, ToolCall
from ..transcript import Exchange, call_text
from .schema import ESCAPE, PARTS, SEPARATOR, TEXT_COLUMNS

Row = tuple[Any, ...]

_AS_STORED = (
    "run", "env", "model", "mode", "checkpoint", "task", "category", "subcategory", "rollout",
    "score", "status", "pass_at", "latency_s", "cost_usd", "input_tokens", "output_tokens",
    "started_at", "error",
)  # fmt: skip
WHOLE_ROLLOUT = (
    "id", "label_key", "source", "metadata", "components", "labels", "details", "outline",
    *TEXT_COLUMNS, *_AS_STORED,
)  # fmt: skip
"""The columns that `from_row` takes."""


class _Outline(Struct, gc=False):
    """A transcript without its text."""

    roles: list[Role]
    calls: list[tuple[int, str, str, str | None, int | None]]
    """Each call's message, name, arguments and id, and the message with its result."""
    results: list[tuple[int, str | None, bool | None]]
    """Each tool message's position, call id and error flag."""


class _Details(Struct, omit_defaults=True, gc=False):
    """What no query looks into."""

    expected: Any = None
    answer: Any = None
    checks: list[Check] = []
    limit: str | None = None
    trial_id: str | None = None


class _Tool(Struct, gc=False):
    name: str
    is_error: bool


def to_row(
    rollout: Rollout,
    identity: Identity,
    exchanges: list[Exchange],
    diagnosis: Diagnosis,
    file: str,
    run_from_file: bool,
) -> Row:
    """A settled rollout's values in the order of `schema.COLUMNS`, the nested ones as JSON."""
    details = _Details(
        rollout.expected, rollout.answer, rollout.checks, rollout.limit, rollout.trial_id
    )
    details_text = _within_nesting(encode(details), [rollout.expected, rollout.answer])
    return (
        identity.id,
        rollout.run,
        rollout.env,
        rollout.model,
        rollout.mode,
        rollout.checkpoint,
        rollout.task,
        rollout.category,
        rollout.subcategory,
        rollout.rollout,
        rollout.score,
        rollout.status,
        diagnosis.cause,
        diagnosis.recovered,
        len(exchanges),
        rollout.latency_s,
        rollout.cost_usd,
        rollout.input_tokens,
        rollout.output_tokens,
        rollout.started_at,
        rollout.error,
        identity.source,
        _within_nesting(encode(rollout.metadata), [rollout.metadata]),
        identity.label_key,
        file,
        rollout.identity is not None,
        run_from_file,
        bool(rollout.messages),
        rollout.pass_at,
        diagnosis.subject,
        diagnosis.why,
        diagnosis.position,
        diagnosis.shape,
        diagnosis.all_match,
        diagnosis.answer_key,
        diagnosis.value_key,
        encode(rollout.components),
        encode(diagnosis.fields),
        encode([_Tool(exchange.call.name, exchange.is_error) for exchange in exchanges]),
        encode(rollout.labels),
        details_text,
        *_packed(rollout.messages, exchanges),
    )


def from_row(row: Row) -> Rollout:
    id, label_key, source, metadata, components, labels, details, outline = row[:8]
    texts, plain = row[8 : 8 + len(PARTS)], row[8 + len(PARTS) :]
    return Rollout(
        identity=Identity(id, label_key, source),
        metadata=msgspec.json.decode(metadata),
        components=msgspec.convert(components, list[Component]),
        labels=msgspec.convert(labels, tuple[Label, ...]),
        messages=unpack_messages(outline, *texts),
        **msgspec.structs.asdict(msgspec.json.decode(details, type=_Details)),
        **dict(zip(_AS_STORED, plain, strict=True)),
    )


def unpack_messages(outline_text: str, *texts: str) -> list[Message]:
    outline = msgspec.json.decode(outline_text, type=_Outline)
    prompts, replies, thoughts, _, results = map(_split, texts)
    messages = [
        Message(role, prompts[at] or replies[at] or results[at], thoughts[at])
        for at, role in enumerate(outline.roles)
    ]
    for at, name, arguments, call_id, _ in outline.calls:
        messages[at].calls += (ToolCall(name, arguments, call_id),)
    for at, call_id, is_error in outline.results:
        messages[at].call_id, messages[at].is_error = call_id, is_error
    return messages


def _packed(messages: list[Message], exchanges: list[Exchange]) -> tuple[str, ...]:
    empty = [""] * len(messages)
    prompts, replies, thoughts, calls, results = empty, empty[:], empty[:], empty[:], empty[:]
    outline = _Outline([message.role for message in messages], [], [])
    for at, message in enumerate(messages):
        thoughts[at] = message.reasoning
        if message.role == "assistant":
            replies[at] = message.content
        elif message.role == "tool":
            results[at] = message.content
            outline.results.append((at, message.call_id, message.is_error))
        else:
            prompts[at] = message.content
    for exchange in exchanges:
        call, at = exchange.call, exchange.called_at
        calls[at] += call_text(call) + "\n"
        outline.calls.append((at, call.name, call.arguments, call.id, exchange.answered_at))
    return encode(outline), *map(_join, (prompts, replies, thoughts, calls, results))


def _join(slots: list[str]) -> str:
    run_together = "".join(slots)
    if SEPARATOR in run_together or ESCAPE in run_together:
        slots = [
            slot.replace(ESCAPE, ESCAPE + "0").replace(SEPARATOR, ESCAPE + "1") for slot in slots
        ]
    return SEPARATOR.join(slots)


def _split(text: str) -> list[str]:
    return [
        slot.replace(ESCAPE + "1", SEPARATOR).replace(ESCAPE + "0", ESCAPE)
        for slot in text.split(SEPARATOR)
    ]


def _within_nesting(encoded: str, values: list[Any]) -> str:
    if len(encoded) > 2 * limits.NESTING:
        for _ in range(limits.NESTING):
            containers = [value for value in values if isinstance(value, dict | list)]
            if not containers:
                return encoded
            values = [
                item
                for value in containers
                for item in (value.values() if isinstance(value, dict) else value)
            ]
        raise UnreadableError(f"a value is nested more than {limits.NESTING} levels deep")
    return encoded
