"""Writing the selected rollouts to a file, whole or not at all."""

import csv
import glob
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from .. import limits
from ..atomic import put_in_place, scratch_beside
from ..engine import connect, literal
from ..errors import RollscopeError
from ..file_notes import FileNotes
from ..jsontext import encode
from ..native_rows import FORMAT, PARQUET_COLUMNS, answer_cells, identity_text, label_cells, to_row
from ..queries.answers import answers_with_checks
from ..queries.selection import Query, Selection
from ..queries.tasks import bare_names, task_figures
from ..results import Results
from ..rollout import Label, Rollout
from ..store.schema import COLUMNS, FIRST_PUBLIC_COLUMNS, PUBLIC_COLUMNS
from ..store.store import Store
from ..store.writer import editing, finish, with_enough_memory
from .database import define_incoming

_IDENTITY = ("own_key", "twin", "stated")
_TASK_LIST = ".txt"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@with_enough_memory
def export(results: Results, store: Store, selection: Selection, out: Path) -> int:
    """Write the selected rollouts in the format that `out` names. Returns how many there were."""
    write = _WRITERS.get(out.suffix.lower())
    if write is None:
        raise RollscopeError(f"{out}: an export's name must end in {', '.join(_WRITERS)}, .html")
    with drafted(results, out) as draft:
        return write(store, selection, draft)


def noun_for(out: Path) -> str:
    """What an export of this name holds, and so what `export` counts."""
    return "task name" if out.suffix.lower() == _TASK_LIST else "rollout"


def is_page(out: Path) -> bool:
    """Whether the name asks for a web page, which is drawn and so not written here."""
    return out.suffix.lower() in (".html", ".htm")


@contextmanager
def drafted(results: Results, out: Path) -> Iterator[Path]:
    """A file to write, in a folder of its own. It becomes `out` if all goes well."""
    suffix, out = out.suffix.lower(), Path(os.path.realpath(out))
    inputs = [*results.inputs(), results.labels.path, results.answers.path]
    with scratch_beside(out) as scratch:
        if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
            raise RollscopeError(f"{out} is one of the inputs; export under another name")
        draft = scratch / f"export{suffix}"
        yield draft
        put_in_place(draft, out)


def _labels_by_id(store: Store) -> dict[str, tuple[Label, ...]]:
    labels: dict[str, tuple[Label, ...]] = {}
    for id, label, note, of_task in store.rows("FROM label_data ORDER BY label, of_task"):
        labels[id] = (*labels.get(id, ()), Label(label, note, of_task))
    return labels


def _whole_rollouts(store: Store, selection: Selection) -> Iterator[Rollout]:
    """The selected rollouts with their labels and answers, and each env's rulebook on its first."""
    query = Query(store)
    labels, answers = _labels_by_id(store), answers_with_checks(store)
    where = query.where(selection)
    envs: set[str | None] = set()
    for rollout in query.whole_rollouts(where):
        assert rollout.identity
        rollout.labels = labels.get(rollout.identity.id, ())
        rollout.judge_answers = answers.get(rollout.identity.id, ())
        if rollout.env not in envs:
            envs.add(rollout.env)
            rollout.rules = store.file_notes.rulebook_for(rollout.env)
        yield rollout


def native_rows(store: Store, selection: Selection) -> Iterator[dict[str, Any]]:
    return map(to_row, _whole_rollouts(store, selection))


def write_lines(rollouts: Iterable[Rollout], path: Path) -> int:
    count = 0
    with path.open("wb") as stream:
        for rollout in rollouts:
            stream.write(msgspec.json.encode(to_row(rollout)) + b"\n")
            count += 1
    return count


def _write_task_names(store: Store, selection: Selection, path: Path) -> int:
    names = bare_names(task_figures(store, selection))
    path.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
    return len(names)


def _write_jsonl(store: Store, selection: Selection, path: Path) -> int:
    return write_lines(_whole_rollouts(store, selection), path)


def _write_parquet(store: Store, selection: Selection, path: Path) -> int:
    lines = path.with_suffix(".jsonl")
    count = _write_jsonl(store, selection, lines)
    columns = ", ".join(
        f"{literal(name)}: {literal(kind)}" for name, kind in PARQUET_COLUMNS.items()
    )
    with lines.open("rb") as stream:
        longest = max(map(len, stream), default=0)
    with connect(f"{2000 + 20 * longest // limits.MIB}MB") as connection:
        # Left to itself, DuckDB takes a folder named model=x for the value of a column.
        connection.execute(
            f"""COPY (FROM read_json(?, format = 'newline_delimited', columns = {{{columns}}},
                                     hive_partitioning = false,
                                     maximum_object_size = {longest + 16 * limits.MIB}))
                TO {literal(path)} (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 2048)""",
            [glob.escape(str(lines))],
        )
    return count


def _write_database(store: Store, selection: Selection, path: Path) -> int:
    labels, answers = _labels_by_id(store), answers_with_checks(store)
    known = [
        {"key": id, "given": labels.get(id), "said": encode(answers[id]) if id in answers else None}
        for id in labels | answers
    ]
    kind = f'STRUCT("key" VARCHAR, given {COLUMNS["labels"]}, said VARCHAR)[]'
    with store.naming_damage(), editing(path) as connection:
        define_incoming(connection, store, selection)
        [(count,)] = connection.execute(
            f"""INSERT INTO draft.rollout_data
                SELECT incoming.* REPLACE (true AS exported, coalesce(given, []) AS labels,
                                           said AS judge_answers, '' AS file,
                                           false AS run_from_file)
                FROM incoming LEFT JOIN (SELECT unnest(entry) FROM unnest(?::JSON::{kind}) t(entry))
                ON key = id""",
            [encode(known)],
        ).fetchall()
        whole = store.file_notes if selection == Selection() else FileNotes()
        finish(connection, FileNotes(whole.problems, whole.headlines, store.file_notes.rulebooks))
    return count


def _write_csv(store: Store, selection: Selection, path: Path) -> int:
    query, labels, answers = Query(store), _labels_by_id(store), answers_with_checks(store)
    of_answers = sorted({name for given in answers.values() for name in answer_cells(given)})
    stored = (*PUBLIC_COLUMNS, "label_key", *_IDENTITY)
    # Scripts may go by the places of the columns, so later ones stand last.
    first = (*FIRST_PUBLIC_COLUMNS, "why", "labels", "label_key", "rollscope")
    count = 0
    # The byte-order mark tells a spreadsheet that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.DictWriter(
            stream,
            dict.fromkeys([*first, *label_cells(()), *PUBLIC_COLUMNS, "identity", *of_answers]),
        )
        writer.writeheader()
        for row in query.stream(f"SELECT {', '.join(stored)} {query.source(selection)}"):
            cells = dict(zip(stored, row, strict=True))
            cells["identity"] = identity_text(*map(cells.pop, _IDENTITY))
            cells |= {"rollscope": FORMAT, **label_cells(labels.get(cells["id"], ()))}
            cells |= answer_cells(answers.get(cells["id"], ()))
            writer.writerow({name: _never_a_formula(value) for name, value in cells.items()})
            count += 1
    return count


def _never_a_formula(value: Any) -> Any:
    """A cell's value, with `'` before text that a spreadsheet would take for a formula.

    Text that already looks guarded gets a second `'`, as reading takes one away.
    """
    is_formula = isinstance(value, str) and value.lstrip(" '").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


_WRITERS: dict[str, Callable[[Store, Selection, Path], int]] = {
    ".jsonl": _write_jsonl,
    ".parquet": _write_parquet,
    ".duckdb": _write_database,
    ".csv": _write_csv,
    _TASK_LIST: _write_task_names,
}
