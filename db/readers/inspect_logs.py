"""Inspect AI's log files: the .eval archive, and which of several logs of one run counts."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from .. import limits
from ..errors import UnreadableError
from ..jsontext import decode
from .source import Record, Scan, Source
from .streams import expansion_allowed, zstd
from .values import as_dict, as_text, as_time, dig

_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_ZSTD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")
_HEADERS = ("header.json", "_journal/start.json")
_CHUNKED_SAMPLE = re.compile(r"samples/.*_epoch_\d+/sample\.json")
_JSON_OPENING = re.compile(rb'"eval"\s*:\s*\{')
# R's vitals derives this id from the task, so there a shared id does not mean a retry.
_DERIVED_TASK_ID = re.compile("[0-9a-f]{22}")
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


class Archive:
    def __init__(self, stream: BinaryIO, size: int) -> None:
        try:
            with zipfile.ZipFile(stream) as listing:
                # A sample that was run again is written again; its last entry counts.
                self._members = {member.filename: member for member in listing.infolist()}
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise UnreadableError("the archive is cut off or damaged") from None
        self._stream = stream
        self._size = size

    def header(self) -> dict[str, Any]:
        name = next((name for name in _HEADERS if name in self._members), None)
        header = decode(self._read(name)) if name else None
        if not is_header(header):
            raise UnreadableError("the archive holds no Inspect AI log header")
        return as_dict(header)

    def samples(self, source: Source) -> Iterator[Record]:
        names = [n for n in self._members if n.startswith("samples/") and n.endswith(".json")]
        if any(map(_CHUNKED_SAMPLE.fullmatch, names)):
            raise UnreadableError("chunked samples are not supported; open the original log")
        if sum(map(self._extent, names)) > expansion_allowed(self._size):
            raise UnreadableError(f"expands to over {limits.EXPANSION_RATIO} times its size")
        for name in names:
            try:
                yield name, _decode_lightly(self._read(name))
            except UnreadableError as error:
                source.skip(name, str(error))

    def _extent(self, name: str) -> int:
        return max(self._members[name].file_size, self._members[name].compress_size)

    def _read(self, name: str) -> bytes:
        """Not `ZipFile.read`: that ends at the first zstd frame, and does not bound its output."""
        member = self._members[name]
        if self._extent(name) > limits.RECORD_BYTES:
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
        except (EOFError, OSError, ValueError, struct.error, zlib.error, zstd.ZstdError):
            pass
        raise UnreadableError("a member of the archive is damaged")


@contextmanager
def open_archive(source: Source) -> Iterator[Archive]:
    if source.compressed:
        raise UnreadableError("a compressed archive; decompress it first")
    with source.open() as stream:
        yield Archive(stream, source.path.stat().st_size)


def replacement_of(source: Source, header: dict[str, Any]) -> Path | None:
    """The log of this pass that repeats this one's samples and counts in its place, if any."""
    scan = source.scan
    for folder in source.path.parents:
        if folder.suffix == ".shards":
            for merged in (folder.with_suffix(".eval"), folder.with_suffix(".json")):
                if source.companion(merged) in scan.files:
                    return merged
    attempts = scan.once("inspect attempts", lambda: _attempts_by_run(scan))
    rivals = attempts.get(_run_key(source.path, header), [])
    for path in rivals:
        if path != source.path:
            source.companion(path)
    return rivals[-1] if source.path in rivals[:-1] else None


def _run_key(path: Path, header: dict[str, Any]) -> tuple[str | None, ...]:
    spec = header["eval"]
    task_id = as_text(spec.get("task_id"))
    if task_id is None or _DERIVED_TASK_ID.fullmatch(task_id):
        task_id = as_text([task_id, spec.get("run_id") or str(path), spec.get("created")])
    is_shard = any(folder.suffix == ".shards" for folder in path.parents)
    shard = as_text([str(path.parent), dig(spec, "dataset", "sample_ids")]) if is_shard else None
    return task_id, as_text(spec["task"]), as_text(spec["model"]), shard


def _attempts_by_run(scan: Scan) -> dict[tuple[str | None, ...], list[Path]]:
    """The logs of each run, with the one that counts last."""
    ranked = []
    for path in scan.files if len(scan.files) > 1 else ():
        try:
            header = _header_of(Source(path, scan))
            status = path.stat()
        except (UnreadableError, OSError):
            continue  # reported when the file itself is read
        if is_header(header):
            rank = (
                as_time(header["eval"].get("created")) or datetime.min,
                header.get("status") == "success",
                path.stem.endswith("-recovered"),
                header.get("status", "started") != "started",
                status.st_size,
                -status.st_ctime_ns,  # of two copies, the one that may be in the cache already
            )
            ranked.append((rank, path, _run_key(path, header)))
    attempts: dict[tuple[str | None, ...], list[Path]] = {}
    for _, path, key in sorted(ranked):
        attempts.setdefault(key, []).append(path)
    return attempts


def _header_of(source: Source) -> Any:
    if is_zip(source):
        with open_archive(source) as archive:
            return archive.header()
    is_likely = source.suffix == ".json" and _JSON_OPENING.search(source.head)
    return source.document if is_likely else None
