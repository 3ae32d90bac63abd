"""Which rollouts a question is about, and the SQL that says so."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import duckdb
from msgspec import Struct

from ..columns import COLUMN_NAMES, Column, column_named
from ..engine import reason_for
from ..errors import RollscopeError
from ..filters.conditions import condition, on_column
from ..filters.searching import pattern_of
from ..filters.syntax import Filter, FilterError, Term, parse, quoted, suggestion, written
from ..jsontext import encode
from ..rollout import Rollout
from ..store.rows import Row
from ..store.store import Store
from ..store.texts import parameters_in, search_into, whole_rollouts, with_texts

Slice = tuple[tuple[str, Any], ...]
"""Columns, each with an exact value or a `Range`."""

_FEW_IDS = 500
_DIGITS = re.compile(r"(\d{1,30})")


class Range(Struct, frozen=True, array_like=True):
    """A bin of numbers, from `low` to just short of `high`. None leaves that end open."""

    low: float | None
    high: float | None

    @property
    def bounds(self) -> list[tuple[str, float]]:
        ends = ((">=", self.low), ("<", self.high))
        return [(operator, edge) for operator, edge in ends if edge is not None]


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
    terms: list[str] = []
    for name, value in slice:
        if isinstance(value, Range):
            terms += [f"{written(name)}{operator}{edge!r}" for operator, edge in value.bounds]
        else:
            terms.append(f"{written(name)}={quoted('' if value is None else str(value))}")
    return parse(" ".join(terms))


def known_column(name: str) -> Column:
    if column := column_named(name):
        return column
    raise RollscopeError(f"unknown column {name}{suggestion(name, COLUMN_NAMES)}")


def natural_key(value: Any) -> tuple[Any, ...]:
    """A sort key that puts 2 before 10, and a missing value last."""
    if value is None:
        return (2,)
    if isinstance(value, Range):
        return (0, float("-inf") if value.low is None else value.low)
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


def check_patterns(store: Store, term: Term) -> None:
    for value in term.values if term.kind == "regex" else ():
        try:
            store.rows("SELECT regexp_matches('', ?)", [pattern_of(term, value)])
        except duckdb.InvalidInputException as error:
            reason = reason_for(error).removeprefix("Invalid Input Error: ").replace("(?i)", "", 1)
            raise FilterError(term.text, f"not a regular expression for RE2: {reason}") from None


class Query:
    """Builds SQL whose every outside value is a parameter, and runs it."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._parameters: dict[str, Any] = {}

    def bind(self, value: Any) -> str:
        name = f"p{len(self._parameters)}"
        self._parameters[name] = value
        return f"${name}"

    def where(self, selection: Selection) -> str:
        """The selection as an SQL condition on `rollout_data`."""
        conditions = [self._within(known_column(name), value) for name, value in selection.slice]
        for term in selection.filter.terms:
            holds = (
                self._search(term, selection.filter)
                if term.is_search
                else condition(term, self.bind)
            )
            conditions.append(f"({holds}) IS NOT true" if term.negated else f"({holds})")
        return " AND ".join(conditions) or "true"

    def source(self, selection: Selection, columns: Iterable[Column] = ()) -> str:
        """`FROM … WHERE …` for the selected rollouts, with what the SQL of these columns needs."""
        return f"FROM rollout_data {self.joins(columns)} WHERE {self.where(selection)}"

    def joins(self, columns: Iterable[Column]) -> str:
        return " ".join(dict.fromkeys(column.join for column in columns))

    def among(self, column: str, texts: Sequence[str]) -> str:
        return f"{column} IN (SELECT unnest({self.bind(encode(texts))}::JSON::VARCHAR[]))"

    def with_ids(self, ids: Sequence[str]) -> str:
        """A condition on ids for a query that reads text: a short list lets DuckDB skip more."""
        if len(ids) <= _FEW_IDS:
            return f"(id IN ({', '.join(map(self.bind, ids))})) IS true"
        return self.among("id", ids)

    def search_at_once(self, filters: Iterable[Filter]) -> None:
        """Run and keep several searches in one pass, as most of the time goes on unpacking text."""
        terms = tuple(term for filter in filters for term in filter.searches)
        table = self._searched(terms, terms, Filter())
        for at, term in enumerate(terms):
            self.kept_table(_key_of(term, Filter()), f"SELECT id FROM {table} WHERE s{at}")

    def kept_table(self, key: Hashable, sql: str) -> str:
        """The name of a table that holds a slow query's result."""
        return self.store.kept_table(key, lambda name: self.rows(f"CREATE TABLE {name} AS {sql}"))

    def with_texts(
        self, light: Sequence[str], texts: Sequence[str], where: str, *, is_few: bool = False
    ) -> Iterator[Row]:
        """Rows with long texts. All transcripts are read here, as a store keeps them apart."""
        return with_texts(self.store, light, texts, where, self._parameters, is_few=is_few)

    def whole_rollouts(self, where: str) -> Iterator[Rollout]:
        return whole_rollouts(self.store, where, self._parameters)

    def parameters_in(self, sql: str) -> dict[str, Any]:
        return parameters_in(sql, self._parameters)

    def rows(self, sql: str) -> list[Row]:
        return self.store.rows(sql, self.parameters_in(sql))

    def row(self, sql: str) -> Row:
        return self.rows(sql)[0]

    def stream(self, sql: str) -> Iterator[Row]:
        return self.store.stream(sql, self.parameters_in(sql))

    def _within(self, column: Column, value: Any) -> str:
        if isinstance(value, Range):
            number = column.as_number(self.bind)
            tests = [f"{number} {operator} {self.bind(edge)}" for operator, edge in value.bounds]
            holds = " AND ".join(tests) or "true"
        elif value is None:
            holds = f"{column.sql(self.bind)} IS NULL"
        elif column.kind == "names":
            holds = f"list_contains({column.sql(self.bind)}, {self.bind(value)})"
        else:
            holds = f"{column.sql(self.bind)} = {self.bind(value)}"
        return on_column(column, holds)

    def _search(self, term: Term, whole: Filter) -> str:
        """SQL for a search, which is run once and kept, as a screen asks several questions.

        In a store, the filter's plain terms say which blocks are worth fetching.
        """
        check_patterns(self.store, term)
        plain = (
            it for it in whole.terms if it.column and not it.column.join and self.store.light_tables
        )
        among = Filter(tuple(plain))
        return f"id IN (SELECT id FROM {self._searched(_key_of(term, among), [term], among)})"

    def _searched(self, key: Hashable, terms: Sequence[Term], among: Filter) -> str:
        def fill(table: str) -> None:
            tests, where = [condition(it, self.bind) for it in terms], self.where(Selection(among))
            search_into(self.store, table, tests, where, self._parameters)

        return self.store.kept_table(key, fill)


def _key_of(term: Term, among: Filter) -> Hashable:
    return term.kind, term.name, term.values, among
