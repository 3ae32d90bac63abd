"""The user's verdicts. They cannot be worked out again, so they live apart from every cache."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..jsontext import encode
from ..locations import stamp_of
from ..store.identity import HOME, STATES_RUN, TRIAL
from ..store.rows import Row
from ..store.store import Store
from .appended import AppendedFile
from .label_targets import CANDIDATES, Candidate, Candidates, Whereabouts

FORMAT = 1
TASK_KEY = "task"
"""The key of a line that names a task. No rollout has it, so earlier versions pass it over."""
_RECENT = 9
_NEVER = datetime.min.replace(tzinfo=UTC)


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


class LabelFile(AppendedFile[LabelChange]):
    FORMAT, ONE, MANY = FORMAT, "a label", "labels"

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path, LabelChange)
        self.recent: list[str] = []
        """The labels last given, latest first."""
        self._latest: dict[str, datetime] = {}
        """When each label was last changed."""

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
        own = [(*named, it.note, False) for named, it in of_rollouts.items() if not it.removed]
        tasks = [(*named, it.note) for named, it in of_tasks.items() if not it.removed]
        store.set_side_table("label_data", own + _on_rollouts(store, tasks))

    def append(self, lines: Sequence[LabelChange]) -> None:
        # The later change wins, so ours must not seem earlier than one from a clock that is ahead.
        now = datetime.now(UTC).replace(microsecond=0)
        super().append([replace(it, at=max(now, self._latest.get(it.label, now))) for it in lines])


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


def _on_rollouts(store: Store, tasks: Sequence[Row]) -> list[Row]:
    """The rows of `label_data` for labels on tasks, each given as env, task, label and note."""
    # A task's other name is the one that it has where its first stands for two questions.
    sql = """SELECT DISTINCT ON (id, given[3]) id, given[3], given[4], true
             FROM (SELECT id, env, unnest([task, other_name]) AS name FROM rollout_data)
             JOIN (SELECT unnest(?::JSON::VARCHAR[][]) AS given)
             ON name = given[2] AND env IS NOT DISTINCT FROM given[1]"""
    return store.rows(sql, [encode(tasks)]) if tasks else []


def _in_order_of_time(changes: list[LabelChange]) -> list[LabelChange]:
    """The changes by time, as files may have been joined. One with no time follows all above it."""
    latest = _NEVER
    for change in changes:
        at = change.at or latest
        change.at = at if at.tzinfo else at.replace(tzinfo=UTC)
        latest = max(latest, change.at)
    return sorted(changes, key=lambda change: change.at or _NEVER)


def _carried(store: Store) -> Iterator[LabelChange]:
    """The labels stored in open exports, even in one that is hidden behind its original."""
    carriers = " UNION ALL ".join(
        f"""SELECT label_key, own_key, {HOME}, run, {STATES_RUN}, twin, env, task,
                   unnest(labels, recursive := true)
            FROM ({store.select_from(table)} WHERE exported) WHERE len(labels) > 0"""
        for table in store.files.values() or ["rollout_data"]
    )
    rows = store.remembered("carried labels", lambda: store.rows(carriers))
    for key, own_key, file, run, states_run, twin, env, task, label, note, of_task in rows:
        if of_task:
            yield LabelChange(FORMAT, TASK_KEY, label, note, env=env, task=task)
        else:
            where = None
            if own_key and own_key.startswith(TRIAL):
                where = Whereabouts(twin=twin)
            elif own_key:
                where = Whereabouts(file, run, states_run, alone=True, twin=twin)
            yield LabelChange(FORMAT, key, label, note, own_key=own_key, where=where)
