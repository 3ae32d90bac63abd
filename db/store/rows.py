"""A rollout as a row of the `rollout_data` table, and back."""

import re
from collections.abc import Callable
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct

from .. import limits
from ..answer import Answer
from ..diagnosis.result import Diagnosis
from ..errors import UnreadableError
from ..jsontext import encode
from ..rollout import Check, Component, Identity, Label, Message, Role, Rollout, Subagent, ToolCall
from ..transcript import Exchange, call_text
from .schema import ESCAPE, HASH, QUESTION_CHARACTERS, SEPARATOR, TEXT_COLUMNS, StoredRow

Row = tuple[Any, ...]
"""What a query returns."""
RunSql = Callable[[str], list[Row]]

is_hash = re.compile(HASH).fullmatch

_AS_STORED = (
    "run", "env", "model", "mode", "checkpoint", "task", "category", "subcategory", "rollout",
    "score", "status", "pass_at", "latency_s", "cost_usd", "input_tokens", "output_tokens",
    "started_at", "error",
)  # fmt: skip
WHOLE_ROLLOUT = (
    *Identity.__struct_fields__, "metadata", "components", "labels", "judge_answers", *_AS_STORED,
    "details", "outline", *TEXT_COLUMNS,
)  # fmt: skip
"""The columns that `from_row` takes. The long texts come last."""


class Placing(Struct, gc=False):
    """Where a rollout was read, and what tells it from namesakes."""

    file: str
    run_from_file: bool
    other_name: str | None = None
    asked: int | None = None
    settings: str | None = None


class _Outline(Struct, omit_defaults=True, gc=False):
    """A transcript without its text."""

    roles: list[Role]
    calls: list[tuple[int, str, str, str | None, int | None]]
    """Each call's message, name, arguments and id, and the message with its result."""
    results: list[tuple[int, str | None, bool | None]]
    """Each tool message's position, call id and error flag."""
    subagents: tuple[tuple[int, Subagent], ...] = ()
    """Each subagent, with its message's position. They keep their text, which no query reads."""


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
    placing: Placing,
) -> StoredRow:
    assert rollout.run is not None and rollout.rollout is not None and rollout.status
    messages = rollout.messages
    may_be_hash = is_hash(rollout.task) or is_hash(rollout.other_name or "")
    details = _Details(
        rollout.expected, rollout.answer, rollout.checks, rollout.limit, rollout.trial_id
    )
    outline, slots = _packed(messages, exchanges)
    prompts, replies, thoughts, calls, results = map(_join, slots)
    _, said, thought, _, _ = slots
    arguments = [exchange.call.arguments for exchange in exchanges]
    return StoredRow(
        id=identity.id,
        run=rollout.run,
        env=rollout.env,
        model=rollout.model,
        mode=rollout.mode,
        checkpoint=rollout.checkpoint,
        task=rollout.task,
        category=rollout.category,
        subcategory=rollout.subcategory,
        rollout=rollout.rollout,
        score=rollout.score,
        status=rollout.status,
        cause=diagnosis.cause,
        recovered=diagnosis.recovered,
        tool_calls=len(exchanges) if messages else None,
        latency_s=rollout.latency_s,
        cost_usd=rollout.cost_usd,
        input_tokens=rollout.input_tokens,
        output_tokens=rollout.output_tokens,
        started_at=rollout.started_at,
        error=rollout.error,
        source=identity.source,
        metadata=_within_nesting(encode(rollout.metadata), [rollout.metadata]),
        label_key=identity.label_key,
        file=placing.file,
        exported=rollout.identity is not None,
        run_from_file=placing.run_from_file,
        has_transcript=bool(messages),
        pass_at=rollout.pass_at,
        subject=diagnosis.subject,
        why=diagnosis.why,
        key_position=diagnosis.position,
        shape=diagnosis.shape,
        all_match=diagnosis.all_match,
        answer_key=diagnosis.answer_key,
        value_key=diagnosis.value_key,
        components=rollout.components,
        fields=diagnosis.fields,
        tools=[_Tool(exchange.call.name, exchange.is_error) for exchange in exchanges],
        labels=rollout.labels,
        details=_within_nesting(encode(details), [rollout.expected, rollout.answer]),
        outline=encode(outline),
        prompt_text=prompts,
        assistant_text=replies,
        reasoning_text=thoughts,
        call_text=calls,
        result_text=results,
        turns=outline.roles.count("assistant") if messages else None,
        chars=sum(map(len, said + thought + arguments)) if messages else None,
        question=_question(messages) if may_be_hash else None,
        own_key=identity.own_key,
        twin=identity.twin,
        stated=identity.stated,
        other_name=placing.other_name,
        asked=placing.asked,
        settings=placing.settings,
        quote=diagnosis.quote,
        likeness=diagnosis.likeness,
        in_prose=diagnosis.in_prose,
        markers=None if diagnosis.markers is None else int(diagnosis.markers),
        obstacle=diagnosis.obstacle,
        dispute=diagnosis.dispute,
        scorers_accept=diagnosis.scorers_accept,
        unseen=diagnosis.unseen,
        signals=diagnosis.signals,
        checksum=_checksum(rollout, prompts, results),
        judge_answers=encode(rollout.judge_answers) if rollout.judge_answers else None,
    )


def from_row(row: Row) -> Rollout:
    stored = dict(zip(WHOLE_ROLLOUT, row, strict=True))
    return Rollout(
        identity=Identity(*(stored[name] for name in Identity.__struct_fields__)),
        metadata=msgspec.json.decode(stored["metadata"]),
        components=msgspec.convert(stored["components"], list[Component]),
        labels=msgspec.convert(stored["labels"], tuple[Label, ...]),
        judge_answers=msgspec.json.decode(stored["judge_answers"] or "[]", type=tuple[Answer, ...]),
        messages=unpack_messages(stored["outline"], *(stored[name] for name in TEXT_COLUMNS)),
        **msgspec.structs.asdict(msgspec.json.decode(stored["details"], type=_Details)),
        **{name: stored[name] for name in _AS_STORED},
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
    for at, subagent in outline.subagents:
        messages[at].subagents += (subagent,)
    return messages


def _checksum(rollout: Rollout, prompts: str, results: str) -> int:
    """A checksum of the prompts, the tool results and what was expected.

    A judge's stored answers rest on it, so it is made from the same facts for ever.
    """
    wanted = [rollout.expected, *((check.name, check.expected) for check in rollout.checks)]
    return crc32(f"{prompts}{results}{encode(wanted)}".encode())


def _question(messages: list[Message]) -> str | None:
    first = next((message.content for message in messages if message.role == "user"), "")
    return first[:QUESTION_CHARACTERS] or None


def _packed(messages: list[Message], exchanges: list[Exchange]) -> tuple[_Outline, list[list[str]]]:
    """The outline, and the slots of each of `PARTS`."""
    empty = [""] * len(messages)
    prompts, replies, thoughts, calls, results = empty, empty[:], empty[:], empty[:], empty[:]
    outline = _Outline([message.role for message in messages], [], [])
    for at, message in enumerate(messages):
        thoughts[at] = message.reasoning
        if message.subagents:
            outline.subagents += tuple((at, subagent) for subagent in message.subagents)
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
    return outline, [prompts, replies, thoughts, calls, results]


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
