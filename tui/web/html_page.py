"""Writing the page, and saying what was left out of it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

from ...db.errors import RollscopeError
from ...db.ingest.piped import shown
from ...db.outputs.export import drafted
from ...db.outputs.redaction import Redactor, Removed
from ...db.queries.catalog import count_of, totals
from ...db.queries.examples import by_interest
from ...db.queries.selection import Selection, Slice
from ...db.results import Results
from ...db.store.store import Store
from ..render.figures import Scale, counted
from ..render.problems import masked_keys, warnings_of
from .heatmap import PageHeatmap
from .leading import Leading, leading
from .links import Lead, Links, Lists
from .scopes import Scopes
from .sections import Figures
from .task_pages import TaskPages
from .templates import Templates, asset

_USUAL_BUDGET_MB = 20
_MB = 1_000_000
_MOST_WARNINGS = 50
_MOST_NAMES = 3


@dataclass
class WrittenPage:
    rollouts: int
    transcripts: int
    labelled_left_out: int
    shortened: int
    removed: Removed
    budget_mb: float
    size: str = ""
    """The file's size, in words."""

    @property
    def is_whole(self) -> bool:
        return self.transcripts == self.rollouts

    @property
    def in_brief(self) -> str:
        told = f"{self.transcripts:,} of {counted(self.rollouts, 'transcript')}"
        keys = len(self.removed.keys)
        return f"{told}, {counted(keys, 'key')} masked" if keys else told

    def remarks(self) -> list[str]:
        """What was left out or masked, in sentences for the page and the command alike."""
        said: list[str] = []
        if not self.is_whole:
            labelled = (
                f", {self.labelled_left_out:,} of them labelled" if self.labelled_left_out else ""
            )
            fitting = f"The transcripts of {self.transcripts:,} fit in {self.budget_mb:g} MB, and "
            rest = f"{fitting}{self.rollouts - self.transcripts:,} are left out"
            rest = rest if self.transcripts else "Every transcript is left out"
            said.append(
                f"The figures cover all {counted(self.rollouts, 'rollout')}. {rest}{labelled}."
            )
        if self.shortened:
            said.append(f"The middle of {counted(self.shortened, 'very long text')} is left out.")
        if keys := self.removed.keys:
            said.append(masked_keys(len(keys)))
        return said


def write_page(
    results: Results,
    store: Store,
    selection: Selection,
    scale: Scale,
    out: Path,
    budget_mb: float | None = None,
) -> WrittenPage:
    budget_mb = _USUAL_BUDGET_MB if budget_mb is None else budget_mb
    counts, scale = totals(store, selection), replace(scale, names_options=False)
    if not counts.rollouts:
        raise RollscopeError(
            f"no rollout matches {selection.filter}, so there is nothing to report"
        )
    with drafted(results, out) as draft, _helper() as helper:
        redactor, links = Redactor.of(results, store), Links()
        links.to(Lead(Selection()), "All rollouts")
        templates = Templates(redactor.text)
        scopes = Scopes.of(store, selection, redactor.text)
        figures = Figures(store, selection, scale, links)
        first = figures.leading()

        def of_scope(scope: Slice) -> Leading:
            return store.cursor().closing(
                partial(leading, selection=selection.within(scope), layout=figures.layout)
            )

        above = [figures.findings(redactor.own_text), *first, *figures.change()]
        heatmap = PageHeatmap(store, selection, scale, links)
        below = [*figures.details(), *figures.rules()]

        budget = int(budget_mb * _MB)
        tasks = TaskPages(store, selection, scale, budget, figures.clauses, redactor, templates)
        lists = Lists(store, selection, [*links.leads.values()])
        of_scopes = helper.map(of_scope, scopes.slices)
        tasks.fill(by_interest(store, selection, [it.examples for it in lists.members]))
        heatmap.tie(tasks.page_of)
        for scope, found in zip(scopes.slices, of_scopes, strict=True):
            figures.add_scope(first, scope, found)
        later = Lists(store, selection, [*links.leads.values()][len(lists.leads) :])

        ids = [it.id for it in tasks.listed]
        labelled = count_of(store, selection.also("is:labelled")) - tasks.labelled
        written = WrittenPage(
            counts.rollouts,
            len(tasks.listed),
            labelled,
            tasks.shortened,
            redactor.removed,
            budget_mb,
        )
        warnings = warnings_of(store.file_notes, store, results.annotation_problems)
        page = templates.figures.get_template("page.html")
        page.stream(
            title=_title(results, counts.env),
            counts=counts,
            is_reward=scale.is_reward,
            whole=totals(store, Selection()).rollouts,
            filter=str(selection.as_filter()),
            today=date.today(),
            warnings=[redactor.own_text(shown(it)) for it in warnings[:_MOST_WARNINGS]],
            warning_count=len(warnings),
            skipped=store.file_notes.skipped,
            scopes=scopes,
            above=above,
            heatmap=heatmap,
            below=below,
            lists=[*lists.within(ids), *later.within(ids)],
            everything=lists.members[0].counts,
            tasks=tasks,
            written=written,
            style=asset("page.css"),
            script=asset("page.js"),
        ).dump(str(draft))
        written.size = f"{max(draft.stat().st_size / _MB, 0.1):,.1f} MB"
    return written


@contextmanager
def _helper() -> Iterator[ThreadPoolExecutor]:
    """A thread for queries, which can run while transcripts are being set out."""
    helper = ThreadPoolExecutor(1)
    try:
        yield helper
    finally:
        helper.shutdown(cancel_futures=True)


def _title(results: Results, env: str | None) -> str:
    names = [Path(it).name for it in results.request.paths]
    return env or ", ".join([*names[:_MOST_NAMES], *(["…"] if names[_MOST_NAMES:] else [])])
