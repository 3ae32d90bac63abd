"""Which of a file's tables hold its rollouts."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ..source import Source
from ..values import as_text
from . import delimited, sheets
from .documents import tables_in
from .layout import TableLayout
from .names import ABSENT, at_path, folded
from .numbers import verdict_of
from .samples import inner_lists, with_samples
from .scores import ScoreKind
from .split import split_table
from .systems import distinguishing, key_for
from .table import RecordTable
from .wrappers import holds_rows, is_of_parts

PARQUET_MAGIC = b"PAR1"
_DUCKDB_MAGIC = b"DUCK"
_FAILURES = re.compile("fail|wrong|incorrect|error|mistake|miss|worst|bad|unresolved")
_EXCERPT = re.compile(f"{_FAILURES.pattern}|best|top|sample|example|preview")


@dataclass
class TableChoice:
    found: list[TableLayout] = field(default_factory=list)
    """Every table in the file."""
    read: list[TableLayout] = field(default_factory=list)
    lacks_rows: bool = False
    """Whether `--rows` names nothing here."""


def is_database(source: Source) -> bool:
    return source.head[8:12] == _DUCKDB_MAGIC


@lru_cache(maxsize=1)  # a file is recognised, and then read
def choice_in(source: Source) -> TableChoice:
    found = _tables(source)
    wanted = source.scan.options.rows
    if wanted and (named := _named_by_user(source, found, wanted)):
        return TableChoice(found, [named])
    whole = found[0] if found and found[0].table.is_whole_json else None
    if whole and len(found) > 1:
        found = [whole, *map(with_samples, found[1:])]
        inner = _wrapped(whole, found[1:])
        is_own = whole.has_reply or whole.has_verdict or whole.has("messages")
        if inner or (not is_own and any(map(lists_failures, found[1:]))):
            return TableChoice(found, _best(inner), bool(wanted))
        tables = [with_samples(whole) if whole.has_task else whole]
    else:
        tables = found = list(map(with_samples, found))
    if len(tables) > 1:
        return TableChoice(found, _best([it for it in tables if it.has_results]), bool(wanted))
    return TableChoice(found, [it for it in tables if _is_worth_reading(it, found)], bool(wanted))


def _tables(source: Source) -> list[TableLayout]:
    is_parquet = source.head.startswith(PARQUET_MAGIC) or source.suffix == ".parquet"
    if is_parquet or is_database(source):
        from . import columnar  # DuckDB is slow to import

        found = [columnar.parquet_table(source)] if is_parquet else columnar.database_tables(source)
        return list(map(TableLayout, found))
    if source.suffix in sheets.SUFFIXES:
        is_lock = source.path.name.startswith("~$")
        return [] if is_lock else list(map(TableLayout, sheets.sheet_tables(source)))
    if source.suffix in delimited.SUFFIXES:
        return [TableLayout(delimited.delimited_table(source))]
    if table := split_table(source):
        return [TableLayout(table)]
    if source.is_json:
        whole = TableLayout(RecordTable(source, Source.records, is_flat=False))
        is_one = whole.is_native and "messages" in whole.known and not source.scan.options.rows
        is_object = isinstance(source.document, dict) and not (whole.is_export or is_one)
        return [whole, *(tables_in(source, source.document) if is_object else ())]
    if source.suffix in ("", ".txt", ".tab") and delimited.may_be_delimited(source):
        layout = TableLayout(delimited.delimited_table(source))
        return [layout] if layout.has_known_results else []
    return []


def _named_by_user(source: Source, found: list[TableLayout], wanted: str) -> TableLayout | None:
    if wanted == "." and source.is_json:
        found = tables_in(source, source.document, forced=True)
        return with_samples(found[0]) if found and not found[0].table.name else None
    for layout in found:
        if (layout.table.name or "").casefold() == wanted.casefold():
            return with_samples(layout)
    if source.is_json and (value := at_path(source.document, wanted)) is not ABSENT:
        forced = tables_in(source, value, wanted, forced=True)
        if forced and forced[0].table.name == wanted:
            return with_samples(forced[0])
    inner = (it for layout in found for it in inner_lists(layout).values())
    return next((it for it in inner if it.table.inner_name == wanted), None)


def _is_worth_reading(layout: TableLayout, found: list[TableLayout]) -> bool:
    """Whether to read a file's only table, which beside other files may be their data set."""
    source = layout.table.source
    is_object = layout.table.is_whole_json and isinstance(source.document, dict)
    if not is_object or source.suffix != ".json":
        return source.named or layout.has_results or (layout.has_task and source.is_alone())
    if layout.has_known_results or layout.table.samples:
        return source.named or layout.has_results
    if layout.has("prompt", "messages") and layout.has_results and layout.has_reply:
        return True
    has_own_task = layout.task_is_set or layout.known.keys() & {"task", "prompt", "messages"}
    if source.named:
        return bool(has_own_task or layout.mapping) or (layout.has_results and len(found) == 1)
    return bool(has_own_task) and layout.has_verdict and layout.has_results


def _wrapped(whole: TableLayout, inner: list[TableLayout]) -> list[TableLayout]:
    """The tables of results inside one JSON object, unless it is itself one rollout."""
    source = whole.table.source
    inner = [it for it in inner if not lists_failures(it) or _has_rival(it, inner)]
    if whole.has_known_results:
        is_a_line = source.suffix in (".jsonl", ".ndjson")
        return [it for it in inner if not is_a_line and _is_wrapped(it, whole)]
    if whole.has("prompt", "messages") and whole.has_reply:
        return [it for it in inner if _was_always_read(it)]
    if whole.has_task:
        inner = [it for it in inner if _was_always_read(it) or not is_of_parts(_key_of(it))]
    results = [it for it in inner if it.has_results and (source.named or not it.is_summary)]
    with_tasks = [it for it in inner if it.has_task and not it.is_summary]
    if results or whole.has_task or len(with_tasks) != 1:
        return results
    is_asked_for = source.named or source.is_alone()
    return with_tasks if is_asked_for and with_tasks[0].has("prompt", "score") else []


def _is_wrapped(layout: TableLayout, whole: TableLayout) -> bool:
    """Whether a table holds the results, though the object around it looks like one too."""
    table = layout.table
    if (whole.mapping and not layout.mapping) or not layout.has_task:
        return False
    if table.name is None or ("task" in layout.mapping and not whole.mapping):
        return True
    if table.is_new and (whole.has("prompt") or not layout.has_results):
        return False
    document, own = table.source.document, TableLayout(whole.table, {}).known
    outermost = table.name.partition(".")[0] if table.name not in document else table.name
    if outermost != table.name and (is_of_parts(outermost) or outermost in own.values()):
        return False
    size = sum(1 for _ in table.preview())
    return holds_rows(document, own, _key_of(layout), layout.names, size)


def _key_of(layout: TableLayout) -> str:
    return (layout.table.name or "").rpartition(".")[2]


def _was_always_read(layout: TableLayout) -> bool:
    return not layout.table.is_new and "score" in layout.known and layout.has_known_results


def lists_failures(layout: TableLayout) -> bool:
    """Whether it has only the rollouts that went wrong, and so gives no figures of the run."""
    if not (_FAILURES.search(folded(_key_of(layout))) and layout.has_results):
        return False
    return not (layout.taken and layout.taken.is_verdict and layout.taken.varies)


def _has_rival(layout: TableLayout, tables: list[TableLayout]) -> bool:
    return any(it is not layout and it.has_results and not lists_failures(it) for it in tables)


def _best(tables: list[TableLayout]) -> list[TableLayout]:
    """The likeliest table, and those like it. A table of tasks beside scored ones is not a run."""
    if len(tables) < 2 or is_database(tables[0].table.source):
        return [it for it in tables if "score" in it.known] or tables
    tasks = {id(it): _tasks_of(it) for it in tables}
    tables = [it for it in tables if not it.is_summary] or tables
    tables = [it for it in tables if not _is_excerpt(it, tables, tasks)] or tables
    best = max(tables, key=lambda it: (_likelihood(it), len(tasks[id(it)])))
    if _was_always_read(best):
        tables = list(filter(_was_always_read, tables))
    else:
        tables = [it for it in tables if it.score == best.score]
    if len(tables) == 1:
        return tables
    # Lists that share tasks are ways of running them; others are parts of one run.
    apart = sum(len(tasks[id(it)]) for it in tables) == len(
        set().union(*(tasks[id(it)] for it in tables))
    )
    labels = distinguishing((tuple((it.table.name or "").split(".")) for it in tables), ".")
    is_one_run = apart and len({it.score for it in tables}) == 1
    ours = "category" if is_one_run else key_for(labels, best)
    if not best.score and {verdict_of(it) for it in labels} == {True, False}:
        ours, labels = "status", ["passed" if verdict_of(it) else "failed" for it in labels]
    return [
        TableLayout(replace(it.table, label=(ours, label)))
        for it, label in zip(tables, labels, strict=True)
    ]


def _likelihood(layout: TableLayout) -> tuple[bool, ...]:
    is_named = bool(layout.taken and layout.taken.kind < ScoreKind.FLAG) or "score" in layout.known
    return bool(layout.mapping), _was_always_read(layout), is_named, layout.has("score")


def _tasks_of(layout: TableLayout) -> set[str | None]:
    path = layout.names.get("task") or layout.names.get("prompt") or layout.names.get("messages")
    found = (at_path(row, path) if path else at for at, row in enumerate(layout.table.preview()))
    return {as_text(it) for it in found if it is not ABSENT}


def _is_excerpt(
    layout: TableLayout, tables: list[TableLayout], tasks: dict[int, set[str | None]]
) -> bool:
    own = tasks[id(layout)]
    return bool(_EXCERPT.search(folded(_key_of(layout)))) and any(
        own < tasks[id(it)] or (own == tasks[id(it)] and lists_failures(layout))
        for it in tables
        if it is not layout
    )
