"""Where the grader, or the expected answer, is suspect; what was examined; and what is at stake."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import asdict

from ..diagnosis.result import Obstacle
from ..store.rows import Row
from ..store.schema import COMPRESSED_COLUMNS
from ..store.store import Store
from ..store.terms import IS_JUDGED, IS_PASSED, SERIES, TASK, TASK_KEY
from ..suspects import CHECKS, IS_DISMISSED, over
from .catalog import shares_of_tasks
from .grouping import Grouping, stretches_in
from .listing import Sort, ids_of
from .selection import Query, Selection, Slice, natural_order

_AUDITED_AT_ONCE = 2_000_000

RIGHT_BUT_FAILED, WRONG_BUT_PASSED = "right-but-failed", "wrong-but-passed"
OF_VERDICTS = (RIGHT_BUT_FAILED, WRONG_BUT_PASSED)
"""The checks that mean nothing without a pass mark."""

Doubts = dict[str, str]
"""One rollout's audit findings: the detail of each, by its kind."""
Suspicions = dict[str, Doubts]
"""The audit findings of some rollouts, by id."""


class Suspicion(Struct):
    kind: str
    env: str | None
    task: str
    model: str | None
    """None where it concerns several."""
    detail: str
    id: str | None
    """None where it concerns several rollouts, and then so are the next two."""
    certainty: str | None
    obstacle: Obstacle | None


class Examined(Struct):
    """How many rollouts one check examined and suspects, and how many the user dismissed."""

    kind: str
    examined: int
    found: int
    dismissed: int


class Stake(Struct):
    """What the suspect verdicts do to the pass rate of one series, or stretch of checkpoints."""

    slice: Slice = ()
    judged: int = 0
    passed: int = 0
    examined: int = 0
    """Failures whose answer could be checked."""
    right: int = 0
    """Of those, how many hold the right answer."""
    undecided: int = 0
    """Of those, how many are shown neither right nor wrong."""
    wrong: int = 0
    """Passes that are plainly wrong."""

    @property
    def counts(self) -> dict[str, int]:
        return {name: count for name, count in asdict(self).items() if name != "slice"}

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.judged if self.judged else None

    @property
    def pass_rate_if_accepted(self) -> float | None:
        return (self.passed + self.right - self.wrong) / self.judged if self.judged else None


class SuspectGroup(Struct, frozen=True):
    """The rollouts that one fix to the grader would clear."""

    kind: str
    obstacle: Obstacle | None = None


class Audit(Struct):
    checks: list[Examined]
    stakes: list[Stake]
    failing: int
    groups: dict[SuspectGroup, int] = {}
    beyond_causes: dict[SuspectGroup, int] = {}
    """Like `groups`, without the rollouts whose cause already says the same."""

    @property
    def overall(self) -> Stake:
        return Stake((), *(sum(getattr(it, name) for it in self.stakes) for name in Stake().counts))

    def without_verdicts(self) -> "Audit":
        checks = [it for it in self.checks if it.kind not in OF_VERDICTS]
        groups = {it: count for it, count in self.groups.items() if it.kind not in OF_VERDICTS}
        return Audit(checks, [], 0, groups, groups)

    @property
    def overtakings(self) -> list[tuple[Stake, Stake]]:
        """Each pair whose first would rise above its second, which is not behind it now."""
        rated = [it for it in self.stakes if it.judged]
        rated.sort(key=lambda it: -(it.pass_rate_if_accepted or 0))
        return [
            (one, other)
            for one, other in combinations(rated, 2)
            if one.pass_rate_if_accepted != other.pass_rate_if_accepted
            and (one.pass_rate or 0) <= (other.pass_rate or 0)
        ]


def suspicions(
    store: Store, selection: Selection, kinds: Iterable[str] = CHECKS
) -> Iterator[Suspicion]:
    """The open audit findings: by kind, then by what tripped the grader, the likeliest first."""
    for kind in kinds:
        query, check = Query(store), CHECKS[kind]
        is_of_one = check.one_for_each == "id"
        rows = query.rows(
            f"""SELECT {check.rank}, min(env), min(task),
                       if(min(model) = max(model), min(model), NULL),
                       {check.detail}, {"min(id)" if is_of_one else "NULL"}, {check.certainty},
                       {"min(obstacle)" if kind == RIGHT_BUT_FAILED else "NULL"}
                FROM (SELECT *, {query.where(selection)} AND NOT {IS_DISMISSED} AS is_open
                      {_suspects(kind, "rollout_data")})
                GROUP BY {check.one_for_each} HAVING bool_or(is_open)"""
        )
        rows.sort(key=lambda row: (row[-1] or "", row[0], natural_order(row[1:])))
        yield from (Suspicion(kind, *row[1:]) for row in rows)


def suspicions_on(store: Store, tasks: Sequence[str]) -> Suspicions:
    """The audit findings on the rollouts of these tasks, dismissed or not."""

    def work_out() -> Suspicions:
        query = Query(store)
        each = (
            f"""SELECT unnest(list(id)), '{kind}', {check.detail} {_suspects(kind, "of_tasks")}
                GROUP BY {check.one_for_each}"""
            for kind, check in CHECKS.items()
        )
        found: Suspicions = {}
        for id, kind, detail in query.rows(
            f"""WITH of_tasks AS MATERIALIZED (
                    SELECT * EXCLUDE ({", ".join(COMPRESSED_COLUMNS)}) FROM rollout_data
                    WHERE {query.among("task", tasks)})
                {" UNION ALL ".join(each)}"""
        ):
            found.setdefault(id, {})[kind] = detail
        return found

    return store.remembered("suspicions", work_out, of=tuple(tasks))


def audit_of(
    store: Store, selection: Selection, *, by_stretches: bool = True, is_one_of_many: bool = False
) -> Audit:
    """The audit's counts. For many selections in a row, the checks are run once and kept."""
    query = Query(store)
    stretches = stretches_in(store, selection) if by_stretches else None
    grouping = Grouping(query, SERIES, stretches=stretches)
    result = Audit([Examined(kind, 0, 0, 0) for kind in CHECKS], [], 0)
    stakes: dict[tuple[object, ...], Stake] = {}
    rows = _tallies(query, selection, grouping, keeps_checks=is_one_of_many)
    for *series, obstacle, is_cause, judged, passed, failing, undecided, tallies in rows:
        found = {kind: Examined(kind, *it) for kind, it in zip(CHECKS, tallies, strict=True)}
        stake = stakes.setdefault(tuple(series), Stake(grouping.slice(series)))
        stake.judged += judged
        stake.passed += passed
        stake.examined += found[RIGHT_BUT_FAILED].examined
        stake.right += found[RIGHT_BUT_FAILED].found
        stake.undecided += undecided
        stake.wrong += found[WRONG_BUT_PASSED].found
        result.failing += failing
        _add(result, found, obstacle, is_cause=is_cause)
    result.stakes = [stakes[it] for it in sorted(stakes, key=grouping.order)]
    order = list(CHECKS)
    groups = sorted(result.groups.items(), key=lambda it: (order.index(it[0].kind), -it[1]))
    result.groups = dict(groups)
    return result


def _tallies(
    query: Query, selection: Selection, grouping: Grouping, *, keeps_checks: bool
) -> list[Row]:
    """Each check's counts, some tasks at a time, as the checks hold every answer in memory."""
    counts = ", ".join(
        f"""[count(*) FILTER (examined_{at} OR suspect_{at}),
             count(*) FILTER (suspect_{at} AND NOT is_dismissed),
             count(*) FILTER (suspect_{at} AND is_dismissed)]"""
        for at in range(len(CHECKS))
    )
    rows: list[Row] = []
    shares = shares_of_tasks(query.store, _AUDITED_AT_ONCE)
    for is_in_share in shares:
        of_share = f"(FROM rollout_data WHERE {is_in_share})"
        flags = ", ".join(
            f"""({over(it.examines, of_share)}) AS examined_{at},
                ({over(it.suspects, of_share)}) AS suspect_{at}"""
            for at, it in enumerate(CHECKS.values())
        )
        checked = f"SELECT *, {flags} {query.source(selection)} AND {is_in_share}"
        if keeps_checks and len(shares) == 1:
            kept = query.kept_table("checks", f"SELECT id, {flags} FROM rollout_data")
            checked = f"FROM (SELECT * {query.source(selection)}) JOIN {kept} USING (id)"
        rows += query.rows(
            f"""SELECT {grouping.selected}, obstacle, cause = '{RIGHT_BUT_FAILED}',
                       count(*) FILTER ({IS_JUDGED}), count(*) FILTER ({IS_PASSED}), count(cause),
                       count(*) FILTER (examined_0 AND likeness IN ('unknown', 'close')), [{counts}]
                FROM (SELECT *, {IS_DISMISSED} AS is_dismissed FROM ({checked}))
                GROUP BY ALL"""
        )
    return sorted(rows, key=lambda row: row[len(SERIES)] or "~")


def suspect_ids(store: Store, selection: Selection, group: SuspectGroup, sort: Sort) -> list[str]:
    """The ids of a group's suspects. With no `sort`, a check across rollouts goes by its rank."""
    only = f"{over(CHECKS[group.kind].suspects)} AND NOT {IS_DISMISSED}"
    only += f" AND obstacle = '{group.obstacle}'" if group.obstacle else ""
    ids = ids_of(store, selection, [*sort, *TASK, "score"], only=only)
    check = CHECKS[group.kind]
    if sort or check.one_for_each == "id":
        return ids
    ranks = dict(
        store.rows(
            f"""SELECT unnest(list(id)), {check.rank} {_suspects(group.kind, "rollout_data")}
                GROUP BY {check.one_for_each}"""
        )
    )
    return sorted(ids, key=ranks.__getitem__)


def _suspects(kind: str, rollouts: str) -> str:
    """`FROM … WHERE …` for a check's suspects, each with the count of its task's rollouts."""
    return f"""FROM {rollouts} JOIN (
                   SELECT {TASK_KEY} AS task_key, count(*) AS of_task
                   FROM {rollouts} WHERE status <> 'error' GROUP BY 1) ON task_key = {TASK_KEY}
               WHERE {over(CHECKS[kind].suspects, rollouts)}"""


def _add(
    audit: Audit, found: dict[str, Examined], obstacle: Obstacle | None, *, is_cause: bool
) -> None:
    for total in audit.checks:
        part = found[total.kind]
        total.examined += part.examined
        total.found += part.found
        total.dismissed += part.dismissed
        if part.found:
            group = SuspectGroup(total.kind, obstacle if total.kind == RIGHT_BUT_FAILED else None)
            audit.groups[group] = audit.groups.get(group, 0) + part.found
            if not (is_cause and total.kind == RIGHT_BUT_FAILED):
                audit.beyond_causes[group] = audit.beyond_causes.get(group, 0) + part.found
