"""Reading and writing remote files, with few requests and few bytes to spare."""

import errno
import io
import os
import threading
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from tempfile import TemporaryFile
from typing import IO, Any

from . import listings
from .clients import UnreachableError, reaching
from .listings import RemoteStamp
from .urls import as_url

_BLOCK_BYTES = 256 << 10
_MOST_AHEAD = 8 << 20
_KEPT_BYTES = 24 << 20
_AT_ONCE = 16

_Key = tuple[str, RemoteStamp, int]


class _Recent:
    """The latest small reads, since a file is opened several times to be recognised."""

    def __init__(self) -> None:
        self._blocks = OrderedDict[_Key, bytes]()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: _Key) -> bytes | None:
        return self._blocks.get(key)

    def put(self, key: _Key, block: bytes) -> None:
        with self._lock:
            self._bytes += len(block) - len(self._blocks.pop(key, b""))
            self._blocks[key] = block
            while self._bytes > _KEPT_BYTES:
                self._bytes -= len(self._blocks.popitem(last=False)[1])


_recent = _Recent()


class RemoteFile(io.RawIOBase):
    """A remote file, of the size that its listing gives. Reading in order fetches further ahead."""

    def __init__(self, path: str) -> None:
        stamp = listings.stamp(path)
        if stamp is None or not listings.is_file(path):
            raise FileNotFoundError(errno.ENOENT, "No such file or directory")
        self._path, self._stamp, self._size = path, stamp, stamp[0]
        self._position = self._start = 0
        self._buffer = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "Invalid argument")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._start < len(self._buffer):
            self._fetch()
        first = self._position - self._start
        data = memoryview(self._buffer)[first : first + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _fetch(self) -> None:
        start = self._position - self._position % _BLOCK_BYTES
        is_next = start == self._start + len(self._buffer)
        ahead = min(2 * len(self._buffer), _MOST_AHEAD) if is_next else 0
        self._start, self._buffer = start, _block(self._path, self._stamp, start, ahead)


def read_range(path: str, start: int, end: int) -> bytes:
    with reaching(path) as (client, key, scheme):
        if scheme != "ssh":
            return client.cat_file(key, start=start, end=end) if start < end else b""
        with client.open(key, "rb") as file:  # its cat_file takes no range
            file.seek(start)
            return file.read(end - start)


def read_whole(path: str) -> bytes:
    """A file's bytes, whether or not a listing has shown it."""
    with reaching(path) as (client, key, _):
        return client.cat_file(key)


def write_whole(path: str, data: bytes) -> None:
    """Write a file so that others see all of it or none."""
    with reaching(path) as (client, key, scheme):
        if scheme == "ssh":
            client.pipe_file(f"{key}.draft", data)
            client.mv(f"{key}.draft", key)
        else:
            client.pipe_file(key, data)


def remove(path: str) -> None:
    with suppress(FileNotFoundError), reaching(path) as (client, key, _):
        client.rm_file(key)


def fetch_ahead(paths: Iterable[str]) -> None:
    """Fetch small files side by side, as each request mostly waits. Faults are met again later."""

    def fetch(path: str) -> None:
        with suppress(OSError, UnreachableError):
            if (stamp := listings.stamp(path)) and 0 < stamp[0] <= _BLOCK_BYTES:
                _block(path, stamp, 0, 0)

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        list(threads.map(fetch, paths))


def local_copy(path: str) -> IO[bytes]:
    """A nameless local copy of a file, open at its start. The latest is kept for reuse."""
    copy = _copy_of(path, listings.stamp(path), threading.get_ident())
    copy.seek(0)
    return copy


@lru_cache(maxsize=1)
def _copy_of(path: str, *_: object) -> IO[bytes]:
    copy, file = TemporaryFile(), RemoteFile(path)  # noqa: SIM115
    while data := file.read(_MOST_AHEAD):
        copy.write(data)
    return copy


def _block(path: str, stamp: RemoteStamp, start: int, ahead: int) -> bytes:
    if known := _recent.get((path, stamp, start)):
        return known
    end = min(start + max(ahead, _BLOCK_BYTES), stamp[0])
    data = read_range(path, start, end)
    if len(data) != end - start:
        raise UnreachableError(f"{as_url(path)}: it changed while it was being read; try again")
    if len(data) <= 4 * _BLOCK_BYTES:
        _recent.put((path, stamp, start), data)
    return data
