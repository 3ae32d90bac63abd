"""Giving and taking labels, in a way that can be undone."""

from collections.abc import Sequence

from msgspec import Struct

from ..queries.rollouts import labels_given
from ..store.store import Store
from .labels import LabelChange, LabelFile, change


class Relabelled(Struct):
    label: str
    rollouts: int
    undo: list[LabelChange]


def relabel(
    file: LabelFile,
    store: Store,
    ids: Sequence[str],
    label: str,
    note: str | None = None,
    *,
    remove: bool = False,
) -> Relabelled:
    """Returns once the change is on disk. Giving a label again with no note keeps the old note."""
    label = change("", label).label
    changes: list[LabelChange] = []
    undo: list[LabelChange] = []
    for key, before in labels_given(store, ids, label).items():
        if before:
            kept = before.note if note is None else note
            changes.append(change(key, before.label, kept, removed=remove))
            undo.append(change(key, before.label, before.note))
        elif not remove:
            changes.append(change(key, label, note))
            undo.append(change(key, label, removed=True))
    apply(file, store, changes)
    return Relabelled(label, len(changes), undo)


def apply(file: LabelFile, store: Store, changes: Sequence[LabelChange]) -> None:
    if changes:
        file.append(changes)
        file.load_into(store)
