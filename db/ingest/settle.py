"""From a rollout as read to a rollout as stored: its number, identity, status and cause."""

from collections.abc import Callable, Iterable
from functools import cached_property
from hashlib import blake2b
from typing import Any

from ..diagnosis.causes import diagnose
from ..errors import RollscopeError
from ..jsontext import encode
from ..readers.source import Source
from ..readers.values import as_integer
from ..rollout import Identity, Rollout
from ..store.rows import Row, to_row
from ..store.schema import StoredRow
from ..transcript import pair_calls

DEFAULT_PASS_AT = 1.0
SETTABLE = ("env", "model", "mode", "run", "category", "subcategory", "checkpoint", "task")
REPEATS_KEY = ("run", "env", "model", "mode", "checkpoint", "task")
# Weighted sums such as 0.7 + 0.2 + 0.1 fall just short of the 1 that they stand for.
_ROUNDING = 1e-9


def typed_overrides(overrides: Iterable[tuple[str, str]]) -> list[tuple[str, Any]]:
    typed: list[tuple[str, Any]] = []
    for name, text in overrides:
        value = as_integer(text) if name == "checkpoint" else text
        if name not in SETTABLE:
            raise RollscopeError(f"--set cannot set {name!r}; it takes {', '.join(SETTABLE)}")
        if value is None or value == "":
            raise RollscopeError(f"--set {name} needs a value, and checkpoint a whole number")
        typed.append((name, value))
    return typed


class Settler:
    """Settles the rollouts of one source, in their order."""

    def __init__(self, source: Source, earlier_repeats: Callable[[], Iterable[Row]]) -> None:
        self._source = source
        self._overrides = typed_overrides(source.scan.options.overrides)
        self._earlier_repeats = earlier_repeats
        self._last_place = ""
        self._within_place = 0

    def row_for(self, rollout: Rollout) -> StoredRow:
        source = self._source
        # A label must stay when --set renames a model, so its key takes the names as written.
        own_names = [
            None if name in rollout.from_path else getattr(rollout, name)
            for name in ("env", "model", "mode", "checkpoint", "task")
        ]
        for name, value in self._overrides:
            setattr(rollout, name, value)
        run_from_file = rollout.run is None
        if run_from_file:
            rollout.run = source.run
        if rollout.rollout is None:
            rollout.rollout = self._next_repeat(rollout)
        settle_status(rollout, source.scan.options.pass_at)
        identity = rollout.identity or self._identify(rollout, own_names)
        exchanges = pair_calls(rollout.messages)
        diagnosis = diagnose(rollout, exchanges)
        return to_row(rollout, identity, exchanges, diagnosis, source.file, run_from_file)

    @cached_property
    def _repeats(self) -> dict[int, int]:
        return {hash(row[:-1]): row[-1] for row in self._earlier_repeats()}

    def _next_repeat(self, rollout: Rollout) -> int:
        key = hash(tuple([getattr(rollout, name) for name in REPEATS_KEY]))
        self._repeats[key] = number = self._repeats.get(key, 0) + 1
        return number

    def _identify(self, rollout: Rollout, own_names: list[Any]) -> Identity:
        self._within_place = self._within_place + 1 if rollout.place == self._last_place else 0
        self._last_place = rollout.place
        file = self._source.file
        source = f"{file}:{rollout.place}" if rollout.place else file
        if rollout.trial_id:
            label_key = _digest(encode([rollout.trial_id, own_names[-1], rollout.rollout]))
            origin = None
        else:
            facts = encode([own_names, rollout.rollout, rollout.started_at])
            label_key = _digest(facts + _own_text(rollout))
            origin = [source, self._within_place]
        names = [rollout.env, rollout.model, rollout.mode, rollout.checkpoint, rollout.task]
        return Identity(_digest(encode([label_key, origin, names])), label_key, source)


def settle_status(rollout: Rollout, pass_at: float | None) -> None:
    status, score = rollout.status, rollout.score
    if score is None:
        if status in (None, "unscored"):
            rollout.status = "error" if rollout.error else "unscored"
    elif status in (None, "error", "unscored") or (pass_at is not None and status != "malformed"):
        rollout.pass_at = threshold = DEFAULT_PASS_AT if pass_at is None else pass_at
        rollout.status = "passed" if score >= threshold - _ROUNDING else "failed"


def _own_text(rollout: Rollout) -> str:
    """What the model itself produced; failing that, what tells this attempt from another."""
    text = "".join([message.own_text for message in rollout.messages])
    return text or encode([rollout.answer, rollout.latency_s, rollout.error])


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()
