"""What a cache folder holds: its segments, and how far each source has been read."""

import json
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from ..file_notes import FileNotes, Problem, Rulebook
from ..jsontext import without_surrogates
from ..locations import Stamp, content_mark, stamp_of, stored_name
from ..readers.recheck import Recheck
from .request import RULES_FILE, Request, Survey
from .score_choices import merged, warnings_about
from .sources import SourceState
from .weights import lacking_in

_NAME = "manifest.json"
_SMALLEST_COPY = 400
_CHUNK_BYTES = 1 << 20


class Segment(Struct, omit_defaults=True):
    name: str
    stamp: Stamp
    rows: int
    text_bytes: int
    files: list[str] = []
    checksum: int = 0
    rows_by_file: dict[str, int] = {}
    """How many rows each file gave, for a part of a store folder."""
    copied: list[str] = []
    """The parts of a store folder whose light columns it holds, if it is such a copy."""

    def note_written(self, folder: Path) -> None:
        self.stamp, self.checksum = stamp_of(folder / self.name), _checksum(folder / self.name)


class Contents(Struct):
    """The part of a manifest that a viewer needs."""

    segments: list[Segment] = []
    databases: list[str] = []
    """The paths of the databases to attach, from the cache folder."""
    file_notes: FileNotes = msgspec.field(default_factory=FileNotes)
    may_repeat_ids: bool = False

    def is_damaged(self, folder: Path) -> bool:
        """Whether any segment fails its checksum. Damage may leave a file's size and time alone."""
        try:
            return any(_checksum(folder / it.name) != it.checksum for it in self.segments)
        except OSError:
            return True


class Manifest(Contents):
    paths: list[str] = []
    sources: dict[str, SourceState] = {}
    unreadable: dict[str, str] = {}

    def is_intact(self, folder: Path) -> bool:
        copies = (folder / it for it in self.databases if not Path(it).is_absolute())
        has_segments = all(stamp_of(folder / it.name) == it.stamp for it in self.segments)
        return has_segments and all(map(Path.exists, copies))

    def outdated(self, survey: Survey) -> list[str]:
        """The sources that are new, changed or gone. Marks those whose companions have changed."""
        recheck = Recheck(survey.files, lambda: Request(tuple(self.paths)).root)
        changed = self._changed_files(survey)
        for file, state in self.sources.items():
            if file in survey.files and not state.has_changed_companions:
                state.has_changed_companions = not recheck.holds(state.companions)
        return sorted(changed | self.with_changed_companions())

    def with_changed_companions(self) -> set[str]:
        """The sources whose companions had changed when `outdated` last looked."""
        return {file for file, state in self.sources.items() if state.has_changed_companions}

    def _changed_files(self, survey: Survey) -> set[str]:
        changed = self.sources.keys() - survey.files.keys()
        for file, stamp in survey.files.items():
            state = self.sources.get(file)
            if state is None or state.stamp != stamp:
                changed.add(file)
        return changed

    def is_current(self, folder: Path, survey: Survey) -> bool:
        return self.has_seen(folder, survey) and not self.to_try_again()

    def to_try_again(self) -> set[str]:
        return {file for file, state in self.sources.items() if state.try_again}

    def has_seen(self, folder: Path, survey: Survey) -> bool:
        is_whole = bool(self.paths) and self.is_intact(folder)
        if not is_whole or self.unreadable != survey.unreadable:
            return False
        return not (self._changed_files(survey) or self.outdated(survey))

    def sum_up(self) -> None:
        """Bring what a viewer needs up to date with the sources."""
        sources = sorted(self.sources.items())
        self.databases = [it.upgraded or file for file, it in sources if it.is_database]
        self.may_repeat_ids = any(it.keeps_ids for _, it in sources) or (
            any(it.file_notes for _, it in sources)
            and sum(it.rollouts > 0 for _, it in sources) > 1
        )
        self.file_notes = gather_file_notes(self)

    def save(self, folder: Path) -> None:
        try:
            data = msgspec.json.encode(self)
        except UnicodeEncodeError:  # a file name that is not UTF-8
            data = json.dumps(msgspec.to_builtins(self)).encode()
        draft = folder / f"{_NAME}.draft"
        draft.write_bytes(data)
        draft.replace(folder / _NAME)


SomeContents = TypeVar("SomeContents", bound=Contents)


def load(folder: Path, part: type[SomeContents]) -> SomeContents:
    """The folder's manifest; an empty one where it is missing or damaged."""
    with suppress(OSError, ValueError):
        data = (folder / _NAME).read_bytes()
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(data, type=part)
        return msgspec.convert(json.loads(data), part)
    return part()


def manifest_stamp(folder: Path) -> Stamp:
    return stamp_of(folder / _NAME)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb", buffering=0) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def is_listed(name: str, manifest: Manifest) -> bool:
    is_segment = any(segment.name == name for segment in manifest.segments)
    return name == _NAME or is_segment or name in manifest.databases


def gather_file_notes(manifest: Manifest) -> FileNotes:
    """The notes of all the sources together, with the warnings that compare sources."""
    file_notes = FileNotes()
    file_notes.problems += [
        Problem(stored_name(path), reason) for path, reason in manifest.unreadable.items()
    ]
    envs_by_rules: dict[str, set[str | None]] = {}
    files = sorted(manifest.sources)  # not in their order of arrival
    file_notes.scores = merged(it for file in files for it in manifest.sources[file].scores)
    file_notes.problems += warnings_about(file_notes.scores)
    for file in files:
        state = manifest.sources[file]
        file_notes = file_notes + state.file_notes if state.file_notes else file_notes
        file_notes.problems += state.problems
        file_notes.headlines += state.headlines
        if state.unfinished_line:
            file_notes.problems.append(state.unfinished_line)
        if state.unknown:
            file_notes.unknown.append(Problem(stored_name(file), state.unknown))
        for env, text in state.rules:
            envs_by_rules.setdefault(text, set()).add(env)
    file_notes.problems += _copies_among(manifest.sources)
    file_notes.problems += lacking_in({file: manifest.sources[file].weighing for file in files})
    # The nearest rules file comes last, and wins.
    for book in sorted(files, key=len):
        if (text := manifest.sources[book].rulebook) is not None:
            folder = book.removesuffix(RULES_FILE)
            below = (state for file, state in manifest.sources.items() if file.startswith(folder))
            envs_by_rules.setdefault(text, set()).update(env for it in below for env in it.envs)
    # Each file of a batch tells what is true of the whole batch.
    file_notes.problems = list(dict.fromkeys(file_notes.problems))
    file_notes.headlines = list(dict.fromkeys(file_notes.headlines))
    file_notes.rulebooks += [
        Rulebook(text, tuple(sorted(envs, key=str))) for text, envs in envs_by_rules.items()
    ]
    return file_notes


def _copies_among(sources: dict[str, SourceState]) -> Iterator[Problem]:
    """Warnings about tables with the same bytes. Small ones may be two runs that agree."""
    of_size = defaultdict[int, list[str]](list)
    for file, state in sorted(sources.items()):
        if state.stamp and state.scores and state.stamp[0] >= _SMALLEST_COPY:
            of_size[state.stamp[0]].append(file)
    first: dict[Hashable, str] = {}
    for file in (file for alike in of_size.values() if alike[1:] for file in alike):
        mark = _content_mark_at(file, sources[file].stamp)
        if mark and (other := first.setdefault(mark, file)) != file:
            reason = f"is a copy of {Path(other).name}; both count, so open only one"
            yield Problem(stored_name(file), without_surrogates(reason), skipped=False)


@cache
def _content_mark_at(file: str, stamp: Stamp) -> Hashable:
    """A file's mark, which is kept because an import sums up many times."""
    return content_mark(file)
