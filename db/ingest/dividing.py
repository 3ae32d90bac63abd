"""Dividing the files of an import into the pieces of its jobs."""

import math
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..locations import open_file
from ..readers.source import Bookmark
from ..readers.streams import COMPRESSED
from ..remote.urls import is_remote
from ..workers.crew import Workers
from . import jobs
from .counts import Counts
from .jobs import MOST_ROWS, FilePiece
from .parts import Reading

_LINES = (".jsonl", ".ndjson")
_PACKED = (*COMPRESSED, ".parquet", ".eval", ".xlsx")
_PACKING = 5
_WEIGHT_OF_A_FILE, _WEIGHT_OF_A_REMOTE_FILE = 4_000, 20_000
_FEWEST_FOR_A_REMOTE_FILE = 4
"""The fewest workers for which a remote file is divided, as counting its lines fetches it twice."""


class Grain(Struct, frozen=True):
    """The sizes by which work is divided, in bytes of plain JSON Lines or what takes as long."""

    inline: int = 24 << 20
    """The most that is read without workers, as starting them would take longer."""
    head: int = 2 << 20
    least: int = 8 << 20
    most: int = 512 << 20
    mark: int = 1 << 20
    """How far apart the places are at which a file can be cut."""
    probe: int = 64 << 10
    first_rows: int = 512


class Probe(Struct):
    """What the first lines show of a file that can be read in ranges."""

    end: Bookmark
    states_numbers: bool
    bytes_a_rollout: float


def weight_of(piece: FilePiece) -> int:
    of_file = _WEIGHT_OF_A_REMOTE_FILE if is_remote(piece.file) else _WEIGHT_OF_A_FILE
    return piece.size * (_PACKING if piece.file.lower().endswith(_PACKED) else 1) + of_file


def probe(scene: bytes, piece: FilePiece, size: int) -> Probe | None:
    if not piece.file.lower().endswith(_LINES):
        return None
    source = jobs.source_of(scene, replace(piece, end=piece.start.offset + size))
    reading = Reading(source, Counts())
    if not all(source.bookmark for _ in reading.places()):
        return None
    state, end = reading.state, source.bookmark
    if not (end and state.rollouts) or state.try_again or source.unfinished_line:
        return None
    return Probe(
        end, not state.numbering.is_counted, (end.offset - piece.start.offset) / state.rollouts
    )


def line_marks(scene: bytes, piece: FilePiece, step: int) -> list[Bookmark]:
    """The start of a line for each step, and last the end, with the line ends since the start."""
    assert piece.end is not None
    path = jobs.source_of(scene, piece).path  # which also gives this worker the listings
    marks, lines, at = list[Bookmark](), 0, piece.start.offset
    with open_file(path) as stream:
        stream.seek(at)
        while at < piece.end and (chunk := stream.read(min(step, piece.end - at))):
            if found := chunk.count(b"\n"):
                lines += found
                marks.append(Bookmark(at + chunk.rindex(b"\n") + 1, lines))
            at += len(chunk)
    return marks


class Divider:
    """Gives each worker the same amount, in as few jobs as may be, since each job is a segment."""

    def __init__(
        self, scene: bytes, workers: Workers, grain: Grain, *, is_watched: bool, is_cluster: bool
    ) -> None:
        self._scene, self._workers, self._grain = scene, workers, grain
        self._is_watched, self._is_cluster = is_watched, is_cluster
        self._left = self._given = self._size = 0

    def divide(self, pieces: Sequence[FilePiece]) -> Iterator[tuple[list[FilePiece], Probe | None]]:
        """The pieces of each job, in order. A range comes with its file's probe."""
        self._left = sum(map(weight_of, pieces))
        share = max(self._left // self._workers.count, self._grain.least)
        batch, weight, wanted = list[FilePiece](), 0, 0
        for piece in pieces:
            found = self._probe(piece) if piece.size > min(share // 2, self._grain.most) else None
            if batch and (found or piece.is_range or weight + weight_of(piece) / 2 > wanted):
                yield batch, None
                batch = []
            if found:
                yield from (([it], found) for it in self._ranges(piece, found))
                continue
            if not batch:
                weight, wanted = 0, self._next_size(is_even=False)
            batch.append(piece)
            weight += weight_of(piece)
            self._left -= weight_of(piece)
            if piece.is_range:
                wanted = 0
        if batch:
            yield batch, None

    def _probe(self, piece: FilePiece) -> Probe | None:
        is_costly = is_remote(piece.file) and not self._is_cluster
        if piece.size < 2 * self._grain.least or not piece.file.lower().endswith(_LINES):
            return None
        if is_costly and self._workers.count < _FEWEST_FOR_A_REMOTE_FILE:
            return None
        return self._workers.submit(probe, self._scene, piece, self._grain.probe).result()

    def _ranges(self, piece: FilePiece, found: Probe) -> Iterator[FilePiece]:
        grain, start, end = self._grain, piece.start, piece.start.offset + piece.size
        most = max(min(grain.most, int(found.bytes_a_rollout * MOST_ROWS)), grain.least)
        wanted = self._next_size(is_even=True, most=most)
        for mark in self._marks(piece, found.end, end):
            if mark.offset - start.offset >= wanted and end - mark.offset > grain.least // 2:
                yield replace(piece, start=start, end=mark.offset, is_range=True)
                self._left -= mark.offset - start.offset
                start, wanted = mark, self._next_size(is_even=True, most=most)
        yield replace(piece, start=start, is_range=True)
        self._left -= end - start.offset

    def _marks(self, piece: FilePiece, first: Bookmark, end: int) -> Iterator[Bookmark]:
        step, lines = self._grain.mark, first.lines
        stretch = max(min((end - first.offset) // self._workers.count + 1, self._grain.most), step)
        counted = [
            self._workers.submit(
                line_marks,
                self._scene,
                replace(piece, start=Bookmark(at), end=min(at + stretch, end)),
                step,
            )
            for at in range(first.offset, end, stretch)
        ]
        for future in counted:
            try:
                marks = future.result()
            except OSError:  # the job that reads the rest will say why
                return
            yield from (Bookmark(it.offset, lines + it.lines) for it in marks)
            lines += marks[-1].lines if marks else 0

    def _next_size(self, *, is_even: bool, most: int | None = None) -> int:
        """The next job's size. Unlike files take unlike times, so their jobs shrink at the end."""
        grain, count = self._grain, self._workers.count
        wave, place = divmod(self._given, count)
        self._given += 1
        if place == 0 or self._size > (most or grain.most):
            share = max(self._left / count, 1)
            share /= math.ceil(share / (most or grain.most)) * (1 if is_even else 2)
            if self._is_watched:
                share = min(share, grain.least * 6 ** min(wave, 9))
            self._size = max(int(share), grain.least)
        return self._size
