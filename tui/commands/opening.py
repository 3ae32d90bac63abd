"""From a command's arguments to a store with the user's rollouts in it."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...db.columns import Column, column_named
from ...db.ingest.piped import shown
from ...db.outputs.redaction import Redactor
from ...db.queries.answers import Coverage, coverage
from ...db.queries.catalog import check_names, resolve, totals
from ...db.queries.selection import Selection
from ...db.queries.tasks import unknown_tasks
from ...db.results import Results
from ...db.store.store import Store
from ..findings import sentences_of
from ..render.blocks import Block
from ..render.figures import Scale, counted
from ..render.findings import Sentence
from ..render.markdown import as_markdown
from ..render.polls import caveat
from ..render.problems import filter_warnings, masked_keys, warnings_of
from .options import Options
from .output import progress_bar, show, tell
from .requesting import filter_of, request_of, results_for

_MOST_WARNINGS = 50


@dataclass
class Opened:
    results: Results
    selection: Selection
    _noted: set[Coverage] = field(default_factory=set)

    @property
    def store(self) -> Store:
        return self.results.store

    def column(self, name: str) -> Column:
        """The column that `--by` or `--sort` names."""
        column = resolve(self.store, name, keys_first=True)
        if (hidden := column_named(name)) and hidden.family is not column.family:
            tell(
                f"note: {name} is taken to be the files' own {column.name}, not rollscope's column"
            )
        self.note_answers([column])
        return column

    def note_answers(self, columns: Iterable[Column] = ()) -> None:
        """Say once what is lacking or unverified of the answers in these columns, or the filter."""
        for found in coverage(self.store, self.selection, columns):
            if found not in self._noted and (said := caveat(found)):
                self._noted.add(found)
                tell(f"note: {said}")

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor.of(self.results, self.store)

    def findings(self, *, markdown: bool = False) -> list[Sentence]:
        """The findings. In Markdown, the errors and warnings that they quote lose their paths."""
        found = sentences_of(self.store, self.selection, self.scale)
        return [it.cleaned(self.redactor.own_text) for it in found] if markdown else found

    def print(self, blocks: Iterable[Block], *, markdown: bool = False) -> None:
        """Print the blocks. Markdown is for others, so it loses keys and the author's folders."""
        if not markdown:
            show(blocks)
            return
        text = as_markdown(blocks, self.redactor.text)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        print(text)
        if keys := self.redactor.removed.keys:
            tell(f"note: {masked_keys(len(keys))}")

    @property
    def scale(self) -> Scale:
        pass_at = self.results.request.options.pass_at
        return Scale.of(totals(self.store, Selection()), pass_at, self.store.file_notes)


@contextmanager
def opened(paths: list[Path], options: Options) -> Iterator[Opened]:
    """The paths, read up to date, with whatever was skipped told on standard error."""
    filter = filter_of(options)
    results = results_of(paths, options)
    with results.store:
        with progress_bar() as on_progress:
            results.update(on_progress)
        results.require_rollouts(results.store)
        warn(results)
        results.require_clean()
        check_names(results.store, filter)
        for warning in filter_warnings(filter, unknown_tasks(results.store, filter)):
            tell(f"warning: {warning}")
        if filter and not totals(results.store, Selection(filter)).rollouts:
            whole = totals(results.store, Selection()).rollouts
            tell(f"none of {counted(whole, 'rollout')} matches {filter}")
        it = Opened(results, Selection(filter))
        it.note_answers()
        yield it


def results_of(paths: list[Path], options: Options, outputs: Iterable[Path] = ()) -> Results:
    return results_for(request_of(paths, options, outputs), options)


def warn(results: Results) -> None:
    file_notes = results.store.file_notes
    warnings = warnings_of(file_notes, results.store, results.annotation_problems)
    for warning in warnings[:_MOST_WARNINGS]:
        tell(f"warning: {shown(warning)}")
    if len(warnings) > _MOST_WARNINGS:
        skipped = file_notes.skipped
        tell(f"warning: and {len(warnings) - _MOST_WARNINGS:,} more; {skipped:,} skipped in all")
