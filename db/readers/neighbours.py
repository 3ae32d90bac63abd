"""What the reading of a file rests on besides that file, in a form that can be checked later.

A *ground* is something cheap to look at: a listing, or the stamps of some files. A *question* is a
function of other files' content. It is asked again when its grounds change, and the file that
asked is read again only if the answer differs.
"""

import json
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar

from ..locations import Stamp, is_file, matching, stamp_of

T = TypeVar("T")
Ground = tuple[str, ...]

QUESTIONS: dict[str, Callable[..., Any]] = {}
OPENED_NAMES: Ground = ("opened names",)
UNSURE = -1
"""Stands for the digest of an answer's grounds where a read failed while it was worked out."""
_REMEMBERED_FILES = 1 << 16


def question(function: Callable[..., T]) -> Callable[..., T]:
    """Register a function of a scan and of texts, whose answer has the same `repr` each time."""
    QUESTIONS[question_name(function)] = function
    return function


def question_name(function: Callable[..., Any]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def opened_files(*suffixes: str) -> Ground:
    return "opened files", *suffixes


def names_in(folder: Path, pattern: str) -> Ground:
    return "names", str(folder), pattern


def files_in(folder: Path, *patterns: str) -> Ground:
    return "files", str(folder), *patterns


def files_named(folder: Path, *names: str) -> Ground:
    return "named", str(folder), *names


def presence_of(path: Path) -> Ground:
    return "presence", str(path)


def digest(value: Any) -> int:
    return int.from_bytes(blake2b(repr(value).encode(), digest_size=6).digest())


def per_version(work_out: Callable[[Path], T]) -> Callable[[Path], T]:
    """Cache a function of a file for as long as the file stays the same."""

    @lru_cache(maxsize=_REMEMBERED_FILES)
    def remembered(path: Path, _: Stamp) -> T:
        return work_out(path)

    return wraps(work_out)(lambda path: remembered(path, stamp_of(path)))


class Looks:
    """The disk as one pass saw it. The first look counts, so no later change is missed."""

    def __init__(self, opened: Collection[str], stamps: Mapping[str, Stamp] | None = None) -> None:
        self.opened = opened
        self._stamps = dict(stamps or {})
        self._listings: dict[tuple[str, str], list[Path]] = {}
        self._seen: dict[Ground, int] = {}
        self._digests: dict[str, int] = {}

    def stamp(self, path: str) -> Stamp:
        if path not in self._stamps:
            self._stamps[path] = stamp_of(path)
        return self._stamps[path]

    def is_file(self, path: str) -> bool:
        return self.stamp(path) is not None and is_file(path)

    def listing(self, folder: Path | str, pattern: str) -> list[Path]:
        key = (str(folder), pattern)
        if key not in self._listings:
            try:
                self._listings[key] = sorted(matching(folder, pattern), key=lambda p: p.parts)
            except OSError:
                self._listings[key] = []
        return self._listings[key]

    def digest_of(self, grounds: str) -> int:
        """A digest of the state of some grounds, which are given as a JSON list."""
        if grounds not in self._digests:
            listed = list(map(tuple, json.loads(grounds)))
            self._seen |= {it: digest(self._look(*it)) for it in listed if it not in self._seen}
            self._digests[grounds] = digest([self._seen[ground] for ground in listed])
        return self._digests[grounds]

    def _look(self, kind: str, *parts: str) -> Any:
        match kind:
            case "opened names":
                return sorted(self.opened)
            case "names":
                return list(map(str, self.listing(*parts)))
            case "presence":
                return self.is_file(parts[0]), parts[0] in self.opened
            case "opened files":
                paths = sorted(path for path in self.opened if path.lower().endswith(parts))
            case "named":
                paths = [f"{parts[0].rstrip('/')}/{name}" for name in parts[1:]]
            case _:
                paths = [str(p) for pattern in parts[1:] for p in self.listing(parts[0], pattern)]
        return [(path, self.stamp(path), path in self.opened) for path in paths]
