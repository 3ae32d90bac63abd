"""The unit of an import: some files, or a range of one, read into segments by any process."""

import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from msgspec import Struct

from ..errors import RollscopeError
from ..locations import Stamp, stamp_of
from ..readers.source import JSON_SUFFIXES, Bookmark, ReadOptions, Scan, Source
from ..remote import listings, transfer
from ..remote.urls import is_remote
from ..store.schema import StoredRow
from ..store.writer import with_enough_memory
from .counts import Before, Counts
from .manifest import Segment
from .parts import Adopt, Reading
from .segments import Workbench
from .sources import SourceState

MOST_ROWS = 131_072
"""The most rows in a segment."""
_ROWS_BETWEEN_REPORTS = 256
_REPORT_S = 0.2
_FETCHED_AHEAD = 64

OnRead = Callable[[int, int], None]
"""Takes the bytes and the rollouts that a job has read so far."""


class Shelf(Protocol):
    def write(self, rows: Iterator[StoredRow], most: int, bench: Workbench) -> Segment: ...


class Scene(Struct):
    """What all the jobs of one import share."""

    root: str
    options: ReadOptions
    files: list[str]
    named: list[str]
    listings: listings.Listings

    def packed(self) -> bytes:
        return pickle.dumps(self)


class FilePiece(Struct):
    """A file, or a range of its lines."""

    file: str
    stamp: Stamp
    start: Bookmark = Bookmark()
    end: int | None = None
    """The offset at which it ends. None for the file's end."""
    before: Before | None = None
    is_range: bool = False
    """Whether what it counts must be set against the file's other pieces."""

    @property
    def size(self) -> int:
        return (self.end or (self.stamp or (0, 0))[0]) - self.start.offset


class Job(Struct):
    scene: bytes
    pieces: list[FilePiece]
    shelf: Shelf
    folder: str | None
    """Where it writes. None for a worker on another machine."""
    name: str = ""
    only_counts: bool = False


class PieceRead(Struct):
    file: str
    state: SourceState
    """What this piece alone gave. It has a stamp once the file is read to its end."""
    is_finished: bool = True
    keys: bytes = b""
    """Every key that it counted, if it is a range."""


class Part(Struct):
    """What a job gives."""

    segments: list[Segment] = []
    reads: list[PieceRead] = []
    contents: dict[str, bytes] = {}
    """The files that it wrote, where it had no folder to leave them in."""


@lru_cache(maxsize=1)
def _scan_of(packed: bytes) -> tuple[Scan, set[str]]:
    scene: Scene = pickle.loads(packed)
    listings.adopt(scene.listings)
    scan = Scan(Path(scene.root), scene.options, frozenset(map(Path, scene.files)))
    return scan, set(scene.named)


def source_of(scene: bytes, piece: FilePiece) -> Source:
    return _source_in(*_scan_of(scene), piece)


def _source_in(scan: Scan, named: set[str], piece: FilePiece) -> Source:
    return Source(
        Path(piece.file), scan, named=piece.file in named, start=piece.start, end=piece.end
    )


@with_enough_memory
def run(job: Job) -> Part:
    """Run a whole job in a worker, on one core."""
    whole = Part()
    with (
        TemporaryDirectory(prefix="rollscope-")
        if job.folder is None
        else nullcontext(job.folder) as name
    ):
        folder = Path(name)
        if job.folder is None:
            _require_visible(job.pieces)
        for part in parts_of(job, Workbench(folder, 1), MOST_ROWS, _reporter(folder / job.name)):
            whole.segments += part.segments
            whole.reads += [it for it in part.reads if it.is_finished]
        for path in (folder / it.name for it in whole.segments if job.folder is None):
            whole.contents |= {path.name: path.read_bytes()} if path.exists() else {}
    return whole


def parts_of(
    job: Job, bench: Workbench, first_rows: int, on_read: OnRead, adopt: Adopt | None = None
) -> Iterator[Part]:
    """Run a job, yielding a part for each segment. They start small, so that rows show at once."""
    reads: list[PieceRead] = []
    current: list[Reading] = []

    def read() -> Iterator[StoredRow]:
        scene, done_bytes, count = _scan_of(job.scene), 0, 0
        for at, piece in enumerate(job.pieces):
            source = _source_in(*scene, piece)
            if at % _FETCHED_AHEAD == 0 and is_remote(piece.file):
                ahead = (
                    it.file for it in job.pieces[at : at + _FETCHED_AHEAD] if not it.start.offset
                )
                transfer.fetch_ahead(
                    it for it in ahead if it.endswith(JSON_SUFFIXES) and is_remote(it)
                )
            counts = Counts(piece.before, keeps_keys=piece.is_range)
            current[:] = [reading := Reading(source, counts, adopt)]
            if job.only_counts:
                for _ in reading.places():
                    pass
            for row in () if job.only_counts else reading.rows():
                yield row
                count += 1
                if count % _ROWS_BETWEEN_REPORTS == 0:
                    within = source.bookmark.offset - piece.start.offset if source.bookmark else 0
                    on_read(done_bytes + min(within, piece.size), count)
            reading.note_end()
            reading.state.stamp = piece.stamp if piece.end is None else None
            reads.append(PieceRead(piece.file, reading.state, keys=bytes(counts.keys or b"")))
            done_bytes += piece.size
        current.clear()

    rows, wanted = read(), first_rows
    for first in rows:
        segment = job.shelf.write(chain([first], rows), wanted, bench)
        wanted = max(wanted, min(wanted * 4, MOST_ROWS))
        for reading in current:
            reading.note_progress()
            reads.append(PieceRead(str(reading.source.path), reading.state, is_finished=False))
        yield Part([segment], reads[:])
        reads.clear()
    yield Part([], reads)


def _require_visible(pieces: list[FilePiece]) -> None:
    for it in pieces:
        if not is_remote(it.file) and it.stamp and stamp_of(it.file) is None:
            raise RollscopeError(
                f"--cluster: its workers do not see {it.file}; use a URL or a shared disk"
            )


def progress_in(path: Path) -> tuple[int, int]:
    """The bytes and the rollouts that a job in a pool has read so far."""
    with suppress(OSError, ValueError):
        size, count = map(int, path.read_text().split())
        return size, count
    return 0, 0


def _reporter(path: Path) -> OnRead:
    last = 0.0

    def report(size: int, count: int) -> None:
        nonlocal last
        if time.monotonic() - last > _REPORT_S:
            last = time.monotonic()
            path.with_suffix(".next").write_text(f"{size} {count}")
            path.with_suffix(".next").replace(path)

    return report
