"""Inspect AI's log files: the .eval archive, and which of several logs of one run counts."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from .. import limits
from ..errors import UnreadableError
from ..jsontext import decode
from ..locations import size_of
from ..remote.urls import is_remote
from .neighbours import opened_files, per_version, question
from .source import Record, Scan, Source
from .streams import COMPRESSED, expansion_allowed, raise_if_passing, zstd
from .values import as_dict, as_text, as_time, content_name, dig

_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_ZSTD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")
_HEADERS = ("header.json", "_journal/start.json")
_CHUNKED_SAMPLE = re.compile(r"samples/.*_epoch_\d+/sample\.json")
_NUMBERED_SAMPLE = re.compile(r"samples/-?\d+_epoch_")
_JSON_OPENING = re.compile(rb'"eval"\s*:\s*\{')
# R's vitals derives this id from the task, so there a shared id does not mean a retry.
_DERIVED_TASK_ID = re.compile("[0-9a-f]{22}")
_RESCORED = re.compile(r"-scored(?:-(\d+))?")
_LOG_SUFFIXES = (".eval", ".zip", ".json", *(f".json{suffix}" for suffix in COMPRESSED))
_BULKY = ("events", "events_data", "attachments", "store")
_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def is_header(value: Any) -> bool:
    spec = as_dict(dig(value, "eval"))
    return "task" in spec and "model" in spec and "version" in value


def is_zip(source: Source) -> bool:
    return source.head.startswith(_ZIP_MAGIC)


def expand(value: Any) -> Any:
    """The value of a bulky field, which an archive leaves undecoded until it is wanted."""
    return decode(bytes(value)) if isinstance(value, msgspec.Raw) else value


def _decode_lightly(data: bytes) -> Any:
    try:
        fields = _split(data)
    except (ValueError, RecursionError):
        return decode(data)
    return {key: raw if key in _BULKY else expand(raw) for key, raw in fields.items()}


def _extent(member: zipfile.ZipInfo) -> int:
    return max(member.file_size, member.compress_size)


class Archive:
    def __init__(self, stream: BinaryIO, size: int) -> None:
        try:
            with zipfile.ZipFile(stream) as listing:
                self._entries = listing.infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise_if_passing(error.__context__)  # zipfile takes a failed read for a bad file
            raise UnreadableError("the archive is cut off or damaged") from None
        # A sample that was run again is written again; its last entry counts.
        self._members = {member.filename: member for member in self._entries}
        self._stream = stream
        self._size = size

    def header(self) -> dict[str, Any]:
        name = next((name for name in _HEADERS if name in self._members), None)
        header = decode(self._read(self._members[name])) if name else None
        if not is_header(header):
            raise UnreadableError("the archive holds no Inspect AI log header")
        return as_dict(header)

    def written_at(self) -> tuple[int, ...]:
        """When the archive was last written, by its own record, which copying does not change."""
        return max(member.date_time for member in self._members.values())

    def samples(self, source: Source) -> Iterator[Record]:
        names = [n for n in self._members if n.startswith("samples/") and n.endswith(".json")]
        if any(map(_CHUNKED_SAMPLE.fullmatch, names)):
            raise UnreadableError("chunked samples are not supported; open the original log")
        self._check_expansion()
        members = [(name, self._members[name]) for name in names]
        for place, member in members + [(f"{it.filename}#2", it) for _, it in self.twins]:
            try:
                yield place, _decode_lightly(self._read(member))
            except UnreadableError as error:
                source.skip(place, str(error))

    @cached_property
    def twins(self) -> list[tuple[Any, zipfile.ZipInfo]]:
        """The id and entry of each sample that a later entry of the same name hides.

        That happens to the ids 1 and "1", which are different samples.
        """
        self._check_expansion()
        twins = {}
        for entry in self._entries:
            last = self._members[entry.filename]
            if entry is not last and _NUMBERED_SAMPLE.match(entry.filename):
                with suppress(UnreadableError):
                    own, later = (
                        dig(_decode_lightly(self._read(it)), "id") for it in (entry, last)
                    )
                    if {type(own), type(later)} == {int, str}:
                        twins[entry.filename] = (own, entry)
        return list(twins.values())

    def _check_expansion(self) -> None:
        samples = (entry for entry in self._entries if entry.filename.startswith("samples/"))
        if sum(map(_extent, samples)) > expansion_allowed(self._size):
            raise UnreadableError(f"expands to over {limits.EXPANSION_RATIO} times its size")

    def _read(self, member: zipfile.ZipInfo) -> bytes:
        """A member's bytes. `ZipFile.read` would stop at the first zstd frame, and has no bound."""
        if _extent(member) > limits.RECORD_BYTES:
            raise UnreadableError(f"a member is over {limits.RECORD_BYTES // limits.MIB} MiB")
        try:
            self._stream.seek(member.header_offset)
            name_and_extra = sum(_LOCAL_HEADER.unpack(self._stream.read(_LOCAL_HEADER.size)))
            self._stream.seek(name_and_extra, io.SEEK_CUR)
            data = self._stream.read(member.compress_size)
            if member.compress_type == _ZIP_ZSTD:
                data = zstd.ZstdFile(io.BytesIO(data)).read(member.file_size + 1)
            elif member.compress_type == zipfile.ZIP_DEFLATED:
                data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, member.file_size + 1)
            elif member.compress_type != zipfile.ZIP_STORED:
                raise UnreadableError(f"zip method {member.compress_type} is not supported")
            if len(data) == member.file_size and zlib.crc32(data) == member.CRC:
                return data
        except (EOFError, OSError, ValueError, struct.error, zlib.error, zstd.ZstdError) as error:
            raise_if_passing(error)
        raise UnreadableError("a member of the archive is damaged")


@contextmanager
def open_archive(source: Source) -> Iterator[Archive]:
    if source.compressed:
        raise UnreadableError("a compressed archive; decompress it first")
    with source.open() as stream:
        yield Archive(stream, size_of(source.path))


def replacement_of(source: Source) -> Path | None:
    """The log of this pass that repeats this one's samples and counts in its place, if any."""
    for folder in source.path.parents:
        if folder.suffix == ".shards":
            for merged in (folder.with_suffix(".eval"), folder.with_suffix(".json")):
                if source.is_opened_with(merged):
                    return merged
    return source.ask([opened_files(*_LOG_SUFFIXES)], _replacement, str(source.path))


@question
def _replacement(scan: Scan, file: str) -> Path | None:
    return scan.once("inspect replacements", lambda: _replacements(scan)).get(Path(file))


def _run_key(path: Path, header: dict[str, Any]) -> tuple[str | None, ...]:
    spec = header["eval"]
    task_id = as_text(spec.get("task_id"))
    if task_id is None or _DERIVED_TASK_ID.fullmatch(task_id):
        task_id = as_text([task_id, spec.get("run_id") or str(path), spec.get("created")])
    is_shard = any(folder.suffix == ".shards" for folder in path.parents)
    shard = as_text([str(path.parent), dig(spec, "dataset", "sample_ids")]) if is_shard else None
    return task_id, as_text(spec["task"]), as_text(spec["model"]), shard


class _Attempt(msgspec.Struct, frozen=True):
    """One log of a run, with what decides between it and the others."""

    path: Path
    run: tuple[str | None, ...]
    progress: tuple[datetime, bool, bool, bool]
    rescorings: tuple[int, ...]
    scores: str
    written_at: tuple[int, ...]
    size: int
    arrived_at: int


def _replacements(scan: Scan) -> dict[Path, Path]:
    """Each log that does not count, and the one that counts in its place."""
    logs = [path for path in scan.files if path.name.lower().endswith(_LOG_SUFFIXES)]
    runs: dict[tuple[str | None, ...], list[_Attempt]] = {}
    for path in logs if len(logs) > 1 else ():
        if attempt := scan.if_readable(_attempt_at, path):
            runs.setdefault(attempt.run, []).append(attempt)
    replacements: dict[Path, Path] = {}
    for attempts in runs.values():
        last = _last_of(attempts)
        replacements |= {attempt.path: last for attempt in attempts if attempt.path != last}
    return replacements


def _last_of(attempts: list[_Attempt]) -> Path:
    is_rescored = len({attempt.scores for attempt in attempts}) > 1

    def rank(it: _Attempt) -> tuple[Any, ...]:
        written_at = it.written_at if is_rescored else ()
        # Of two copies, the one that may be in the cache already.
        return it.progress, it.rescorings, written_at, it.size, -it.arrived_at, it.path

    return max(attempts, key=rank).path


@per_version
def _attempt_at(path: Path) -> _Attempt | None:
    source, written_at = Source(path, Scan(path.parent)), ()
    if is_zip(source):
        with open_archive(source) as archive:
            header, written_at = archive.header(), archive.written_at()
    else:
        is_likely = source.suffix == ".json" and _JSON_OPENING.search(source.head)
        header = as_dict(source.document) if is_likely else {}
    if not is_header(header):
        return None
    return _Attempt(
        path,
        _run_key(path, header),
        progress=(
            as_time(header["eval"].get("created")) or datetime.min,
            header.get("status") == "success",
            _RESCORED.sub("", source.stem).endswith("-recovered"),
            header.get("status", "started") != "started",
        ),
        rescorings=tuple(int(number or 0) for number in _RESCORED.findall(source.stem)),
        scores=content_name(dig(header, "results", "scores")),
        written_at=written_at,
        size=size_of(path),
        arrived_at=0 if is_remote(path) else path.stat().st_ctime_ns,
    )
