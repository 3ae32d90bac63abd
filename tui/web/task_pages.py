"""Task pages, with as many transcripts as a budget allows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from markupsafe import Markup

from ...db.outputs.redaction import Redactor, Removed
from ...db.queries.audit import Suspicions, suspicions_on
from ...db.queries.opening_step import evidence_for
from ...db.queries.rollouts import Summary, cells_around, transcripts
from ...db.queries.selection import Range, Selection, Slice, natural_order
from ...db.rollout import Message
from ...db.store.store import Store
from ..render.answers import in_full
from ..render.blocks import Block, Table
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

_FIRST_BATCH, _LARGEST_BATCH = 40, 4000
_MOST_MISSES = 30
_BYTES_OF_A_PAGE, _BYTES_OF_A_REPEAT, _BYTES_OF_A_ROW = 800, 230, 300
"""Estimates, besides notes and tables, for parts that are written once all are chosen."""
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
    notes: Markup


@dataclass
class _Repeat:
    """A rollout as its task page has it, with or without its transcript."""

    stored: Summary
    address: str
    safe: Summary
    """The redacted summary, from which all that is written comes."""
    notes: Markup
    told: Markup | None = None


@dataclass
class _Page:
    rollouts: list[Summary]
    repeats: dict[str, _Repeat] = field(default_factory=dict)
    prompt: str = ""
    table: tuple[list[str], Markup] | None = None
    """The addresses of the repeats for which the table was made, and the table."""

    @cached_property
    def address(self) -> str:
        return address("task", self.rollouts[0].cell)

    @cached_property
    def has_numbers(self) -> bool:
        """Whether its rollouts' numbers tell them apart."""
        return len({it.rollout for it in self.rollouts}) == len(self.rollouts)

    @property
    def told(self) -> list[_Repeat]:
        return [it for it in self.repeats.values() if it.told]

    @property
    def shown(self) -> list[Summary]:
        """The rollouts with a transcript, and as many others as the table has room for."""
        kept = {it.stored.id for it in self.told}
        others = (it.id for it in self.rollouts if it.id not in kept)
        kept |= set(islice(others, max(_MOST_REPEATS - len(kept), 0)))
        return [it for it in self.rollouts if it.id in kept]


@dataclass
class TaskPages:
    store: Store
    selection: Selection
    scale: Scale
    budget: int
    """The room for transcripts, in bytes."""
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
            fitting = (self.budget - self._spent) // each
            size = min(fitting + fitting // 4 + 2 * _MOST_MISSES, _LARGEST_BATCH)
        self.listed.sort(key=lambda it: _in_order(it.slice))
        for cell in sorted(self._pages, key=_in_order):
            if self._pages[cell].told:
                self._of_task[cell[-2:]].append(self._pages[cell])

    def written(self) -> Iterator[tuple[str, Markup]]:
        """Each page's address and HTML."""
        for pages in self._of_task.values():
            for page in pages:
                yield page.address, self._frame(page, pages)

    def page_of(self, cell: Slice) -> str | None:
        """The address that a heatmap's cell opens."""
        wanted = dict(cell)
        for page in self._of_task.get((("env", wanted["env"]), ("task", wanted["task"])), ()):
            told = page.told
            found = [it for it in told if all(_holds(v, getattr(it.stored, k)) for k, v in cell)]
            if found:
                return page.address if len(found) == len(told) else _leading(found).address
        return None

    def _read(
        self, ids: Sequence[str]
    ) -> tuple[dict[str, list[Message]], dict[str, tuple[_Page, Summary]]]:
        homes: dict[str, tuple[_Page, Summary]] = {}
        for cell in cells_around(self.store, self.selection, ids):
            page = self._pages.setdefault(cell[0].cell, _Page(cell))
            homes |= {it.id: (page, it) for it in page.rollouts}
        self._doubts |= suspicions_on(self.store, list({homes[id][1].task for id in ids}))
        return transcripts(self.store, ids), homes

    def _add(self, page: _Page, rollout: Summary, read: dict[str, list[Message]]) -> bool:
        longest = max(self.budget // _TEXTS_IN_A_BUDGET, _SHORTEST_CUT)
        messages, cuts = shortened(read[rollout.id], longest)
        before, self.redactor.removed = self.redactor.removed, Removed()
        messages, repeat = self.redactor.value(messages), self._repeat(page, rollout)
        safe = repeat.safe
        evidence = evidence_for(
            safe, page.rollouts, self.selection.filter, lambda id: read.get(id, [])
        )
        told = self.templates.task.rollout(
            address=repeat.address,
            grading=[*self._components(safe, rollout.env), *_evidence(safe)],
            values=[*fields_in_full(safe)] if _has_long_values(safe) else [],
            facts=[*particulars(safe)],
            steps=step_views(messages, safe.signals, evidence),
            nothing=nothing_saved(safe),
        )
        size, is_first = len((told + repeat.notes).encode()) + _BYTES_OF_A_ROW, not page.told
        if is_first:
            asked = next((it.content for it in messages if it.role == "user"), "")
            page.prompt = both_ends(asked.strip(), _LONGEST_PROMPT)
            shown, table = self._table(page)
            size += len("".join([table, page.prompt, *(it.notes for it in shown)]).encode())
            size += _BYTES_OF_A_PAGE + _BYTES_OF_A_REPEAT * len(shown)
        removed, self.redactor.removed = self.redactor.removed, before
        if self._spent + size > self.budget:
            if is_first:
                page.repeats.clear()
            return False
        before.keys |= removed.keys
        before.folders |= removed.folders
        repeat.told = told
        self._spent += size
        self.labelled += bool(rollout.labels)
        self.shortened += cuts
        self.listed.append(self._listed(repeat))
        return True

    def _listed(self, repeat: _Repeat) -> Listed:
        stored, safe = repeat.stored, repeat.safe
        order = (*stored.cell[3:], *stored.cell[:3], ("rollout", stored.rollout))
        return Listed(
            stored.id,
            repeat.address,
            (*order, ("category", stored.category)),
            task_name(safe),
            one_line(f"{series_name(safe)} #{safe.rollout}"),
            mark(safe, self.scale),
            repeat.notes,
        )

    def _repeat(self, page: _Page, rollout: Summary) -> _Repeat:
        if rollout.id not in page.repeats:
            safe = self.redactor.summary(rollout)
            doubts = self.redactor.value(self._doubts.get(rollout.id))
            notes = self.templates.task.notes([*explanation(safe, self.scale, doubts)])
            name = rollout.rollout if page.has_numbers else rollout.id[:8]
            page.repeats[rollout.id] = _Repeat(rollout, f"{page.address}-{name}", safe, notes)
        return page.repeats[rollout.id]

    def _components(self, safe: Summary, env: str | None) -> Iterator[Block]:
        """A rollout's components, with each clause as a link to its text."""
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

    def _table(self, page: _Page) -> tuple[list[_Repeat], Markup]:
        shown = [self._repeat(page, it) for it in page.shown]
        if not page.table or page.table[0] != [it.address for it in shown]:
            table = [*whole_field_table([it.safe for it in shown], self.scale)]
            page.table = [it.address for it in shown], self.templates.task.notes(table)
        return shown, page.table[1]

    def _frame(self, page: _Page, of_task: Sequence[_Page]) -> Markup:
        shown, table = self._table(page)
        others = (it for it in of_task[:_MOST_SIBLINGS] if it is not page)
        return self.templates.task.frame(
            address=page.address,
            task=task_name(shown[0].safe),
            series=one_line(series_name(shown[0].safe)),
            mean=cell_mean(page.rollouts, self.scale),
            fields=table,
            prompt=page.prompt,
            rollouts=[(it, verdict(it.safe, self.scale)) for it in shown],
            leading=_leading(page.told),
            more=len(page.rollouts) - len(shown),
            siblings=[
                (Link(series_name(it.told[0].safe), it.address), cell_mean(it.rollouts, self.scale))
                for it in others
            ],
        )


def _in_order(slice: Slice) -> list[tuple[object, ...]]:
    return natural_order(tuple(value for _, value in slice))


def _leading(repeats: Sequence[_Repeat]) -> _Repeat:
    """The repeat at which a page opens."""

    def rank(repeat: _Repeat) -> tuple[bool, bool, float, int]:
        it = repeat.stored
        return not it.labels, not it.is_failing, it.score or 0, it.rollout

    return min(repeats, key=rank)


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
