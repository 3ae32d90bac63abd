"""What can be compared: models, checkpoints, stretches and runs, and the pair to start with."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ..locations import stored_name
from ..store.store import Store
from ..store.terms import SERIES, TASK_KEY
from .courses import Course, courses, stretches
from .selection import Query, Range, Selection, Slice, natural_order

# Past this, a model's files are more likely one rollout each than runs to compare.
_MOST_RUNS = 24
_MOST_HEADS_TRIED = 6
_MOST_STRETCHES = 15


Reason = Literal["checkpoint", "time", "name", "other", "course"]
"""What puts the head after the base."""


class Side(Struct, frozen=True):
    slice: Slice
    rollouts: int
    started_at: datetime | None
    last_run: str

    @property
    def is_run(self) -> bool:
        return len(self.slice) > len(SERIES)


class Pair(Struct, frozen=True):
    base: Selection
    head: Selection
    reason: Reason | None = None
    """Why the head is the later one. None where the user chose."""
    among: int = 2
    """How many sides there were to choose from."""

    def swapped(self) -> "Pair":
        return Pair(self.head, self.base)

    def within(self, selection: Selection) -> tuple[Selection, Selection]:
        base, head = (selection.also(it.filter).within(it.slice) for it in (self.base, self.head))
        return base, head


def choices(store: Store, selection: Selection) -> list[Side]:
    """Like `sides`, with a training run's stretches in place of its steps."""
    runs = _training_runs(store, selection)
    cut = {run[0].slice[:2] for run in runs}
    others = [
        side
        for side in sides(store, selection)
        if side.slice[:2] not in cut or dict(side.slice)["checkpoint"] is None
    ]
    return [*chain(*runs), *others]


def useful_pair(store: Store, selection: Selection) -> Pair | None:
    """The last stretches of two training runs, the first and last of one, or the obvious pair."""
    if selection == Selection():
        return store.remembered("useful pair", lambda: _useful_pair(store, selection))
    return _useful_pair(store, selection)


def _useful_pair(store: Store, selection: Selection) -> Pair | None:
    runs = _training_runs(store, selection)
    if len(runs) > 1:
        ends = [run[-1] for run in runs]
        ends.sort(key=lambda side: (_checkpoint(side), side.started_at or datetime.min))
        return _pair(ends[-2], ends[-1], len(ends))
    if runs and len(runs[0]) > 1:
        first, *_, last = runs[0]
        return Pair(Selection(slice=first.slice), Selection(slice=last.slice), "course")
    return obvious_pair(store, selection)


def sides(store: Store, selection: Selection) -> list[Side]:
    """Each model, mode and checkpoint, followed by its runs where it has several."""
    query, series = Query(store), ", ".join(SERIES)
    rows = query.rows(
        f"""SELECT {series}, run, count(*), min(started_at), max(run) {query.source(selection)}
            GROUP BY GROUPING SETS (({series}), ({series}, run))
            QUALIFY grouping(run) = 1
                 OR count(*) OVER (PARTITION BY {series}) - 1 BETWEEN 2 AND {_MOST_RUNS}"""
    )
    keys = {(row[:-4] if row[-4] is None else row[:-3]): row[-3:] for row in rows}
    return [
        Side(tuple(zip((*SERIES, "run"), key, strict=False)), *keys[key])
        for key in sorted(keys, key=natural_order)
    ]


def obvious_pair(store: Store, selection: Selection) -> Pair | None:
    """The latest checkpoint, model or run as head, and the nearest with shared tasks as base."""
    found = sides(store, selection)
    if store.splits_modes:  # of runs that only their settings tell apart, the last is the head
        found.sort(key=lambda side: natural_order((dict(side.slice)["model"], side.last_run)))
    found.sort(key=lambda side: side.started_at or datetime.min)
    series = [side for side in found if not side.is_run]
    lines = Counter(side.slice[:2] for side in series)
    series.sort(key=lambda side: (lines[side.slice[:2]] > 1, _checkpoint(side)))
    for candidates in (series, [side for side in found if side.is_run]):
        for head in candidates[: -_MOST_HEADS_TRIED - 1 : -1]:
            others = [side for side in candidates if side != head]
            shared = _shared_tasks(store, selection, head.slice) if others else {}
            if bases := [side for side in reversed(others) if side.slice in shared]:
                base = max(bases, key=lambda it: (_kinship(it, head), shared[it.slice]))
                return _pair(base, head, len(candidates))
    return _pair(series[-2], series[-1], len(series)) if len(series) > 1 else None


def stretch_of(side: Selection) -> Range | None:
    steps = dict(side.slice).get("checkpoint")
    return steps if isinstance(steps, Range) else None


def runs_against(store: Store, selection: Selection, pair: Pair, paths: Sequence[Path]) -> bool:
    """Whether every path with rollouts of the head was named before every one of the base."""
    base, head = (
        [at for at, path in enumerate(paths) if _has_any(store, side, path)]
        for side in pair.within(selection)
    )
    return bool(base and head) and max(head) < min(base)


def _training_runs(store: Store, selection: Selection) -> list[list[Side]]:
    """The stretches of each training run that has selected rollouts."""
    runs = (_stretches(store, selection, it) for it in courses(store) if it.is_training)
    return [run for run in runs if run]


def _stretches(store: Store, selection: Selection, course: Course) -> list[Side]:
    query = Query(store)
    rows = query.rows(
        f"""SELECT checkpoint, count(*), min(started_at), max(run) {query.source(selection)}
            AND {query.where(Selection(slice=course.slice))} AND checkpoint IS NOT NULL
            GROUP BY 1 ORDER BY 1"""
    )
    if not rows:
        return []
    found: list[Side] = []
    for start, end in pairwise(_cuts([row[0] for row in rows])):
        steps, counts, times, runs = zip(*rows[start:end], strict=True)
        stretch = ("checkpoint", Range(steps[0], steps[-1] + 1))
        slice = (*course.slice[:2], stretch, *course.slice[2:])
        found.append(Side(slice, sum(counts), min(filter(None, times), default=None), runs[-1]))
    return found


def _cuts(steps: list[int]) -> list[int]:
    """Where each stretch starts, and the last ends. A stub at either end joins its neighbour."""
    most = min(_MOST_STRETCHES, max(len(steps) // 2, 2))
    starts = (bisect_left(steps, it.low or 0) for it in stretches(steps[0], steps[-1], most))
    cuts = sorted({*starts, len(steps)})
    for end, inner, next_in in ((-1, -2, -3), (0, 1, 2)):
        if len(cuts) > 3 and 2 * abs(cuts[end] - cuts[inner]) <= abs(cuts[inner] - cuts[next_in]):
            del cuts[inner]
    return cuts


def _has_any(store: Store, selection: Selection, path: Path) -> bool:
    query = Query(store)
    name = stored_name(path)
    places = [f"file = {query.bind(name)}", f"starts_with(file, {query.bind(f'{name}/')})"]
    places += [
        f"id IN (SELECT id FROM {table})"
        for file, table in store.files.items()
        if file.is_relative_to(path)
    ]
    return bool(
        query.rows(f"SELECT 1 {query.source(selection)} AND ({' OR '.join(places)}) LIMIT 1")
    )


def _pair(base: Side, head: Side, among: int) -> Pair:
    reason: Reason = "name"
    if _checkpoint(head) > _checkpoint(base):
        reason = "checkpoint"
    elif head.started_at and base.started_at and head.started_at > base.started_at:
        reason = "time"
    elif head.started_at != base.started_at or _checkpoint(head) != _checkpoint(base):
        reason = "other"
    return Pair(Selection(slice=base.slice), Selection(slice=head.slice), reason, among)


def _checkpoint(side: Side) -> float:
    checkpoint = dict(side.slice)["checkpoint"]
    if isinstance(checkpoint, Range):
        return (checkpoint.high or 0) - 1
    return float("-inf") if checkpoint is None else checkpoint


def _kinship(base: Side, head: Side) -> tuple[bool, float]:
    """How well a base suits a head: best is the same model's latest other checkpoint."""
    is_same_model = base.slice[:2] == head.slice[:2]
    return is_same_model, _checkpoint(base) if is_same_model else 0


def _shared_tasks(store: Store, selection: Selection, head: Slice) -> dict[Slice, int]:
    query, names = Query(store), [name for name, _ in head]
    rows = query.rows(
        f"""WITH tried AS MATERIALIZED (
                SELECT DISTINCT {", ".join(names)}, {TASK_KEY} AS task_key
                {query.source(selection)})
            SELECT {", ".join(names)}, count(*) FROM tried WHERE task_key IN (
                SELECT task_key FROM tried WHERE {query.where(Selection(slice=head))})
            GROUP BY ALL"""
    )
    return {tuple(zip(names, row[:-1], strict=True)): row[-1] for row in rows}
