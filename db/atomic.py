"""Writing a file whole or not at all, and one writer at a time."""

import errno
import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import RollscopeError

if TYPE_CHECKING:
    from filelock import BaseFileLock

LOCK = "lock"
_WAIT_S = 0.2
_LEASE_S = 30.0
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)


@contextmanager
def scratch_beside(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """A hidden folder on the same disk as `path`, held by one writer at a time.

    Its name is fixed, so whatever a killed writer left is cleared by the next.
    """
    scratch = _hidden_beside(path)
    with write_errors_explained(path):
        if path.is_dir():
            raise RollscopeError(f"{path} is a folder; name a file")
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise RollscopeError(f"cannot write {path}: it is read-only, or not a plain file")
        if scratch.is_symlink():
            raise RollscopeError(f"cannot write {path}: {scratch} is a link; remove it")
        with exclusive(scratch, on_wait):
            _clear(scratch)
            try:
                yield scratch
            finally:
                # The lock goes last, as from then on the folder may be the next writer's.
                with suppress(OSError):
                    _clear(scratch)
                    (scratch / LOCK).unlink()
                    scratch.rmdir()


def put_in_place(draft: Path, path: Path) -> None:
    """Rename a finished file, so that a kill or a power cut leaves the old one or the new."""
    with draft.open("rb") as stream:
        os.fsync(stream.fileno())
    with suppress(FileNotFoundError):
        shutil.copymode(path, draft)
    draft.replace(path)


@contextmanager
def exclusive(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Wait for the folder's lock, and hold it. A folder that its last holder deleted is remade."""
    lock = _lock_of(folder)  # one for all tries, as it times how long a lease goes unrenewed
    while True:
        try:
            folder.mkdir(mode=0o700)
        except FileExistsError:
            if folder.is_file():
                raise
        with _tried(lock, _WAIT_S) as is_mine:
            if is_mine:
                yield
                return
        on_wait()


@contextmanager
def locked(folder: Path, wait_s: float) -> Iterator[bool]:
    """Try for the folder's lock, which only writers take. A kill releases it."""
    with _tried(_lock_of(folder), wait_s) as is_mine:
        yield is_mine


@contextmanager
def held(path: Path) -> Iterator[FileIO]:
    """A file, open for appending by one writer at a time. A new one is private to its user."""
    with _appending(path) as stream:
        if _flocked(stream.fileno()):
            yield stream
            return
    lease = _lease(_hidden_beside(path.resolve()).with_suffix(".lock"))
    while True:
        with _tried(lease, _WAIT_S) as is_mine:
            if is_mine:
                # NFS shows what other machines wrote only to those who open the file afterwards.
                with _appending(path) as stream:
                    yield stream
                return


@contextmanager
def write_errors_explained(destination: Path | str) -> Iterator[None]:
    import duckdb  # the explorer looks at the cache before DuckDB loads

    from .engine import reason_for

    try:
        yield
    except OSError as error:
        raise RollscopeError(f"cannot write {destination}: {error.strerror}") from None
    except duckdb.Error as error:
        raise RollscopeError(f"cannot write {destination}: {reason_for(error)}") from None


def _hidden_beside(path: Path) -> Path:
    name = blake2b(os.fsencode(path.name), digest_size=10).hexdigest()
    return path.parent / f".rollscope-{name}"


def _appending(path: Path) -> FileIO:
    return FileIO(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab")


def _flocked(descriptor: int) -> bool:
    """Wait for an open file's lock. False where its disk has none."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError as error:
        if error.errno in _NO_FLOCK:
            return False
        raise
    return True


def _lock_of(folder: Path) -> "BaseFileLock":
    from tempfile import TemporaryFile

    from filelock import FileLock  # slow to import, and a reopening needs no lock

    # FileLock's own fallback knows only ENOSYS, and waits for ever on another machine's dead.
    with suppress(OSError), TemporaryFile(dir=folder.parent, prefix=".") as probe:
        if not _flocked(probe.fileno()):
            return _lease(folder / LOCK)
    return FileLock(folder / LOCK, mode=0o600)


def _lease(path: Path) -> "BaseFileLock":
    """A file that names its holder, who keeps renewing it. It is taken from one who has died."""
    from filelock import SoftFileLease

    return SoftFileLease(path, lease_duration=_LEASE_S, mode=0o600)


@contextmanager
def _tried(lock: "BaseFileLock", wait_s: float) -> Iterator[bool]:
    from filelock import SoftFileLease, Timeout

    if isinstance(lock, SoftFileLease):
        _drop_if_nameless(Path(lock.lock_file))
    try:
        lock.acquire(timeout=wait_s)
    except (Timeout, FileNotFoundError):  # its last holder may have deleted the folder
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


def _drop_if_nameless(path: Path) -> None:
    """Delete an old, empty lock file, as flock or a kill leaves. As a lease it would never end."""
    with suppress(FileNotFoundError):
        status = path.lstat()
        if not status.st_size and abs(time.time() - status.st_mtime) > _LEASE_S:
            path.unlink()


def _clear(scratch: Path) -> None:
    for path in scratch.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != LOCK:
            path.unlink(missing_ok=True)
