"""From a command's arguments to a store with the user's rollouts in it."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from operator import and_
from pathlib import Path

from ...db.errors import RollscopeError
from ...db.filters.syntax import Filter, parse, quoted
from ...db.queries.catalog import check_names, totals
from ...db.queries.selection import Selection
from ...db.readers.source import ReadOptions
from ...db.results import Results
from ...db.store.attach import DamagedError
from ...db.store.request import Request
from ...db.store.store import Store
from ..render.figures import Scale, counted
from ..render.problems import warnings_of
from .options import Choice
from .output import progress_bar, tell

_MOST_WARNINGS = 50


@dataclass
class Opened:
    results: Results
    selection: Selection

    @property
    def store(self) -> Store:
        return self.results.store

    @property
    def scale(self) -> Scale:
        return Scale.of(totals(self.store, Selection()))


@contextmanager
def opened(paths: list[Path], choice: Choice, outputs: Iterable[Path] = ()) -> Iterator[Opened]:
    """The paths, read up to date, with whatever was skipped told on standard error."""
    filter = filter_of(choice)
    results = results_of(paths, choice, outputs)
    with results.store:
        try:
            with progress_bar() as on_progress:
                results.update(on_progress)
            results.require_rollouts()
            warn(results)
            results.require_clean()
            check_names(results.store, filter)
            if filter and not totals(results.store, Selection(filter)).rollouts:
                whole = totals(results.store, Selection()).rollouts
                tell(f"none of {counted(whole, 'rollout')} matches {filter}")
            yield Opened(results, Selection(filter))
        except DamagedError as error:
            if results.discard_if_damaged(error):
                raise RollscopeError(
                    "the cache was damaged and is cleared; run this again"
                ) from None
            raise


def results_of(paths: list[Path], choice: Choice, outputs: Iterable[Path] = ()) -> Results:
    if choice.pass_at is not None and not math.isfinite(choice.pass_at):
        raise RollscopeError("--pass-at needs a finite number")
    options = ReadOptions(
        _pairs("--map", choice.mapping), _pairs("--set", choice.overrides), choice.pass_at
    )
    ours = [*outputs, *filter(None, [choice.labels])]
    return Results(
        Request.of(paths, options, ours), choice.labels, choice.rules, strict=choice.strict
    )


def filter_of(choice: Choice) -> Filter:
    picks = [
        f"{column}~{','.join(map(quoted, values))}"
        for column, values in (("model", choice.model), ("category", choice.category))
        if values
    ]
    return reduce(and_, map(parse, [*(choice.where or []), *picks]), Filter())


def warn(results: Results) -> None:
    warnings = warnings_of(results.store, results.labels.problems)
    for warning in warnings[:_MOST_WARNINGS]:
        tell(f"warning: {warning}")
    if len(warnings) > _MOST_WARNINGS:
        skipped = results.store.findings.skipped
        tell(f"warning: and {len(warnings) - _MOST_WARNINGS:,} more; {skipped:,} skipped in all")


def _pairs(option: str, given: list[str] | None) -> tuple[tuple[str, str], ...]:
    pairs: dict[str, str] = {}
    for text in given or []:
        name, _, value = text.partition("=")
        if not (name and value):
            raise RollscopeError(f"{option} takes NAME=VALUE, not {text!r}")
        pairs[name.strip().lower()] = value
    return tuple(sorted(pairs.items()))
