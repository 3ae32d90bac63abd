"""Writing a file of the user's whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

from ..errors import RollscopeError
from .cache import LOCK
from .importer import exclusive, write_errors_explained
from .update import OnProgress


@contextmanager
def scratch_beside(path: Path, on_progress: OnProgress = lambda _: None) -> Iterator[Path]:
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
        with exclusive(scratch, on_progress):
            _clear(scratch)
            try:
                yield scratch
            finally:
                # The lock goes last, as from then on the folder may be the next writer's.
                with suppress(OSError):
                    _clear(scratch)
                    (scratch / LOCK).unlink()
                    scratch.rmdir()


def _clear(scratch: Path) -> None:
    for path in scratch.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != LOCK:
            path.unlink()
