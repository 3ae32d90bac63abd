"""Giving and taking labels, in a way that can be undone."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..errors import RollscopeError
from ..jsontext import encode, without_surrogates
from ..store.store import Store
from .label_targets import CANDIDATES, Candidate
from .labels import FORMAT, TASK_KEY, LabelChange, LabelFile, candidates

_CHOSEN = "id IN (SELECT unnest($ids::JSON::VARCHAR[]))"


class Relabelled(Struct):
    label: str
    rollouts: int
    undo: list[LabelChange]
    """The changes that reverse it, one for each rollout or task."""
    kept: int = 0
    """After a removal, how many rollouts still have the label, by their task or on their own."""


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
    label = without_surrogates(label).strip()
    if not label:
        raise RollscopeError("a label cannot be empty")
    note = None if note is None else without_surrogates(note)
    given = {"ids": encode(ids), "label": label}
    held = {
        id: (spelled, old_note)
        for id, spelled, old_note in store.rows(
            f"""SELECT id, label, note FROM label_data
                WHERE lower(label) = lower($label) AND of_task = {of_tasks} AND {_CHOSEN}""",
            given,
        )
    }
    changes: list[LabelChange] = []
    undo: list[LabelChange] = []
    for id, line in (_tasks if of_tasks else _rollouts)(store, list(held) if remove else ids):
        spelled, old_note = held.get(id, (label, None))
        kept = old_note if note is None else note or None
        changes.append(replace(line, label=spelled, note=kept, removed=remove))
        undo.append(replace(line, label=spelled, note=old_note, removed=id not in held))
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


def _rollouts(store: Store, ids: Sequence[str]) -> Iterator[tuple[str, LabelChange]]:
    """Each rollout's id, and a line that points at it."""
    rows = store.rows(f"{CANDIDATES} WHERE {_CHOSEN}", {"ids": encode(ids)})
    chosen, meant = [Candidate(*row) for row in rows], set(ids)
    alike = candidates(store, [(it.label_key, it.own_key) for it in chosen])
    for it in chosen:
        where = alike.whereabouts(it, meant)
        yield it.id, LabelChange(FORMAT, it.label_key, "", own_key=it.own_key, where=where)


def _tasks(store: Store, ids: Sequence[str]) -> Iterator[tuple[str, LabelChange]]:
    """For each task of these rollouts, the id of one, and a line that points at the task."""
    sql = f"SELECT env, task, min(id) FROM rollout_data WHERE {_CHOSEN} GROUP BY ALL ORDER BY ALL"
    for env, task, id in store.rows(sql, {"ids": encode(ids)}):
        yield id, LabelChange(FORMAT, TASK_KEY, "", env=env, task=task)


def _rollouts_of(store: Store, tasks: Sequence[LabelChange]) -> int:
    [(count,)] = store.rows(
        """SELECT count(*) FROM rollout_data
           WHERE to_json([env, task]) IN (SELECT to_json(unnest(?::JSON::VARCHAR[][])))""",
        [encode([(it.env, it.task) for it in tasks])],
    )
    return count
