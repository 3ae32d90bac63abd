"""Handing out the jobs of an import, and taking their parts into a manifest in order."""

import secrets
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..readers.source import Bookmark
from ..remote import listings
from ..workers.crew import Crew, Workers
from . import jobs
from .counts import Earlier, RepeatTally
from .dividing import Divider, Grain, probe, weight_of
from .jobs import FilePiece, Job, Part, Scene, Shelf
from .manifest import Manifest, Segment
from .parts import Adopt
from .request import Request, Survey
from .segments import Workbench
from .settle import counted_earlier
from .sources import SourceState

_POLL_S = 0.2
_UNFINISHED_A_WORKER, _UNTAKEN_A_WORKER = 2, 8


class Progress(Struct, frozen=True):
    fraction: float = 0.0
    """The share of the bytes that has been read."""
    rollouts: int = 0
    waiting: bool = False
    """Whether it waits for another process that is reading the same files."""


OnProgress = Callable[[Progress], None]
WAITING = Progress(waiting=True)


class Pace(Struct, frozen=True):
    """How an import is run. None of it changes what is read."""

    crew: Crew = Crew()
    is_watched: bool = False
    """Whether someone looks at the rows as they come."""
    grain: Grain = Grain()


@dataclass
class _Handed:
    job: Job
    future: Future[Part]
    is_checked: bool = False
    """Whether its numbers are known to follow on from those of the jobs before it."""


@dataclass
class Intake:
    manifest: Manifest
    request: Request
    survey: Survey
    shelf: Shelf
    folder: Path
    """Where jobs on this machine write."""
    pace: Pace
    on_progress: OnProgress
    earlier: Callable[[str], Earlier] | None = None
    """Gives the rows already read of a file that is read on from a bookmark."""
    adopt: Adopt | None = None
    root: Path | None = None
    """The folder from which runs are named, if not the request's."""
    most_rows: int = jobs.MOST_ROWS
    """The most rows in the first segment that this process writes unwatched."""
    _settled: dict[str, SourceState] = field(default_factory=dict)
    _tallies: dict[str, RepeatTally] = field(default_factory=dict)
    _unfinished: set[str] = field(default_factory=set)
    _reached: Bookmark = field(default_factory=Bookmark)
    _all_bytes: int = 1
    _done_bytes: int = 0
    _rollouts: int = 0

    def __post_init__(self) -> None:
        request, files = self.request, [*self.survey.files]
        root = str(self.root or request.root)
        scene = Scene(root, request.options, files, [*request.paths], listings.known())
        self._scene = scene.packed() + secrets.token_bytes(8)  # no worker takes it for the last

    @property
    def is_finished(self) -> bool:
        return not self._unfinished

    def read(self, files: Iterable[str]) -> Generator[list[Segment]]:
        """Yields the segments that have come, once the manifest's sources account for them."""
        pieces = list(map(self._piece, files))
        self._unfinished = {it.file for it in pieces}
        self._all_bytes = sum(it.size for it in pieces) or 1
        is_own = self._is_own if self._needs_workers(pieces) else lambda _: True
        if own := [it for it in pieces if is_own(it)]:
            yield from self._read_here(own)
        if others := [it for it in pieces if not is_own(it)]:
            yield from self._read_by_workers(others)

    def _needs_workers(self, pieces: list[FilePiece]) -> bool:
        crew, is_small = self.pace.crew, sum(map(weight_of, pieces)) <= self.pace.grain.inline
        if crew.cluster:  # a store is written from near its files, however few they are
            return not (is_small and self.adopt)
        return not (is_small or crew.processes == 1 or self._is_one_job(pieces))

    def _is_own(self, piece: FilePiece) -> bool:
        """Whether this process must read it: a database, which the cache attaches or copies."""
        return bool(self.adopt) and piece.file.lower().endswith(".duckdb")

    def _is_one_job(self, pieces: list[FilePiece]) -> bool:
        """Whether all but one file, which cannot be divided, come to little."""
        grain, heaviest = self.pace.grain, max(pieces, key=weight_of)
        rest = sum(map(weight_of, pieces)) - weight_of(heaviest)
        return rest <= grain.least and not probe(self._scene, heaviest, grain.probe)

    def _piece(self, file: str) -> FilePiece:
        state = self._settled[file] = self.manifest.sources.setdefault(file, SourceState())
        if state.bookmark and self.earlier:
            self._tallies[file] = counted_earlier(self.earlier(file), state.numbering)
        start = state.bookmark or Bookmark()
        return FilePiece(file, self.survey.files[file], start, is_range=file in self._tallies)

    def _read_here(self, pieces: list[FilePiece]) -> Iterator[list[Segment]]:
        pace, done, rollouts = self.pace, self._done_bytes, self._rollouts
        told = [
            replace(it, before=self._tallies.get(it.file), is_range=bool(it.end)) for it in pieces
        ]
        job = Job(self._scene, told, self.shelf, str(self.folder))
        bench = Workbench(self.folder, 1 if pace.crew.workers == 1 else None)

        def on_read(size: int, count: int) -> None:
            self.on_progress(Progress((done + size) / self._all_bytes, rollouts + count))

        first_rows = pace.grain.first_rows if pace.is_watched else self.most_rows
        for part in jobs.parts_of(job, bench, first_rows, on_read, self.adopt):
            for read in (it for it in part.reads if it.keys):
                self._tallies.setdefault(read.file, RepeatTally()).take(read.keys)
            yield self._take(part)
        self._done_bytes += sum(it.size for it in pieces)

    def _read_by_workers(self, pieces: list[FilePiece]) -> Iterator[list[Segment]]:
        pace, head = self.pace, iter(())
        if pace.is_watched:
            head = yield from self._first_rows(pieces)
            self._report([])  # the viewer hears of them now, and not once workers have started
        most = sum(map(weight_of, pieces)) // pace.grain.least + 1
        with closing(pace.crew.hire(most, jobs.__name__)) as workers:
            waiting = self._jobs(pieces, workers)
            handed = deque[_Handed]()
            self._hand_out(waiting, handed, workers)
            yield from head
            while handed:
                self._check(handed, workers)
                while handed and handed[0].is_checked and handed[0].future.done():
                    first = handed.popleft()
                    self._done_bytes += sum(it.size for it in first.job.pieces)
                    self._hand_out(waiting, handed, workers)
                    yield self._take(first.future.result())
                self._hand_out(waiting, handed, workers)
                self._report(handed)
                if running := [it.future for it in handed if not it.future.done()]:
                    wait(running, _POLL_S, FIRST_COMPLETED)

    def _jobs(self, pieces: list[FilePiece], workers: Workers) -> Iterator[Job]:
        pace, is_cluster = self.pace, bool(self.pace.crew.cluster)
        folder = None if is_cluster else str(self.folder)
        divider = Divider(
            self._scene, workers, pace.grain, is_watched=pace.is_watched, is_cluster=is_cluster
        )
        for number, (batch, found) in enumerate(divider.divide(pieces)):
            only_counts = bool(found and not found.states_numbers)
            yield Job(self._scene, batch, self.shelf, folder, f"job-{number}", only_counts)

    def _first_rows(
        self, pieces: list[FilePiece]
    ) -> Generator[list[Segment], None, Iterator[list[Segment]]]:
        """Reads the start of `pieces` here and takes it off them. Returns what is left of that."""
        grain, first = self.pace.grain, pieces[0]
        if first.size > 2 * grain.head and probe(self._scene, first, grain.probe):
            yield from self._read_here([replace(first, end=first.start.offset + grain.head)])
            pieces[0] = replace(first, start=self._reached, is_range=True)
            return iter(())
        weights = accumulate(map(weight_of, pieces))
        count = 1 + sum(1 for _ in takewhile(lambda weight: weight < grain.head, weights))
        head = self._read_here(pieces[:count])
        yield next(head)
        del pieces[:count]
        return head

    def _hand_out(self, waiting: Iterator[Job], handed: deque[_Handed], workers: Workers) -> None:
        while (
            sum(not it.future.done() for it in handed) < _UNFINISHED_A_WORKER * workers.count
            and len(handed) < _UNTAKEN_A_WORKER * workers.count
            and (job := next(waiting, None))
        ):
            handed.append(_Handed(job, workers.submit(jobs.run, job)))

    def _check(self, handed: Iterable[_Handed], workers: Workers) -> None:
        """Hand a range out again where it mattered that it was read as if nothing came before."""
        for it in handed:
            if it.is_checked:
                continue
            if not it.future.done():
                return
            it.is_checked, [piece, *_] = True, it.job.pieces
            if piece.is_range:
                part = it.future.result()
                before = self._tallies.setdefault(piece.file, RepeatTally()).take(
                    part.reads[0].keys
                )
                if before or it.job.only_counts:
                    told = replace(piece, before=before, is_range=False)
                    it.job = replace(it.job, pieces=[told], only_counts=False)
                    it.future = workers.submit(jobs.run, it.job)
                if piece.end is None:
                    del self._tallies[piece.file]

    def _take(self, part: Part) -> list[Segment]:
        for name, content in part.contents.items():
            (self.folder / name).write_bytes(content)
        for read in part.reads:
            state = self._settled[read.file].followed_by(read.state)
            self.manifest.sources[read.file] = state
            if read.is_finished:
                self._settled[read.file] = state
                self._reached = read.state.bookmark or Bookmark()
            if state.stamp:
                self._unfinished.discard(read.file)
        self._rollouts += sum(it.rows for it in part.segments)
        return part.segments

    def _report(self, handed: Iterable[_Handed]) -> None:
        begun = [jobs.progress_in(self.folder / it.job.name) for it in handed]
        size, count = (sum(it[at] for it in begun) for at in (0, 1))
        self.on_progress(
            Progress((self._done_bytes + size) / self._all_bytes, self._rollouts + count)
        )
