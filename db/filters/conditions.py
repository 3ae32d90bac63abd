"""Terms as SQL conditions on `rollout_data`. Every value that was typed becomes a parameter."""

from ..columns import Bind, Column
from ..readers.values import as_time
from ..rollout import FAILING
from ..store.terms import IS_PASSED, REPEATS_KEY, TASK_KEY
from .searching import is_found
from .syntax import ORDERINGS, Term, number_in
from .task_lists import is_listed

IS_FAILING = f"status IN {FAILING!r}"
IS_LABELLED = "id IN (SELECT id FROM label_data)"
IS_NEW = "hash(id) NOT IN (FROM seen) AND EXISTS (FROM seen)"


def are_equal(one: str, other: str) -> str:
    """SQL for two scores that differ at most by the order in which they were added up."""
    return f"abs({one} - {other}) < 1e-12 * greatest(abs({one}), 1)"


ARE_FLAT = f"count(score) > 1 AND {are_equal('min(score)', 'max(score)')}"
"""An aggregate for whether a group of repeats all have one score."""


def _among(key: str, having: str) -> str:
    return f"{key} IN (SELECT {key} FROM rollout_data GROUP BY 1 HAVING {having})"


_STATES_AMONG_OTHERS = {
    "flaky": _among(REPEATS_KEY, f"bool_or({IS_PASSED}) AND bool_or({IS_FAILING})"),
    "flat": _among(REPEATS_KEY, ARE_FLAT),
    "never-passed": _among(TASK_KEY, f"NOT bool_or({IS_PASSED})"),
}
_STATES = {
    "failing": IS_FAILING,
    "recovered": "recovered",
    "labelled": IS_LABELLED,
    "new": IS_NEW,
    **_STATES_AMONG_OTHERS,
}


def _any_of(column: str, condition: str) -> str:
    return f"len(list_filter({column}, lambda it: {condition})) > 0"


_POSSESSIONS = {
    "tool": _any_of("tools", "lower(it.name) = lower({0})"),
    "field": _any_of(
        "fields", "NOT it.matches AND starts_with(lower(it.name) || '.', lower({0}) || '.')"
    ),
    "component": _any_of("components", "it.score < 1 AND lower(it.name) = lower({0})"),
    "clause": _any_of(
        "components",
        "it.score < 1 AND lower({0}) IN list_transform(it.clauses, lambda name: lower(name))",
    ),
}


def condition(term: Term, bind: Bind) -> str:
    """SQL for whether a row has any of the term's values. Negating it is left to the caller."""
    if term.kind == "tasks":
        return is_listed(term.listed, bind)
    return " OR ".join(f"({_for_value(term, value, bind)})" for value in term.values)


def looks_at_others(term: Term) -> bool:
    """Whether a rollout's match depends on which other rollouts are open."""
    if term.kind == "is":
        return any(value.lower() in _STATES_AMONG_OTHERS for value in term.values)
    return term.operator == "~" or bool(term.column and term.column.rests_on_others)


def on_column(column: Column, holds: str) -> str:
    """A condition on a column's SQL, as one that needs nothing beside `rollout_data`."""
    if column.join:
        return f"id IN (SELECT id FROM rollout_data {column.join} WHERE {holds})"
    return holds


def _for_value(term: Term, value: str, bind: Bind) -> str:
    match term.kind:
        case "is":
            return _STATES[value.lower()]
        case "has":
            return _POSSESSIONS[term.name].format(bind(value))
        case "text" | "regex":
            return is_found(term, value, bind)
    column = term.column
    assert column
    return on_column(column, _has_value(column, term.operator, value, bind))


def _has_value(column: Column, operator: str, value: str, bind: Bind) -> str:
    if column.kind == "number" and value:
        return _compared(column.sql(bind), operator, value, bind)
    if column.kind == "names" and value:
        names = f"list_transform({column.sql(bind)}, lambda name: lower(name))"
        return f"list_contains({names}, lower({bind(value)}))"
    if column.kind == "time":
        if operator not in (":", "~") and (time := as_time(value)):
            return f"{column.sql(bind)} {operator} {bind(time)}"
        value = value.upper().replace("T", " ").removesuffix("Z")
    text = column.as_text(bind)
    if operator in ORDERINGS:
        return _compared(f"try_cast({text} AS DOUBLE)", operator, value, bind)
    if not value:
        return f"{text} IS NULL"
    wanted = f"lower({bind(value)})"
    equals, contains = f"lower({text}) = {wanted}", f"contains(lower({text}), {wanted})"
    if operator == "~":
        any_equals = f"EXISTS (FROM rollout_data {column.join} WHERE {equals})"
        return f"{equals} OR ({contains} AND NOT {any_equals})"
    if operator == "=" and column.kind == "any" and number_in(value) is not None:
        return f"{equals} OR {_compared(f'try_cast({text} AS DOUBLE)', '=', value, bind)}"
    return equals if operator == "=" else contains


def _compared(number: str, operator: str, value: str, bind: Bind) -> str:
    return f"{number} {operator if operator in ORDERINGS else '='} {bind(number_in(value))}"
