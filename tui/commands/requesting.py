"""From a command's arguments to what they ask for. This loads neither DuckDB nor Textual."""

import math
from collections.abc import Iterable
from functools import reduce
from operator import and_
from pathlib import Path

from ...db.errors import RollscopeError
from ...db.filters.syntax import Filter, parse, quoted
from ...db.ingest.request import Request
from ...db.jsontext import without_surrogates
from ...db.readers.source import ReadOptions
from .options import Choice


def request_of(paths: list[Path], choice: Choice, outputs: Iterable[Path] = ()) -> Request:
    if choice.pass_at is not None and not math.isfinite(choice.pass_at):
        raise RollscopeError("--pass-at needs a finite number")
    options = ReadOptions(
        _pairs("--map", choice.mapping), _pairs("--set", choice.overrides), choice.pass_at
    )
    return Request.of(paths, options, [*outputs, *filter(None, [choice.labels])])


def filter_of(choice: Choice) -> Filter:
    picks = [
        f"{column}~{','.join(map(quoted, values))}"
        for column, values in (("model", choice.model), ("category", choice.category))
        if values
    ]
    return reduce(and_, map(parse, [*(choice.where or []), *picks]), Filter())


def arguments_of(choice: Choice) -> list[str]:
    """The options that read the files in the same way again, from any working folder."""
    given = [
        ("--pass-at", choice.pass_at),
        *(("--map", pair) for pair in choice.mapping or []),
        *(("--set", pair) for pair in choice.overrides or []),
        ("--labels", choice.labels and choice.labels.absolute()),
        ("--rules", choice.rules and choice.rules.absolute()),
    ]
    return [f"{option}={value}" for option, value in given if value is not None]


def _pairs(option: str, given: list[str] | None) -> tuple[tuple[str, str], ...]:
    pairs: dict[str, str] = {}
    for text in given or []:
        name, _, value = text.partition("=")
        if not (name and value):
            raise RollscopeError(f"{option} takes NAME=VALUE, not {text!r}")
        pairs[name.strip().lower()] = without_surrogates(value)
    return tuple(sorted(pairs.items()))
