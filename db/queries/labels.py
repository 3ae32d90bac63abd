"""The user's labels and notes, counted."""

from msgspec import Struct

from ..store.store import Store
from .selection import Query, Selection, natural_key


class Note(Struct):
    label: str
    text: str
    ids: list[str]


class LabelCount(Struct):
    label: str
    rollouts: int
    failing: int
    through_tasks: int
    """Those that have it only because their task does."""
    notes: list[Note]
    """The notes given with it, the commonest first."""


def label_counts(store: Store, selection: Selection) -> list[LabelCount]:
    """Each label's counts and notes, the commonest label first."""
    if not store.has_rows_in("label_data"):
        return []
    query = Query(store)
    given = f"FROM label_data JOIN (SELECT id, cause {query.source(selection)}) USING (id)"
    rows = query.rows(
        f"""SELECT label, count(*), count(cause), count(*) FILTER (of_task)
            FROM (SELECT label, id, cause, bool_and(of_task) AS of_task {given} GROUP BY ALL)
            GROUP BY 1"""
    )
    rows.sort(key=lambda row: (-row[1], natural_key(row[0])))
    found = {row[0]: LabelCount(*row, notes=[]) for row in rows}
    for row in query.rows(
        f"""SELECT label, note, list(DISTINCT id) AS ids {given} WHERE note <> ''
            GROUP BY ALL ORDER BY len(ids) DESC, note"""
    ):
        found[row[0]].notes.append(Note(*row))
    return list(found.values())
