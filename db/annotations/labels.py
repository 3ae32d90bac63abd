"""The user's verdicts. They cannot be worked out again, so they live apart from every cache.

The file is JSON Lines and is only ever appended to, so any number of writers can share it.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from platformdirs import user_data_path

from ..atomic import held
from ..errors import RollscopeError
from ..findings import Problem
from ..jsontext import decode_or, encode, without_surrogates
from ..locations import Stamp, stamp_of
from ..readers.values import dig
from ..store.identity import HOME, STATES_RUN, TRIAL
from ..store.store import Store
from .targets import CANDIDATES, Candidate, Candidates, Whereabouts

FORMAT = 1
TASK_KEY = "task"
"""The key of a line that names a task. No rollout has it, so earlier versions pass it over."""
_RECENT = 9
_NEVER = datetime.min.replace(tzinfo=UTC)
_OPENING = b'{"format":'


class LabelChange(Struct, omit_defaults=True, gc=False):
    """One line of the file: a label given to a rollout or a task, or taken from it."""

    format: int
    key: str
    label: str
    note: str | None = None
    removed: bool = False
    at: datetime | None = None
    env: str | None = None
    task: str | None = None
    own_key: str | None = None
    where: Whereabouts | None = None


class LabelFile:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or user_data_path("rollscope") / "labels.jsonl"
        self.problems: list[Problem] = []
        self.recent: list[str] = []
        """The labels last given, latest first."""
        self._stamp: Stamp = None
        self._latest: dict[str, datetime] = {}
        """When each label was last changed."""

    @property
    def has_changed(self) -> bool:
        return stamp_of(self.path) != self._stamp

    def load_into(self, store: Store) -> None:
        """Fill the store's `label_data`: labels that exports carried, then this file's changes."""
        store.remembered("labels", lambda: self._load(store), of=(self.path, stamp_of(self.path)))

    def _load(self, store: Store) -> None:
        changes = _in_order_of_time(self._read())
        self._latest = {change.label: change.at or _NEVER for change in changes}
        given = (change.label for change in reversed(changes) if not change.removed)
        self.recent = list(dict.fromkeys(given))[:_RECENT]
        changes = [*_carried(store), *changes]
        of_tasks = {(it.env, it.task, it.label): it for it in changes if it.key == TASK_KEY}
        of_rollouts: dict[tuple[str, str], LabelChange] = {}
        changes = [change for change in changes if change.key != TASK_KEY]
        found = candidates(store, [(it.key, it.own_key) for it in changes])
        for change in changes:
            for rollout in found.meant_by(change.key, change.own_key, change.where):
                of_rollouts[rollout.id, change.label] = change
        own = [(*named, it.note) for named, it in of_rollouts.items() if not it.removed]
        tasks = [(*named, it.note) for named, it in of_tasks.items() if not it.removed]
        rows = "(SELECT unnest({}::JSON::VARCHAR[][]) AS given)"
        sql = f"""SELECT given[1] AS id, given[2] AS label, given[3] AS note, false AS of_task
                  FROM {rows.format("$own")}"""
        values = {"own": encode(own)}
        if tasks:
            # A task's other name is the one that it has where its first stands for two questions.
            sql += f""" UNION ALL SELECT DISTINCT ON (id, given[3]) id, given[3], given[4], true
                FROM (SELECT id, env, unnest([task, other_name]) AS name FROM rollout_data)
                JOIN {rows.format("$tasks")}
                ON name = given[2] AND env IS NOT DISTINCT FROM given[1]"""
            values["tasks"] = encode(tasks)
        store.rows(f"CREATE OR REPLACE TABLE label_data AS {sql}", values)

    def append(self, changes: Iterable[LabelChange]) -> None:
        """Returns once the changes are on disk."""
        # The later change wins, so ours must not seem earlier than one from a clock that is ahead.
        now = datetime.now(UTC).replace(microsecond=0)
        changes = [replace(it, at=max(now, self._latest.get(it.label, now))) for it in changes]
        # The leading newline keeps a line that a crash left torn from spoiling ours.
        data = b"\n" + msgspec.json.Encoder().encode_lines(changes)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with held(self.path) as stream:
                _append_whole(stream, data)
        except OSError as error:
            raise RollscopeError(f"not saved: cannot write {self.path}: {error.strerror}") from None

    def _read(self) -> list[LabelChange]:
        self._stamp = stamp_of(self.path)
        try:
            lines = self.path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
        except FileNotFoundError:
            return []
        except OSError as error:
            raise RollscopeError(f"cannot read labels at {self.path}: {error.strerror}") from None
        decoder = msgspec.json.Decoder(LabelChange)
        changes: list[LabelChange] = []
        problems: list[Problem] = []
        odd: list[bytes] = []
        for number, line in enumerate(lines, 1):
            try:
                changes += [decoder.decode(line)] if line.strip() else []
            except (ValueError, RecursionError) as error:
                file = without_surrogates(str(self.path))
                problems.append(Problem(file, f"not a label ({error})", str(number)))
                odd.append(line)
        if any(change.format > FORMAT for change in changes) or any(map(_is_newer, odd)):
            raise RollscopeError(f"{self.path}: labels written by a newer rollscope; upgrade")
        if not changes and not all(map(_could_be_torn, odd)):
            raise RollscopeError(f"{self.path}: not a file of labels")
        self.problems = problems
        return changes


def candidates(store: Store, keys: Sequence[tuple[str, str | None]]) -> Candidates:
    """The open rollouts with any of these label keys or own keys."""
    if not keys:
        return Candidates(())
    rows = store.rows(
        f"""{CANDIDATES} WHERE label_key IN (SELECT unnest(?::JSON::VARCHAR[]))
                            OR own_key IN (SELECT unnest(?::JSON::VARCHAR[]))""",
        [encode(list(set(each) - {None})) for each in zip(*keys, strict=True)],
    )
    return Candidates(Candidate(*row) for row in rows)


def _in_order_of_time(changes: list[LabelChange]) -> list[LabelChange]:
    """Files may have been joined. A line with no time is as late as any before it."""
    latest = _NEVER
    for change in changes:
        at = change.at or latest
        change.at = at if at.tzinfo else at.replace(tzinfo=UTC)
        latest = max(latest, change.at)
    return sorted(changes, key=lambda change: change.at or _NEVER)


def _carried(store: Store) -> Iterator[LabelChange]:
    """The labels of exports. One that is hidden behind its original still brings them."""
    carriers = " UNION ALL ".join(
        f"""SELECT label_key, own_key, {HOME}, run, {STATES_RUN}, twin, env, task,
                   unnest(labels, recursive := true)
            FROM ({store.select_from(table)} WHERE exported) WHERE len(labels) > 0"""
        for table in store.files.values() or ["rollout_data"]
    )
    for key, own_key, file, run, states_run, twin, env, task, label, note, of_task in store.rows(
        carriers
    ):
        if of_task:
            yield LabelChange(FORMAT, TASK_KEY, label, note, env=env, task=task)
        else:
            where = None
            if own_key and own_key.startswith(TRIAL):
                where = Whereabouts(twin=twin)
            elif own_key:
                where = Whereabouts(file, run, states_run, alone=True, twin=twin)
            yield LabelChange(FORMAT, key, label, note, own_key=own_key, where=where)


def _append_whole(stream: FileIO, data: bytes) -> None:
    """On a full disk, what was written is taken back: a group is labelled whole or not at all."""
    size = stream.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[stream.write(data) :]
        os.fsync(stream.fileno())
    except OSError:
        stream.truncate(size)
        raise


def _could_be_torn(line: bytes) -> bool:
    line = line.strip(b"\0\r ")
    return line[: len(_OPENING)] == _OPENING[: len(line)]


def _is_newer(line: bytes) -> bool:
    version = dig(decode_or(line.decode(errors="replace")), "format")
    return isinstance(version, int) and version > FORMAT
