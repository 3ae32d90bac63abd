"""Writing a file whole or not at all, and one writer at a time."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

from .errors import RollscopeError

LOCK = "lock"
_WAIT_S = 0.2


@contextmanager
def scratch_beside(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """A hidden folder on the same disk as `path`, held by one writer at a time.

    Its name is fixed, so whatever a killed writer left is cleared by the next.
    """
    name = blake2b(os.fsencode(path.name), digest_size=10).hexdigest()
    scratch = path.parent / f".rollscope-{name}"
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
    """Wait for the folder's lock. Its last holder may delete the folder, so it is made anew."""
    while True:
        try:
            folder.mkdir(mode=0o700)
        except FileExistsError:
            if folder.is_file():
                raise
        with locked(folder, _WAIT_S) as is_mine:
            if is_mine:
                yield
                return
        on_wait()


@contextmanager
def locked(folder: Path, wait_s: float) -> Iterator[bool]:
    """Try for the folder's lock, which only writers take. A kill releases it."""
    from filelock import FileLock, Timeout  # slow to import, and a reopening needs no lock

    lock = FileLock(folder / LOCK, mode=0o600)
    try:
        lock.acquire(timeout=wait_s)
    except (Timeout, FileNotFoundError):  # its last holder may have deleted the folder
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


@contextmanager
def write_errors_explained(destination: Path) -> Iterator[None]:
    import duckdb  # the explorer looks at the cache before DuckDB loads

    from .engine import reason_for

    try:
        yield
    except OSError as error:
        raise RollscopeError(f"cannot write {destination}: {error.strerror}") from None
    except duckdb.Error as error:
        raise RollscopeError(f"cannot write {destination}: {reason_for(error)}") from None


def _clear(scratch: Path) -> None:
    for path in scratch.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != LOCK:
            path.unlink()
