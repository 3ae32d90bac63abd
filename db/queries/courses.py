"""Training runs: a model's course over its checkpoints, and the stretches that it is cut into."""

from itertools import count

from msgspec import Struct

from ..rollout import VALIDATION
from ..store.store import Store
from ..store.terms import TASK_KEY
from .catalog import totals
from .selection import Range, Selection, Slice, natural_order

_MANY_CHECKPOINTS = 8
_MOST_RECURRING = 0.5
_MOST_RUNS_APART = 8


class Course(Struct, frozen=True):
    """The rollouts of one model and mode that have a checkpoint."""

    slice: Slice
    """Its model and mode, and its run where several cover the same checkpoints."""
    checkpoints: tuple[int, ...]
    rollouts: int
    recurrence: float
    """The share of its tasks that the average checkpoint has."""

    @property
    def model(self) -> str | None:
        return dict(self.slice)["model"]

    @property
    def mode(self) -> str | None:
        return dict(self.slice)["mode"]

    @property
    def is_validation(self) -> bool:
        """Whether it puts the same tasks to each checkpoint, or is marked as such."""
        recurs = len(self.checkpoints) > 1 and self.recurrence > _MOST_RECURRING
        return recurs or self.mode == VALIDATION

    @property
    def is_training(self) -> bool:
        return len(self.checkpoints) >= _MANY_CHECKPOINTS and not self.is_validation


def courses(store: Store) -> list[Course]:
    """The courses of all rollouts, whatever the filter."""
    return store.remembered("courses", lambda: _courses(store))


def has_training_run(store: Store) -> bool:
    """Whether a model has many checkpoints, and tasks that seldom recur."""

    def work_out() -> bool:
        whole = totals(store, Selection())
        if whole.first_checkpoint == whole.last_checkpoint:
            return False
        [(count,)] = store.rows("SELECT count(DISTINCT checkpoint) FROM rollout_data")
        return count >= _MANY_CHECKPOINTS and any(it.is_training for it in courses(store))

    return store.remembered("has training run", work_out)


def stretches(first: int, last: int, most: int) -> list[Range]:
    """At most so many stretches of a round number of steps, such as 1 to 20 and 21 to 40."""
    size = stretch_size(first, last, most)
    start = first - (first - 1) % size
    return [Range(low, low + size) for low in range(start, last + 1, size)]


def stretch_size(first: int, last: int, most: int) -> int:
    sizes = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return next(it for it in sizes if (last - 1) // it - (first - 1) // it < max(most, 2))


def _courses(store: Store) -> list[Course]:
    stepped = "FROM rollout_data WHERE checkpoint IS NOT NULL"
    rows = store.rows(
        f"""WITH apart AS (
                SELECT hash(model, mode) AS key
                FROM (SELECT model, mode, run, min(checkpoint) AS low, max(checkpoint) AS high
                      {stepped} GROUP BY ALL)
                GROUP BY 1 HAVING count(*) BETWEEN 2 AND {_MOST_RUNS_APART}
                              AND max(low) < min(high))
            SELECT model, mode, if(hash(model, mode) IN (FROM apart), run, NULL),
                   list_sort(list(DISTINCT checkpoint)), count(*),
                   count(DISTINCT hash(env, task, checkpoint)) / count(DISTINCT {TASK_KEY})
                       / count(DISTINCT checkpoint)
            {stepped} GROUP BY 1, 2, 3"""
    )
    return [
        Course(
            (("model", model), ("mode", mode), *([("run", run)] if run is not None else [])),
            tuple(checkpoints),
            *figures,
        )
        for model, mode, run, checkpoints, *figures in sorted(
            rows, key=lambda row: natural_order(row[:3])
        )
    ]
