"""What could not be read or shown, in words."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from ...db.file_notes import FileNotes, Problem
from ...db.filters.syntax import Filter
from ...db.ingest.secrets import REMOVED
from ...db.store.store import Store
from .figures import counted
from .text import one_line

_NAMED = 3
_LONGEST_NAME = 255


def warnings_of(file_notes: FileNotes, store: Store, others: Sequence[Problem]) -> list[str]:
    warnings: list[str] = []
    if unknown := file_notes.unknown:
        listed = _first_few([PurePath(it.file).name for it in unknown])
        warnings.append(f"passed over {counted(len(unknown), 'file')} of no known format: {listed}")
    if store.repeated_ids:
        warnings.append(f"{counted(store.repeated_ids, 'rollout')} met twice, and counted once")
    return warnings + store.remarks + [str(it) for it in (*file_notes.problems, *others)]


def filter_warnings(filter: Filter, unknown_tasks: Mapping[str, Sequence[str]]) -> list[str]:
    """Warnings about a filter that may not select what was meant."""
    warnings = [
        f"{term}: no task found for {counted(len(names), 'name')}: {_first_few(names)}"
        for term, names in unknown_tasks.items()
    ]
    if words := filter.connectives:
        warnings.append(
            f"the filter searches transcripts for the text {words[0]}; write a space for AND, "
            "model=a,b for OR and -model=a for NOT"
        )
    return warnings


def masked_keys(count: int) -> str:
    like = "looks like a key is" if count == 1 else "look like keys are"
    return f"{counted(count, 'string')} that {like} masked as {REMOVED}."


def _first_few(names: Sequence[str]) -> str:
    few = [one_line(name, _LONGEST_NAME) for name in names[:_NAMED]]
    return ", ".join([*few, "…"] if len(names) > _NAMED else few)
