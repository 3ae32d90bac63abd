"""What a cache folder holds: its segments, and how far each source has been read."""

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from ..findings import Findings, Headline, Problem, Rulebook
from ..jsontext import without_surrogates
from ..locations import Stamp, stamp_of
from ..readers.source import Bookmark
from .request import RULES_FILE, Survey, read_rules

_NAME = "manifest.json"
_CHUNK_BYTES = 1 << 20


class SourceState(Struct, omit_defaults=True, gc=False):
    stamp: Stamp = None
    """The file as it was when reading began; None until it has been read to its end."""
    bookmark: Bookmark | None = None
    checksum: str = ""
    """Of what lies before the bookmark, to tell a file that grew from one that was rewritten."""
    has_numbers: bool = False
    """Whether any record has stated its repeat number."""
    companions: dict[str, Stamp] = {}
    rollouts: int = 0
    envs: list[str | None] = []
    rules: list[tuple[str | None, str]] = []
    problems: list[Problem] = []
    unfinished_line: Problem | None = None
    unknown: str | None = None
    """Why no reader took it."""
    headlines: list[Headline] = []
    is_database: bool = False
    """A rollscope file, which is attached where it lies."""
    try_again: bool = False
    """The machine was at fault, not the file: it ran out of memory, or a read failed."""


class Segment(Struct):
    name: str
    stamp: Stamp
    rows: int
    text_bytes: int
    files: list[str] = []
    checksum: int = 0

    def note_written(self, folder: Path) -> None:
        self.stamp, self.checksum = stamp_of(folder / self.name), _checksum(folder / self.name)


class Contents(Struct):
    """The part of a manifest that a viewer needs."""

    segments: list[Segment] = []
    databases: list[str] = []
    findings: Findings = msgspec.field(default_factory=Findings)
    may_repeat_ids: bool = False

    def is_damaged(self, folder: Path) -> bool:
        """Reads every segment through, as damage may leave a file's size and time alone."""
        try:
            return any(_checksum(folder / it.name) != it.checksum for it in self.segments)
        except OSError:
            return True


class Manifest(Contents):
    paths: list[str] = []
    sources: dict[str, SourceState] = {}
    unreadable: dict[str, str] = {}

    def is_intact(self, folder: Path) -> bool:
        return all(stamp_of(folder / segment.name) == segment.stamp for segment in self.segments)

    def outdated(self, survey: Survey) -> list[str]:
        """The sources that are new, changed or gone."""
        stale = self.with_changed_companions()
        stale.update(self.sources.keys() - survey.files.keys())
        for file, stamp in survey.files.items():
            state = self.sources.get(file)
            if state is None or state.stamp != stamp:
                stale.add(file)
        return sorted(stale)

    def with_changed_companions(self) -> set[str]:
        now: dict[str, Stamp] = {}
        changed: set[str] = set()
        for file, state in self.sources.items():
            for companion, stamp in state.companions.items():
                if companion not in now:
                    now[companion] = stamp_of(companion)
                if now[companion] != stamp:
                    changed.add(file)
        return changed

    def is_current(self, folder: Path, survey: Survey) -> bool:
        return self.has_seen(folder, survey) and not self.to_try_again()

    def to_try_again(self) -> set[str]:
        return {file for file, state in self.sources.items() if state.try_again}

    def has_seen(self, folder: Path, survey: Survey) -> bool:
        is_whole = bool(self.paths) and self.is_intact(folder)
        return is_whole and self.unreadable == survey.unreadable and not self.outdated(survey)

    def save(self, folder: Path) -> None:
        try:
            data = msgspec.json.encode(self)
        except UnicodeEncodeError:  # a file name that is not UTF-8
            data = json.dumps(msgspec.to_builtins(self)).encode()
        draft = folder / f"{_NAME}.draft"
        draft.write_bytes(data)
        draft.replace(folder / _NAME)


Part = TypeVar("Part", bound=Contents)


def load(folder: Path, part: type[Part]) -> Part:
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
    return name == _NAME or any(segment.name == name for segment in manifest.segments)


def gather_findings(manifest: Manifest) -> Findings:
    """What was found in each source, as the findings of the whole."""
    findings = Findings()
    findings.problems += [
        Problem(without_surrogates(path), reason) for path, reason in manifest.unreadable.items()
    ]
    envs_by_rules: dict[str, set[str | None]] = {}
    for file, state in manifest.sources.items():
        findings.problems += state.problems
        findings.headlines += state.headlines
        if state.unfinished_line:
            findings.problems.append(state.unfinished_line)
        if state.unknown:
            findings.unknown.append(Problem(without_surrogates(file), state.unknown))
        for env, text in state.rules:
            envs_by_rules.setdefault(text, set()).add(env)
    # A rules file covers the results in and below its folder. The nearest comes last, and wins.
    for book in sorted((file for file in manifest.sources if _is_rules(file)), key=len):
        folder = book.removesuffix(RULES_FILE)
        below = [state for file, state in manifest.sources.items() if file.startswith(folder)]
        try:
            envs = envs_by_rules.setdefault(read_rules(Path(book)), set())
            envs.update(env for state in below for env in state.envs)
        except OSError as error:
            findings.problems.append(Problem(without_surrogates(book), str(error.strerror)))
    findings.rulebooks = [
        Rulebook(text, tuple(sorted(envs, key=str))) for text, envs in envs_by_rules.items()
    ]
    return findings


def _is_rules(file: str) -> bool:
    return file.endswith(f"/{RULES_FILE}")
