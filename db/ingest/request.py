"""What the user asked to open, and the files that this comes to."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..errors import RollscopeError
from ..locations import (
    STORE_FILE,
    Found,
    Stamp,
    is_file,
    is_folder,
    is_passed_over,
    read_whole,
    stamp_from,
    stamp_of,
    walk,
)
from ..readers.source import JSON_SUFFIXES, ReadOptions
from ..readers.tables.names import MAPPABLE
from ..readers.values import as_integer
from ..remote import listings
from ..remote.clients import UnreachableError
from ..remote.urls import as_url, is_remote, typed_path

SETTABLE = ("env", "model", "mode", "run", "category", "subcategory", "checkpoint", "task")
RULES_FILE = "rules.md"
_FORMAT_SUFFIXES = {*JSON_SUFFIXES, ".csv", ".tsv", ".parquet", ".eval", ".xlsx", ".duckdb"}


class Request(Struct, frozen=True):
    paths: tuple[str, ...]
    """The named paths, absolute, so that a file is the same source from any working folder."""
    options: ReadOptions = ReadOptions()
    excluded: tuple[str, ...] = ()
    """The command's own output, where it lies among the inputs."""

    @classmethod
    def of(
        cls, paths: Iterable[Path], options: ReadOptions, excluded: Iterable[Path] = ()
    ) -> "Request":
        typed_overrides(options.overrides)
        for name, _ in options.mapping:
            if name not in MAPPABLE:
                raise RollscopeError(f"--map cannot map {name!r}; it takes {', '.join(MAPPABLE)}")
        found = {checked_path(path) for path in paths}
        found |= _targets_within(found)
        outputs = [Path(os.path.realpath(typed_path(path))) for path in excluded]
        inside = [str(out) for out in outputs if any(path in out.parents for path in found)]
        return cls(tuple(sorted(map(str, found))), options, tuple(inside))

    @property
    def root(self) -> Path:
        folders = [path if is_folder(path) else path.parent for path in map(Path, self.paths)]
        return Path(os.path.commonpath(folders))

    def scored_by(self, path: str, pass_at: float | None) -> "Request":
        mapping = tuple(sorted((dict(self.options.mapping) | {"score": path}).items()))
        options = replace(self.options, mapping=mapping, pass_at=pass_at, weights=())
        return replace(self, options=options)

    def survey(self) -> "Survey":
        """List the files, with their stamps. A file with several names is listed under one."""
        unreadable: dict[str, str] = {}
        chosen: dict[object, Found] = {}
        for found in self._found(unreadable):
            if found.path in self.excluded or found.real in self.excluded:
                continue
            # A rulebook serves the folder that it is seen in, so runs may share one by links.
            key = found.path if found.path.endswith(f"/{RULES_FILE}") else found.identity
            if (rival := chosen.setdefault(key, found)) is not found:
                chosen[key] = min(rival, found, key=self._rank)
        files = {it.path: stamp_from(it.status) for it in chosen.values()}
        return Survey(files | self._remote_files(), unreadable)

    def names_store(self, file: str) -> bool:
        """Whether a file is the index of a store folder that was named, and not just come upon."""
        folder, _, name = file.rpartition("/")
        return name == STORE_FILE and (folder in self.paths or file in self.paths)

    @property
    def is_remote(self) -> bool:
        return any(map(is_remote, self.paths))

    def _remote_files(self) -> dict[str, Stamp]:
        files: dict[str, Stamp] = {}
        if roots := [*filter(is_remote, self.paths)]:
            listings.forget()
        for root in roots:
            try:
                files |= listings.survey(root, is_passed_over, STORE_FILE)
            except OSError as error:
                raise UnreachableError(f"{as_url(root)}: {_lowered(error)}") from None
            if root in files and is_file(rules := Path(root).with_name(RULES_FILE)):
                files[str(rules)] = stamp_of(rules)
        return {file: stamp for file, stamp in files.items() if file not in self.excluded}

    def _found(self, unreadable: dict[str, str]) -> Iterator[Found]:
        folders: list[str] = []
        for path in filterfalse(is_remote, self.paths):
            if Path(path).is_dir():
                folders.append(path)
                continue
            for file in (Path(path), Path(path).with_name(RULES_FILE)):
                with suppress(OSError):  # a followed file may be being replaced
                    if stat.S_ISREG((status := file.stat()).st_mode):
                        yield Found(str(file), os.path.realpath(file), status)
        yield from walk(folders, unreadable)

    def _rank(self, found: Found) -> tuple[bool, ...]:
        """Sorts a file's names: one that will be read, then the real one, then the user's."""
        is_named = found.path in self.paths
        tells_format = not _FORMAT_SUFFIXES.isdisjoint(Path(found.path.lower()).suffixes[-2:])
        is_link = found.path != found.real
        return not tells_format, not (tells_format or is_named), is_link, not is_named


class Survey(Struct):
    files: dict[str, Stamp]
    unreadable: dict[str, str]
    """Folders and links that could not be followed, each with the reason."""


def typed_overrides(overrides: Iterable[tuple[str, str]]) -> list[tuple[str, Any]]:
    typed: list[tuple[str, Any]] = []
    for name, text in overrides:
        value = as_integer(text) if name == "checkpoint" else text
        if name not in SETTABLE:
            raise RollscopeError(f"--set cannot set {name!r}; it takes {', '.join(SETTABLE)}")
        if value is None or value == "":
            raise RollscopeError(f"--set {name} needs a value, and checkpoint a whole number")
        typed.append((name, value))
    return typed


def _targets_within(paths: set[Path]) -> set[Path]:
    """The files in named folders that a named link points to. They count as named too."""
    targets = {path.resolve() for path in paths if path.is_symlink()}
    return {
        target
        for target in targets
        for folder in paths.intersection(target.parents)
        if not any(map(is_passed_over, target.relative_to(folder).parts))
    }


def read_rules(path: Path) -> str:
    return read_whole(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _lowered(error: OSError) -> str:
    reason = error.strerror or "unreadable"
    return reason[0].lower() + reason[1:]


def checked_path(path: Path) -> Path:
    """The absolute path of a file or folder that exists. A URL is checked only when listed."""
    if is_remote(path := typed_path(path)):
        return Path(os.path.normpath(path))
    try:
        mode = path.stat().st_mode
    except OSError as error:
        raise RollscopeError(f"{path}: {_lowered(error)}") from None
    if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
        raise RollscopeError(f"{path}: a pipe or device; pipe its content to `rollscope -`")
    # A link to a file keeps its own name, which tells the format.
    return path.resolve() if stat.S_ISDIR(mode) else path.parent.resolve() / path.name
