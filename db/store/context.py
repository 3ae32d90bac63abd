"""What the other rollouts of a run or a task show about one: its truer cause, or one more signal.

That depends on what is open together, so it is found by query and never stored.
"""

from collections.abc import Callable
from functools import cache
from itertools import compress

from msgspec import Struct

from ..diagnosis.result import Marker
from ..engine import literal
from .rows import RunSql
from .terms import IS_PASSED, TASK_KEY

_RUN_KEY = "hash(env, run)"
_MARKERS = {
    Marker.BOX: ("\\boxed{}", 3),
    Marker.HASHES: ("#### NUMBER", 3),
    Marker.TAG: ("answer tag", 3),
    Marker.LINE: ("Answer: line", 3),
    Marker.PHRASE: ('"the answer is"', 20),
}
"""Each one's name, and the passes that it takes to show more than a model's habit."""
_NEARLY_ALL = 0.98
_FEWEST_IN_PROSE, _LEAST_SHARE_IN_PROSE = 2, 0.05
_LIES_IN_THE_ANSWER = (
    "cause IN ('right-but-failed', 'wrong-answer', 'text-differs', 'low-component', 'unknown')"
)


class _Revision(Struct, kw_only=True):
    """A change to some rollouts' columns, where their group shows a fact. Each part is SQL."""

    may_apply: str
    """Whether it may apply to a rollout, as far as that shows by itself."""
    group: str
    fact: str
    """An aggregate over the group, which is null where the group shows nothing."""
    applies: str = "fact IS NOT NULL"
    changes: dict[str, str]


def _needed_markers() -> str:
    def is_needed(marker: Marker, fewest: int) -> str:
        share = f"avg((markers & {marker} > 0)::INTEGER) FILTER ({IS_PASSED})"
        return f"count(markers) FILTER ({IS_PASSED}) >= {fewest} AND {share} >= {_NEARLY_ALL}"

    each = (f"if({is_needed(it, fewest)}, {it}, 0)" for it, (_, fewest) in _MARKERS.items())
    return f"nullif({' + '.join(each)}, 0)"


def _lacked_marker() -> str:
    each = (
        f"WHEN fact & ~markers & {it} > 0 THEN {literal(name)}"
        for it, (name, _) in _MARKERS.items()
    )
    return f"CASE {' '.join(each)} END"


def _is_whole_number(sql: str) -> str:
    return f"regexp_full_match({sql}, '[$]?-?[0-9][0-9,]*([.]0+)?')"


_PASSES = f"FILTER ({IS_PASSED} AND shape = 'scalar' AND NOT in_prose AND value_key IS NOT NULL)"
_ACCEPTED = f"""if(min(value_key) {_PASSES} = max(value_key) {_PASSES},
    {{'key': min(value_key) {_PASSES}, 'passes': count(*) {_PASSES},
      'words': arg_min(left(quote, 60), (length(quote), quote)) {_PASSES}}}, NULL)"""
"""The one value that all of a task's passes give."""
_OBSTACLE = "if(obstacle = 'notation' AND quote = fact.words, 'extraction', obstacle)"
_SAME_AS_PASSES = _Revision(
    may_apply="""obstacle IS NOT NULL AND value_key IS NOT NULL AND shape = 'scalar'
                 AND coalesce(likeness, 'unknown') IN ('unknown', 'close')""",
    group=TASK_KEY,
    fact=_ACCEPTED,
    applies="value_key = fact.key",
    changes={
        "likeness": "'likely'",
        "cause": f"if({_LIES_IN_THE_ANSWER}, 'right-but-failed', cause)",
        "subject": f"if({_LIES_IN_THE_ANSWER}, {_OBSTACLE}, subject)",
        "obstacle": _OBSTACLE,
        "why": f"""if({_LIES_IN_THE_ANSWER}, '', why || ', though it ') || 'gives '
            || coalesce(left(quote, 60), 'a value') || if(quote <> fact.words,
                ', where passing repeats give ' || fact.words, ', as passing repeats do')""",
    },
)
_OTHER_THAN_PASSES = _Revision(
    may_apply=f"""obstacle IS NOT NULL AND likeness IS NULL AND shape = 'scalar'
                  AND cause IN ('unknown', 'low-component') AND {_is_whole_number("quote")}""",
    group=TASK_KEY,
    fact=_ACCEPTED,
    applies=f"value_key <> fact.key AND fact.passes > 1 AND {_is_whole_number('fact.words')}",
    changes={
        "likeness": "'different'",
        "cause": "'wrong-answer'",
        "subject": "NULL",
        "why": "'answered ' || quote || ', where passing repeats give ' || fact.words",
    },
)
_UNSEEN = "list_filter(list_intersect(unseen, fact), lambda it: contains(why, it))"
_NEVER_TOLD = _Revision(
    may_apply="len(unseen) > 0",
    group=TASK_KEY,
    fact="""nullif(list_reduce(list(DISTINCT unseen) FILTER (turns > 0),
                               lambda one, other: list_intersect(one, other)), [])""",
    applies=f"len({_UNSEEN}) > 0",
    changes={"why": f"why || '; no repeat was told or shown ' || list_sort({_UNSEEN})[1]"},
)
_PROSE_PASSES = _Revision(
    may_apply="in_prose AND likeness = 'likely' AND obstacle IS NOT NULL",
    group=_RUN_KEY,
    fact=f"""nullif(count(*) FILTER ({IS_PASSED} AND in_prose) >= greatest(
        {_FEWEST_IN_PROSE}, {_LEAST_SHARE_IN_PROSE} * count(*) FILTER ({IS_PASSED})), false)""",
    changes={
        "likeness": "'unknown'",
        "cause": "if(cause = 'right-but-failed', 'text-differs', cause)",
        "subject": "if(cause = 'right-but-failed', NULL, subject)",
        "why": "why || '; but this grader reads prose, so a mention shows little'",
    },
)
_MISSING_FORMAT = _Revision(
    may_apply=f"""markers IS NOT NULL
        AND ({_LIES_IN_THE_ANSWER} OR starts_with(why, 'the harness extracted no answer'))""",
    group=_RUN_KEY,
    fact=_needed_markers(),
    applies="fact & ~markers > 0",
    changes={
        "cause": "'missing-format'",
        "subject": _lacked_marker(),
        "obstacle": "if(obstacle IS NULL, NULL, 'extraction')",
        "why": f"""'lacks the ' || {_lacked_marker()} || ' that passing replies have'
                   || if(likeness <> 'unknown', '; ' || why, '')""",
    },
)
_NO_TOOL_USE = _Revision(
    may_apply="tool_calls = 0 AND turns > 0",
    group=_RUN_KEY,
    fact="nullif(avg((tool_calls > 0)::INTEGER) FILTER (turns > 0) >= 0.5, false)",
    changes={
        "signals": """list_append(signals, {
            'name': 'no-tool-use', 'position': key_position,
            'evidence': 'no call in ' || turns || if(turns = 1, ' turn', ' turns')})"""
    },
)
_REVISIONS = (
    _SAME_AS_PASSES,
    _OTHER_THAN_PASSES,
    _NEVER_TOLD,
    _PROSE_PASSES,
    _MISSING_FORMAT,
    _NO_TOOL_USE,
)
"""The revisions, in order. Each sees what those before it have changed."""


def in_context(run: RunSql, rows: str, keep: Callable[[str], str] = lambda sql: sql) -> str:
    """The query `rows`, with the revisions that bear on it.

    `keep` may put a query's result in a table, and read that.
    """
    tests = ", ".join(f"bool_or({it.may_apply})" for it in _REVISIONS)
    [may_apply] = run(f"SELECT {tests} FROM ({rows})")
    revised = rows
    keep = cache(keep)
    for it in compress(_REVISIONS, may_apply):
        facts = keep(f"SELECT {it.group} AS fact_key, {it.fact} AS fact FROM ({rows}) GROUP BY 1")
        if run(f"FROM ({facts}) WHERE fact IS NOT NULL LIMIT 1"):
            revised = _revised(revised, it, facts)
    return revised


def _revised(rows: str, revision: _Revision, facts: str) -> str:
    when = f"{revision.may_apply} AND {revision.applies}"
    changes = (f"if({when}, {sql}, {name}) AS {name}" for name, sql in revision.changes.items())
    # Grouped again, so that DuckDB sees one row a key, and drops the join where it is not needed.
    return f"""SELECT * EXCLUDE (fact_key, fact) REPLACE ({", ".join(changes)}) FROM ({rows})
               LEFT JOIN (SELECT fact_key, any_value(fact) AS fact FROM ({facts}) GROUP BY 1)
               ON fact_key = {revision.group}"""
