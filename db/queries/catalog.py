"""What a store holds: its totals, and the names that a filter or picker can offer."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from msgspec import Struct, structs

from ..answer import NO, YES
from ..columns import (
    ANSWER_PARTS,
    ANSWERS,
    COLUMN_NAMES,
    COLUMNS,
    COMPONENTS,
    FAMILIES,
    FIRST_NAMES,
    METADATA,
    Column,
    Family,
    column_named,
)
from ..errors import RollscopeError
from ..filters.conditions import IS_FAILING, IS_NEW
from ..filters.syntax import Filter, FilterError, suggestion
from ..rollout import LARGEST_SHARE
from ..store.store import Store
from ..store.terms import IS_JUDGED, TASK_KEY
from .selection import Query, Selection, check_patterns, known_column, natural_key

T = TypeVar("T")

_MOST_NAMES = 5000
# A round figure from -1 to 0 is the usual penalty of a failure.
_IS_OFF_SCALE = f"""CASE WHEN score NOT BETWEEN -1 AND {LARGEST_SHARE} THEN true
                         ELSE score < 0 AND abs(score * 20 - round(score * 20)) > 1e-4 END"""
_POSSESSED = {
    "component": COMPONENTS.keys,
    "clause": "SELECT unnest(flatten(list_transform(components, lambda it: it.clauses))) "
    "FROM rollout_data",
    "field": "SELECT unnest(fields).name FROM rollout_data",
    "tool": "SELECT unnest(tools).name FROM rollout_data",
}
_NAMES = _POSSESSED | {family.prefix: family.keys for family in FAMILIES}


class Totals(Struct, frozen=True):
    rollouts: int = 0
    models: int = 0
    tasks: int = 0
    scored: int = 0
    failing: int = 0
    new: int = 0
    env: str | None = None
    """The environment, where there is just one."""
    lowest_pass_at: float | None = None
    """The threshold that set statuses, if it set any."""
    highest_pass_at: float | None = None
    own_verdicts: int = 0
    """Scored rollouts whose status is the source's own."""
    lowest_score: float | None = None
    highest_score: float | None = None
    judged: int = 0
    """The rollouts with a score, or with a verdict alone."""
    highest_by_default: float | None = None
    """The highest score whose status was set by a pass mark of 1."""
    first_checkpoint: int | None = None
    last_checkpoint: int | None = None
    are_rewards: bool = False
    """Whether only the default pass mark judged the scores, and it plainly does not suit them.

    Worked out only for all rollouts together.
    """


class ValueCount(Struct, frozen=True):
    value: str | None
    rollouts: int
    failing: int


def totals(store: Store, selection: Selection) -> Totals:
    def work_out() -> Totals:
        query = Query(store)
        return Totals(
            *query.row(
                f"""SELECT count(*), count(DISTINCT coalesce(model, '')),
                           count(DISTINCT {TASK_KEY}), count(score),
                           count(*) FILTER ({IS_FAILING}),
                           {f"count(*) FILTER ({IS_NEW})" if store.marks_new else "0"},
                           CASE WHEN min(env) = max(env) THEN min(env) END,
                           min(pass_at), max(pass_at), count(score) - count(pass_at),
                           min(score), max(score), count(*) FILTER ({IS_JUDGED}),
                           max(score) FILTER (pass_at = 1), min(checkpoint), max(checkpoint)
                    {query.source(selection)}"""
            )
        )

    def of_all() -> Totals:
        found = work_out()
        return structs.replace(found, are_rewards=_are_rewards(store, found))

    return work_out() if selection != Selection() else store.remembered("totals", of_all)


def count_of(store: Store, selection: Selection) -> int:
    query = Query(store)
    return query.row(f"SELECT count(*) {query.source(selection)}")[0]


def tallies(store: Store, selection: Selection, dimension: str) -> list[ValueCount]:
    query = Query(store)
    value = known_column(dimension).sql(query.bind)
    rows = query.rows(
        f"""SELECT {value}::VARCHAR, count(*), count(*) FILTER ({IS_FAILING})
            {query.source(selection)} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MOST_NAMES}"""
    )
    return sorted((ValueCount(*row) for row in rows), key=lambda it: natural_key(it.value))


def names(store: Store, kind: str) -> list[str]:
    """The commonest clauses, fields or tools, keys of a family, or values of a column."""

    def work_out() -> list[str]:
        query = Query(store)
        values = _NAMES.get(kind) or _values(query, known_column(kind))
        rows = query.rows(
            f"SELECT name FROM ({values}) AS found(name) WHERE name IS NOT NULL "
            f"GROUP BY name ORDER BY count(*) DESC, name LIMIT {_MOST_NAMES}"
        )
        return sorted((name for (name,) in rows), key=natural_key)

    if kind == ANSWERS.prefix or (kind not in _NAMES and known_column(kind).join):
        return work_out()  # it can change while the rollouts stay
    return store.remembered(("names", kind), work_out)


def offered(store: Store) -> list[Column]:
    """The columns in which these rollouts may have a value."""

    def work_out() -> list[Column]:
        query = Query(store)
        stored = [
            column
            for column in COLUMNS.values()
            if not (column.join or (column.reads_text and store.light_tables))
        ]
        values = (column.sql(query.bind) for column in stored)
        tests = (f"EXISTS (FROM rollout_data WHERE {sql} IS NOT NULL)" for sql in values)
        found = query.row(f"SELECT {', '.join(tests)}")
        empty = [column for column, is_filled in zip(stored, found, strict=True) if not is_filled]
        return [column for column in COLUMNS.values() if column not in empty]

    members = [it.column(key) for it in FAMILIES for key in names(store, it.prefix)]
    return store.remembered("offered", work_out) + members


def dimensions(store: Store) -> list[str]:
    """The columns worth grouping by."""
    return [it.name for it in offered(store) if it.groupable or it.kind == "number"]


def resolve(store: Store, name: str, *, keys_first: bool = False) -> Column:
    """The column that the user means. A metadata key needs no prefix.

    With `keys_first`, a key that some rollout has wins over a column outside `FIRST_NAMES`.
    """
    column = column_named(name)
    if column is None or (keys_first and name.lower() not in FIRST_NAMES):
        key = _member(store, METADATA, name)
        if key and (column is None or (column.family is not METADATA and _is_filled(store, key))):
            return key
    family = column and column.family
    if found := _member(store, family, column.key) if column and family else column:
        return found
    if column and family:
        raise RollscopeError(_lacked(store, family, column.key))
    members = (f"{it.prefix}.{key}" for it in FAMILIES for key in names(store, it.prefix))
    hint = suggestion(name, [*COLUMN_NAMES, *names(store, METADATA.prefix), *members])
    raise RollscopeError(f"no column or metadata key is named {name}{hint}")


def with_kind(store: Store, column: Column) -> Column:
    """A metadata key or an answer as a number, a flag or text, by what all its values are."""
    truths = ("true", "false", *((YES, NO) if column.question else ()))

    def work_out() -> Column:
        query = Query(store)
        are_numbers, are_flags = query.row(
            f"""SELECT bool_and(isfinite(try_cast(value AS DOUBLE)) IS true),
                       bool_and(lower(value) IN {truths!r})
                FROM ({_values(query, column)}) AS found(value) WHERE value IS NOT NULL"""
        )
        return replace(column, kind="number" if are_numbers else "flag" if are_flags else "text")

    return remembered_of(store, column, "kind", work_out) if column.kind == "any" else column


def remembered_of(store: Store, column: Column, fact: str, work_out: Callable[[], T]) -> T:
    return work_out() if column.question else store.remembered((fact, column.name), work_out)


def check_names(store: Store, filter: Filter) -> None:
    """Refuse a component, metadata key or answer that no rollout has, as it would match nothing,
    and a pattern that is no regular expression."""
    for term in filter.terms:
        check_patterns(store, term)
        column = term.column
        if column and column.family and not _member(store, column.family, column.key):
            raise FilterError(term.text, _lacked(store, column.family, column.key))


def shares_of_tasks(store: Store, rollouts_each: int, key: str = TASK_KEY) -> list[str]:
    """Conditions that divide the tasks, for a query whose memory grows with what it is given."""
    count = 1 + totals(store, Selection()).rollouts // rollouts_each
    return [f"{key} % {count} = {at}" for at in range(count)] if count > 1 else ["true"]


def _are_rewards(store: Store, whole: Totals) -> bool:
    """Whether in every env most scores lie outside 0 to 1, and the best is not a full mark."""
    is_by_default = whole.lowest_pass_at == whole.highest_pass_at == 1
    if not is_by_default or whole.own_verdicts or whole.judged > whole.scored:
        return False
    if (whole.lowest_score or 0) >= 0 and (whole.highest_score or 0) <= LARGEST_SHARE:
        return False
    return all(
        off > 0.5 and abs(high - 1) > 1e-6 and (high < 1 or max(high, -low) > LARGEST_SHARE)
        for off, low, high in store.rows(
            f"""SELECT avg(({_IS_OFF_SCALE})::INTEGER), min(score), max(score)
                FROM rollout_data WHERE score IS NOT NULL GROUP BY env"""
        )
    )


def _values(query: Query, column: Column) -> str:
    sql = column.sql(query.bind)
    each = f"unnest({sql})" if column.kind == "names" else sql
    return f"SELECT {each}::VARCHAR {query.source(Selection(), [column])}"


def _is_filled(store: Store, column: Column) -> bool:
    query = Query(store)
    values = f"({_values(query, column)}) AS found(value)"
    return bool(query.rows(f"FROM {values} WHERE value IS NOT NULL LIMIT 1"))


def _member(store: Store, family: Family, typed: str) -> Column | None:
    """The family's column of this key, spelled as the data spells it."""
    known = names(store, family.prefix)
    if len(known) == _MOST_NAMES:
        sql = f"""SELECT DISTINCT name FROM ({family.keys}) AS found(name)
                  WHERE starts_with(lower(?), lower(name)) ORDER BY 1"""
        known = [name for (name,) in store.rows(sql, [typed])]
    for key in sorted(known, key=lambda key: key != typed):
        is_path = family.has_paths and typed.lower().startswith(f"{key}.".lower())
        if is_path and family is ANSWERS:
            is_path = typed[len(key) + 1 :].lower() in ANSWER_PARTS
        if is_path or key.lower() == typed.lower():
            return family.column(key + typed[len(key) :])
    return None


def _lacked(store: Store, family: Family, key: str) -> str:
    return f"no rollout has the {family.noun} {key}{suggestion(key, names(store, family.prefix))}"
