"""Two selections of rollouts, compared task by task or, unpaired, as two samples of tasks."""

from msgspec import Struct

from ..diagnosis.result import Cause
from ..filters.syntax import Filter, Term
from ..stats import FEWEST_TASKS, Verdict
from ..store.store import Store
from ..store.terms import IS_JUDGED, IS_PASSED, SERIES, TASK_KEY
from .breakdowns import kind_of_task
from .changes import MEANS, Change, change_sql, changes_of
from .group_figures import EXPENSES, Expenses, bounds_of, expenses_of
from .phrases.phrase_changes import PhraseChange, changed_phrases
from .selection import Query, Selection, Slice, natural_key, naturally
from .signal_changes import SignalChanges, signal_changes
from .tasks import Questions, questions_of

MOST_TASKS_MAPPED = 1000
"""With more, the map shows evenly spaced changes of each category, from worst to best."""
_SAMPLED_CHANGES = 50
_NEXT_TO_NONE = 0.1


class Flip(Struct, gc=False):
    env: str | None
    task: str
    category: str | None
    base: float
    head: float

    @property
    def slice(self) -> Slice:
        return (("env", self.env), ("task", self.task))


class CauseChange(Struct):
    cause: Cause
    subject: str | None
    base: int
    head: int

    @property
    def slice(self) -> Slice:
        return (("cause", self.cause), ("subject", self.subject))


class SideFigures(Struct):
    """One side's figures, over the tasks that both sides tried or, unpaired, over all its own."""

    rollouts: int
    scored: int
    judged: int
    """The rollouts with a score, or with a verdict alone."""
    passed: int
    series: int
    """How many models, modes and checkpoints it mixes."""
    models: int
    """How many models and modes."""
    expenses: Expenses


class Tried(Struct, frozen=True):
    """How many tasks each side tried, with or without a score."""

    base: int
    head: int
    both: int

    @property
    def shares_few(self) -> bool:
        """Whether pairing would leave out nearly all of both sides."""
        fewer = min(self.base, self.head)
        return self.both < max(fewer * _NEXT_TO_NONE, min(FEWEST_TASKS, fewer / 2))


class Comparison(Struct):
    paired: bool
    tried: Tried
    overall: Change | None
    """None where no task is scored on both sides or, unpaired, where a side has no score."""
    only_base: int
    only_head: int
    unscored: int
    """Tasks that neither side scored."""
    in_both: int
    """Rollouts that both selections take."""
    missed: int
    """The tasks on which the head has no score: of the base's or, unpaired, of its own."""
    dimension: str
    categories: list[Change]
    one_sided: list[str | None]
    """Unpaired, the categories that only one side scored. They count in the overall figure."""
    regressed: list[Flip]
    """The largest change first, as with `improved`."""
    improved: list[Flip]
    change_map: dict[str | None, list[float]]
    """Each category's changes, in the order of its tasks."""
    questions: Questions

    @property
    def verdict(self) -> Verdict:
        return self.overall.verdict if self.overall else "unclear"


class Particulars(Struct):
    """The slower part of a comparison, which a screen can show a moment later."""

    components: list[Change]
    causes: list[CauseChange]
    signals: SignalChanges
    base: SideFigures
    head: SideFigures


class Pairing:
    """The questions that can be asked of a base and a head."""

    def __init__(self, store: Store, base: Selection, head: Selection) -> None:
        self._query = query = Query(store)
        self._sides = base, head
        self._dimension = kind_of_task(store)
        self._bounds = bounds_of(store)
        self._rollouts = f"""
            (SELECT *, {TASK_KEY} AS task_key, ({query.where(base)}) IS true AS in_base,
                    ({query.where(head)}) IS true AS in_head FROM rollout_data)
            WHERE (in_base OR in_head)"""

    def comparison(self, most_flips: int | None = None, paired: bool | None = True) -> Comparison:
        """Compare the scores. Where `paired` is None, the tasks that the sides share decide."""
        self._query.rows(
            f"""CREATE OR REPLACE TEMP TABLE paired AS
                SELECT env, task, min({self._dimension}) AS part, {MEANS},
                       count(*) FILTER (in_base AND in_head) AS in_both,
                       bool_or(in_base) AS of_base, bool_or(in_head) AS of_head
                FROM {self._rollouts} GROUP BY env, task"""
        )
        only_base, only_head, unscored, in_both, of_base, of_head, *counts = self._query.row(
            """SELECT count(base) - count(change), count(head) - count(change),
                      count(*) FILTER (base IS NULL AND head IS NULL), coalesce(sum(in_both), 0),
                      count(*) FILTER (of_base AND head IS NULL),
                      count(*) FILTER (of_head AND head IS NULL), count(*) FILTER (of_base),
                      count(*) FILTER (of_head), count(*) FILTER (of_base AND of_head)
               FROM paired"""
        )
        tried = Tried(*counts)
        paired = not tried.shares_few if paired is None else paired
        *parts, whole = self._query.rows(
            f"""SELECT count(base) * count(head) = 0 AND count(base) + count(head) > 0,
                       {change_sql(paired)}
                FROM paired GROUP BY ROLLUP (part) ORDER BY grouping(part)"""
        )
        overall = next(iter(changes_of([whole[1:]], paired, self._bounds)), None)
        categories = changes_of([row[1:] for row in parts], paired, self._bounds)
        one_sided = [row[1] for row in parts if row[0] and overall and not paired]
        regressed, improved = self._flips(most_flips) if paired else ([], [])
        change_map = self._change_map(overall.tasks) if overall and paired else {}
        questions = questions_of(self._query.store, (it.task for it in regressed + improved))
        return Comparison(
            paired, tried, overall, only_base, only_head, unscored, in_both,
            of_base if paired else of_head, self._dimension, categories,
            sorted(one_sided, key=natural_key), regressed, improved, change_map, questions,
        )  # fmt: skip

    def particulars(self, found: Comparison) -> Particulars:
        paired = found.paired
        signals = signal_changes(self._query, self._compared(paired, "turns > 0"), paired)
        return Particulars(
            self._components(paired), self._causes(paired), signals, *self._figures(paired)
        )

    def phrases(self, found: Comparison, rest: Particulars) -> list[PhraseChange]:
        """The phrases that one side writes more often. This is the slowest part."""
        if not (rest.signals.base_transcripts and rest.signals.head_transcripts):
            return []
        tried = found.tried
        is_cut = found.paired and tried.both < max(tried.base, tried.head)
        tasks = self._shared_tasks() if is_cut else Filter()
        return changed_phrases(self._query.store, *(side.also(tasks) for side in self._sides))

    def _shared_tasks(self) -> Filter:
        envs, tasks = self._query.row(
            f"""SELECT list(DISTINCT coalesce(env, '')), list(DISTINCT task)
                FROM {self._compared(paired=True)}"""
        )
        named = Term("tasks", "tasks", ":", ("shared",), False, "tasks:shared", tuple(tasks or ()))
        return Filter((named,)).picking("env", envs or ())

    def _compared(self, paired: bool, only: str = "true") -> str:
        """The rollouts that meet a condition; paired, on the tasks where both sides have such."""
        rollouts = f"{self._rollouts} AND {only}"
        if not paired:
            return rollouts
        return f"""{rollouts} AND task_key IN (
            SELECT task_key FROM {rollouts}
            GROUP BY 1 HAVING bool_or(in_base) AND bool_or(in_head))"""

    def _flips(self, limit: int | None) -> tuple[list[Flip], list[Flip]]:
        order = "round(abs(change), 9) DESC, env, place, task"
        most = "" if limit is None else f"LIMIT {self._query.bind(limit)}"
        rank = "rank() OVER (PARTITION BY sign(change) ORDER BY round(abs(change), 9) DESC)"
        largest = "" if limit is None else f"QUALIFY {rank} <= {self._query.bind(limit)}"
        picks = [f"(FROM moved WHERE change {sign} 0 ORDER BY {order} {most})" for sign in "<>"]
        rows = self._query.rows(
            f"""WITH moved AS MATERIALIZED (
                    SELECT *, {naturally("task")} AS place
                    FROM (FROM paired WHERE change <> 0 {largest}))
                SELECT env, task, part, base, head FROM ({" UNION ALL ".join(picks)})
                ORDER BY {order}"""
        )
        flips = [Flip(*row) for row in rows]
        return [it for it in flips if it.head < it.base], [it for it in flips if it.head > it.base]

    def _change_map(self, tasks: int) -> dict[str | None, list[float]]:
        changes = f"list(change ORDER BY env, {naturally('task')})"
        if tasks > MOST_TASKS_MAPPED:
            places = [(at + 0.5) / _SAMPLED_CHANGES for at in range(_SAMPLED_CHANGES)]
            changes = f"quantile_disc(change, {places})"
        sql = f"SELECT part, {changes} FROM paired WHERE change IS NOT NULL GROUP BY part"
        return dict(self._query.rows(sql))

    def _components(self, paired: bool) -> list[Change]:
        rows = self._query.rows(
            f"""SELECT {change_sql(paired)}
                FROM (SELECT part, {MEANS}
                      FROM (SELECT task_key, in_base, in_head, it.name AS part, it.score
                            FROM (SELECT task_key, in_base, in_head, unnest(components) AS it
                                  FROM {self._rollouts}))
                      GROUP BY part, task_key)
                GROUP BY part"""
        )
        return changes_of(rows, paired)

    def _causes(self, paired: bool) -> list[CauseChange]:
        rows = self._query.rows(
            f"""SELECT cause, subject, count(*) FILTER (in_base), count(*) FILTER (in_head)
                FROM {self._compared(paired)} AND cause IS NOT NULL GROUP BY ALL ORDER BY 1, 2"""
        )
        return [CauseChange(*row) for row in rows]

    def _figures(self, paired: bool) -> tuple[SideFigures, SideFigures]:
        return self._figures_of("in_base", paired), self._figures_of("in_head", paired)

    def _figures_of(self, side: str, paired: bool) -> SideFigures:
        source = f"FROM {self._compared(paired)} AND {side}"
        rollouts, scored, judged, passed, *spent = self._query.row(
            f"""SELECT count(*), count(score), count(*) FILTER ({IS_JUDGED}),
                       count(*) FILTER ({IS_PASSED}), {EXPENSES} {source}"""
        )
        # Asked for with the rest, this would make DuckDB hold every row in memory.
        series = self._query.rows(f"SELECT DISTINCT {', '.join(SERIES)} {source}")
        models, expenses = {it[:2] for it in series}, expenses_of(tuple(spent))
        return SideFigures(rollouts, scored, judged, passed, len(series), len(models), expenses)
