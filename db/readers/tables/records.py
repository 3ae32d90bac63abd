"""From one record, a native row or anything like one, to a rollout."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec

from ...answer import Answer
from ...errors import UnreadableError
from ...jsontext import decode_or, encode
from ...native_rows import FORMAT, identity_in, labels_in_cells
from ...rollout import STATUSES, Check, Component, Label, Message, Rollout, Status
from ..messages import first_reading, is_reread, turns_in, with_first_reading
from ..subagents import with_subagents
from ..values import (
    as_dict,
    as_integer,
    as_name,
    as_number,
    as_text,
    as_time,
    category_in,
    content_name,
)
from .blame import place_blame
from .names import ABSENT, VERDICTS, at_path, claims, key_like
from .numbers import Numbers, OddValueError, is_blank, truth_of, verdict_of
from .scores import is_a_reason
from .table import RecordTable

NO_TASK = "no task"
NEWER = "written by a newer rollscope"

_NAMES = ("task", "env", "model", "mode", "run", "category", "subcategory")
_MEASURES = ("score", "latency_s", "cost_usd")
_PART_ROLES = {"prompt": "user", "system": "system", "completion": "assistant"}
_IDENTITY = ("id", "label_key", "source", "identity")
_EXPORT_ONLY = {
    "rollscope", *_IDENTITY, "cause", "recovered", "tool_calls", "why", "subject", "turns",
    "chars", "notes", "task_labels",
}  # fmt: skip
_QUIETLY_KEPT = {"limit", "checks", "labels", "rules", "pass_at", "trial_id", "metadata"}
_ENDINGS, _RAN_OUT = ("finish_reason", "stop_reason"), ("length", "max_tokens")
_WHOLE_AS_FLOAT = re.compile(r"(0|[1-9]\d*)\.0")
_OF_A_CALL = re.compile(r"^\W*(ok|success|succeeded|completed?|done|failure|error|time[d _]*out)$")
_WENT_WELL = ("ok", "success", "completed", "done")
_LONGEST_SHOWN = 40
_EARLIEST_EPOCH = 1e8
_EPOCH_MILLISECONDS = 1e11


class RowReader:
    """Turns the records of one table into rollouts."""

    def __init__(self, table: RecordTable, mapping: dict[str, str], *, task_is_set: bool) -> None:
        self._table = table
        self._mapping = mapping
        self._mapped = tuple(mapping)
        self._task_is_set = task_is_set
        self.odd: list[tuple[str, str]] = []
        """Our key and a sentence, for each value that could not be used. The caller empties it."""
        self.numbers = numbers = Numbers(self._measures, semicolons=table.delimiter == ";")
        self._readers: dict[str, Callable[[Any], Any]] = {
            **dict.fromkeys(_NAMES, _name),
            **dict.fromkeys(("checkpoint", "rollout"), numbers.whole),
            **dict.fromkeys(("input_tokens", "output_tokens"), numbers.whole),
            **dict.fromkeys(("latency_s", "cost_usd", "pass_at"), numbers.number),
            **dict.fromkeys(("limit", "rules", "trial_id"), _text),
            "score": numbers.score,
            "status": _status,
            "components": self._components,
            "messages": _messages,
            "started_at": _time,
            "error": lambda value: as_text(value) if value else None,
            "metadata": lambda value: _shaped(value, dict[str, Any]),
            "checks": lambda value: _shaped(value, list[Check]),
            "labels": lambda value: _shaped(value, tuple[Label, ...]),
            "judge_answers": lambda value: _shaped(value, tuple[Answer, ...]),
        }
        # Values of these types need no reading, and nearly all values are such.
        self._ready: dict[str, type] = {
            **dict.fromkeys(_NAMES, str),
            **dict.fromkeys(_MEASURES, float),
        }

    def __call__(self, record: dict[str, Any]) -> Rollout:
        is_export = "rollscope" in record and _is_export(record)
        values, extras, names = self._split(record)
        if (
            "score" in values
            and names["score"] != "score"
            and names["score"] in self._lesser_scores
        ):
            extras[names["score"]] = values.pop("score")
        if is_export:
            values = {ours: value for ours, value in values.items() if names[ours] != "id"}
            extras = {key: value for key, value in extras.items() if key not in _EXPORT_ONLY}
            if answers := extras.pop("judge_answers", None):
                values["judge_answers"], names["judge_answers"] = answers, "judge_answers"
            extras = {key: value for key, value in extras.items() if not key.startswith("ask.")}
            if self._table.delimiter and isinstance(labels := values.get("labels"), str):
                cells = (as_text(record.get(key)) or "" for key in ("notes", "task_labels"))
                values["labels"] = labels_in_cells(labels, *cells)
        else:
            if self._table.is_flat:
                self._read_cells(values)
            # Rollouts that share a trial id count once, so a mere number is not taken for one.
            if "trial_id" in values and (
                names.get("task") != "task" or as_number(values["trial_id"]) is not None
            ):
                extras["trial_id"] = values.pop("trial_id")
        fields: dict[str, Any] = {}
        readers, ready = self._readers, self._ready
        for ours, value in values.items():
            if type(value) is ready.get(ours) or ours not in readers:
                fields[ours] = value
                continue
            try:
                if (read := readers[ours](value)) is not None:
                    fields[ours] = read
            except OddValueError as error:
                extras[names[ours]] = value
                is_usual = ours == "status" and "score" in values and value in _WENT_WELL
                if ours in _QUIETLY_KEPT or is_usual:
                    continue
                if ours in (names[ours], "score", *self._mapped):
                    self._note_odd(ours, names[ours], value, error)
        if "prompt" in fields or "completion" in fields or "system" in fields:
            _join_transcript(fields, extras, names)
        if names.get("task") != "task" or "task" not in fields:
            fields["task"] = self._task(fields, names.get("task"))
        rollout = Rollout(**fields)
        rollout.states_run = rollout.run is not None
        if extras:
            rollout.metadata = extras | rollout.metadata
            if rollout.status is None and "score" not in self._mapping:
                rollout.status = _verdict_in(extras)
            if rollout.limit is None and any(extras.get(it) in _RAN_OUT for it in _ENDINGS):
                rollout.limit = "token"
        if is_export:
            parts = [as_text(record.get(key)) or "" for key in _IDENTITY]
            rollout.identity = identity_in(*parts) if all(parts[:2]) else None
        elif names.get("task") != "task":
            if rollout.category is None:
                rollout.category = category_in(rollout.metadata)
            place_blame(rollout)
        return rollout

    def names_in(self, record: dict[str, Any]) -> dict[str, str]:
        """Their name for each of our keys that a record has."""
        return self._split(record)[2]

    def _split(
        self, record: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
        """The values for our keys, the record's other values, and their name for each of ours."""
        values: dict[str, Any] = {}
        extras: dict[str, Any] = {}
        names: dict[str, str] = {}
        if self._mapping:
            for ours, path in self._mapping.items():
                if (value := at_path(record, path)) is not ABSENT:
                    names[ours] = path
                    if value is not None and value != "":
                        values[ours] = value
            taken = {key_like(record, path) for path in self._mapping.values()}
            record = {key: value for key, value in record.items() if key not in taken}
        claimed = claims(tuple(record), self._mapped)
        for key, value in record.items():
            if ours := claimed.get(key):
                names[ours] = key
                if value is not None and (value != "" or ours in ("expected", "answer")):
                    values[ours] = value
            elif value is not None or not self._table.is_flat:
                extras[key] = value
        return values, extras, names

    def _read_cells(self, values: dict[str, Any]) -> None:
        """Undo what a table does to values, where all may have become text."""
        for key in ("expected", "answer"):
            text = values.get(key)
            if isinstance(text, str) and text.startswith(("{", "[")):
                values[key] = decode_or(text, text)
        if self._table.delimiter:
            for key in values.keys() & _NAMES:
                values[key] = unicodedata.normalize("NFC", _name(values[key]).strip())
                if not values[key]:
                    del values[key]
            if whole := _WHOLE_AS_FLOAT.fullmatch(values.get("task", "")):
                values["task"] = whole[1]
            if is_blank(values.get("error")) or truth_of(values["error"]) is False:
                values.pop("error", None)

    def _task(self, fields: dict[str, Any], name: str | None) -> str:
        is_guess = "task" not in self._mapping and (name or "id").casefold() == "id"
        if "task" in fields and not (is_guess and self._names_tasks):
            return fields["task"]
        if self._task_is_set:
            return ""
        if name is None and is_guess and not self._names_tasks:
            messages = fields.get("messages", [])
            prompt = prompt_of(messages)
            first = (is_reread(messages) and prompt_of(first_reading(messages))) or prompt
            # An image, or a part that the first reading missed, may be all that tells two apart.
            if (expected := fields.get("expected")) is not None or prompt != first:
                fields["other_name"] = content_name([prompt, as_text(expected)])
            if first:
                return content_name(first)
        raise UnreadableError(NO_TASK)

    @cached_property
    def _names_tasks(self) -> bool:
        """Whether other records have a task, so that one without is at fault."""
        names = (self.names_in(record).get("task", "id") for record in self._table.sample)
        return any(name.casefold() != "id" for name in names)

    @cached_property
    def _lesser_scores(self) -> set[str]:
        """Keys that other records have beside their score, and so cannot stand in for one."""
        parts = (self._split(record) for record in self._table.sample)
        lesser = {key for _, extras, names in parts if "score" in names for key in extras}
        return lesser - set(self._mapping.values())

    def _measures(self) -> Iterator[Any]:
        for record in self._table.preview():
            yield from map(self._split(record)[0].get, _MEASURES)

    def _components(self, value: Any) -> list[Component]:
        if isinstance(value, str):
            value = decode_or(value)
        if isinstance(value, dict):
            key = next((k for k, it in value.items() if type(it) is str and is_a_reason(k)), None)
            value = [
                {"name": name, "explanation": value.get(key)}
                | (part if isinstance(part, dict) else {"score": part})
                for name, part in value.items()
                if name != key or len(value) == 1
            ]
        try:
            return msgspec.convert(value, list[Component])
        except msgspec.ValidationError:
            if not isinstance(value, list) or any("name" not in as_dict(part) for part in value):
                raise OddValueError("is not a list of named scores") from None
        return [self._loose_component(part) for part in value]

    def _loose_component(self, part: dict[str, Any]) -> Component:
        clauses = part.get("clauses") or []
        if not isinstance(clauses, list):
            clauses = _name(clauses).replace(",", " ").split()
        name, explanation = _name(part["name"]), as_text(part.get("explanation"))
        component = Component(name, None, tuple(map(_name, clauses)), explanation)
        try:
            component.score = self.numbers.score(part.get("score"))
        except OddValueError as error:
            component.explanation = " ".join(filter(None, (_name(part["score"]), explanation)))
            self.odd.append(("component", f"component {_shown(name)} has a score that {error}"))
        return component

    def _note_odd(self, ours: str, theirs: str, value: Any, error: OddValueError) -> None:
        outcome = "left unscored, with the value" if ours == "score" else "kept"
        self.odd.append((ours, f"{theirs} {_shown(value)} {error}; {outcome} in metadata"))


def prompt_of(messages: list[Message]) -> list[str]:
    """What the user said before the model first spoke."""
    said: list[str] = []
    for message in messages:
        if message.role == "assistant":
            break
        if message.role == "user":
            said.append(message.content)
    return said


def _is_export(record: dict[str, Any]) -> bool:
    version = as_integer(record["rollscope"])
    if version is not None and version > FORMAT:
        raise UnreadableError(f"{NEWER} (row format {version}; this one reads {FORMAT}); upgrade")
    return version == FORMAT


def _join_transcript(fields: dict[str, Any], extras: dict[str, Any], names: dict[str, str]) -> None:
    """Add a separate system prompt, prompt and completion, where the messages lack them."""
    given: list[Message] = fields.get("messages", [])
    parts = {ours: value for ours in _PART_ROLES if (value := fields.pop(ours, None)) is not None}
    messages, unused = _joined(given, parts, turns_in)
    if is_reread(messages):
        first, _ = _joined(first_reading(given), parts, lambda *it: first_reading(turns_in(*it)))
        messages = with_first_reading(messages, first)
    for ours in unused:
        extras[names[ours]] = parts[ours]
    fields["messages"] = messages


def _joined(
    given: list[Message], parts: dict[str, Any], read: Callable[[Any, str], list[Message]]
) -> tuple[list[Message], list[str]]:
    """The whole transcript, and the parts that it had no need of."""
    messages, unused = list(given), []
    roles = {message.role for message in messages}
    for ours, value in parts.items():
        role = _PART_ROLES[ours]
        if role != "assistant" and role not in roles:
            at = int(role == "user" and bool(messages) and messages[0].role == "system")
            messages[at:at] = read(value, role)
        elif role == "assistant" and (not messages or messages[-1].role != role):
            messages += read(value, role)
        else:
            unused.append(ours)
    return messages, unused


def _verdict_in(extras: dict[str, Any]) -> Status | None:
    for key, value in extras.items():
        if key.casefold() in VERDICTS and (truth := truth_of(value)) is not None:
            return "passed" if truth else "failed"
    return None


def _name(value: Any) -> str:
    return as_name(value) or ""


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise OddValueError("is not text")
    return value


def _status(value: Any) -> str | None:
    if value in STATUSES:
        return value
    if is_blank(value):
        return None
    word = _name(value).strip().casefold()
    # These may only say how the call went.
    if not _OF_A_CALL.search(word) and (truth := verdict_of(value)) is not None:
        return "passed" if truth else "failed"
    if word not in STATUSES:
        raise OddValueError(f"is none of {', '.join(STATUSES)}, so the score decides")
    return word


def _messages(value: Any) -> list[Message]:
    if isinstance(value, str) and value.startswith(("[{", "[]", "[\n")):
        value = decode_or(value)
        if value is None:
            raise OddValueError("is not valid JSON")
    return with_subagents(value)


def _time(value: Any) -> datetime | None:
    if is_blank(value):
        return None
    if (seconds := as_number(value)) is not None and not re.fullmatch(r"\d{8}", str(value)):
        if seconds < _EARLIEST_EPOCH:  # a spreadsheet's day count, or a stopwatch
            raise OddValueError("is not an ISO 8601 time")
        value = seconds / 1000 if seconds > _EPOCH_MILLISECONDS else seconds
    if (time := as_time(_name(value) if isinstance(value, int) else value)) is None:
        raise OddValueError("is not an ISO 8601 time")
    return time


def _shaped(value: Any, shape: Any) -> Any:
    try:
        return msgspec.convert(decode_or(value, value), shape)
    except msgspec.ValidationError:
        raise OddValueError("has another shape") from None


def _shown(value: Any) -> str:
    text = encode(value)
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"
