"""The audit's checks, as SQL: which rollouts each can examine, and which it suspects.

In each, `$rollouts` stands for the rollouts of whole tasks. Evidence about a task is taken from all
its rollouts, or a filter could make up a consensus.
"""

from string import Template

from msgspec import Struct

from .diagnosis.likeness import RIGHT
from .store.terms import IS_PASSED, REPEATS_KEY, TASK_KEY

ACCEPTED, DISMISSED = "grader-bug", "grader-ok"
"""The labels by which the user rules on an audit finding."""
IS_DISMISSED = f"id IN (SELECT id FROM label_data WHERE lower(label) = '{DISMISSED}')"

_FEWEST_AGREEING = 4
_TASKS_OF_A_STUCK_MODEL = 5
"""One reply to so many tasks, and no other, says nothing of any task's expected answer."""

_IS_RIGHT = f"coalesce(likeness IN {RIGHT!r}, shape = 'object' AND all_match)"
_IS_GOOD = f"coalesce(likeness IN {RIGHT!r}, if(shape = 'object', all_match, scorers_accept))"
_IS_BAD = "coalesce(likeness = 'different', NOT all_match, NOT scorers_accept)"
_IS_CHECKED = "(likeness IS NOT NULL OR all_match IS NOT NULL)"
_IS_REJECTED = f"""status IN ('failed', 'malformed')
                   AND coalesce(likeness NOT IN {RIGHT!r}, all_match IS false)"""
_ANSWER = "hash(env, task, answer_key)"
_VALUE = "hash(env, task, value_key)"
_FIRST_WRONG = """coalesce(list_filter(fields, lambda it: NOT it.matches)[1],
                           if(likeness IS NULL, NULL, fields[1]))"""
_DIFFERENCE = f"""{_FIRST_WRONG}.name || ' ' || coalesce(left({_FIRST_WRONG}.actual, 60), 'missing')
                  || ', expected ' || coalesce(left({_FIRST_WRONG}.expected, 60), 'nothing')"""


def _figure(sql: str) -> str:
    return f"printf('%.6g', {sql})"


def _among(key: str, having: str, where: str = "true") -> str:
    return f"{key} IN (SELECT {key} FROM $rollouts WHERE {where} GROUP BY 1 HAVING {having})"


class AuditCheck(Struct, kw_only=True):
    meaning: str
    looks_at: str
    """In words, the rollouts that it can examine."""
    examines: str
    suspects: str
    one_for_each: str = "id"
    """The key of the rollouts that make one audit finding."""
    detail: str
    """What an audit finding says: an aggregate over its rollouts, as are the next two."""
    certainty: str = "NULL"
    rank: str = "0"
    """The order of its audit findings, lowest first."""


_ALL_MODELS_AGREE = _among(
    TASK_KEY,
    f"""min(model) <> max(model) AND min(value_key) = max(value_key)
        AND bool_and(value_key IS NOT NULL AND ({_IS_REJECTED}) IS true)""",
    "status <> 'error'",
)
_REPEATS_AGREE = f"""{_VALUE} IN (
    SELECT value FROM (
        SELECT {_VALUE} AS value, count(value_key) FILTER ({_IS_REJECTED}) AS agreeing,
               sum(count(*)) OVER (PARTITION BY {REPEATS_KEY}) AS repeats
        FROM $rollouts WHERE status <> 'error' GROUP BY {REPEATS_KEY}, value)
    WHERE agreeing >= {_FEWEST_AGREEING} AND 2 * agreeing >= repeats)"""
_IS_STUCK = f"""hash(env) IN (
    SELECT hash(env) FROM rollout_data WHERE answer_key IS NOT NULL GROUP BY 1
    HAVING min(answer_key) = max(answer_key)
       AND count(DISTINCT task) >= {_TASKS_OF_A_STUCK_MODEL})"""
_BEST_WRONG, _WORST_RIGHT = f"max(score) FILTER ({_IS_BAD})", f"min(score) FILTER ({_IS_GOOD})"

CHECKS: dict[str, AuditCheck] = {
    "right-but-failed": AuditCheck(
        meaning="the answer is, or very likely is, the expected one, yet it did not pass",
        looks_at="failures with an answer and something to hold it against",
        examines=f"""status IN ('failed', 'malformed') AND ({_IS_CHECKED}
            OR value_key IS NOT NULL AND {_among(TASK_KEY, "count(value_key) > 0", IS_PASSED)})""",
        suspects=f"obstacle IS NOT NULL AND {_IS_RIGHT}",
        detail=f"""min(if(likeness IS NOT NULL, why,
            'matches every expected field, but is ' || status || ': '
            || coalesce('scored ' || {_figure("score")}, 'no score')
            || coalesce(', passing from ' || {_figure("pass_at")}, '')))""",
        certainty="coalesce(min(likeness), 'equal')",
    ),
    "wrong-but-passed": AuditCheck(
        meaning="passed, though the answer plainly differs from the expected one",
        looks_at="passes with a value to hold against the expected one",
        examines=f"{IS_PASSED} AND (all_match IS NOT NULL OR likeness <> 'unknown')",
        suspects=f"NOT all_match AND {IS_PASSED}",
        detail=f"'passed' || coalesce(' with ' || min({_DIFFERENCE}), '')",
        certainty="'likely'",
    ),
    "scorers-disagree": AuditCheck(
        meaning="one scorer of correctness accepts what another rejects",
        looks_at="rollouts with two scorers of correctness",
        examines="dispute IS NOT NULL",
        suspects="dispute <> ''",
        detail="min(dispute)",
        certainty="'likely'",
    ),
    "wrong-above-right": AuditCheck(
        meaning="among repeats, a wrong answer scores above a right one",
        looks_at="repeats among which are both right and wrong answers",
        examines=_among(REPEATS_KEY, f"{_BEST_WRONG} + {_WORST_RIGHT} IS NOT NULL"),
        suspects=f"""id IN (
            SELECT id FROM $rollouts JOIN (
                SELECT {REPEATS_KEY} AS key, {_BEST_WRONG} AS best_wrong,
                       {_WORST_RIGHT} AS worst_right
                FROM $rollouts GROUP BY 1 HAVING best_wrong > worst_right + 1e-9)
            ON key = {REPEATS_KEY}
            WHERE if({_IS_GOOD}, score < best_wrong, {_IS_BAD} AND score > worst_right))""",
        one_for_each=REPEATS_KEY,
        detail=f"""'a wrong answer scores ' || {_figure(_BEST_WRONG)}
            || ', above a right one at ' || {_figure(_WORST_RIGHT)}""",
        rank=f"{_WORST_RIGHT} - {_BEST_WRONG}",
    ),
    "same-answer-different-score": AuditCheck(
        meaning="one task, the very same answer, different scores",
        looks_at="rollouts that repeat another's reply word for word",
        examines=_among(_ANSWER, "count(score) > 1", "answer_key IS NOT NULL"),
        suspects="score IS NOT NULL AND "
        + _among(_ANSWER, "max(score) - min(score) > 1e-9", "answer_key IS NOT NULL"),
        one_for_each=_ANSWER,
        detail=f"""count(*) || ' rollouts give the same answer and score from '
            || {_figure("min(score)")} || ' to ' || {_figure("max(score)")}""",
    ),
    "consensus-against-expected": AuditCheck(
        meaning="check the key: many agree on another answer; a lead, as most such keys are sound",
        looks_at="failed values on tasks with several models, or four repeats",
        examines=f"""value_key IS NOT NULL AND {_IS_REJECTED} AND ({
            _among(TASK_KEY, "min(model) <> max(model)")
        } OR {_among(REPEATS_KEY, f"count(*) >= {_FEWEST_AGREEING}")})""",
        suspects=f"""{_IS_REJECTED} AND ({_ALL_MODELS_AGREE} OR {_REPEATS_AGREE})
            AND NOT {_IS_STUCK}""",
        one_for_each=_VALUE,
        detail=f"""'check the key: ' || count(*) || ' of ' || min(of_task) || ' rollouts'
            || if(min(model) <> max(model), ', from ' || count(DISTINCT model) || ' models,', '')
            || ' agree' || coalesce(' on ' || min({_DIFFERENCE}), '')""",
        rank="[-count(*) / min(of_task), -count(DISTINCT model), -count(*)]",
    ),
}


def over(sql: str, rollouts: str = "rollout_data") -> str:
    return Template(sql).safe_substitute(rollouts=rollouts)


_KINDS = ", ".join(f"if({over(it.suspects)}, '{kind}', NULL)" for kind, it in CHECKS.items())
SUSPECTS = f"""LEFT JOIN (
    SELECT id AS suspect_id, list_filter([{_KINDS}], lambda it: it IS NOT NULL) AS suspicions
    FROM rollout_data WHERE len(suspicions) > 0 AND NOT {IS_DISMISSED}) ON suspect_id = id"""
"""The join that gives each rollout the kinds of its audit findings."""
