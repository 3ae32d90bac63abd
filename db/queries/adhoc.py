"""The user's own SQL, over the public views and with no way to reach a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from ..engine import seal
from ..errors import RollscopeError
from ..jsontext import decode_or, without_surrogates
from ..store import schema
from ..store.store import Store
from ..store.texts import copy_texts, joined_to_texts
from .selection import Query, Selection

_SIDE_VIEWS = {
    "labels": """SELECT id, label, arg_min(note, of_task) AS note
                 FROM rollout_data JOIN label_data USING (id) GROUP BY ALL""",
    "answers": """SELECT id, name, value, whole ->> 'reason' AS reason, whole ->> 'quote' AS quote,
                         (whole ->> 'position')::INTEGER AS position, verified,
                         whole ->> 'judge' AS judge, cut,
                         whole ->> '$.question.text' AS question, own_value AS checked
                  FROM answer_data SEMI JOIN rollout_data USING (id)""",
}
_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)
_OF_TEXTS = {"messages", "tool_calls"}
"""The views for which a store's texts are fetched first, as a sealed engine could not."""
_BATCH_ROWS = 256


@dataclass
class SqlResult:
    columns: list[str]
    rows: Iterator[list[Any]]


def run_sql(store: Store, selection: Selection, sql: str) -> SqlResult:
    """Run one read-only query. This seals the store, which can then attach nothing more."""
    connection = store.connection
    rows = "FROM rollout_data"
    if selection != Selection():
        query = Query(store)
        query.rows(f"CREATE TABLE selected AS SELECT id {query.source(selection)}")
        rows += " WHERE id IN (FROM selected)"
    if store.light_tables and _OF_TEXTS & _tables_in(store, sql):
        store.allow_all_memory()
        copy_texts(
            store,
            connection,
            "texts",
            "true" if selection == Selection() else "id IN (FROM selected)",
            {},
        )
        own = f"SELECT * EXCLUDE (block, block_row) FROM ({rows}) WHERE block IS NULL UNION ALL "
        rows = (own if store.has_whole_tables else "") + joined_to_texts(rows, "texts")
    connection.execute(f"CREATE VIEW selected_data AS {rows}")
    for name, view in (schema.VIEWS | _SIDE_VIEWS).items():
        connection.execute(f"CREATE VIEW {name} AS {view.replace('rollout_data', 'selected_data')}")
    store.allow_all_memory()
    connection.execute("SET TimeZone = 'UTC'")
    seal(connection)
    with _errors_explained(store):
        statements = connection.extract_statements(without_surrogates(sql))
        if len(statements) != 1 or statements[0].type not in _READING:
            raise RollscopeError("sql takes one query, and only reads")
        columns = connection.execute(statements[0]).description
    if any("TIME ZONE" in str(kind) for _, kind, *_ in columns):
        raise RollscopeError("cast times that have a zone with ::TIMESTAMP")
    is_json = [str(kind) == "JSON" for _, kind, *_ in columns]
    return SqlResult(_distinct([name for name, *_ in columns]), _fetched(store, is_json))


def _tables_in(store: Store, sql: str) -> set[str]:
    """The views of texts that a query names. It is only parsed, so no file is touched."""
    [(tree,)] = store.rows(
        "SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", [without_surrogates(sql)]
    )
    return {name for name in _OF_TEXTS if f'"table_name":"{name}"' in tree.lower()}


def _fetched(store: Store, is_json: list[bool]) -> Iterator[list[Any]]:
    with _errors_explained(store):
        while batch := store.connection.fetchmany(_BATCH_ROWS):
            for row in batch:
                yield [decode_or(v) if json else v for v, json in zip(row, is_json, strict=True)]


@contextmanager
def _errors_explained(store: Store) -> Iterator[None]:
    try:
        with store.naming_damage():
            yield
    except duckdb.PermissionException:
        raise RollscopeError("sql reads only the views: it cannot read or write files") from None
    except duckdb.Error as error:
        raise RollscopeError(" ".join(str(error).split("\n\n", 1)[0].splitlines())) from None


def _distinct(names: list[str]) -> list[str]:
    """The names, with `_` added to any repeat, so that each is its own key in JSON."""
    distinct: list[str] = []
    for name in names:
        while name in distinct:
            name += "_"
        distinct.append(name)
    return distinct
