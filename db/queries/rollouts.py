"""Single rollouts: for task pages, lists and queues."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from ..answer import Answer
from ..diagnosis.result import Cause, Field, Shape, Signal
from ..filters.conditions import IS_NEW
from ..rollout import FAILING, Component, Label, Message, Rollout, Status
from ..store.rows import WHOLE_ROLLOUT, Row, from_row, unpack_messages
from ..store.schema import COLUMNS, TEXT_COLUMNS
from ..store.store import Store
from ..store.terms import CELL, REPEATS_KEY
from ..store.texts import in_two
from .answers import answers_on
from .selection import Query, Selection, Slice, known_column, natural_order
from .tasks import questions_of

_TRANSCRIPT = ("outline", *TEXT_COLUMNS)


class Summary(Struct):
    """All that is known of a rollout, short of its transcript."""

    id: str
    label_key: str
    run: str
    env: str | None
    model: str | None
    mode: str | None
    checkpoint: int | None
    task: str
    category: str | None
    subcategory: str | None
    rollout: int
    score: float | None
    status: Status
    cause: Cause | None
    subject: str | None
    why: str | None
    recovered: bool
    key_position: int | None
    quote: str | None
    signals: list[Signal]
    shape: Shape
    tool_calls: int | None
    latency_s: float | None
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    started_at: datetime | None
    error: str | None
    source: str
    components: list[Component]
    fields: list[Field]
    metadata: dict[str, Any]
    labels: list[Label]
    is_new: bool
    values: dict[str, Any]
    """The values of the columns that were asked for."""
    matches: bool = True
    """Whether it matches the filter."""
    question: str | None = None
    """How the question starts, where the task's name is only a hash."""
    answers: list[Answer] = []
    """The judge's answers: the latest question's first, but any no last."""

    @property
    def is_failing(self) -> bool:
        return self.status in FAILING

    def lead_with(self, names: Sequence[str]) -> None:
        """Put first the answers to these questions."""
        self.answers = sorted(self.answers, key=lambda it: it.name not in names)

    @property
    def cell(self) -> Slice:
        """The slice that holds it and its repeats."""
        return tuple((name, getattr(self, name)) for name in CELL)


def cell_of(store: Store, id: str) -> Slice:
    """The slice that holds a rollout and its repeats; empty if there is no such rollout."""
    found = store.rows(f"SELECT {', '.join(CELL)} FROM rollout_data WHERE id = ? LIMIT 1", [id])
    return tuple(zip(CELL, found[0], strict=True)) if found else ()


def cell_rollouts(store: Store, selection: Selection) -> list[Summary]:
    """Every rollout of the selection's slice, whether it matches the filter or not."""
    query = Query(store)
    found = _summaries(query, query.where(Selection(slice=selection.slice)))
    if selection.filter:
        matching = {id for (id,) in query.rows(f"SELECT id {query.source(selection)}")}
        for summary in found:
            summary.matches = summary.id in matching
    return _in_order(found)


def cells_around(store: Store, selection: Selection, ids: Sequence[str]) -> list[list[Summary]]:
    """The selected rollouts of each cell that holds one of these."""
    query, cells = Query(store), defaultdict[Slice, list[Summary]](list)
    keys = f"SELECT {REPEATS_KEY} FROM rollout_data WHERE {query.among('id', ids)}"
    for it in _summaries(query, f"{query.where(selection)} AND {REPEATS_KEY} IN ({keys})"):
        cells[it.cell].append(it)
    return [_in_order(cell) for cell in cells.values()]


def summaries(store: Store, ids: Sequence[str], names: Sequence[str] = ()) -> list[Summary]:
    """The summaries of these rollouts, in order. One that has since gone is left out."""
    if not ids:
        return []
    query = Query(store)
    wanted = (
        query.with_ids(ids)
        if any(known_column(it).reads_text for it in names)
        else query.among("id", ids)
    )
    by_id = {it.id: it for it in _summaries(query, wanted, names)}
    return [by_id[id] for id in ids if id in by_id]


def transcript(store: Store, id: str) -> list[Message]:
    def read() -> list[Row]:
        query = Query(store)
        return [*query.with_texts([], _TRANSCRIPT, f"id = {query.bind(id)}", is_few=True)]

    found = store.remembered("transcript", read, of=id)
    return unpack_messages(*found[0]) if found else []


def transcripts(store: Store, ids: Sequence[str]) -> dict[str, list[Message]]:
    query = Query(store)
    rows = query.with_texts(["id"], _TRANSCRIPT, query.with_ids(ids))
    return {id: unpack_messages(*texts) for id, *texts in rows}


def whole_rollout(store: Store, id: str) -> Rollout | None:
    query = Query(store)
    found = query.with_texts(*in_two(WHOLE_ROLLOUT), f"id = {query.bind(id)}", is_few=True)
    return next(map(from_row, found), None)


def cells_of(store: Store, selection: Selection) -> list[Slice]:
    query = Query(store)
    rows = query.rows(f"SELECT DISTINCT {', '.join(CELL)} {query.source(selection)}")
    return [tuple(zip(CELL, row, strict=True)) for row in sorted(rows, key=natural_order)]


def _in_order(rollouts: list[Summary]) -> list[Summary]:
    return sorted(
        rollouts,
        key=lambda it: natural_order((it.model, it.mode, it.checkpoint, it.run, it.rollout)),
    )


def _summaries(query: Query, where: str, names: Sequence[str] = ()) -> list[Summary]:
    stored = [name for name in Summary.__struct_fields__ if name in COLUMNS and name != "question"]
    is_new = IS_NEW if query.store.marks_new else "false"
    own = {name: name for name in stored} | {"labels": "given", "is_new": is_new}
    apart = [
        known_column(it) for it in names if known_column(it).reads_text and query.store.light_tables
    ]
    columns = [it for it in map(known_column, names) if it not in apart]
    selected = [*own.values(), *(column.as_listed(query.bind) for column in columns)]
    found: list[Summary] = []
    joins = query.joins([known_column("label"), *columns])
    for row in query.rows(f"SELECT {', '.join(selected)} FROM rollout_data {joins} WHERE {where}"):
        each = iter(row)
        fields = {name: next(each) for name in own}
        fields["values"] = {column.name: column.from_listed(next(each)) for column in columns}
        found.append(_summary(fields))
    if apart:
        texts = [it.as_listed(query.bind) for it in apart]
        read = {id: rest for id, *rest in query.with_texts(["id"], texts, where, is_few=True)}
        for summary in found:
            summary.values |= dict(zip((it.name for it in apart), read[summary.id], strict=True))
    questions = questions_of(query.store, (it.task for it in found))
    answers = answers_on(query.store, [it.id for it in found])
    for summary in found:
        summary.question = questions.get(summary.task)
        summary.answers = answers.get(summary.id, [])
    return found


def _summary(found: dict[str, Any]) -> Summary:
    found["components"] = msgspec.convert(found["components"], list[Component])
    found["fields"] = msgspec.convert(found["fields"], list[Field])
    found["signals"] = msgspec.convert(found["signals"] or [], list[Signal])
    found["metadata"] = msgspec.json.decode(found["metadata"])
    found["labels"] = msgspec.convert(found["labels"] or [], list[Label])
    return Summary(**found)
