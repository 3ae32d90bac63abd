"""Terms as SQL conditions on `rollout_data`. Every value that was typed becomes a parameter."""

import re
from collections.abc import Callable
from typing import Any

from ..readers.values import as_time
from ..rollout import FAILING
from ..store.schema import TEXT_COLUMNS
from .syntax import NUMBER_COLUMNS, ORDERINGS, Term, number_in

Bind = Callable[[Any], str]

IS_FAILING = f"status IN {FAILING!r}"
IS_LABELLED = "label_key IN (SELECT label_key FROM label_data)"
IS_NEW = "hash(id) NOT IN (FROM seen) AND EXISTS (FROM seen)"
REPEATS = "env, task, model, mode, checkpoint"

_STATES = {
    "failing": IS_FAILING,
    "recovered": "recovered",
    "labelled": IS_LABELLED,
    "new": IS_NEW,
    "flaky": f"""hash({REPEATS}) IN (
        SELECT hash({REPEATS}) FROM rollout_data GROUP BY 1
        HAVING bool_or(status = 'passed') AND bool_or({IS_FAILING}))""",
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
    "label": "label_key IN (SELECT label_key FROM label_data WHERE lower(label) = lower({0}))",
}


def condition(term: Term, bind: Bind) -> str:
    """Whether a row has any of the term's values. Negating it is left to the caller."""
    return " OR ".join(f"({_for_value(term, value, bind)})" for value in term.values)


def component_score(name: str, bind: Bind) -> str:
    return f"list_filter(components, lambda it: lower(it.name) = lower({bind(name)}))[1].score"


def metadata_value(key: str, bind: Bind, document: str = "metadata") -> str:
    """The text at a key, which may itself hold dots or be a dotted path."""
    pointer = "/" + key.replace("~", "~0").replace("/", "~1")
    pointers = dict.fromkeys([pointer, pointer.replace(".", "/")])
    return f"coalesce({', '.join(f'json_extract_string({document}, {bind(p)})' for p in pointers)})"


def _for_value(term: Term, value: str, bind: Bind) -> str:
    match term.kind:
        case "is":
            return _STATES[value.lower()]
        case "has":
            return _POSSESSIONS[term.name].format(bind(value))
        case "text":
            return _contains_phrase(term.name, value, bind)
        case "component":
            return _compared(component_score(term.name, bind), term.operator, value, bind)
        case "meta":
            text = metadata_value(term.name.lower(), bind, "lower(metadata)")
            matched = _matched(text, term.operator, value, bind)
            if term.operator == "=" and number_in(value) is not None:
                return f"{matched} OR {_compared(f'try_cast({text} AS DOUBLE)', '=', value, bind)}"
            return matched
    column = f'"{term.name}"'
    if term.name in NUMBER_COLUMNS and value:
        return _compared(column, term.operator, value, bind)
    if term.name == "started_at":
        if term.operator not in (":", "~") and (time := as_time(value)):
            return f"{column} {term.operator} {bind(time)}"
        value = value.upper().replace("T", " ").removesuffix("Z")
    return _matched(f"{column}::VARCHAR", term.operator, value, bind)


def _compared(number: str, operator: str, value: str, bind: Bind) -> str:
    return f"{number} {operator if operator in ORDERINGS else '='} {bind(number_in(value))}"


def _matched(text: str, operator: str, value: str, bind: Bind) -> str:
    if operator in ORDERINGS:
        return _compared(f"try_cast({text} AS DOUBLE)", operator, value, bind)
    if not value:
        return f"{text} IS NULL"
    wanted = f"lower({bind(value)})"
    equals, contains = f"lower({text}) = {wanted}", f"contains(lower({text}), {wanted})"
    if operator == "~":
        return f"{equals} OR ({contains} AND NOT EXISTS (FROM rollout_data WHERE {equals}))"
    return equals if operator == "=" else contains


def _contains_phrase(part: str, phrase: str, bind: Bind) -> str:
    columns = [f"{part}_text"] if part else TEXT_COLUMNS
    pattern = bind("(?i)" + re.sub(r"[\x00-/:-@\[-`{-\x7f]", _escaped, phrase))
    return " OR ".join(f"regexp_matches({column}, {pattern})" for column in columns)


def _escaped(sign: re.Match[str]) -> str:
    return f"\\x{ord(sign[0]):02x}"
