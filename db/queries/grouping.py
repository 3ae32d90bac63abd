"""Setting rollouts apart by columns: by their values or, where those are many, in bins."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from ..columns import Column
from ..rollout import VALIDATION
from ..store.store import Store
from ..store.terms import SERIES, TASK
from .catalog import remembered_of, totals, with_kind
from .courses import courses, has_training_run, stretch_size
from .selection import Query, Range, Selection, Slice, known_column, natural_order

LINE = ("model", "mode")
"""What a series keeps from one checkpoint to the next."""
LINE_KEY = f"hash({', '.join(LINE)})"

_MOST_VALUES = 24
_BINS = 8
_FEWEST_STRETCHES, _MOST_STRETCHES = 4, 16
_MOST_OF_ALL_COURSES = 80

Lineage = tuple[str | None, str | None]


class Stretches(Struct, frozen=True):
    """How the checkpoints of some rollouts are taken, in a run that has many."""

    first: int
    last: int
    size: int
    """The steps in a stretch: 1 where there are few enough to take each alone."""
    crowded: dict[Lineage, int]
    """The lines that have many checkpoints of their own, each with its `LINE_KEY`."""
    apart: list[int]
    """The keys of the lines in which several runs cover the same checkpoints."""
    lines: list[Lineage]

    def key(self, *, by_line: bool) -> str:
        """SQL for a stretch's first step. With `by_line`, a line that has few keeps each apart."""
        low = f"checkpoint - ((checkpoint - 1::HUGEINT) % {self.size} + {self.size}) % {self.size}"
        return (
            f"if({is_among(LINE_KEY, self.crowded.values())}, {low}, checkpoint)"
            if by_line
            else low
        )

    def starting_at(self, key: int) -> Range | int:
        """The stretch of this key. The first and last are cut to the checkpoints that there are."""
        low, high = max(key, self.first), min(key + self.size, self.last + 1)
        if low >= high:  # a run that is being followed has gone on since
            low, high = key, key + self.size
        return low if high - low == 1 else Range(low, high)


class Grouping:
    """The SQL for the keys of groups, and the way back from keys to slices.

    A rollout counts once for each name that it has in a column of names.
    """

    def __init__(
        self,
        query: Query,
        dimensions: Sequence[str],
        prefix: str = "g",
        *,
        bins: bool = True,
        stretches: Stretches | None = None,
    ) -> None:
        self.query = query
        self._prefix = prefix
        self._stretches = stretches
        self._is_by_line = set(LINE) <= set(dimensions)
        self._runs_apart: list[str] = []
        self.columns = [known_column(name) for name in dimensions]
        self._edges = {it.name: _edges_of(query.store, it) if bins else [] for it in self.columns}
        self.keys = {column.name: self._key(column) for column in self.columns}
        if stretches and self._is_by_line:
            self.set_runs_apart(LINE_KEY, stretches.apart)

    @property
    def has_runs_apart(self) -> bool:
        return bool(self._runs_apart)

    def set_runs_apart(self, key: str, among: Sequence[int]) -> None:
        """Group by run as well, where the SQL of `key` has one of these values."""
        if not among or ("run" in self.keys and not self._runs_apart):
            return
        self._runs_apart.append(is_among(key, among))
        leading = [it for it in self.keys if it in LINE or not self._stretches]
        keys = self.keys | {"run": f"CASE WHEN {' OR '.join(self._runs_apart)} THEN run END"}
        self.keys = {name: keys[name] for name in (*leading, "run", *self.keys)}

    @property
    def size(self) -> int:
        return len(self.keys)

    @property
    def aliases(self) -> list[str]:
        return [f"{self._prefix}{at}" for at in range(self.size)]

    @property
    def names(self) -> str:
        return ", ".join(self.aliases)

    @property
    def selected(self) -> str:
        pairs = zip(self.keys.values(), self.aliases, strict=True)
        return ", ".join(f"{sql} AS {alias}" for sql, alias in pairs)

    def source(self, selection: Selection) -> str:
        """`FROM … WHERE …` for the selected rollouts, with the keys under their `names`."""
        rollouts = self.query.source(selection, self.columns)
        return f"FROM (SELECT *, {self.selected} {rollouts}) WHERE true"

    def slice(self, keys: Sequence[Any]) -> Slice:
        """The slice that a group's keys stand for. It names a run only if split by run."""
        found = {name: self._value(name, key) for name, key in zip(self.keys, keys, strict=True)}
        if self._runs_apart and found["run"] is None:
            del found["run"]
        cut, step = self._stretches, found.get("checkpoint")
        line = (found.get("model"), found.get("mode"))
        if cut and step is not None and (line in cut.crowded or not self._is_by_line):
            found["checkpoint"] = cut.starting_at(step)
        return tuple(found.items())

    def order(self, keys: Sequence[Any]) -> list[tuple[Any, ...]]:
        """A group's sort key: natural, except that a run's validation follows its training."""
        order = natural_order(tuple(keys))
        if self._stretches and ("mode", VALIDATION) in zip(self.keys, keys, strict=True):
            order[list(self.keys).index("mode")] = (3,)
        return order

    def _key(self, column: Column) -> str:
        bind = self.query.bind
        if column.name == "checkpoint" and self._stretches:
            return self._stretches.key(by_line=self._is_by_line)
        if edges := self._edges[column.name]:
            number = column.as_number(bind)
            passed = " + ".join(f"(it >= {bind(edge)})::INTEGER" for edge in edges)
            return f"list_transform([{number}], lambda it: {passed})[1]"
        sql = column.sql(bind)
        return f"unnest(coalesce({sql}, [NULL]))" if column.kind == "names" else sql

    def _value(self, name: str, key: Any) -> Any:
        if key is None or not (edges := self._edges.get(name)):
            return key
        return Range(*[None, *edges, None][key : key + 2])


def dimensions_of(by: str | None) -> tuple[str, ...]:
    """The columns that `by` groups by. None stands for model, mode and checkpoint."""
    return SERIES if by is None else TASK if by == "task" else (by,)


def is_among(key: str, values: Iterable[int]) -> str:
    return f"{key} IN ({', '.join(map(str, values)) or 'NULL'})"


def stretches_in(store: Store, selection: Selection) -> Stretches | None:
    """How to cut the selected steps, more finely the fewer they are; None if the run has few."""
    whole = totals(store, Selection())
    if whole.first_checkpoint == whole.last_checkpoint:
        return None
    steps = {step for course in courses(store) for step in course.checkpoints}
    if len(steps) <= _MOST_VALUES and not has_training_run(store):
        return None
    if selection == Selection():
        return store.remembered("stretches", lambda: _stretches_in(store, selection))
    return _stretches_in(store, selection)


def _stretches_in(store: Store, selection: Selection) -> Stretches | None:
    query = Query(store)
    rows = query.rows(
        f"""SELECT model, mode, {LINE_KEY}, list(DISTINCT checkpoint)
            {query.source(selection)} AND checkpoint IS NOT NULL GROUP BY ALL"""
    )
    if not rows:
        return None
    steps = {step for *_, of_line in rows for step in of_line}
    crowded = {(model, mode): key for model, mode, key, its in rows if len(its) > _MOST_VALUES}
    lines = [(it.model, it.mode) for it in courses(store)]
    apart = [key for model, mode, key, _ in rows if lines.count((model, mode)) > 1]
    first, last = min(steps), max(steps)
    size = 1
    if len(steps) > _MOST_VALUES:
        most = _MOST_OF_ALL_COURSES // max(1, sum(line in crowded for line in lines))
        size = stretch_size(first, last, max(_FEWEST_STRETCHES, min(most, _MOST_STRETCHES)))
    return Stretches(first, last, size, crowded, apart, [row[:2] for row in rows])


def _edges_of(store: Store, column: Column) -> list[float]:
    """Round numbers that share out the column's values, whatever the filter; none if it has few."""

    def work_out() -> list[float]:
        query = Query(store)
        places = [at / _BINS for at in range(1, _BINS)]
        count, edges = query.row(
            f"""SELECT count(value), quantile_disc(value::DOUBLE, {places})
                FROM (SELECT DISTINCT {column.as_number(query.bind)} AS value
                      {query.source(Selection(), [column])}) WHERE isfinite(value)"""
        )
        return _rounded(edges) if count > _MOST_VALUES else []

    is_measure = with_kind(store, column).kind == "number" and (
        column.kind == "any" or not column.groupable
    )
    return remembered_of(store, column, "edges", work_out) if is_measure else []


def _rounded(edges: list[float]) -> list[float]:
    """The edges rounded to the fewest digits, from two, that keep most of them apart."""
    for digits in range(2, 17):
        rounded = sorted({float(f"{edge:.{digits}g}") for edge in edges})
        if len(rounded) >= len(edges) - 1:
            return rounded
    return edges
