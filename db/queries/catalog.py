"""What a store holds: its totals, and the names that a filter or picker can offer."""

from msgspec import Struct

from ..errors import RollscopeError
from ..filters.conditions import IS_FAILING, IS_NEW
from ..filters.syntax import FILTER_COLUMNS, Filter, FilterError, suggestion
from ..store.store import Store
from .selection import TASK_KEY, Query, Selection, natural_key

_MOST_NAMES = 5000
_GROUPING = (
    "task", "category", "subcategory", "env", "mode", "checkpoint", "run", "rollout", "status",
    "cause",
)  # fmt: skip
_NAMES = {
    "component": "SELECT unnest(components).name FROM rollout_data",
    "clause": "SELECT unnest(flatten(list_transform(components, lambda it: it.clauses))) "
    "FROM rollout_data",
    "field": "SELECT unnest(fields).name FROM rollout_data",
    "tool": "SELECT unnest(tools).name FROM rollout_data",
    "meta": "SELECT unnest(json_keys(metadata)) FROM (SELECT DISTINCT metadata FROM rollout_data)",
}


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


class Tally(Struct, frozen=True):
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
                           min(score), max(score)
                    {query.source(selection)}"""
            )
        )

    return work_out() if selection != Selection() else store.remembered("totals", work_out)


def count_of(store: Store, selection: Selection) -> int:
    query = Query(store)
    return query.row(f"SELECT count(*) {query.source(selection)}")[0]


def tallies(store: Store, selection: Selection, dimension: str) -> list[Tally]:
    query = Query(store)
    rows = query.rows(
        f"""SELECT {query.dimension(dimension)}::VARCHAR, count(*), count(*) FILTER ({IS_FAILING})
            {query.source(selection)} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MOST_NAMES}"""
    )
    return sorted((Tally(*row) for row in rows), key=lambda tally: natural_key(tally.value))


def names(store: Store, kind: str) -> list[str]:
    """The components, clauses, fields, tools, metadata keys or labels, or a column's values."""
    if kind == "label":
        used = "FROM label_data SEMI JOIN rollout_data USING (label_key)"
        return [label for (label,) in store.rows(f"SELECT DISTINCT label {used} ORDER BY 1")]

    def work_out() -> list[str]:
        query = Query(store)
        values = _NAMES.get(kind) or f"SELECT {query.dimension(kind)}::VARCHAR FROM rollout_data"
        rows = query.rows(
            f"SELECT name FROM ({values}) AS found(name) WHERE name IS NOT NULL "
            f"GROUP BY name ORDER BY count(*) DESC, name LIMIT {_MOST_NAMES}"
        )
        return sorted((name for (name,) in rows), key=natural_key)

    return store.remembered(("names", kind), work_out)


def dimensions(store: Store) -> list[str]:
    """The columns and metadata keys that rollouts can be grouped by."""
    [counts] = store.rows(
        f"SELECT {', '.join(f'count({it})' for it in _GROUPING)} FROM rollout_data"
    )
    filled = [name for name, count in zip(_GROUPING, counts, strict=True) if count]
    return ["model", *filled, *(f"meta.{key}" for key in names(store, "meta"))]


def check_names(store: Store, filter: Filter) -> None:
    """Refuse a component or metadata key that no rollout has, as it would match nothing."""
    for term in filter.terms:
        if term.kind in ("component", "meta"):
            known = names(store, term.kind)
            if len(known) < _MOST_NAMES and _spelled_as(term.name, known) is None:
                what = "component" if term.kind == "component" else "metadata key"
                hint = suggestion(term.name, known)
                raise FilterError(term.text, f"no rollout has the {what} {term.name}{hint}")


def dimension_named(store: Store, name: str) -> str:
    """The column or metadata key that the user means."""
    if name.lower() in FILTER_COLUMNS:
        return name.lower()
    keys = names(store, "meta")
    if key := _spelled_as(name.removeprefix("meta.").removeprefix("metadata."), keys):
        return f"meta.{key}"
    hint = suggestion(name, [*FILTER_COLUMNS, *keys])
    raise RollscopeError(f"no column or metadata key is named {name}{hint}")


def _spelled_as(name: str, known: list[str]) -> str | None:
    for key in known:
        if f"{name}.".lower().startswith(f"{key}.".lower()):
            return key + name[len(key) :]
    return None
