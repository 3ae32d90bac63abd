"""What to tell the user of a table that was not understood. Each option given here works."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..source import Source
from ..values import as_number
from .choosing import choice_in, is_database, lists_failures
from .documents import keyed_by_ids, tables_in
from .everyday import meaning_of
from .layout import TableLayout
from .names import VERDICTS, listing
from .numbers import truth_of
from .paths import words_in
from .samples import inner_lists
from .systems import Systems

_MOST_NAMED = 8
_LONGEST_PATH = 80
_OF_A_REPLY = {"answer", "response", "output", "pred", "predicted", "generated", "actual"}
_OF_THE_ENDS = re.compile(r"(?<![a-z])(best|worst|top|bottom)(?![a-z])")
_NO_TASK = {"model", "run", "mode", "score", "timestamp", "time", "date", "raw"}


def option(name: str, value: str) -> str:
    return f"{name} {shlex.quote(value)}"


def why_unknown(source: Source) -> str:
    """Why a file was not recognised, and what would mend that."""
    found = choice_in(source).found
    if not found:
        return "no table in it" if is_database(source) else "not a known format"
    if len(found) > 1:
        return _no_results([it for it in found if not it.table.is_whole_json and it.rows])
    layout = found[0]
    if not layout.table.sample:
        return "no rows in it"
    is_object = source.suffix == ".json" and isinstance(source.document, dict)
    if layout.table.is_whole_json and is_object and "task" not in layout.known:
        return _no_list(layout)
    reason = missing("score" if layout.has_task else "task", layout)
    is_enough = source.named or _score_for(layout) or (layout.score and not layout.has_task)
    return reason if is_enough else f"{reason}; it is read only where you name the file"


def missing(ours: str, layout: TableLayout) -> str:
    table = layout.table
    inner = [it for it in inner_lists(layout).values() if it.has("score") and it.has_task]
    if ours == "task" and inner:
        return _no_results(inner)
    where = f" in {table.name}" if table.name else ""
    reason = f"no {ours} found{where}; columns: {listing(table.sample)}"
    options = _options_for(layout)
    if inner:
        options = [option("--rows", inner[0].table.path)]
        return f"{reason}; {options[0]} reads the scored rows inside these"
    return f"{reason}; name it with {' '.join(options)}" if options else reason


def rows_not_found(source: Source) -> str:
    found = [it for it in choice_in(source).found if it.table.sample]
    found += [inner for it in found if not it.table.wrappers for inner in inner_lists(it).values()]
    names = list(dict.fromkeys(it.table.path for it in found if it.table.path))
    there = f"there is {few(names)}" if names else "the file is one table, and needs no --rows"
    return f"{option('--rows', source.scan.options.rows or '')} matches nothing; {there}"


def several_tables(read: list[TableLayout], found: list[TableLayout]) -> str | None:
    """A remark on which tables were read, where another could be meant."""
    names = [it.table.name for it in read]
    names += read[0].known.values() if read[0].table.is_whole_json else ()
    others = [
        it.table.path
        for it in found
        if it.table.name and it.table.name not in names and not it.is_summary
        if it.has_results or (it.has_task and it.candidates and not read[0].score)
        if not _OF_THE_ENDS.search(it.table.name)
    ]
    for layout in read:
        if layout.table.inner_name:
            outer = TableLayout(replace(layout.table, samples=None, inner_name=None))
            inner = inner_lists(outer).values()
            others += [
                it.table.path
                for it in inner
                if it.table.path != layout.table.path and it.has("score") and it.has_results
            ]
    if len(read) == 1 and not others:
        return None
    said = f"the rows are those of {few([it.table.path or 'the whole file' for it in read])}"
    if label := read[0].table.label:
        said += f", each as a {label[0]}"
    if others:
        return f"{said}, not of {few(others)}; choose with {option('--rows', others[0])}"
    return f"{said}; choose one with {option('--rows', read[0].table.path)}"


def remarks_on(layout: TableLayout) -> Iterator[str]:
    """Remarks on what was guessed of a table's columns, the score aside."""
    if layout.is_numbered:
        yield "no column names the task, so each row's number does"
    if layout.table.systems:
        yield _several_systems(layout.table.systems)
    if way := layout.inferred.get("mode"):
        yield f"{way} is taken for the mode; pool its values with --set mode=all"
    if layout.inner_id:
        said = f"task is taken for a category, as {layout.inner_id} tells its questions apart"
        yield f"{said}; keep it with --map task=task"
    elif key := _finer_id(layout):
        mapping = option("--map", f"task={key}")
        yield f"the rows of one task count as its repeats; if they are not, add {mapping}"
    if verdict := _verdict_apart(layout):
        mapping = option("--map", f"score={verdict}")
        yield f"{verdict} decides the passes, and {layout.score} does not follow it; see {mapping}"
    if said := _no_reply(layout):
        yield said


def _verdict_apart(layout: TableLayout) -> str | None:
    """A column of verdicts that the score does not follow, as a model's confidence would not."""
    if layout.is_native or layout.is_guess or "score" in layout.mapping or not layout.taken:
        return None
    key = next((it for it in layout.columns if it.casefold() in VERDICTS), None)
    scores: dict[bool | None, list[float]] = defaultdict(list)
    for row in layout.rows if key and key != layout.score else ():
        if (score := as_number(row.get(layout.taken.path))) is not None:
            scores[truth_of(row.get(key or ""))].append(score)
    is_apart = scores[True] and scores[False] and min(scores[True]) <= max(scores[False])
    return key if is_apart else None


def _finer_id(layout: TableLayout) -> str | None:
    """An id column with more values than `task`, where nothing shows which names the question."""
    if not layout.may_misname_task or layout.has("prompt", "expected", "messages", "rollout"):
        return None
    tasks = len(set(map(str, layout.columns.get("task", ()))))
    ids = (it for it in layout.columns if "." not in it and meaning_of(it) == "task")
    return next((it for it in ids if len(set(map(str, layout.columns[it]))) > tasks), None)


def _several_systems(systems: Systems) -> str:
    alone = " ".join(option("--map", f"{ours}={path}") for ours, path in systems.alone)
    names = few(list(systems.names.values()))
    return f"each row is read as a rollout of each {systems.ours}: {names}; read one with {alone}"


def _no_reply(layout: TableLayout) -> str | None:
    """A remark that no column has the reply, without which failures seem to give no answer."""
    if layout.has("completion", "answer", "messages") or not layout.has("expected"):
        return None
    texts = {
        path: (not _OF_A_REPLY.isdisjoint(words_in(path)), sum(map(len, values)) / len(values))
        for path, values in layout.columns.items()
        if path not in layout.names.values() and all(type(it) is str for it in values)
    }
    likeliest = max(texts, key=texts.__getitem__, default=None)
    if likeliest is None or not (layout.has("prompt") or texts[likeliest][0]):
        return None
    example = option("--map", f"completion={likeliest}")
    return f"no reply found; if a column has it, name it, as in {example}"


def few(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _no_list(whole: TableLayout) -> str:
    source = whole.table.source
    reason = f"one object with no list of results in it; keys: {listing(whole.table.sample)}"
    if path := keyed_by_ids(source.document):
        tables = tables_in(source, source.document.get(path, source.document), forced=True)
        options = [option("--rows", path), *(_options_for(tables[0]) if tables else ())]
        return f"{reason}; if those ids are tasks, read them with {' '.join(options)}"
    if source.named and (task := whole.names.get("task")):
        return f"{reason}; if it is one rollout, read it with {option('--map', f'task={task}')}"
    return reason


def _no_results(tables: list[TableLayout]) -> str:
    if not tables:
        return "no rows in it"
    best = max(
        tables, key=lambda it: (it.has_results, it.has_task, bool(it.candidates), len(it.rows))
    )
    options = " ".join([option("--rows", best.table.path or "."), *_options_for(best)])
    if lists_failures(best):
        return f"{best.table.path} lists only what failed, not the run; read it with {options}"
    seen = [f"{it.table.path} ({listing(it.table.sample)})" for it in tables[:_MOST_NAMED]]
    return f"no table looks like results: {'; '.join(seen)}; read one with {options}"


def _options_for(layout: TableLayout) -> list[str]:
    options = []
    task = None
    if not (layout.has_task or layout.is_numbered):
        task = _task_for(layout)
        options.append(option("--map", f"task={task}") if task else option("--set", "task=all"))
    if not layout.score and (score := _score_for(layout, task)):
        options.append(option("--map", f"score={score}"))
    return options


def _task_for(layout: TableLayout) -> str | None:
    """The column that best tells the rows apart: text before numbers, and never a fraction."""
    columns = {
        path: values
        for path, values in layout.columns.items()
        if len(values) == len(layout.rows) and path != layout.score and len(path) <= _LONGEST_PATH
        if all(type(it) in (str, int) for it in values)
    }
    numbers = {it.path for it in layout.candidates}

    def fitness(path: str) -> tuple[bool | int, ...]:
        return path not in numbers, _NO_TASK.isdisjoint(words_in(path)), len(set(columns[path]))

    return max(columns, key=fitness, default=None)


def _score_for(layout: TableLayout, task: str | None = None) -> str | None:
    status = layout.known.get("status")
    likely = (it for it in layout.candidates if it.varies or (it.is_verdict and it.path != status))
    return next((it.path for it in likely if it.path != task), None)
