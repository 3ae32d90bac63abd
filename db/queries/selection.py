"""Which rollouts a question is about, and the SQL that says so."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ..errors import RollscopeError
from ..filters.conditions import condition, metadata_value
from ..filters.syntax import FILTER_COLUMNS, Filter, Term, parse, quoted, suggestion
from ..store.rows import Row
from ..store.store import Store

Slice = tuple[tuple[str, Any], ...]
"""Exact values of dimensions: columns, or metadata keys written `meta.KEY`."""

SERIES = ("model", "mode", "checkpoint")
"""What makes rollouts of one task repeats of each other."""
TASK = ("env", "task")
TASK_KEY = f"hash({', '.join(TASK)})"

_PARAMETER = re.compile(r"\$(p\d+)")
_DIGITS = re.compile(r"(\d{1,30})")


class Selection(Struct, frozen=True):
    filter: Filter = Filter()
    slice: Slice = ()

    def within(self, slice: Slice) -> "Selection":
        return Selection(self.filter, tuple(dict(self.slice + slice).items()))

    def also(self, filter: Filter | str) -> "Selection":
        extra = parse(filter) if isinstance(filter, str) else filter
        return Selection(self.filter & extra, self.slice)

    def as_filter(self) -> Filter:
        """The same rollouts, as the user would ask for them."""
        return self.filter & slice_filter(self.slice)


def slice_filter(slice: Slice) -> Filter:
    def term(name: str, value: Any) -> str:
        name = f"meta.{quoted(name.removeprefix('meta.'))}" if name.startswith("meta.") else name
        return f"{name}={quoted('' if value is None else str(value))}"

    return parse(" ".join(term(name, value) for name, value in slice))


def natural_key(value: Any) -> tuple[Any, ...]:
    """Sorts 2 before 10, and a missing value last."""
    if value is None:
        return (2,)
    if isinstance(value, int | float):
        return (0, value)
    pieces: list[Any] = _DIGITS.split(str(value).lower())
    pieces[1::2] = map(int, pieces[1::2])
    return (1, pieces, str(value))


def natural_order(values: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    return [natural_key(value) for value in values]


def naturally(text: str) -> str:
    """SQL for `natural_key`, as near as a sort key can come."""
    padded = f"regexp_replace(lower({text}), '(\\d+)', '{'0' * 11}\\1', 'g')"
    return f"regexp_replace({padded}, '0*(\\d{{12}})', '\\1', 'g')"


class Query:
    """Builds SQL whose every outside value is a parameter, and runs it."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._parameters: dict[str, Any] = {}

    def bind(self, value: Any) -> str:
        name = f"p{len(self._parameters)}"
        self._parameters[name] = value
        return f"${name}"

    def dimension(self, name: str) -> str:
        if name.startswith("meta."):
            return metadata_value(name.removeprefix("meta."), self.bind)
        if name not in FILTER_COLUMNS:
            raise RollscopeError(f"unknown column {name}{suggestion(name, FILTER_COLUMNS)}")
        return f'"{name}"'

    def where(self, selection: Selection) -> str:
        """A condition on `rollout_data`."""
        conditions = [
            f"{self.dimension(name)} IS NULL"
            if value is None
            else f"{self.dimension(name)} = {self.bind(value)}"
            for name, value in selection.slice
        ]
        for term in selection.filter.terms:
            holds = self._search(term) if term.kind == "text" else condition(term, self.bind)
            conditions.append(f"({holds}) IS NOT true" if term.negated else f"({holds})")
        return " AND ".join(conditions) or "true"

    def source(self, selection: Selection) -> str:
        """`FROM … WHERE …` for the selected rollouts."""
        return f"FROM rollout_data WHERE {self.where(selection)}"

    def parameters_in(self, sql: str) -> dict[str, Any]:
        return {name: self._parameters[name] for name in _PARAMETER.findall(sql)}

    def rows(self, sql: str) -> list[Row]:
        return self.store.rows(sql, self.parameters_in(sql))

    def row(self, sql: str) -> Row:
        return self.rows(sql)[0]

    def stream(self, sql: str) -> Iterator[Row]:
        return self.store.stream(sql, self.parameters_in(sql))

    def _search(self, term: Term) -> str:
        """A screen asks several questions under one filter, so a search is run once and kept."""
        # Without DISTINCT, DuckDB keeps the rows in order by scanning on one thread.
        sql = f"SELECT DISTINCT id FROM rollout_data WHERE {condition(term, self.bind)}"
        table = self.store.kept_table((term.name, term.values), sql, self.parameters_in(sql))
        return f"id IN (FROM {table})"
