"""One result file as a reader sees it: its records, its neighbours, and where to complain."""

import codecs
import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from msgspec import Struct

from .. import limits
from ..errors import UnreadableError
from ..file_notes import Headline, Problem, ScoreChoice
from ..jsontext import decode, without_surrogates
from ..locations import Stamp, is_file, open_file, size_of, stored_name
from ..rollout import Rollout
from .neighbours import (
    OPENED_NAMES,
    UNSURE,
    Ground,
    Looks,
    digest,
    names_in,
    presence_of,
    question,
    question_name,
)
from .streams import COMPRESSED, may_pass, open_bytes, raise_if_passing
from .values import as_dict, dig

T = TypeVar("T")
Record = tuple[str, Any]
"""A decoded value and its place in the file."""

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError)
"""What a reader raises on meeting a record that is not shaped as its format says."""
_HEAD_BYTES = 4096
_LINES_TRIED = 20
_OBJECTS = re.compile(rb'(\[\s*)?\{\s*"')
_OVERLONG = b"(stands for a line that is too long)\n"


class ReadOptions(Struct, frozen=True):
    """The user's options that change what is imported."""

    mapping: tuple[tuple[str, str], ...] = ()
    """--map: our key, and the dotted path to it in their records."""
    overrides: tuple[tuple[str, str], ...] = ()
    """--set: our key, and its value for every rollout."""
    pass_at: float | None = None
    weights: tuple[tuple[str, float], ...] = ()
    """--weights: a component's name, and its weight in the score."""
    rows: str | None = None
    """--rows: the path of a list in a JSON file, or the name of a sheet or table."""


class Bookmark(Struct, frozen=True):
    """How far a JSON Lines file has been read."""

    offset: int = 0
    lines: int = 0


def explain(error: Exception) -> str:
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, KeyError):
        return f"{error} is missing"
    if isinstance(error, RecursionError):
        return "nested too deeply"
    return f"a value has the wrong shape ({str(error)[:200]})"


@dataclass
class Scan:
    """What the sources of one pass over the user's paths have in common."""

    root: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    files: frozenset[Path] = frozenset()
    """Every file that this pass covers. Only a question may look here; see `Source.ask`."""
    memo: dict[Hashable, Any] = field(default_factory=dict)
    is_unsure: bool = False
    """Whether a question had to do without a file that may be read well next time."""

    @cached_property
    def looks(self) -> Looks:
        return Looks(set(map(str, self.files)))

    def if_readable(self, read: Callable[[Path], T], path: Path) -> T | None:
        """What `read` gives for a file, or None. Its faults are reported when it is itself read."""
        try:
            return read(path)
        except (UnreadableError, OSError, MemoryError) as error:
            self.is_unsure |= may_pass(error)
            return None

    def once(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """A fact that many files share, such as their job's model, worked out once a pass."""
        if key not in self.memo:
            self.memo[key] = work_out()
        return self.memo[key]

    def name_of(self, path: Path) -> str:
        """A file or folder's path from the root: short, yet distinct from the others."""
        inside = path != self.root and path.is_relative_to(self.root)
        return without_surrogates(path.relative_to(self.root).as_posix() if inside else path.name)


class Source:
    def __init__(
        self,
        path: Path,
        scan: Scan,
        *,
        named: bool = False,
        start: Bookmark | None = None,
        end: int | None = None,
    ) -> None:
        self.path = path
        self.scan = scan
        self.named = named
        """Whether the user named this very file, not just a folder that holds it."""
        self.file = stored_name(path)
        self.compressed = path.suffix.lower() in COMPRESSED
        plain = path.with_suffix("") if self.compressed else path
        self.stem = without_surrogates(plain.stem)
        self.suffix = plain.suffix.lower()
        self.start = start or Bookmark()
        self.end = end
        """The offset at which `appended_records` stops: no line that starts there is given."""
        self.bookmark: Bookmark | None = None
        """Where a later read can go on from. Only `appended_records` sets it."""
        self.problems: list[Problem] = []
        self.unfinished_line: Problem | None = None
        self.headlines: list[Headline] = []
        self.scores: list[ScoreChoice] = []
        self.companions: dict[str, Stamp] = {}
        """What the reading rests on: paths with their stamps, and looks with their digests."""

    @cached_property
    def run(self) -> str:
        """The name of the run where its records give none."""
        name = self.scan.name_of(self.path)
        if self.ask([OPENED_NAMES], _has_namesake, str(self.path)):
            return name
        return name.removesuffix(without_surrogates(self.path.name)) + self.stem

    def skip(self, place: str, reason: str) -> None:
        """Report a record that is left out."""
        self.problems.append(Problem(self.file, reason, place))

    def warn(self, reason: str, place: str = "") -> None:
        """Report something that bears on the figures, though nothing is left out for it."""
        self.problems.append(Problem(self.file, reason, place, skipped=False))

    def doubt(self, reason: str) -> None:
        """Warn that rollouts are missing, or that the score may be wrong. It becomes a finding."""
        self.problems.append(Problem(self.file, reason, skipped=False, is_grave=True))

    def warn_once(self, reason: str) -> None:
        """Warn of something that is true of its folder, however many files there say so."""
        folder = stored_name(self.path.parent)
        self.problems.append(Problem(folder, reason, skipped=False))

    def companion(self, path: Path) -> Path:
        """Declare a file or folder that the reading rests on: if it changes, we read again."""
        self.companions.setdefault(str(path), self.scan.looks.stamp(str(path)))
        return path

    def neighbour(self, path: Path) -> "Source":
        """A source for another file. Whatever its reading rests on, this one's does too."""
        other = Source(path, self.scan)
        other.companions = self.companions
        return other

    def ask(self, grounds: list[Ground], function: Callable[..., T], *arguments: str | None) -> T:
        """The answer to a `question` about other files: if it changes, we read again."""
        scan = self.scan
        key = f"{json.dumps(grounds)}\0{json.dumps([question_name(function), *arguments])}"

        def work_out() -> tuple[T, Stamp]:
            seen = scan.looks.digest_of(json.dumps(grounds))
            answer = function(scan, *arguments)
            return answer, (UNSURE if scan.is_unsure else seen, digest(answer))

        answer, self.companions[key] = scan.once(key, work_out)
        return answer

    def watch(self, *grounds: Ground) -> None:
        """If any of these changes, we read again."""
        listed = json.dumps(grounds)
        self.companions[f"{listed}\0"] = (self.scan.looks.digest_of(listed), 0)

    def listing(self, folder: Path, pattern: str) -> list[Path]:
        self.watch(names_in(folder, pattern))
        return self.scan.looks.listing(folder, pattern)

    def finds(self, path: Path) -> bool:
        """Whether there is such a file, whatever it holds."""
        self.watch(presence_of(path))
        return self.scan.looks.is_file(str(path))

    def finds_any_form(self, path: Path) -> bool:
        """Whether there is such a file, plain or compressed."""
        return any(self.finds(Path(f"{path}{suffix}")) for suffix in ("", *COMPRESSED))

    def is_opened_with(self, path: Path) -> bool:
        """Whether another file is a source of this pass too."""
        self.watch(presence_of(path))
        return path in self.scan.files

    def is_alone(self) -> bool:
        """Whether nothing else is opened, Markdown aside."""
        return self.ask([OPENED_NAMES], _is_one_file)

    def companion_json(self, path: Path) -> Any:
        """A companion's content; None where it is absent or, with a warning, unreadable."""
        if not is_file(self.companion(path)):
            return None
        try:
            return read_document(path)
        except (UnreadableError, OSError) as error:
            raise_if_passing(error)
            self.warn(f"{without_surrogates(path.name)} could not be read: {explain(error)}")
            return None

    def companion_end(self, path: Path, size: int) -> str:
        """A companion's last bytes; none where it is absent or, with a warning, unreadable."""
        if not is_file(self.companion(path)):
            return ""
        try:
            with open_file(path) as stream:
                stream.seek(max(0, size_of(path) - size))
                return stream.read(size).decode(errors="replace")
        except OSError as error:
            raise_if_passing(error)
            self.warn(f"{without_surrogates(path.name)} could not be read: {explain(error)}")
            return ""

    def open(self) -> BinaryIO:
        return open_bytes(self.path)

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def is_json(self) -> bool:
        if self.suffix in JSON_SUFFIXES:
            return True
        if not self.named and self.suffix not in ("", ".txt"):
            return False
        opening = self.head.removeprefix(codecs.BOM_UTF8).lstrip()
        return opening[:1] in (b"{", b"[") if self.named else bool(_OBJECTS.match(opening))

    @cached_property
    def document(self) -> Any:
        """The file as one JSON value; None where it is JSON Lines, or not JSON at all."""
        if not self.is_json:
            return None
        first, is_alone = self._first_line
        if first is None:
            return read_document(self.path)
        return first if is_alone else None

    @cached_property
    def first(self) -> dict[str, Any]:
        """The first record of JSON Lines or of an array, or a document that is one object."""
        if not self.is_json:
            return {}
        value = self._first_line[0] or self.document
        return as_dict(dig(value, 0) if isinstance(value, list) else value)

    def records(self) -> Iterator[Record]:
        """Every record of JSON Lines or of an array. Bad lines are reported and passed over."""
        if self._first_line[0] is not None:
            return self._lines(Bookmark(), mark=False)
        items = self.document if isinstance(self.document, list) else [self.document]
        return ((str(number), item) for number, item in enumerate(items, 1))

    def appended_records(self) -> Iterator[Record]:
        """Like `records`, but from where the last read of this file stopped.

        For readers that turn each record into rollouts with no regard to the records before it.
        """
        if self._first_line[0] is None or self.compressed:
            return self.records()
        return self._lines(self.start, mark=True)

    def convert(
        self,
        records: Iterable[Record],
        to_rollouts: Callable[[Any], Rollout | list[Rollout]],
    ) -> Iterator[Rollout]:
        """Map records to rollouts, reporting and passing over each that does not fit."""
        for place, record in records:
            try:
                if not isinstance(record, dict):
                    raise UnreadableError("not a JSON object")
                made = to_rollouts(record)
            except (UnreadableError, *MISSHAPEN) as error:
                self.skip(place, explain(error))
                continue
            for rollout in made if isinstance(made, list) else (made,):
                rollout.place = place
                yield rollout

    @cached_property
    def _first_line(self) -> tuple[dict[str, Any] | None, bool]:
        """The first line that is a whole object, and whether it is the file's only line."""
        if self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UnreadableError("UTF-16 text; save it as UTF-8")
        opening = self.head.removeprefix(codecs.BOM_UTF8).lstrip()
        if opening[:1] == b"[" and opening[1:].lstrip()[:1] in (b"{", b"]"):
            return None, False
        is_indented = opening.split(b"\n", 1)[0].strip() == b"{"
        if is_indented and self.suffix == ".json":
            return None, False
        with self.open() as stream:
            longest = limits.DOCUMENT_BYTES if self.suffix == ".json" else limits.RECORD_BYTES
            lines = (line for line, _ in bounded_lines(stream, longest) if not line.isspace())
            has_overlong = False
            for number, line in enumerate(islice(lines, _LINES_TRIED)):
                has_overlong |= line is _OVERLONG
                if number and not line.startswith(b"{"):
                    continue
                try:
                    value = decode(line)
                except UnreadableError:
                    continue
                if isinstance(value, dict):
                    return value, number == 0 and next(lines, None) is None
        if has_overlong:
            raise _too_long(longest)
        return None, False

    def _lines(self, start: Bookmark, *, mark: bool) -> Iterator[Record]:
        offset, count = start.offset, start.lines
        if mark:
            self.bookmark = start
        with self.open() as stream:
            if offset:
                stream.seek(offset)
            for line, size in bounded_lines(stream, limits.RECORD_BYTES):
                if mark and self.end is not None and offset >= self.end:
                    return
                place = str(count + 1)
                is_whole = line.endswith(b"\n")
                found = False
                value = None
                try:
                    if line is _OVERLONG:
                        raise _too_long(limits.RECORD_BYTES)
                    if not line.isspace():
                        value, found = decode(line), True
                except UnreadableError as error:
                    if not is_whole:
                        reason = f"the last line is incomplete ({error})"
                        self.unfinished_line = Problem(self.file, reason, place, is_unfinished=True)
                        return
                    if line.removeprefix(codecs.BOM_UTF8).strip():
                        self.skip(place, str(error))
                offset += size
                count += is_whole
                if mark:
                    self.bookmark = Bookmark(offset, count)
                if found:
                    yield place, value


def read_document(path: Path) -> Any:
    with open_bytes(path) as stream:
        chunks: list[bytes] = []
        size = 0 if path.suffix.lower() in COMPRESSED else size_of(path)
        while size <= limits.DOCUMENT_BYTES and (chunk := stream.read(16 * limits.MIB)):
            chunks.append(chunk)
            size = max(size, sum(map(len, chunks)))
    if size > limits.DOCUMENT_BYTES:
        raise UnreadableError(
            f"one JSON value of over {limits.DOCUMENT_BYTES // limits.MIB} MiB; "
            "save it as JSON Lines"
        )
    return decode(b"".join(chunks))


def bounded_lines(stream: BinaryIO, longest: int) -> Iterator[tuple[bytes, int]]:
    """Each line with its size. One that is too long is never held whole."""
    while line := stream.readline(longest + 1):
        size = len(line)
        if size > longest:
            while line and not line.endswith(b"\n"):
                line = stream.readline(limits.MIB)
                size += len(line)
            line = _OVERLONG
        yield line, size


def _too_long(longest: int) -> UnreadableError:
    return UnreadableError(f"a line is longer than {longest // limits.MIB} MiB")


def _bare_name(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).stem


@question
def _is_one_file(scan: Scan) -> bool:
    return sum(path.suffix != ".md" for path in scan.files) <= 1


@question
def _has_namesake(scan: Scan, file: str) -> bool:
    return file in scan.once("namesakes", lambda: _namesakes(scan.files))


def _namesakes(files: Iterable[Path]) -> set[str]:
    by_name: dict[tuple[str, str], list[str]] = {}
    for path in files:
        file = str(path)
        by_name.setdefault((file.rpartition("/")[0], _bare_name(path)), []).append(file)
    return {file for alike in by_name.values() if len(alike) > 1 for file in alike}


@dataclass(frozen=True)
class Reader:
    """A format: how to tell its files, and how to turn one into rollouts."""

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Rollout]]
    passes_over: Callable[[Source], bool] = lambda _: False
    """Whether a file is this harness's bookkeeping: no rollouts, and not worth a mention."""
