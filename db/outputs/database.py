"""`import`: adding rollouts to a database that the user keeps."""

import os
from pathlib import Path

import msgspec

from ..annotations.labels import LabelFile
from ..atomic import put_in_place, scratch_beside
from ..engine import Connection, connect
from ..errors import RollscopeError
from ..file_notes import FileNotes
from ..filters.conditions import looks_at_others
from ..filters.syntax import Filter, FilterError, Term
from ..ingest.intake import WAITING, OnProgress, Pace
from ..ingest.manifest import Segment
from ..ingest.segments import new_segment
from ..ingest.update import Update
from ..ingest.upgrade import copy_as_current
from ..locations import stored_name
from ..queries.catalog import check_names
from ..queries.selection import Query, Selection
from ..results import Results
from ..store.attach import About, attach, check_values, checked, is_ours
from ..store.store import Store
from ..store.texts import copy_texts, joined_to_texts
from ..store.writer import editing, finish, with_enough_memory
from .joining import join_segments
from .merging import Imported, Merged, merge

_ONE_SEGMENT = 1 << 40
_SIFTED_ROWS = 16_384


def import_into(db: Path, results: Results, filter: Filter, on_progress: OnProgress) -> Merged:
    """Read the results straight into the next version of `db`, with no copy left in the cache."""
    db = Path(os.path.realpath(db))
    with scratch_beside(db, lambda: on_progress(WAITING)) as scratch:
        about = _about(db) if db.exists() and db.stat().st_size else None
        old = about and about.file_notes
        sift = _Sieve(scratch, filter, results.labels) if _is_local(filter) else None
        most_rows, pace = _SIFTED_ROWS if sift else _ONE_SEGMENT, Pace(results.crew)
        update = Update(scratch, results.request, on_progress, pace, most_rows=most_rows, sift=sift)
        manifest = with_enough_memory(update.run)()
        results.folder = scratch
        results.reload(results.store)
        if not any(state.rollouts for state in manifest.sources.values()):
            results.require_rollouts(results.store)
        results.require_clean()
        store = results.store
        if sift:
            sift.check_names(store)
        else:
            check_names(store, filter)
        draft = scratch / "next.duckdb"
        is_whole = store.is_as_stored and not (filter or manifest.databases or store.light_tables)
        if old is None and is_whole and manifest.segments:
            store.connection.close()
            join_segments(scratch, manifest.segments, draft, results.crew.processes)
            _finish(draft, store.file_notes)
            put_in_place(draft, db)
            rows = sum(it.rows for it in manifest.segments)
            return Merged(Imported(rows, 0, 0, rows))

        @with_enough_memory
        def write() -> tuple[Merged, FileNotes]:
            draft.unlink(missing_ok=True)
            if about:
                copy_as_current(db, about.format, draft)
            with store.naming_damage(), editing(draft) as connection:
                define_incoming(connection, store, Selection(filter))
                merged, files = merge(connection), set(manifest.sources)
                file_notes = _merged_file_notes(old, store.file_notes, files, merged.renamed_runs)
                finish(connection, file_notes)
            return merged, file_notes

        merged, file_notes = write()
        if merged.counts.added or merged.counts.updated or file_notes != old:
            put_in_place(draft, db)
        return merged


@with_enough_memory
def _finish(draft: Path, file_notes: FileNotes) -> None:
    with editing(draft) as connection:
        finish(connection, _merged_file_notes(None, file_notes, set(), {}))


def define_incoming(connection: Connection, store: Store, selection: Selection) -> None:
    """Give a writer the view `incoming`: the `Store`'s selected rollouts, with no id twice."""
    selects = ["FROM draft.rollout_data WHERE false"]
    if store.light_tables:
        query = Query(store)
        where = query.where(selection)
        copy_texts(store, connection, "texts", where, query.parameters_in(where))
    for number, (path, table) in enumerate(store.files.items()):
        attach(connection, path, f"incoming_{number}")
        select = store.select_from(table, f"incoming_{number}.main.rollout_data")
        if selection != Selection() or store.repeated_ids:
            query = Query(store)
            [(rows,)] = query.rows(
                f"""SELECT coalesce(to_json(list(row)), '[]')
                    FROM ({store.select_from(table, row="rowid")} WHERE {store.visible_in(table)})
                    WHERE id IN (SELECT id {query.source(selection)})"""
            )
            connection.execute(
                f"CREATE TEMP TABLE rows_{number} AS SELECT unnest(?::JSON::BIGINT[])", [rows]
            )
            select += f" WHERE rowid IN (FROM rows_{number})"
        selects.append(joined_to_texts(select, "texts") if table in store.light_tables else select)
    connection.execute(f"CREATE TEMP VIEW incoming AS {' UNION ALL '.join(selects)}")


def _about(db: Path) -> About:
    if db.with_name(db.name + ".wal").exists():
        raise RollscopeError(f"{db} has unsaved changes in {db.name}.wal; close what has it open")
    with connect() as connection:
        attach(connection, db, "old")
        if not is_ours(connection, "old"):
            raise RollscopeError(f"{db} is not a rollscope database; name a new file for --db")
        about = checked(connection, db, "old")
        check_values(connection, db, "old")
        return about


def _is_local(filter: Filter) -> bool:
    """Whether each rollout can be judged alone, and so dropped as soon as it is read."""
    return bool(filter) and not any(map(looks_at_others, filter.terms))


class _Sieve:
    """Keeps of each segment only what matches a filter."""

    def __init__(self, folder: Path, filter: Filter, labels: LabelFile) -> None:
        self._folder = folder
        self._filter = filter
        self._labels = labels
        self._unconfirmed: dict[Term, FilterError | None] = dict.fromkeys(filter.terms)

    def __call__(self, segment: Segment) -> Segment:
        with Store() as store, new_segment(self._folder) as (connection, kept):
            store.show([self._folder / segment.name], [])
            self._confirm_names(store)
            self._labels.load_into(store)
            define_incoming(connection, store, Selection(self._filter))
            [(kept.rows,)] = connection.execute(
                "INSERT INTO draft.rollout_data FROM incoming"
            ).fetchall()
        kept.files, kept.text_bytes = segment.files, segment.text_bytes * kept.rows // segment.rows
        return kept

    def check_names(self, store: Store) -> None:
        """Refuse a component or metadata key that was in no segment, nor is in the `Store`."""
        self._confirm_names(store)
        for error in filter(None, self._unconfirmed.values()):
            raise error

    def _confirm_names(self, store: Store) -> None:
        for term, first_error in list(self._unconfirmed.items()):
            try:
                check_names(store, Filter((term,)))
                del self._unconfirmed[term]
            except FilterError as error:
                self._unconfirmed[term] = first_error or error


def _merged_file_notes(
    old: FileNotes | None, new: FileNotes, files: set[str], renamed: dict[str, str]
) -> FileNotes:
    old = old or FileNotes()
    files = set(map(stored_name, files))
    headlines = [
        msgspec.structs.replace(it, run=renamed.get(it.run, it.run)) for it in new.headlines
    ]
    runs = {headline.run for headline in headlines}
    still_true = FileNotes(
        [it for it in old.problems if it.file not in files or it in new.problems],
        [it for it in old.headlines if it.run not in runs or it in headlines],
        [it for it in old.rulebooks if it not in new.rulebooks],
    )
    return still_true + FileNotes(new.problems, headlines, new.rulebooks)
