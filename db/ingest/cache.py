"""The user's cache: a folder of segments for each set of paths and options that was opened."""

import os
import shutil
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct
from platformdirs import user_cache_path

from ..atomic import locked
from ..errors import RollscopeError
from ..version import own_digest
from .manifest import Manifest, load, manifest_stamp
from .request import Request

_SIZE_VARIABLE = "ROLLSCOPE_CACHE_GB"
_DEFAULT_GB = 10.0


class Entry(Struct):
    folder: Path
    paths: list[str]
    bytes: int
    used_at: float


def cache_root() -> Path:
    return user_cache_path("rollscope")


def private_folder(name: str) -> Path:
    """A folder in the cache. Transcripts may hold secrets, so only their user can enter it."""
    root = cache_root()
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if root.stat().st_mode & 0o077:
            root.chmod(0o700)
        (root / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise RollscopeError(
            f"cannot use the cache at {root}: {error.strerror}; point XDG_CACHE_HOME elsewhere"
        ) from None
    return root / name


def folder_for(request: Request) -> Path:
    key = f"{request!r} {own_digest()}"
    folder = private_folder(blake2b(key.encode(), digest_size=10).hexdigest())
    with suppress(OSError):
        os.utime(folder)
    return folder


def is_current(folder: Path, request: Request) -> bool:
    """Whether the cache is up to date. False for a URL, which its reader had better list, once."""
    return not request.is_remote and load(folder, Manifest).is_current(folder, request.survey())


def size_bound() -> int:
    try:
        return int(float(os.environ.get(_SIZE_VARIABLE, _DEFAULT_GB)) * 1e9)
    except (ValueError, OverflowError):
        raise RollscopeError(f"{_SIZE_VARIABLE} must be a number of gigabytes") from None


def entries() -> list[Entry]:
    """The cached imports, last used first."""
    found: list[Entry] = []
    for folder in cache_root().glob("*/"):
        with suppress(OSError):
            size = sum(path.stat().st_size for path in folder.rglob("*"))
            found.append(Entry(folder, [], size, folder.stat().st_mtime))
    return sorted(found, key=lambda entry: -entry.used_at)


def described_entries() -> list[Entry]:
    found = entries()
    for entry in found:
        entry.paths = load(entry.folder, Manifest).paths if manifest_stamp(entry.folder) else []
    return found


def trim(bound: int, keep: Path | None = None) -> int:
    """Delete the imports that were used longest ago until the rest fit. Returns the bytes freed."""
    found, freed = entries(), 0
    size = sum(entry.bytes for entry in found)
    for entry in reversed(found):
        if size - freed >= bound and entry.folder != keep:
            with suppress(OSError):  # it cannot be locked, so it is not ours to delete
                freed += entry.bytes if discard(entry.folder) else 0
    return freed


def discard(folder: Path) -> bool:
    """Delete a folder, unless an import is writing to it."""
    with locked(folder, wait_s=0) as is_mine:
        if is_mine:
            shutil.rmtree(folder, ignore_errors=True)
        return is_mine
