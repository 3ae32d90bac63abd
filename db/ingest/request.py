"""What the user asked to open, and the files that this comes to."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ..errors import RollscopeError
from ..locations import Stamp, stamp_from, walk
from ..readers.source import ReadOptions
from ..readers.tables.names import MAPPABLE
from .settle import typed_overrides

RULES_FILE = "rules.md"


class Request(Struct, frozen=True):
    paths: tuple[str, ...]
    """Absolute, so that a file is the same source from any working folder."""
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
        outputs = [Path(os.path.realpath(path)) for path in excluded]
        inside = [str(out) for out in outputs if any(path in out.parents for path in found)]
        return cls(tuple(sorted(map(str, found))), options, tuple(inside))

    @property
    def root(self) -> Path:
        folders = [path if path.is_dir() else path.parent for path in map(Path, self.paths)]
        return Path(os.path.commonpath(folders))

    def survey(self) -> "Survey":
        survey = Survey({}, {})
        for path in self.paths:
            try:
                status = Path(path).stat()
            except OSError:
                continue  # a followed file is being replaced
            if stat.S_ISDIR(status.st_mode):
                survey.files.update(walk(path, survey.unreadable, {path}))
            else:
                survey.files[path] = stamp_from(status)
                rules = Path(path).with_name(RULES_FILE)
                with suppress(OSError):
                    if stat.S_ISREG((status := rules.stat()).st_mode):
                        survey.files[str(rules)] = stamp_from(status)
        for path in self.excluded:
            survey.files.pop(path, None)
        return survey


class Survey(Struct):
    files: dict[str, Stamp]
    unreadable: dict[str, str]
    """Folders and links that could not be followed, each with the reason."""


def read_rules(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def checked_path(path: Path) -> Path:
    try:
        mode = path.stat().st_mode
    except OSError as error:
        raise RollscopeError(f"{path}: {(error.strerror or 'unreadable').lower()}") from None
    if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
        raise RollscopeError(f"{path}: a pipe or device; save its content to a file first")
    # A link to a file keeps its own name, which tells the format.
    return path.resolve() if stat.S_ISDIR(mode) else path.parent.resolve() / path.name
