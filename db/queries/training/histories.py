"""Figures of a run at each of its checkpoints."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from ...columns import COMPONENTS, Bind, Column
from ...filters.conditions import ARE_FLAT
from ...filters.syntax import Filter, parse, quoted
from ...store.store import Store
from ...store.terms import IS_JUDGED, IS_PASSED, TASK_KEY
from ..catalog import check_names, count_of, resolve, totals, with_kind
from ..clustered_means import Sums, sums_in, sums_sql
from ..courses import Course, courses, stretch_size
from ..selection import Query, Range, Selection, known_column, natural_key

MOST_COMPONENTS = 40
MOST_COURSES = 8
"""The most courses that are examined for alerts, and ranked."""
_USUAL_BINS = 20

FigureKind = Literal[
    "score", "component", "chars", "flat", "unscored", "signal", "phrase", "filter", "column"
]  # fmt: skip


class Figure(Struct, frozen=True):
    """What one curve shows."""

    kind: FigureKind
    name: str = ""
    filter: Filter = Filter()
    """For a share, the rollouts that count."""

    @classmethod
    def tracking(cls, typed: str) -> "Figure":
        return cls("filter", typed, parse(typed))

    @property
    def column(self) -> str | None:
        """The column of which it is the mean, if any."""
        if self.kind == "component":
            return COMPONENTS.column(self.name).name
        return {"score": "score", "chars": "chars", "column": self.name}.get(self.kind)

    @property
    def columns(self) -> list[Column]:
        """The column of which it is the mean, or else the answers in its filter."""
        return [known_column(self.column)] if self.column else self.filter.answers

    def as_number(self, bind: Bind) -> str:
        """SQL for one rollout's value, where it is the mean of a column."""
        assert self.column
        return known_column(self.column).as_number(bind)


SCORE, CHARS, FLAT = Figure("score"), Figure("chars"), Figure("flat", "", parse("is:flat"))
UNSCORED = Figure("unscored", "", parse('status=unscored,error score=""'))


class History(Struct):
    """One course, as far as it is selected."""

    course: Course
    steps: list[int]
    rollouts: list[int]
    sums: dict[Figure, list[Sums]]
    """Each figure's sums at each of the steps."""
    groups: int = 0

    def places(self, stretch: Range) -> slice:
        low, high = stretch.low, stretch.high
        start = 0 if low is None else bisect_left(self.steps, low)
        return slice(start, len(self.steps) if high is None else bisect_left(self.steps, high))

    def bins(self, size: int | None = None) -> list[Range]:
        """Stretches of `size` checkpoints each, from the first; by default a round number."""
        size = size or stretch_size(1, len(self.steps), _USUAL_BINS)
        runs = (self.steps[at : at + size] for at in range(0, len(self.steps), size))
        return [Range(steps[0], steps[-1] + 1) for steps in runs]

    @property
    def doubled(self) -> Range | None:
        """The longest run of steps with just twice the usual number of rollouts."""
        usual, times = Counter(self.rollouts).most_common(1)[0]
        pairs = zip(self.steps, self.rollouts, strict=True)
        runs = (
            list(run) for is_twice, run in groupby(pairs, lambda it: it[1] == 2 * usual) if is_twice
        )
        longest = max(runs, key=len, default=[])
        is_telling = len(longest) > 1 and 2 * times > len(self.steps)
        return Range(longest[0][0], longest[-1][0] + 1) if is_telling else None

    def mean(self, figure: Figure, stretch: Range) -> float | None:
        sums = self.sums.get(figure, [])[self.places(stretch)]
        count = sum(it.count for it in sums)
        return sum(it.total for it in sums) / count if count else None


class Trend(Struct):
    histories: list[History]
    """One for each course, with training before validation."""
    figures: list[Figure]
    """The figures of which something is known."""
    stepless: int = 0
    """Selected rollouts that have no checkpoint."""
    components_left_out: int = 0
    has_scores: bool = True
    """Whether any rollout has a score. If not, the pass rate stands in for it."""
    shares: list[Figure] = []
    """The columns that are no numbers, so that their means are shares."""

    @property
    def first(self) -> int:
        return min(it.steps[0] for it in self.histories)

    @property
    def last(self) -> int:
        return max(it.steps[-1] for it in self.histories)

    @property
    def rollouts(self) -> int:
        return sum(sum(it.rollouts) for it in self.histories)

    @property
    def factors(self) -> list[Figure]:
        """What a reward may go with: the components, and length."""
        return [*self.of_kind("component"), *self.of_kind("chars")]

    def of_kind(self, kind: FigureKind) -> list[Figure]:
        return [figure for figure in self.figures if figure.kind == kind]


def trend(store: Store, selection: Selection, pinned: Sequence[Figure] = ()) -> Trend:
    pinned = [_checked(store, figure) for figure in pinned]
    components, signals = figure_names(store)
    usual = [
        SCORE,
        *(Figure("component", it) for it in sorted(components[:MOST_COMPONENTS], key=natural_key)),
        CHARS,
        FLAT,
        UNSCORED,
        *(Figure("signal", it, parse(f"signal:{quoted(it)}")) for it in signals),
    ]
    found = histories(store, selection, [*usual, *pinned])

    def is_known(figure: Figure) -> bool:
        sums = (it for history in found for it in history.sums[figure])
        return any(it.total if figure.kind in ("signal", "unscored") else it.count for it in sums)

    whole = totals(store, Selection())
    stepless = whole.rollouts - sum(it.rollouts for it in courses(store))
    if stepless and selection != Selection():
        stepless = count_of(store, selection.within((("checkpoint", None),)))
    figures = [*filter(is_known, usual), *dict.fromkeys(pinned)]
    left_out = max(len(components) - MOST_COMPONENTS, 0)
    kinds = {it: with_kind(store, known_column(it.column)).kind for it in pinned if it.column}
    shares = [figure for figure, kind in kinds.items() if kind != "number"]
    return Trend(found, figures, stepless, left_out, bool(whole.scored), shares)


def histories(store: Store, selection: Selection, figures: Sequence[Figure]) -> list[History]:
    """The figures at each step of each course. A group is flat or not by all its repeats."""
    known = sorted(courses(store), key=lambda it: (it.is_validation, not it.is_training))
    if not known:
        return []
    query = Query(store)
    means = [it for it in dict.fromkeys(figures) if it != FLAT]
    is_selected = f"({query.where(selection)}) IS true"
    values = "".join(
        f", if(selected, {_value(query, it)}, NULL) AS v{at}" for at, it in enumerate(means)
    )
    of_group = "".join(f", sum(v{at}) AS t{at}, count(v{at}) AS n{at}" for at in range(len(means)))
    of_step = "".join(f", {sums_sql(f't{at}', f'n{at}')}" for at in range(len(means)))
    course = " ".join(
        f"WHEN {query.where(Selection(slice=it.slice))} THEN {at}" for at, it in enumerate(known)
    )
    joins = query.joins(known_column(it.column) for it in means if it.column)
    rows = query.rows(
        f"""SELECT course, checkpoint, count(*), sum(rollouts),
                   {sums_sql("flat", "ranked")} {of_step}
            FROM (SELECT course, checkpoint, count(*) FILTER (selected) AS rollouts,
                         (count(score) > 1)::INTEGER AS ranked,
                         if({ARE_FLAT}, 1, 0) AS flat
                         {of_group}
                  FROM (SELECT CASE {course} END AS course, checkpoint, {TASK_KEY} AS task_key,
                               score, selected {values}
                        FROM (SELECT *, {is_selected} AS selected FROM rollout_data {joins}
                              WHERE checkpoint IS NOT NULL))
                  GROUP BY course, checkpoint, task_key)
            WHERE rollouts > 0 AND course IS NOT NULL GROUP BY ALL ORDER BY 1, 2"""
    )
    found: dict[int, History] = {}
    for at, step, groups, rollouts, *sums in rows:
        if at not in found:
            found[at] = History(known[at], [], [], {it: [] for it in (FLAT, *means)})
        found[at].groups += groups
        found[at].steps.append(step)
        found[at].rollouts.append(rollouts)
        for of_figure, at_step in zip(found[at].sums.values(), sums_in(sums), strict=True):
            of_figure.append(at_step)
    return list(found.values())


def curve_like(found: list[History], like: History, figure: Figure) -> list[Sums]:
    """A figure at the steps of another history, as a run that is followed may have grown."""
    of_course = (it for it in found if it.course.slice == like.course.slice and figure in it.sums)
    known = {
        step: sums for it in of_course for step, sums in zip(it.steps, it.sums[figure], strict=True)
    }
    return [known.get(step, Sums()) for step in like.steps]


def _checked(store: Store, figure: Figure) -> Figure:
    if figure.kind == "column":
        return Figure("column", resolve(store, figure.name).name)
    check_names(store, figure.filter)
    return figure


def _value(query: Query, figure: Figure) -> str:
    """SQL for a figure's value in one rollout. Without scores, verdicts stand in."""
    if figure == SCORE and not totals(query.store, Selection()).scored:
        return f"if({IS_JUDGED}, ({IS_PASSED})::DOUBLE, NULL)"
    if figure.column:
        return (
            f"{with_kind(query.store, known_column(figure.column)).as_metric(query.bind)}::DOUBLE"
        )
    if figure.kind == "signal":
        named = f"list_transform(signals, lambda it: it.name), {query.bind(figure.name)}"
        holds = f"list_contains({named})"
    else:
        holds = query.where(Selection(figure.filter))
    share = f"(({holds}) IS true)::DOUBLE"
    for column in figure.filter.answers:  # a rollout that was never asked about is no no
        answered = query.where(Selection(parse(f'-ask.{quoted(column.question or "")}=""')))
        share = f"if({answered}, {share}, NULL)"
    return share if figure.kind in ("filter", "unscored") else f"if(turns > 0, {share}, NULL)"


def figure_names(store: Store) -> tuple[list[str], list[str]]:
    """The components and the signals that occur, the commonest first."""
    return store.remembered("figures", lambda: _names(store))


def _names(store: Store) -> tuple[list[str], list[str]]:
    components, signals = Counter[str](), Counter[str]()
    for of_components, of_signals, count in store.rows(
        """SELECT list_transform(components, lambda it: it.name),
                  list_transform(signals, lambda it: it.name), count(*)
           FROM rollout_data WHERE checkpoint IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    ):
        components.update(dict.fromkeys(of_components or (), count))
        signals.update(dict.fromkeys(of_signals or (), count))
    # A column's name knows no letter case.
    spelled = {name.lower(): name for name, _ in components.most_common()}
    return list(spelled.values()), [name for name, _ in signals.most_common()]
