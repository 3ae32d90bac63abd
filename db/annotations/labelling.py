"""Giving and taking labels, in a way that can be undone."""

from collections.abc import Sequence

from msgspec import Struct

from ..jsontext import encode
from ..store.store import Store
from .labels import TASK_KEY, LabelChange, LabelFile, Target, change

_CHOSEN = "id IN (SELECT unnest($ids::JSON::VARCHAR[]))"


class Relabelled(Struct):
    label: str
    rollouts: int
    undo: list[LabelChange]
    """One for each rollout or task that changed."""
    kept: int = 0
    """Of a label that was taken away: the rollouts that still have it in the other way."""


def relabel(
    file: LabelFile,
    store: Store,
    ids: Sequence[str],
    label: str,
    note: str | None = None,
    *,
    remove: bool = False,
    of_tasks: bool = False,
) -> Relabelled:
    """Label these rollouts, or their tasks, and return once the change is on disk.

    Giving a label again with no note keeps the old note.
    """
    label = change(Target(""), label).label
    given = {"ids": encode(ids), "label": label}
    targets = f"'{TASK_KEY}', env, task" if of_tasks else "label_key, NULL, NULL"
    changes: list[LabelChange] = []
    undo: list[LabelChange] = []
    for key, env, task, before, old_note in store.rows(
        f"""SELECT DISTINCT {targets}, label, note FROM rollout_data
            LEFT JOIN (FROM label_data WHERE lower(label) = lower($label) AND of_task = {of_tasks})
            USING (id) WHERE {_CHOSEN} ORDER BY ALL""",
        given,
    ):
        target = Target(key, env, task)
        if before:
            kept = old_note if note is None else note
            changes.append(change(target, before, kept, removed=remove))
            undo.append(change(target, before, old_note))
        elif not remove:
            changes.append(change(target, label, note))
            undo.append(change(target, label, removed=True))
    apply(file, store, changes)
    done = Relabelled(label, _rollouts_of(store, changes) if of_tasks else len(changes), undo)
    if remove:
        sql = f"SELECT count(*) FROM label_data WHERE lower(label) = lower($label) AND {_CHOSEN}"
        [(done.kept,)] = store.rows(sql, given)
    return done


def apply(file: LabelFile, store: Store, changes: Sequence[LabelChange]) -> None:
    if changes:
        file.append(changes)
        file.load_into(store)


def _rollouts_of(store: Store, tasks: Sequence[LabelChange]) -> int:
    [(count,)] = store.rows(
        """SELECT count(*) FROM rollout_data
           WHERE to_json([env, task]) IN (SELECT to_json(unnest(?::JSON::VARCHAR[][])))""",
        [encode([(it.env, it.task) for it in tasks])],
    )
    return count
