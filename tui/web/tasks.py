"""Task pages, with as many transcripts as a budget allows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from markupsafe import Markup

from ...db.outputs.redaction import Redactor, Removed
from ...db.queries.audit import Suspicions, suspicions_on
from ...db.queries.evidence import evidence_for
from ...db.queries.rollouts import Summary, cells_around, transcripts
from ...db.queries.selection import Range, Selection, Slice, natural_order
from ...db.rollout import Message
from ...db.store.store import Store
from ..render.answers import in_full
from ..render.blocks import Block, Paragraph, Table
from ..render.fields import fields_in_full, whole_field_table
from ..render.figures import Scale
from ..render.rollout import (
    cell_mean,
    components,
    explanation,
    mark,
    particulars,
    series_name,
    task_name,
    tracebacks,
    verdict,
)
from ..render.task_page import nothing_saved
from ..render.text import Piece, both_ends, one_line
from .links import Link, LinkCell, address
from .steps import shortened, step_views
from .templates import Templates

_FIRST_BATCH, _LARGEST_BATCH = 40, 1500
_MOST_MISSES = 30
_MOST_REPEATS = 16
_MOST_SIBLINGS = 24
_LONGEST_PROMPT = 3000
_LONG_VALUE = 200
_TEXTS_IN_A_BUDGET, _SHORTEST_CUT = 50, 20_000


@dataclass
class Listed:
    """A rollout whose transcript is in the page, as a list shows it."""

    id: str
    address: str
    slice: Slice
    task: str
    series: str
    mark: Piece
    notes: list[Paragraph]


@dataclass
class _Page:
    slice: Slice
    rollouts: list[Summary]
    """As stored. All that is written comes from `safe`."""
    safe: dict[str, Summary] = field(default_factory=dict)
    told: dict[str, Markup] = field(default_factory=dict)
    prompt: str = ""

    @property
    def address(self) -> str:
        return address("task", self.slice)

    @property
    def shown(self) -> list[Summary]:
        """Those with a transcript, and as many of the others as the table has room for."""
        others = [it.id for it in self.rollouts if it.id not in self.told]
        kept = {*self.told, *others[: max(_MOST_REPEATS - len(self.told), 0)]}
        return [it for it in self.rollouts if it.id in kept]

    def address_of(self, rollout: Summary) -> str:
        """By its number, unless another of the page has that too."""
        alike = [it.id for it in self.rollouts if it.rollout == rollout.rollout]
        return f"{self.address}-{rollout.rollout if len(alike) == 1 else rollout.id[:8]}"


@dataclass
class TaskPages:
    store: Store
    selection: Selection
    scale: Scale
    budget: int
    """In bytes."""
    clauses: Mapping[tuple[str | None, str], str]
    redactor: Redactor
    templates: Templates
    listed: list[Listed] = field(default_factory=list)
    labelled: int = 0
    shortened: int = 0
    _spent: int = 0
    _pages: dict[Slice, _Page] = field(default_factory=dict)
    _doubts: Suspicions = field(default_factory=dict)
    _of_task: dict[Slice, list[_Page]] = field(default_factory=lambda: defaultdict(list))

    def fill(self, ids: Iterator[str]) -> None:
        """Take these rollouts in order, passing over any that is too large for what is left."""
        size, misses = _FIRST_BATCH, 0
        while self.budget and misses < _MOST_MISSES and (batch := list(islice(ids, size))):
            read, homes = self._read(batch)
            for id in batch:
                misses = 0 if self._add(*homes[id], read) else misses + 1
                if misses == _MOST_MISSES:
                    break
            each = self._spent // max(len(self.listed), 1) + 1
            size = min((self.budget - self._spent) // each + 2 * _MOST_MISSES, _LARGEST_BATCH)
        self.listed.sort(key=lambda it: natural_order(tuple(value for _, value in it.slice)))
        for page in sorted(
            self._pages.values(), key=lambda it: natural_order(tuple(dict(it.slice).values()))
        ):
            self._of_task[page.slice[-2:]] += [page] if page.told else []

    def written(self) -> Iterator[tuple[str, Markup]]:
        """Each page after its address."""
        for pages in self._of_task.values():
            for page in pages:
                yield page.address, self._frame(page, pages)

    def page_of(self, cell: Slice) -> str | None:
        """The address that a heatmap's cell opens."""
        wanted = dict(cell)
        for page in self._of_task.get((("env", wanted["env"]), ("task", wanted["task"])), ()):
            told = [it for it in page.rollouts if it.id in page.told]
            found = [it for it in told if all(_holds(v, getattr(it, k)) for k, v in cell)]
            if found:
                return page.address if found == told else page.address_of(_leading(found))
        return None

    def _read(
        self, ids: Sequence[str]
    ) -> tuple[dict[str, list[Message]], dict[str, tuple[_Page, Summary]]]:
        homes: dict[str, tuple[_Page, Summary]] = {}
        for cell in cells_around(self.store, self.selection, ids):
            page = self._pages.setdefault(cell[0].cell, _Page(cell[0].cell, cell))
            homes |= {it.id: (page, it) for it in page.rollouts}
        self._doubts |= suspicions_on(self.store, list({homes[id][1].task for id in ids}))
        return transcripts(self.store, ids), homes

    def _add(self, page: _Page, rollout: Summary, read: dict[str, list[Message]]) -> bool:
        before = self.redactor.removed
        self.redactor.removed = Removed()
        longest = max(self.budget // _TEXTS_IN_A_BUDGET, _SHORTEST_CUT)
        messages, cuts = shortened(read[rollout.id], longest)
        messages, safe = self.redactor.value(messages), self.redactor.summary(rollout)
        evidence = evidence_for(
            safe, page.rollouts, self.selection.filter, lambda id: read.get(id, [])
        )
        notes = self._notes(safe)
        told = self.templates.task.rollout(
            address=page.address_of(rollout),
            notes=[*self._components(safe, rollout.env), *_evidence(safe)],
            values=[*fields_in_full(safe)] if _has_long_values(safe) else [],
            facts=[*particulars(safe)],
            steps=step_views(messages, safe.signals, evidence),
            nothing=nothing_saved(safe),
        )
        size = len(told.encode())
        if not page.told:
            asked = next((it.content for it in messages if it.role == "user"), "")
            page.prompt = both_ends(asked.strip(), _LONGEST_PROMPT)
            size += len(self._frame(page, []).encode())
        removed, self.redactor.removed = self.redactor.removed, before
        if self._spent + size > self.budget:
            page.safe.clear() if not page.told else None
            return False
        before.keys |= removed.keys
        before.folders |= removed.folders
        page.told[rollout.id], page.safe[rollout.id] = told, safe
        self._spent += size
        self.labelled += bool(rollout.labels)
        self.shortened += cuts
        order = (*rollout.cell[3:], *rollout.cell[:3], ("rollout", rollout.rollout))
        self.listed.append(
            Listed(
                rollout.id,
                page.address_of(rollout),
                (*order, ("category", rollout.category)),
                task_name(safe),
                one_line(f"{series_name(safe)} #{safe.rollout}"),
                mark(safe, self.scale),
                notes,
            )
        )
        return True

    def _notes(self, safe: Summary) -> list[Paragraph]:
        return [*explanation(safe, self.scale, self.redactor.value(self._doubts.get(safe.id)))]

    def _components(self, safe: Summary, env: str | None) -> Iterator[Block]:
        """With each clause as a link to its text."""
        for block in components(safe, self.scale):
            for row, part in zip(
                block.rows if isinstance(block, Table) else (), safe.components, strict=False
            ):
                if part.clauses:
                    found = (
                        (it, self.clauses.get((env, it)) or self.clauses.get((None, it)))
                        for it in part.clauses
                    )
                    row.cells = [*row.cells[:-1], LinkCell([Link(*it) for it in found])]  # type: ignore[list-item]
            yield block

    def _frame(self, page: _Page, of_task: Sequence[_Page]) -> Markup:
        stored = page.shown
        for it in stored:
            if it.id not in page.safe:
                page.safe[it.id] = self.redactor.summary(it)
        shown = [page.safe[it.id] for it in stored]
        told = [it for it in shown if it.id in page.told]
        return self.templates.task.frame(
            address=page.address,
            task=task_name(shown[0]),
            series=one_line(series_name(shown[0])),
            mean=cell_mean(page.rollouts, self.scale),
            fields=[*whole_field_table(shown, self.scale)],
            prompt=page.prompt,
            rollouts=[
                (
                    page.address_of(it),
                    verdict(safe, self.scale),
                    self._notes(safe),
                    page.told.get(it.id),
                )
                for it, safe in zip(stored, shown, strict=True)
            ],
            leading=page.address_of(_leading(told)) if told else None,
            more=len(page.rollouts) - len(shown),
            siblings=[
                (
                    Link(self.redactor.text(series_name(it.rollouts[0])), it.address),
                    cell_mean(it.rollouts, self.scale),
                )
                for it in of_task[:_MOST_SIBLINGS]
                if it is not page
            ],
        )


def _leading(rollouts: Sequence[Summary]) -> Summary:
    """The one at which a page opens."""
    return min(rollouts, key=lambda it: (not it.labels, not it.is_failing, it.score or 0))


def _holds(wanted: object, value: object) -> bool:
    if isinstance(wanted, Range) and isinstance(value, int):
        return (wanted.low or 0) <= value < (wanted.high or 0)
    return wanted == value


def _evidence(rollout: Summary) -> Iterator[Block]:
    yield from (block for answer in rollout.answers for block in in_full(answer))
    yield from tracebacks(rollout)


def _has_long_values(rollout: Summary) -> bool:
    values = (value or "" for it in rollout.fields for value in (it.expected, it.actual))
    return any(len(value) > _LONG_VALUE or "\n" in value for value in values)
