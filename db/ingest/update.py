"""Bringing a folder of segments up to date with the user's files.

A first import, a reopening and each round of following are this one function.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..atomic import put_in_place
from ..locations import stamp_of, stored_name
from . import segments
from .intake import Intake, OnProgress, Pace, Progress
from .jobs import MOST_ROWS
from .light_columns import copy_store
from .manifest import Manifest, Segment, load
from .parts import checksum_before
from .request import Request, Survey
from .sources import SourceState
from .upgrade import copy_as_current


@dataclass
class Update:
    """One pass over the user's files. The caller holds the folder's lock."""

    folder: Path
    request: Request
    on_progress: OnProgress
    pace: Pace = Pace()  # noqa: RUF009 (it is frozen)
    verify: bool = False
    most_rows: int = MOST_ROWS
    sift: Callable[[Segment], Segment] | None = None

    def run(self) -> Manifest:
        folder, survey = self.folder, self.request.survey()
        manifest = load(folder, Manifest)
        if not manifest.is_intact(folder) or (self.verify and manifest.is_damaged(folder)):
            manifest = Manifest()
        if manifest.is_current(folder, survey):
            return manifest
        manifest.paths, manifest.unreadable = list(self.request.paths), survey.unreadable
        outdated = sorted({*manifest.outdated(survey), *manifest.to_try_again()})
        self._forget_rewritten(manifest, outdated, survey)
        files = [file for file in outdated if file in survey.files]
        for file in filter(self.request.names_store, files):
            for _ in copy_store(
                file, survey.files[file], self.request.options, manifest, folder, self.on_progress
            ):
                self._publish(manifest)
        self._read([file for file in files if not self.request.names_store(file)], manifest, survey)
        manifest.segments = segments.compacted(folder, manifest.segments)
        self._publish(manifest, spared="")
        return manifest

    def _read(self, files: list[str], manifest: Manifest, survey: Survey) -> None:
        incoming, before = self.folder / segments.INCOMING, manifest.segments[:]
        incoming.mkdir(exist_ok=True)
        intake = Intake(
            manifest,
            self.request,
            survey,
            segments.CacheShelf(),
            incoming,
            self.pace,
            self.on_progress,
            lambda file: partial(segments.rows_read, self.folder, before, stored_name(file)),
            self._adopt,
            most_rows=self.most_rows,
        )
        with closing(intake.read(files)) as arrivals:
            for arrived in arrivals:
                for segment in arrived:
                    put_in_place(incoming / segment.name, self.folder / segment.name)
                    segment.stamp = stamp_of(self.folder / segment.name)
                kept = map(self.sift, arrived) if self.sift else arrived
                manifest.segments += [it for it in kept if it.rows]
                if arrived and not intake.is_finished:
                    self._publish(manifest)

    def _forget_rewritten(self, manifest: Manifest, outdated: list[str], survey: Survey) -> None:
        stale = manifest.with_changed_companions() | manifest.to_try_again()
        for file in outdated:
            state = manifest.sources.get(file)
            if state and not (file in survey.files and _has_only_grown(file, state, survey)):
                stale.add(file)
        stale -= {file for file in stale if self.request.names_store(file) and file in survey.files}
        for file in stale:
            del manifest.sources[file]
        stored_names = set(map(stored_name, stale))
        manifest.segments = segments.without_files(self.folder, manifest.segments, stored_names)

    def _adopt(self, database: Path, format: int) -> Path:
        copy = self.folder / segments.new_name()
        copy_as_current(database, format, copy, lambda rows: self.on_progress(Progress(0, rows)))
        return copy

    def _publish(self, manifest: Manifest, spared: str = segments.INCOMING) -> None:
        manifest.sum_up()
        manifest.save(self.folder)
        segments.sweep(self.folder, manifest, spared)


def _has_only_grown(file: str, state: SourceState, survey: Survey) -> bool:
    size = (survey.files[file] or (0, 0))[0]
    if not (state.bookmark and state.stamp and size > state.stamp[0]):
        return False
    return checksum_before(file, state.bookmark) == state.checksum
