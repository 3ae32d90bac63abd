"""Filters as typed, parsed into terms. docs/filters.md describes the language."""

import re
from collections.abc import Iterable
from decimal import Decimal
from difflib import get_close_matches
from itertools import chain
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..columns import COLUMN_NAMES, FAMILIES, Column, column_named
from ..errors import RollscopeError, UnreadableError
from ..jsontext import without_surrogates
from ..readers.values import as_number, as_time
from ..rollout import STATUSES
from ..store.schema import PARTS
from .task_lists import read_names

TermKind = Literal["column", "has", "is", "text", "regex", "tasks"]

POSSESSIONS = ("tool", "field", "component", "clause")
STATES = ("failing", "flaky", "flat", "never-passed", "recovered", "labelled", "new")
OWN_PARTS = ("assistant", "reasoning", "call")
SEARCHED = {**{part: (part,) for part in PARTS}, "wrote": OWN_PARTS}
"""The parts of a transcript in which each name searches."""
_PATTERNS = {"re": "", **{f"{name}.re": name for name in SEARCHED}}
NAMES = (*COLUMN_NAMES, *POSSESSIONS, "is", "tasks", *SEARCHED, *_PATTERNS)
ORDERINGS = ("<", "<=", ">", ">=")

_CONNECTIVES = ("and", "or", "not", "&", "&&", "|", "||")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_HEAD = re.compile(
    rf"(?P<name>[^\W\d](?:[\w./@-]|{_QUOTED})*)(?P<operator><=|>=|!=|==|[:=<>~])", re.S
)
_VALUE = re.compile(rf'{_QUOTED}|[^\s,"]+', re.S)
_NEEDS_NO_QUOTES = re.compile(r"\w[\w./@+-]*")
_FIRST_WORD = re.compile(r"\S*")


class FilterError(RollscopeError):
    def __init__(self, term: str, reason: str) -> None:
        super().__init__(f"in the filter, `{term}`: {reason}")


class Term(Struct, frozen=True):
    kind: TermKind
    name: str
    """A column, a possession or a part of the transcript; empty for text anywhere."""
    operator: str
    values: tuple[str, ...]
    negated: bool
    text: str
    """The term as it was typed."""
    listed: tuple[str, ...] = ()
    """For `tasks:FILE`, the names that its files held when it was parsed."""

    @property
    def is_search(self) -> bool:
        return self.kind in ("text", "regex")

    @property
    def column(self) -> Column | None:
        return column_named(self.name) if self.kind == "column" else None


class Filter(Struct, frozen=True):
    terms: tuple[Term, ...] = ()

    def __str__(self) -> str:
        return " ".join(term.text for term in self.terms)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __and__(self, other: "Filter") -> "Filter":
        return Filter(tuple(dict.fromkeys(self.terms + other.terms)))

    @property
    def searches(self) -> list[Term]:
        """The terms that look for something in transcripts."""
        return [term for term in self.terms if term.is_search and not term.negated]

    @property
    def answers(self) -> list[Column]:
        """The columns of a judge's answers that it names."""
        return [term.column for term in self.terms if term.column and term.column.question]

    @property
    def connectives(self) -> list[str]:
        """Words such as OR that seem meant to join its conditions, but are searched for."""
        has_condition = not all(term.is_search for term in self.terms)
        return [it.text for it in self.terms if has_condition and it.text.lower() in _CONNECTIVES]

    def without_answers(self) -> "Filter":
        return Filter(tuple(it for it in self.terms if not (it.column and it.column.question)))

    def picked(self, column: str) -> list[str]:
        return [v for term in self.terms if _picks(term, column) for v in term.values]

    def picking(self, column: str, values: Iterable[str]) -> "Filter":
        """This filter with its choice for one column replaced. No values means all of them."""
        others = Filter(tuple(term for term in self.terms if not _picks(term, column)))
        listed = ",".join(map(quoted, values))
        return others & parse(f"{column}={listed}") if listed else others


def parse(text: str) -> Filter:
    text = without_surrogates(text)
    terms: list[Term] = []
    at = 0
    while at < len(text):
        if text[at].isspace():
            at += 1
        else:
            terms.append(_term_at(text, at))
            at += len(terms[-1].text)
    return Filter(tuple(terms))


def quoted(value: str) -> str:
    """A name or value as it must be typed."""
    if _NEEDS_NO_QUOTES.fullmatch(value):
        return value
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def number_in(value: str) -> float | None:
    number = as_number(value.removesuffix("%"))
    # 96.7 / 100 is not the 0.967 that a file holds.
    return float(Decimal(str(number)) / 100) if number and value.endswith("%") else number


def suggestion(word: str, known: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    near = [name for name in by_lower if sorted(name) == sorted(word.lower())]  # swapped letters
    near = near or get_close_matches(word.lower(), by_lower, 1, 0.6)
    near = near or [name for name in by_lower if word and name.startswith(word.lower())]
    return f"; did you mean {quoted(by_lower[near[0]])}?" if near else ""


def _picks(term: Term, column: str) -> bool:
    is_choice = term.operator in ("=", ":", "~") and not term.negated
    return is_choice and (term.kind, term.name) == ("column", column)


def _unquoted(text: str) -> str:
    return re.sub(
        _QUOTED, lambda found: re.sub(r'\\(["\\])', r"\1", found[0][1:-1]), text, flags=re.S
    )


def _term_at(text: str, start: int) -> Term:
    negated = text[start] == "-" and bool(text[start + 1 : start + 2].strip())
    at = start + negated
    head = _HEAD.match(text, at)
    at = head.end() if head else at
    values: list[str] = []
    while value := _VALUE.match(text, at):
        values.append(_unquoted(value[0]))
        at = value.end()
        if not text.startswith(",", at):
            break
        at = _next_value(text, start, at + 1, head)
    if text[at : at + 1].strip():
        reason = (
            "a quote is misplaced or not closed"
            if text[at] == '"'
            else "a comma or space is misplaced"
        )
        raise FilterError(_word_from(text, start, at), reason)
    typed = text[start:at]
    if head is None:
        return _checked(Term("text", "", ":", tuple(values), negated, typed))
    name, operator = _unquoted(head["name"]), head["operator"]
    if operator in ("!=", "=="):
        operator, negated = "=", negated != (operator == "!=")
    kind, name = _kind_of(name, typed)
    return _checked(Term(kind, name, operator, tuple(values), negated, typed))


def _next_value(text: str, start: int, at: int, head: re.Match[str] | None) -> int:
    """Where the value after a comma begins. The term's name may be repeated, but not changed."""
    again = _HEAD.match(text, at)
    if head and again and again[0].lower() == head[0].lower():
        at = again.end()
    elif again and _is_a_name(again["name"]):
        reason = "a comma joins values of one name, as in task=1,2; put other text in quotes"
        raise FilterError(_word_from(text, start, at), reason)
    if head and not text[at : at + 1].strip():
        raise FilterError(text[start:at], "a value must follow the comma, with no space")
    return at


def _is_a_name(name: str) -> bool:
    return name.partition(".")[0].lower() in NAMES or column_named(name) is not None


def _word_from(text: str, start: int, at: int) -> str:
    """The text from `start` to the first space after `at`."""
    rest = _FIRST_WORD.match(text, at)
    return text[start : rest.end() if rest else None]


def written(name: str) -> str:
    """A column's name as it must be typed."""
    column = column_named(name)
    return f"{column.family.prefix}.{quoted(column.key)}" if column and column.family else name


def _kind_of(name: str, typed: str) -> tuple[TermKind, str]:
    if column := column_named(name):
        return "column", column.name
    if name.lower() in _PATTERNS:
        return "regex", _PATTERNS[name.lower()]
    kinds: dict[TermKind, Iterable[str]] = {
        "has": POSSESSIONS, "is": ("is",), "tasks": ("tasks",), "text": SEARCHED
    }  # fmt: skip
    for kind, names in kinds.items():
        if name.lower() in names:
            return kind, name.lower()
    word, _, key = name.partition(".")
    near = suggestion(word, [it.prefix for it in FAMILIES]) if key else ""
    hint = near or suggestion(name, NAMES) or f"; for a metadata key write meta.{quoted(name)}."
    raise FilterError(typed, f"unknown name {name}{hint} To search for this text, put it in quotes")


def _checked(term: Term) -> Term:
    column = term.column
    if not term.values or (not column and "" in term.values):
        raise FilterError(term.text, "a value is missing")
    is_ordered = term.operator in ORDERINGS
    if is_ordered and (not column or column.kind == "names"):
        raise FilterError(term.text, f"write {'re' if term.kind == 'regex' else term.name}:value")
    if term.kind == "regex" and len(term.values) > 1 and not term.text.endswith('"'):
        raise FilterError(term.text, "put a pattern that holds a comma in quotes")
    if term.kind == "tasks":
        try:
            return replace(term, listed=tuple(chain(*map(read_names, term.values))))
        except UnreadableError as error:
            raise FilterError(term.text, str(error)) from None
    for value in term.values:
        if term.kind == "is":
            _check_among(term, value, STATES)
        elif not column or (value == "" and not is_ordered):
            continue
        elif column.kind == "time":
            if is_ordered and as_time(value) is None:
                raise FilterError(term.text, f"{value} is not a time such as 2026-03-01T12:00")
        elif is_ordered or column.kind == "number":
            if number_in(value) is None:
                raise FilterError(term.text, f"{quoted(value)} is not a number")
        elif column.values:
            _check_among(term, value, column.values)
    return term


def _check_among(term: Term, value: str, known: tuple[str, ...]) -> None:
    is_partial = term.column and term.column.kind != "names" and term.operator != "="
    if not any(value.lower() in name if is_partial else value.lower() == name for name in known):
        hint = suggestion(value, known) or f"; it takes {', '.join(known)}"
        if term.kind == "is" and value.lower() in STATUSES:
            hint = f"; did you mean status={value.lower()}?"
        raise FilterError(term.text, f"unknown value {value}{hint}")
