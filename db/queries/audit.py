"""Rollouts and tasks where the grader, or the expected answer, is suspect.

A false alarm costs trust, so each kind rests on structured fields or identical answers.
"""

from collections.abc import Iterator

from msgspec import Struct

from ..columns import IS_PASSED, TASK, TASK_KEY
from ..store.store import Store
from .listing import Sort, ids_of
from .selection import Query, Selection, natural_order

MEANINGS: dict[str, str] = {
    "right-but-failed": "well formed and every expected field matches, yet not passed",
    "wrong-but-passed": "passed, though an expected field differs",
    "same-answer-different-score": "one task, the very same answer, different scores",
    "consensus-against-expected": "every rollout of several models gives the same other answer",
}

_TASKS_OF_A_STUCK_MODEL = 5
"""One reply to so many tasks, and no other, says nothing of any task's expected answer."""
_ANSWER = "hash(env, task, answer_key)"
_FIRST_WRONG = "list_filter(fields, lambda it: NOT it.matches)[1]"
_DIFFERENCE = """any_value(wrong.name || ' ' || coalesce(left(wrong.actual, 60), 'missing')
                           || ', expected ' || coalesce(left(wrong.expected, 60), 'nothing'))"""
_SCORED = "coalesce('scored ' || printf('%.6g', min(score)), 'no score')"
_ROLLOUT = "'rollout #' || min(rollout) || ' '"


class _Kind(Struct):
    # Evidence about a task is taken from all its rollouts, or a filter could make up a consensus.
    condition: str
    one_for_each: str
    detail: str


_KINDS: dict[str, _Kind] = {
    "right-but-failed": _Kind(
        "all_match AND shape IN ('object', 'scalar') AND status IN ('failed', 'malformed')",
        "id",
        f"""{_ROLLOUT} || 'matches every expected field, but is ' || min(status) || ': '
            || {_SCORED} || coalesce(', passing from ' || printf('%.6g', min(pass_at)), '')""",
    ),
    "wrong-but-passed": _Kind(
        f"NOT all_match AND {IS_PASSED}",
        "id",
        f"{_ROLLOUT} || 'passed' || coalesce(' with ' || {_DIFFERENCE}, '')",
    ),
    "same-answer-different-score": _Kind(
        f"""score IS NOT NULL AND {_ANSWER} IN (
                SELECT {_ANSWER} FROM rollout_data WHERE answer_key IS NOT NULL
                GROUP BY 1 HAVING max(score) - min(score) > 1e-9)""",
        _ANSWER,
        """count(*) || ' rollouts give the same answer and score from '
           || printf('%.6g', min(score)) || ' to ' || printf('%.6g', max(score))""",
    ),
    "consensus-against-expected": _Kind(
        f"""status <> 'error' AND {TASK_KEY} IN (
                SELECT {TASK_KEY} FROM rollout_data WHERE status <> 'error' GROUP BY 1
                HAVING min(model) <> max(model) AND min(value_key) = max(value_key)
                   AND bool_and(value_key IS NOT NULL AND all_match IS false
                                AND status <> 'passed'))
            AND hash(env) NOT IN (
                SELECT hash(env) FROM rollout_data WHERE answer_key IS NOT NULL GROUP BY 1
                HAVING min(answer_key) = max(answer_key)
                   AND count(DISTINCT task) >= {_TASKS_OF_A_STUCK_MODEL})""",
        TASK_KEY,
        f"""'all ' || count(*) || ' rollouts of ' || count(DISTINCT model) || ' models agree'
            || coalesce(' on ' || {_DIFFERENCE}, '')""",
    ),
}


class Suspicion(Struct):
    kind: str
    env: str | None
    task: str
    model: str | None
    """None where it concerns several."""
    detail: str


def suspicions(store: Store, selection: Selection) -> Iterator[Suspicion]:
    for name, kind in _KINDS.items():
        query = Query(store)
        rows = query.rows(
            f"""SELECT min(env), min(task), CASE WHEN min(model) = max(model) THEN min(model) END,
                       {kind.detail}
                FROM (SELECT *, {_FIRST_WRONG} AS wrong, ({query.where(selection)}) AS selected
                      FROM rollout_data WHERE {kind.condition})
                GROUP BY {kind.one_for_each} HAVING bool_or(selected)"""
        )
        yield from (Suspicion(name, *row) for row in sorted(rows, key=natural_order))


def suspect_counts(store: Store, selection: Selection) -> dict[str, int]:
    """How many of the selected rollouts each kind concerns. Kinds with none are left out."""
    query = Query(store)
    counts = ", ".join(f"count(*) FILTER ({kind.condition})" for kind in _KINDS.values())
    found = query.row(f"SELECT {counts} {query.source(selection)}")
    return {name: count for name, count in zip(_KINDS, found, strict=True) if count}


def suspect_ids(store: Store, selection: Selection, name: str, sort: Sort = ()) -> list[str]:
    return ids_of(store, selection, [*sort, *TASK, "score"], _KINDS[name].condition)
