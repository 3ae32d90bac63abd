"""Where files lie, here or at a URL: whether they have changed, and the one way to open them."""

import errno
import hashlib
import io
import os
import re
import shutil
import stat
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .jsontext import without_surrogates
from .remote import listings, transfer
from .remote.urls import as_path, as_url, is_remote

Stamp = tuple[int, int] | None
"""A file's size, and its times of change or its version; None where there is no such file."""
PIPED_FOLDER = r"stdin\([0-9a-f]+\)"
"""The pattern of the folders that hold copies of standard input."""
STORE_FILE, STORE_PARTS = "rollscope-store.json", "rollscope-parts"
"""The index of a store folder, and the subfolder with its other files, which is never walked."""
_BUFFER_BYTES = 1 << 16


def stored_name(path: Path | str) -> str:
    """A file's name as rollouts and warnings give it."""
    return without_surrogates(as_url(path))


def open_file(path: Path) -> BinaryIO:
    if is_remote(path):
        return io.BufferedReader(transfer.RemoteFile(str(path)), _BUFFER_BYTES)
    return path.open("rb", buffering=_BUFFER_BYTES)


def download(remote: Path, local: Path) -> None:
    with local.open("wb") as copy:
        shutil.copyfileobj(transfer.local_copy(str(remote)), copy)


def read_whole(path: Path) -> bytes:
    return transfer.read_whole(str(path)) if is_remote(path) else path.read_bytes()


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that others see all of it or none."""
    if is_remote(path):
        transfer.write_whole(str(path), data)
        return
    with (draft := path.with_name(f"{path.name}.draft")).open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(path)


def remove(path: Path) -> None:
    if is_remote(path):
        transfer.remove(str(path))
    else:
        path.unlink(missing_ok=True)


def names_in(folder: Path) -> list[str]:
    """The names in a folder as they are now, whatever an earlier listing showed."""
    return (
        listings.names_now(str(folder))
        if is_remote(folder)
        else [it.name for it in folder.iterdir()]
    )


def is_file(path: Path | str) -> bool:
    return listings.is_file(str(path)) if is_remote(path) else os.path.isfile(path)  # noqa: PTH113


def is_folder(path: Path) -> bool:
    return stamp_of(path) is not None and not is_file(path) if is_remote(path) else path.is_dir()


def size_of(path: Path) -> int:
    if not is_remote(path):
        return path.stat().st_size
    if (stamp := stamp_of(path)) is None:
        raise FileNotFoundError(errno.ENOENT, "No such file or directory")
    return stamp[0]


def matching(folder: Path | str, pattern: str) -> Iterator[Path]:
    return listings.glob(str(folder), pattern) if is_remote(folder) else Path(folder).glob(pattern)


def is_piped(path: str) -> bool:
    return bool(re.search(rf"/{PIPED_FOLDER}/stdin[^/]*$", path))


def is_copy(file: Path | str, other: Path | str) -> bool:
    """Whether two files hold the same bytes. False where either cannot be read."""
    stamps = stamp_of(as_path(file)), stamp_of(as_path(other))
    if not (stamps[0] and stamps[1]) or stamps[0][0] != stamps[1][0]:
        return False
    return (mark := content_mark(file)) is not None and mark == content_mark(other)


def content_mark(file: Path | str) -> Hashable:
    """What files with the same bytes share: a digest, or the ETag. None where it is unknown."""
    if is_remote(path := as_path(file)):
        return None if as_url(path).startswith("ssh:") else stamp_of(path)
    with suppress(OSError, ValueError), path.open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, "sha256").digest()
    return None


def stamp_of(path: Path | str) -> Stamp:
    if is_remote(path):
        return listings.stamp(str(path))
    try:
        return stamp_from(Path(path).stat())
    except (OSError, ValueError):
        return None


def stamp_from(status: os.stat_result) -> Stamp:
    # A copy can keep a file's size and time of change, but not the time its inode changed.
    return status.st_size, hash((status.st_mtime_ns, status.st_ctime_ns))


class Found(NamedTuple):
    """A file, under one of its names."""

    path: str
    real: str
    status: os.stat_result

    @property
    def identity(self) -> str | tuple[int, int]:
        """A key that all the file's names share.

        Some mounts invent inodes, so only hard links go by them.
        """
        status = self.status
        is_shared = status.st_nlink > 1 and status.st_ino
        return (status.st_dev, status.st_ino) if is_shared else self.real


def walk(folders: Iterable[str], unreadable: dict[str, str]) -> Iterator[Found]:
    """Every file below the folders, hidden ones aside.

    Each folder is entered once, and through a link only where no real path leads to it.
    """
    waiting, seen = deque(folders), set[str]()

    def below(folder: str, real_folder: str) -> Iterator[Found]:
        if real_folder in seen:
            return
        seen.add(real_folder)
        for entry, status in _entries(folder, unreadable):
            is_link = entry.is_symlink()
            real = os.path.realpath(entry) if is_link else f"{real_folder.rstrip('/')}/{entry.name}"
            if stat.S_ISREG(status.st_mode):
                yield Found(entry.path, real, status)
            elif stat.S_ISDIR(status.st_mode) and is_link:
                waiting.append(entry.path)
            elif stat.S_ISDIR(status.st_mode):
                yield from below(entry.path, real)

    while waiting:
        folder = waiting.popleft()
        yield from below(folder, os.path.realpath(folder))


def is_passed_over(name: str) -> bool:
    is_hidden = name.startswith(".") and name not in (".deepeval", ".latest_test_run.json")
    return is_hidden or name in ("__pycache__", "__MACOSX", STORE_PARTS)


def _entries(
    folder: str, unreadable: dict[str, str]
) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        unreadable[folder] = error.strerror or "unreadable"
        return
    for entry in entries:
        if is_passed_over(entry.name):
            continue
        try:
            yield entry, entry.stat()
        except OSError as error:
            if entry.is_symlink():
                unreadable[entry.path] = f"a broken link ({error.strerror})"
