"""The catalogue of columns: all that can be filtered, grouped, sorted, listed and averaged.

This loads no DuckDB, so that a filter can be parsed before anything is opened.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from .answer import YES, Answer, Unverified
from .diagnosis.result import CAUSES, SIGNALS
from .jsontext import decode_or
from .rollout import STATUSES
from .store.schema import slots, unescaped
from .store.terms import IS_JUDGED, IS_PASSED, PASS_RATE, REPEATS_KEY
from .suspects import CHECKS, SUSPECTS

Bind = Callable[[Any], str]
"""Makes a value a parameter of the query, and returns the parameter's name."""

ColumnKind = Literal["text", "number", "flag", "time", "names", "any"]
"""What a column holds. `names` is a list of names; `any` is a metadata key not yet examined."""
Unit = Literal["", "score", "part", "share", "seconds", "dollars"]
"""How a number is shown. A `score` is on the run's scale; a `part` is a share if it can be."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind = "text"
    title: str = ""
    """What its mean is called. Only a column with a title is offered as a heatmap's metric."""
    unit: Unit = ""
    more_is_worse: bool = False
    groupable: bool = False
    """Whether it has few values, each of which names a group. Other numbers are put in bins."""
    is_prose: bool = False
    """Whether nearly every rollout has a text of its own."""
    values: tuple[str, ...] = ()
    """All that it can hold, where that is known."""
    aliases: tuple[str, ...] = ()
    expression: str = ""
    """SQL over a row of `rollout_data`. Empty for the stored column of this name."""
    join: str = ""
    """The join that the expression needs.

    A correlated subquery would not do, as DuckDB reads every transcript for one.
    """
    rests_on_others: bool = False
    """Whether a rollout's value depends on which other rollouts are open."""
    reads_text: bool = False
    """Whether its SQL reads the transcript."""

    def sql(self, bind: Bind) -> str:
        return f"({self.expression})" if self.expression else f'"{self.name}"'

    def as_text(self, bind: Bind) -> str:
        """What a filter compares with the text that was typed."""
        return f"{self.sql(bind)}::VARCHAR"

    def as_number(self, bind: Bind) -> str:
        sql = self.sql(bind)
        return sql if self.kind == "number" else f"try_cast({sql}::VARCHAR AS DOUBLE)"

    def as_metric(self, bind: Bind) -> str:
        """What is averaged: a number, 1 for true, or else 1 for having any value."""
        if self.kind == "number":
            return self.as_number(bind)
        sql = self.sql(bind)
        return f"{sql}::BOOLEAN::DOUBLE" if self.kind == "flag" else f"({sql} IS NOT NULL)::DOUBLE"

    def as_listed(self, bind: Bind) -> str:
        """SQL for the value in a list of rollouts, which `from_listed` then decodes."""
        return self.sql(bind)

    def from_listed(self, value: Any) -> Any:
        return value or [] if self.kind == "names" else value

    @property
    def family(self) -> "Family | None":
        return next((it for it in FAMILIES if self.name.startswith(f"{it.prefix}.")), None)

    @property
    def question(self) -> str | None:
        """The name of the question whose answers it holds."""
        return self.key.partition(".")[0].lower() if self.family is ANSWERS else None

    @property
    def key(self) -> str:
        """Its name within its family."""
        return self.name.partition(".")[2] if self.family else self.name


class _Component(Column):
    def sql(self, bind: Bind) -> str:
        named = f"lambda it: lower(it.name) = lower({bind(self.key)})"
        return f"list_filter(components, {named})[1].score"


class _Json(Column):
    def from_listed(self, value: Any) -> Any:
        return decode_or(value)


class _MetadataKey(_Json):
    def sql(self, bind: Bind) -> str:
        return _at_key("json_extract_string", "metadata", self.key, bind)

    def as_text(self, bind: Bind) -> str:
        return _at_key("json_extract_string", "lower(metadata)", self.key.lower(), bind)

    def as_number(self, bind: Bind) -> str:
        return f"try_cast({self.sql(bind)} AS DOUBLE)"

    def as_listed(self, bind: Bind) -> str:
        return _at_key("json_extract", "metadata", self.key, bind)


class _Answer(Column):
    """`ask.NAME`, or one of the answer's `ANSWER_PARTS` after a further dot."""

    def sql(self, bind: Bind) -> str:
        found, part = self._found(bind), self.key.lower().partition(".")[2]
        if part in ("reason", "quote"):
            return f"({found}.whole ->> '{part}')"
        return f"{found}.{part or 'value'}" if part in ("", *ANSWER_PARTS) else "NULL::VARCHAR"

    def _found(self, bind: Bind) -> str:
        return f"list_filter(answers, lambda it: it.name = {bind(self.question)})[1]"

    def as_listed(self, bind: Bind) -> str:
        return self.sql(bind) if "." in self.key else f"{self._found(bind)}.whole"

    def from_listed(self, value: Any) -> Any:
        if value is None or "." in self.key:
            return value
        answer = msgspec.json.decode(value, type=Answer)
        value = decode_or(answer.value) if answer.question.type == "number" else answer.value
        return Unverified(value) if answer.is_unverified else value

    def as_number(self, bind: Bind) -> str:
        return f"try_cast({self.sql(bind)} AS DOUBLE)"

    def as_metric(self, bind: Bind) -> str:
        if self.kind != "flag":
            return super().as_metric(bind)
        return f"({self.as_text(bind)} IN ('{YES}', 'true'))::DOUBLE"


def _answer(name: str, key: str) -> Column:
    is_prose = key.lower().endswith((".reason", ".quote"))
    return _Answer(
        name,
        "any",
        name,
        more_is_worse=True,
        groupable=not is_prose,
        is_prose=is_prose,
        join=_ANSWERED,
        rests_on_others=True,
    )


def _at_key(function: str, document: str, key: str, bind: Bind) -> str:
    """SQL for a key's value in a JSON document. The key may hold dots, or be a dotted path."""
    pointer = "/" + key.replace("~", "~0").replace("/", "~1")
    pointers = dict.fromkeys([pointer, pointer.replace(".", "/")])
    return f"coalesce({', '.join(f'{function}({document}, {bind(it)})' for it in pointers)})"


@dataclass(frozen=True)
class Family:
    """Columns written `PREFIX.KEY`, whose keys come from the data."""

    prefix: str
    alias: str
    noun: str
    keys: str
    """A query for every key, as often as it occurs."""
    make: Callable[[str, str], Column]
    """Makes a column from its whole name and its key."""
    has_paths: bool = False
    """Whether a key may go on as a dotted path."""

    def column(self, key: str) -> Column:
        return self.make(f"{self.prefix}.{key}", key)


COMPONENTS = Family(
    "component",
    "components",
    "component",
    "SELECT unnest(components).name FROM rollout_data",
    lambda name, key: _Component(name, "number", key, "part"),
)
METADATA = Family(
    "meta",
    "metadata",
    "metadata key",
    "SELECT unnest(json_keys(metadata)) FROM (SELECT DISTINCT metadata FROM rollout_data)",
    lambda name, key: _MetadataKey(name, "any", key, groupable=True),
    has_paths=True,
)
ANSWERS = Family("ask", "ask", "answer", "SELECT name FROM answer_data", _answer, has_paths=True)
ANSWER_PARTS = ("reason", "quote", "verified", "cut")
FAMILIES = (COMPONENTS, METADATA, ANSWERS)

_TRUTHS = ("true", "false")
# Sums differ in their last digits with the order of adding, so what rests on one is rounded.
REPEATS = f"""JOIN (
    SELECT {REPEATS_KEY} AS repeats_key, count(*) AS repeats_count, avg(score) AS repeats_mean,
           {PASS_RATE} AS repeats_pass_rate
    FROM rollout_data GROUP BY 1) ON repeats_key = {REPEATS_KEY}"""
LABELS = """LEFT JOIN (
    SELECT id AS labelled_id, list_sort(list_distinct(list(label))) AS label_names,
           string_agg(note, '; ' ORDER BY label, of_task) AS label_notes,
           list({'label': label, 'note': note, 'of_task': of_task} ORDER BY label, of_task) AS given
    FROM label_data GROUP BY 1) ON labelled_id = id"""
_ANSWERED = """LEFT JOIN (
    SELECT id AS answered_id, list(answer_data) AS answers FROM answer_data GROUP BY 1)
    ON answered_id = id"""

_TURNS = rf"""list_transform(
    list_zip({slots("assistant_text")}, {slots("reasoning_text")}),
    lambda it: coalesce(nullif(trim(it[1], E' \n'), ''), trim(it[2], E' \n')))"""
_LAST_TURN = f"list_filter({_TURNS}, lambda it: it <> '')[-1]"

_FIRST_COLUMNS = (
    Column("model", groupable=True),
    Column("task", groupable=True),
    Column("category", groupable=True),
    Column("subcategory", groupable=True),
    Column("env", groupable=True),
    Column("mode", groupable=True),
    Column("checkpoint", "number", groupable=True, aliases=("step",)),
    Column("run", groupable=True),
    Column("rollout", "number", groupable=True),
    Column("score", "number", "mean score", "score"),
    Column("status", groupable=True, values=STATUSES),
    Column("cause", groupable=True, values=CAUSES, rests_on_others=True),
    Column("subject", groupable=True, rests_on_others=True),
    Column("why", is_prose=True, rests_on_others=True),
    Column("recovered", "flag", groupable=True, values=_TRUTHS),
    Column("cost_usd", "number", "cost", "dollars", more_is_worse=True),
    Column("latency_s", "number", "latency", "seconds", more_is_worse=True),
    Column("tool_calls", "number", "tool calls", more_is_worse=True),
    Column("input_tokens", "number", "input tokens", more_is_worse=True),
    Column("output_tokens", "number", "output tokens", more_is_worse=True),
    Column("started_at", "time"),
    Column("error", title="share with an error", is_prose=True),
    Column("source", is_prose=True),
    Column("id", is_prose=True),
    _Json("metadata", is_prose=True),
)
_LATER_COLUMNS = (
    Column(
        "passed",
        "flag",
        "pass rate",
        groupable=True,
        values=_TRUTHS,
        expression=f"CASE WHEN {IS_JUDGED} THEN {IS_PASSED} END",
    ),
    Column(
        "label", "names", "share labelled", groupable=True, expression="label_names", join=LABELS
    ),
    Column("note", is_prose=True, expression="label_notes", join=LABELS),
    Column(
        "signal",
        "names",
        "share with a signal",
        more_is_worse=True,
        groupable=True,
        values=SIGNALS,
        expression="nullif(list_transform(signals, lambda it: it.name), [])",
        rests_on_others=True,
    ),
    Column(
        "audit",
        "names",
        "share that the audit suspects",
        more_is_worse=True,
        groupable=True,
        values=tuple(CHECKS),
        expression="suspicions",
        join=SUSPECTS,
        rests_on_others=True,
    ),
    Column("turns", "number", "turns", more_is_worse=True),
    Column("chars", "number", "characters written", more_is_worse=True),
    Column(
        "ending", is_prose=True, reads_text=True, expression=f"right({unescaped(_LAST_TURN)}, 120)"
    ),
    Column(
        "advantage",
        "number",
        "advantage",
        expression="round(score - repeats_mean, 12) + 0",
        join=REPEATS,
        rests_on_others=True,
    ),
    Column(
        "repeats.count",
        "number",
        "repeats",
        expression="repeats_count",
        join=REPEATS,
        rests_on_others=True,
    ),
    Column(
        "repeats.mean",
        "number",
        "mean score of all repeats",
        "score",
        expression="round(repeats_mean, 12) + 0",
        join=REPEATS,
        rests_on_others=True,
    ),
    Column(
        "repeats.pass_rate",
        "number",
        "pass rate of all repeats",
        "share",
        expression="repeats_pass_rate",
        join=REPEATS,
        rests_on_others=True,
    ),
)

COLUMNS = {column.name: column for column in (*_FIRST_COLUMNS, *_LATER_COLUMNS)}
FIRST_NAMES = frozenset(column.name for column in _FIRST_COLUMNS)
"""The first release's columns.

Under `--by` and `--sort`, scripts may rely on any other name to mean a metadata key.
"""
COLUMN_NAMES = {name: it for it in COLUMNS.values() for name in (it.name, *it.aliases)}


def column_named(name: str) -> Column | None:
    """The column of this name, or None. Any key of a family will do, even one that nothing has."""
    word, _, key = name.partition(".")
    for family in FAMILIES:
        if key and word.lower() in (family.prefix, family.alias):
            return family.column(key)
    return COLUMN_NAMES.get(name.lower())


def was_first(column: Column) -> bool:
    """Whether scripts may rely on `--by` to give a group for each of its values."""
    return column.name in FIRST_NAMES or column.family is METADATA
