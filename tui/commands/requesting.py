"""From a command's arguments to what they ask for. Importing this loads no heavy library."""

import math
import re
from collections.abc import Iterable
from functools import reduce
from operator import and_
from pathlib import Path
from typing import TYPE_CHECKING

from ...db.errors import RollscopeError
from ...db.filters.syntax import Filter, parse, quoted
from ...db.ingest.request import Request
from ...db.jsontext import without_surrogates
from ...db.readers.source import ReadOptions
from ...db.remote.urls import require_local
from ...db.workers.crew import Crew
from .options import Options

if TYPE_CHECKING:
    from ...db.results import Results

# A name may hold commas, as lm-evaluation-harness's do.
_WEIGHT = re.compile(r"([^=]*)(?:=([^,]*),?|$)")


def request_of(paths: list[Path], options: Options, outputs: Iterable[Path] = ()) -> Request:
    if options.pass_at is not None and not math.isfinite(options.pass_at):
        raise RollscopeError("--pass-at needs a finite number")
    for name in ("labels", "answers", "rules"):
        require_local(getattr(options, name), f"--{name}")
    reading = ReadOptions(
        _pairs("--map", options.mapping),
        _pairs("--set", options.overrides),
        options.pass_at,
        _weights(options.weights or []),
        without_surrogates(options.rows) if options.rows else None,
    )
    if reading.weights and "score" in dict(reading.mapping):
        raise RollscopeError("--weights and --map score both set the score; give one of them")
    return Request.of(paths, reading, [*outputs, *filter(None, [options.labels, options.answers])])


def results_for(request: Request, options: Options) -> "Results":
    from ...db.results import Results  # loads DuckDB

    labels, rules, crew = options.labels, options.rules, crew_of(options)
    return Results(
        request, labels, rules, answers=options.answers, strict=options.strict, crew=crew
    )


def crew_of(options: Options) -> Crew:
    return Crew(options.workers, options.cluster)


def filter_of(options: Options) -> Filter:
    picks = [
        f"{column}~{','.join(map(quoted, values))}"
        for column, values in (("model", options.model), ("category", options.category))
        if values
    ]
    return reduce(and_, map(parse, [*(options.where or []), *picks]), Filter())


def arguments_of(options: Options) -> list[str]:
    """The options that name other files or hosts, as they would be typed in any working folder."""
    given = [
        ("--labels", options.labels and options.labels.absolute()),
        ("--answers", options.answers and options.answers.absolute()),
        ("--rules", options.rules and options.rules.absolute()),
        ("--cluster", options.cluster),
    ]
    return [f"{option}={value}" for option, value in given if value is not None]


def _weights(given: list[str]) -> tuple[tuple[str, float], ...]:
    weights: dict[str, float] = {}
    for text in given:
        for pair in [it for it in _WEIGHT.finditer(text) if it[0]] or [None]:
            name = without_surrogates(pair[1].strip()) if pair else ""
            try:
                weight = float(pair[2].replace("−", "-")) if pair and pair[2] else math.nan
            except ValueError:
                weight = math.nan
            if not (name and math.isfinite(weight)):
                raise RollscopeError(f"--weights takes NAME=NUMBER,NAME=NUMBER, not {text!r}")
            if name in weights:
                raise RollscopeError(f"--weights names {name!r} twice")
            weights[name] = weight
    return tuple(sorted(weights.items()))


def _pairs(option: str, given: list[str] | None) -> tuple[tuple[str, str], ...]:
    pairs: dict[str, str] = {}
    for text in given or []:
        name, _, value = text.partition("=")
        if not (name and value):
            raise RollscopeError(f"{option} takes NAME=VALUE, not {text!r}")
        pairs[name.strip().lower()] = without_surrogates(value)
    return tuple(sorted(pairs.items()))
