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
from .options import Options


def request_of(paths: list[Path], options: Options, outputs: Iterable[Path] = ()) -> Request:
    if options.pass_at is not None and not math.isfinite(options.pass_at):
        raise RollscopeError("--pass-at needs a finite number")
    reading = ReadOptions(
        _pairs("--map", options.mapping), _pairs("--set", options.overrides), options.pass_at
    )
    return Request.of(paths, reading, [*outputs, *filter(None, [options.labels])])


def filter_of(options: Options) -> Filter:
    picks = [
        f"{column}~{','.join(map(quoted, values))}"
        for column, values in (("model", options.model), ("category", options.category))
        if values
    ]
    return reduce(and_, map(parse, [*(options.where or []), *picks]), Filter())


def arguments_of(options: Options) -> list[str]:
    """The options that read the files in the same way again, from any working folder."""
    given = [
        ("--pass-at", options.pass_at),
        *(("--map", pair) for pair in options.mapping or []),
        *(("--set", pair) for pair in options.overrides or []),
        ("--labels", options.labels and options.labels.absolute()),
        ("--rules", options.rules and options.rules.absolute()),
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
