"""Writing a file of the user's whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path

from ..errors import RollscopeError
from . import cache
from .importer import exclusive, write_errors_explained
from .update import OnProgress


@contextmanager
def scratch_beside(path: Path, on_progress: OnProgress = lambda _: None) -> Iterator[Path]:
    """A hidden folder on the same disk as `path`, held by one writer at a time.

    Its name is fixed, so whatever a killed writer left is cleared by the next.
    """
    if path.is_dir():
        raise RollscopeError(f"{path} is a folder; name a file")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise RollscopeError(f"cannot write {path}: it is read-only, or not a plain file")
    name = blake2b(os.fsencode(path), digest_size=10).hexdigest()
    scratch = path.with_name(f".rollscope-{name}")
    with exclusive(cache.cache_root() / name, on_progress), write_errors_explained(path):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
