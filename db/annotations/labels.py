"""The user's verdicts. They cannot be worked out again, so they live apart from every cache.

The file is JSON Lines and is only ever appended to, so any number of writers can share it.
"""

import fcntl
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path

import msgspec
from msgspec import Struct
from platformdirs import user_data_path

from ..errors import RollscopeError
from ..findings import Problem
from ..jsontext import decode_or, encode, without_surrogates
from ..locations import Stamp, stamp_of
from ..readers.values import dig
from ..store.store import Store

FORMAT = 1
TASK_KEY = "task"
"""The key of a line that names a task. No rollout has it, so earlier versions pass it over."""
_RECENT = 9
_CHANGES = encode([dict.fromkeys(("key", "env", "task", "label", "note", "removed"), "VARCHAR")])
_OPENING = b'{"format":'


class Target(Struct, frozen=True):
    """What is labelled: a rollout by its key, or a task."""

    key: str
    env: str | None = None
    task: str | None = None


class LabelChange(Struct, omit_defaults=True):
    """One line of the file: a label given to a rollout or a task, or taken from it."""

    format: int
    key: str
    label: str
    note: str | None = None
    removed: bool = False
    at: datetime | None = None
    env: str | None = None
    task: str | None = None


class LabelFile:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or user_data_path("rollscope") / "labels.jsonl"
        self.problems: list[Problem] = []
        self.recent: list[str] = []
        """The labels last given, latest first."""
        self._stamp: Stamp = None

    @property
    def has_changed(self) -> bool:
        return stamp_of(self.path) != self._stamp

    def load_into(self, store: Store) -> None:
        """Fill the store's `label_data`: labels that exports carried, then this file's changes."""
        store.remembered("labels", lambda: self._load(store), of=(self.path, stamp_of(self.path)))

    def _load(self, store: Store) -> None:
        changes = self._read()
        latest = {(it.key, it.env, it.task, it.label): it for it in changes}
        given = (change.label for change in reversed(changes) if not change.removed)
        self.recent = list(dict.fromkeys(given))[:_RECENT]
        # An export that is hidden behind its original still brings its labels.
        carriers = " UNION ALL ".join(
            f"""SELECT label_key, env, task, unnest(labels, recursive := true)
                FROM ({store.select_from(table)} WHERE exported) WHERE len(labels) > 0"""
            for table in store.files.values() or ["rollout_data"]
        )
        if not (latest or store.rows(f"FROM ({carriers}) LIMIT 1")):
            store.rows("CREATE OR REPLACE TABLE label_data AS FROM label_data LIMIT 0")
            return
        store.rows(
            f"""CREATE OR REPLACE TABLE label_data AS
                WITH changed AS (SELECT unnest(from_json(?, '{_CHANGES}'), recursive := true)),
                carried AS (SELECT if(of_task, '{TASK_KEY}', label_key) AS key, label, note,
                                   if(of_task, env, NULL) AS env, if(of_task, task, NULL) AS task
                            FROM ({carriers})),
                given AS (SELECT key, env, task, label, note FROM changed WHERE removed IS NULL
                          UNION ALL SELECT key, env, task, label, max(note) FROM carried
                          WHERE to_json([key, env, task, label]) NOT IN (
                              SELECT to_json([key, env, task, label]) FROM changed) GROUP BY ALL)
                SELECT id, label, note, false AS of_task
                FROM rollout_data JOIN given ON key = label_key
                UNION ALL SELECT id, label, note, true FROM rollout_data AS it JOIN given
                ON key = '{TASK_KEY}' AND given.task = it.task
                   AND given.env IS NOT DISTINCT FROM it.env""",
            [encode(list(latest.values()))],
        )

    def append(self, changes: Iterable[LabelChange]) -> None:
        """Returns once the changes are on disk."""
        # The leading newline keeps a line that a crash left torn from spoiling ours.
        data = b"\n" + msgspec.json.Encoder().encode_lines(list(changes))
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with os.fdopen(descriptor, "ab", buffering=0) as stream:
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


def _append_whole(stream: FileIO, data: bytes) -> None:
    """On a full disk, what was written is taken back: a group is labelled whole or not at all."""
    fcntl.flock(stream, fcntl.LOCK_EX)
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


def change(
    target: Target, label: str, note: str | None = None, *, removed: bool = False
) -> LabelChange:
    label = without_surrogates(label).strip()
    if not label:
        raise RollscopeError("a label cannot be empty")
    now = datetime.now(UTC).replace(microsecond=0)
    note = without_surrogates(note) if note else None
    return LabelChange(FORMAT, target.key, label, note, removed, now, target.env, target.task)
