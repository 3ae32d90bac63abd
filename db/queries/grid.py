"""The heatmap's figures: one metric over rows and columns of rollouts."""

import dataclasses
from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ..columns import Column
from ..filters.conditions import IS_FAILING, IS_LABELLED, IS_NEW
from ..store.rows import Row
from ..store.store import Store
from ..store.terms import IS_JUDGED, IS_PASSED, SERIES, TASK_KEY
from .catalog import names, tallies, totals, with_kind
from .courses import has_training_run
from .failures import OF_THE_MARK
from .grouping import LINE, LINE_KEY, Grouping, Stretches, dimensions_of, is_among, stretches_in
from .selection import Query, Selection, Slice, known_column, natural_order
from .tasks import Questions, questions_of

Order = Literal["name", "worst", "disagreement"]

SHARE = Column("share", "number", "share of rollouts", "share", more_is_worse=True)
"""A metric of the heatmap's own: the part of a column's rollouts that is in each row."""

_SERIES = f"hash({', '.join(SERIES)})"
_OF_THE_TASK = ("task", "env", "category", "subcategory")
# Past this, a model's files are more likely one rollout each than runs to set side by side.
_MOST_RUNS_APART = 24
_MOST_CELLS_AT_FIRST = 3000
_MOST_KINDS_AT_FIRST = 40


class GridSpec(Struct, frozen=True):
    rows: str = "model"
    columns: str = "task"
    metric: str = "score"
    order: Order = "name"


class Cell(Struct, gc=False):
    value: float | None
    """The mean over tasks of each task's mean."""
    rollouts: int = 0
    passed: int = 0
    failing: int = 0
    labelled: int = 0
    new: int = 0
    unscored_failures: int = 0
    spread: float | None = None
    """The gap between the highest and the lowest rollout."""
    judged: int = 0
    """The rollouts with a score, or with a verdict alone."""


class GridRow(Struct):
    slice: Slice
    value: float | None


class GridColumn(Struct, gc=False):
    slice: Slice
    group: str | None
    cells: dict[int, Cell]
    """The cells by row. A model that did not try a task has no cell there."""


class Grid(Struct):
    spec: GridSpec
    metric: Column
    rows: list[GridRow]
    columns: list[GridColumn]
    """The columns, with those of one group together."""
    low: float | None
    high: float | None
    questions: Questions

    def cell(self, row: int, column: int) -> Cell | None:
        return self.columns[column].cells.get(row)

    def slice_at(self, row: int, column: int) -> Slice:
        return self.rows[row].slice + self.columns[column].slice


def prepare(store: Store) -> None:
    """Work out what every first grid needs, for the store to remember."""
    opening_spec(store, Selection(), GridSpec())
    _overlapping(store)


def opening_spec(
    store: Store, selection: Selection, spec: GridSpec, *, is_reward: bool = False
) -> GridSpec:
    """The first heatmap: by task, or by category or env if the tasks would take many screens.

    A training run goes by its steps.
    """
    stretches = stretches_in(store, selection)
    if stretches and stretches.first < stretches.last and has_training_run(store):
        return (
            spec if spec.columns == "checkpoint" else _by_steps(store, stretches, spec, is_reward)
        )
    if spec.columns == "checkpoint":
        metric = GridSpec().metric if spec.metric == SHARE.name else spec.metric
        spec = GridSpec(metric=metric, order=spec.order)
    whole = totals(store, Selection())
    cells = whole.tasks * whole.models
    if cells > _MOST_CELLS_AT_FIRST and selection != Selection():
        query = Query(store)
        product = f"count(DISTINCT {TASK_KEY}) * count(DISTINCT hash(model))"
        (cells,) = query.row(f"SELECT {product} {query.source(selection)}")
    if cells > _MOST_CELLS_AT_FIRST:
        for columns in ("category", "env"):
            if len(names(store, columns)) > 1:
                return replace(spec, columns=columns)
    return replace(spec, columns="task")


def _by_steps(store: Store, stretches: Stretches, spec: GridSpec, is_reward: bool) -> GridSpec:
    """A training run's heatmap. Its rows are runs, or else kinds of task, or else outcomes."""
    spec = replace(spec, columns="checkpoint")
    if stretches.apart or len({model for model, _ in stretches.lines}) > 1:
        return spec
    for rows in ("category", "env"):
        if 1 < len(names(store, rows)) <= _MOST_KINDS_AT_FIRST:
            return replace(spec, rows=rows)
    causes = {it.value: it.rollouts for it in tallies(store, Selection(), "cause") if it.value}
    unexplained = sum(causes.get(it, 0) for it in OF_THE_MARK)
    if not is_reward and len(causes) > 1 and 2 * unexplained < sum(causes.values()):
        return replace(spec, rows="cause", metric=SHARE.name)
    is_graded = len(names(store, "score")) > 2
    return replace(spec, rows="score", metric=SHARE.name) if is_graded else spec


def grid(store: Store, selection: Selection, spec: GridSpec) -> Grid:
    """The heatmap's figures. A first grid is remembered, as long as no rollout is labelled."""
    is_first = (
        selection == Selection()
        and spec == GridSpec(columns=spec.columns)
        and spec.columns in _OF_THE_TASK
    )
    if is_first and not store.has_rows_in("label_data"):
        return store.remembered(("grid", spec), lambda: _grid(store, selection, spec))
    return _grid(store, selection, spec)


def _grid(store: Store, selection: Selection, spec: GridSpec) -> Grid:
    query = Query(store)
    down, across = _axes(query, selection, spec)
    row_names, column_names = down.names, across.names
    is_share = spec.metric == SHARE.name
    metric = "score" if is_share else _metric_for(store, spec)
    measured = _as_measured(with_kind(store, known_column(metric)))
    group = "min(category)" if spec.columns == "task" else "NULL"
    # Two lists in one SELECT would be unnested in step, so each axis has its own.
    of_rows = f"""SELECT *, {down.selected}, {measured.as_metric(query.bind)} AS metric
                  {query.source(selection, [*down.columns, *across.columns, measured])}"""
    has_labels = store.has_rows_in("label_data")
    per_task = f"""
        SELECT {row_names}, {column_names}, {TASK_KEY} AS task_key, {group} AS grouped,
               sum(metric) AS total, count(metric) AS counted, count(*) AS rollouts,
               count(if({IS_PASSED}, 1, NULL)) AS passed,
               count(if({IS_FAILING}, 1, NULL)) AS failing,
               {f"count(if({IS_LABELLED}, 1, NULL))" if has_labels else "0"} AS labelled,
               {f"count(if({IS_NEW}, 1, NULL))" if store.marks_new else "0"} AS new,
               count(if(score IS NULL AND {IS_FAILING}, 1, NULL)) AS unscored_failures,
               min(metric) AS low, max(metric) AS high, count(if({IS_JUDGED}, 1, NULL)) AS judged
        FROM (SELECT *, {across.selected} FROM ({of_rows})) GROUP BY ALL"""
    found = query.rows(
        f"""SELECT {row_names}, {column_names}, min(grouped), count(nullif(counted, 0)),
                   avg(total / nullif(counted, 0)), sum(rollouts), sum(passed), sum(failing),
                   sum(labelled), sum(new), sum(unscored_failures), max(high) - min(low),
                   sum(judged)
            FROM ({per_task}) GROUP BY ALL"""
    )
    split, end = down.size, down.size + across.size
    if is_share:
        found, means = _as_shares(query, selection, spec, down, across, found)
        measured = SHARE
    elif spec.columns in _OF_THE_TASK:
        means = _weighted_means((row[:split], row[end + 1], row[end + 2]) for row in found)
    else:
        task_means = f"SELECT {row_names}, {TASK_KEY}, avg(metric) AS mean"
        sql = f"SELECT {row_names}, avg(mean) FROM ({task_means} FROM ({of_rows}) GROUP BY ALL)"
        means = {row[:-1]: row[-1] for row in query.rows(f"{sql} GROUP BY ALL")}
    row_values = sorted({row[:split] for row in found}, key=down.order)
    if is_share and spec.rows == "score":
        row_values.sort(key=lambda values: (down.order((*values[:-1], None)), -values[-1]))
    if spec.order != "name":
        row_values.sort(key=lambda values: _goodness(means.get(values), measured))
    row_at = {values: at for at, values in enumerate(row_values)}
    columns: dict[tuple[Any, ...], GridColumn] = {}
    for row in found:
        values = row[split:end]
        if (column := columns.get(values)) is None:
            column = columns[values] = GridColumn(across.slice(values), row[end], {})
        if row[end] is not None and (column.group is None or row[end] < column.group):
            column.group = row[end]
        column.cells[row_at[row[:split]]] = Cell(*row[end + 2 :])
    for column in columns.values():
        column.group = column.group or dict(column.slice[:-1]).get("env")
    axes = ((down, row_values), (across, columns))
    tasks = (keys[-1] for axis, found in axes if "task" in axis.keys for keys in found)
    cell_values = [row[end + 2] for row in found if row[end + 2] is not None]
    return Grid(
        spec,
        measured,
        [GridRow(down.slice(values), means.get(values)) for values in row_values],
        _ordered(columns, spec.order, measured),
        min(cell_values, default=None),
        max(cell_values, default=None),
        questions_of(store, tasks),
    )


def _metric_for(store: Store, spec: GridSpec) -> str:
    """The metric's name. With verdicts and no scores, the pass rate stands in for the score."""
    whole = totals(store, Selection())
    return "passed" if spec.metric == "score" and whole.judged and not whole.scored else spec.metric


def _as_measured(column: Column) -> Column:
    """The column as a metric. The mean of what is not a number is a share."""
    if column.kind == "number":
        return dataclasses.replace(column, title=column.title or column.name)
    if column.kind == "flag" and column.question:
        return dataclasses.replace(column, title=f"{column.key}: yes", unit="share")
    if column.kind == "flag":
        return dataclasses.replace(column, title=column.title or column.name, unit="share")
    title = column.title if column.title and not column.family else f"share with {column.key}"
    return dataclasses.replace(column, title=title, unit="share", more_is_worse=True)


def _axes(query: Query, selection: Selection, spec: GridSpec) -> tuple[Grouping, Grouping]:
    """The groupings down and across. Against steps, each course is one row or column."""
    store, both = query.store, {spec.rows, spec.columns}
    has_steps = "checkpoint" in both
    stretches = stretches_in(store, selection) if has_steps or "model" in both else None

    def axis(dimension: str, prefix: str, leading: tuple[str, ...] = ()) -> Grouping:
        if dimension != "model":
            dimensions = dict.fromkeys((*leading, *dimensions_of(dimension)))
            return Grouping(query, list(dimensions), prefix, stretches=stretches)
        found = Grouping(query, LINE if has_steps else SERIES, prefix, stretches=stretches)
        series, lines = _overlapping(store)
        found.set_runs_apart(*((LINE_KEY, lines) if stretches or has_steps else (_SERIES, series)))
        return found

    if not (stretches and has_steps and "model" not in both and has_training_run(store)):
        return axis(spec.rows, "r"), axis(spec.columns, "c")
    values = dict(zip(LINE, map(set, zip(*stretches.lines, strict=True)), strict=True))
    down = axis(spec.rows, "r", tuple(it for it in LINE if len(values[it]) > 1 and it not in both))
    down.set_runs_apart(LINE_KEY, [] if "run" in both else stretches.apart)
    return down, axis(spec.columns, "c")


def _overlapping(store: Store) -> tuple[list[int], list[int]]:
    """The series in which two runs would fill the same cell, and their lines."""

    def work_out() -> tuple[list[int], list[int]]:
        with_runs = store.rows(
            f"SELECT {_SERIES} FROM rollout_data GROUP BY 1 "
            f"HAVING count(DISTINCT run) BETWEEN 2 AND {_MOST_RUNS_APART}"
        )
        rows = with_runs and store.rows(
            f"""SELECT DISTINCT {_SERIES}, {LINE_KEY} FROM rollout_data
                WHERE {is_among(_SERIES, (key for (key,) in with_runs))}
                GROUP BY 1, 2, {TASK_KEY} HAVING min(hash(run)) <> max(hash(run))"""
        )
        return [series for series, _ in rows], list({line for _, line in rows})

    return store.remembered("split", work_out)


def _as_shares(
    query: Query,
    selection: Selection,
    spec: GridSpec,
    down: Grouping,
    across: Grouping,
    found: list[Row],
) -> tuple[list[Row], dict[Any, float]]:
    """The cells with their shares as values, and each row's share of all the columns.

    Each course is a whole of its own. The rollouts without a value get no row.
    """
    split, end = down.size, down.size + across.size
    is_model = spec.rows == "model"
    course = [] if is_model else list(down.keys.values())[: -len(dimensions_of(spec.rows))]
    keys = "".join(f"{sql}, " for sql in course)
    source = query.source(selection, across.columns)
    sql = f"SELECT *, count(*) FROM (SELECT {keys}{across.selected} {source}) GROUP BY ALL"
    wholes = {row[:-1]: row[-1] for row in query.rows(sql)}
    of_courses, of_rows, cells = Counter[Any](), Counter[Any](), list[Row]()
    for key, count in wholes.items():
        of_courses[key[: len(course)]] += count
    for row in found:
        whole, rollouts = wholes.get(row[: len(course)] + row[split:end]), row[end + 3]
        if whole and (is_model or row[split - 1] is not None):
            of_rows[row[:split]] += rollouts
            cells.append((*row[: end + 2], rollouts / whole, *row[end + 3 :]))
    return cells, {key: count / of_courses[key[: len(course)]] for key, count in of_rows.items()}


def _weighted_means(cells: Iterable[tuple[Any, int, float | None]]) -> dict[Any, float]:
    sums: dict[Any, list[float]] = {}
    for row, tasks, mean in cells:
        if mean is not None:
            running = sums.setdefault(row, [0.0, 0])
            running[0] += mean * tasks
            running[1] += tasks
    return {row: total / tasks for row, (total, tasks) in sums.items()}


def _goodness(value: float | None, metric: Column) -> float:
    if value is None:
        return float("inf")
    return -value if metric.more_is_worse else value


def _ordered(
    columns: dict[tuple[Any, ...], GridColumn], order: Order, metric: Column
) -> list[GridColumn]:
    """The columns in order within their groups, which come in the order of their first tasks."""
    ordered = [columns[values] for values in sorted(columns, key=natural_order)]
    groups = {group: at for at, group in enumerate(dict.fromkeys(c.group for c in ordered))}

    def rank(column: GridColumn) -> tuple[float, ...]:
        if order == "name":
            return (groups[column.group],)
        cells = column.cells.values()
        values = [cell.value for cell in cells if cell.value is not None]
        if order == "worst" or not values:
            return groups[column.group], _goodness(fmean(values) if values else None, metric)
        within = fmean(cell.spread or 0 for cell in cells)
        return groups[column.group], min(values) - max(values), -within

    return sorted(ordered, key=rank)
