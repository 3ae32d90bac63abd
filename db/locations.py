"""Where files lie, and whether they have changed."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

Stamp = tuple[int, int] | None
"""A file's size and times of change; None where there is no such file."""


def stamp_of(path: Path | str) -> Stamp:
    try:
        return stamp_from(Path(path).stat())
    except (OSError, ValueError):
        return None


def stamp_from(status: os.stat_result) -> Stamp:
    # A copy can keep a file's size and time of change, but not the time its inode changed.
    return status.st_size, hash((status.st_mtime_ns, status.st_ctime_ns))


def walk(folder: str, unreadable: dict[str, str], seen: set[str]) -> Iterator[tuple[str, Stamp]]:
    """Every file below a folder, hidden ones aside. Links are followed, each target once."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        unreadable[folder] = error.strerror or "unreadable"
        return
    real_folder = os.path.realpath(folder)
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ("__pycache__", "__MACOSX"):
            continue
        try:
            status = entry.stat()
        except OSError as error:
            if entry.is_symlink():
                unreadable[entry.path] = f"a broken link ({error.strerror})"
            continue
        real = os.path.realpath(entry) if entry.is_symlink() else f"{real_folder}/{entry.name}"
        if real in seen:
            continue
        seen.add(real)
        if stat.S_ISDIR(status.st_mode):
            yield from walk(entry.path, unreadable, seen)
        elif stat.S_ISREG(status.st_mode):
            yield entry.path, stamp_from(status)
