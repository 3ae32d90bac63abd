"""The files in a rollout's own folder, and the patch that it submitted.

A stored source may come from someone else's database, so a folder is entered only once it is seen
to be a trial's, and nothing leads out of it.
"""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from .. import limits
from ..errors import RollscopeError
from ..jsontext import decode_or
from ..locations import is_file, is_passed_over, open_file, size_of
from ..readers.harbor_folders import RESULT, opens_with
from ..readers.values import dig
from ..remote import listings
from ..remote.urls import as_path, is_remote
from ..store.store import Store
from .rollouts import transcript
from .selection import Query

_MOST_ENTRIES = 10 * limits.TRIAL_FILES
_DIFF = re.compile(r"^(?:diff --git |--- \S[^\n]*\n\+\+\+ \S)", re.MULTILINE)
_PATCH_KEYS = ("model_patch", "submission")
_PATCH_FILE = re.compile(
    r"(?:agent/[^/]*|(?:artifacts/(?:.*/)?)?patch|(?:.*/)?(?:model|agent|submission)(?:_patch)?)"
    r"\.(?:patch|diff)"
)


class TrialFile(Struct, frozen=True):
    name: str
    """Its path from the trial's folder."""
    size: int


class FileText(Struct, frozen=True):
    text: str
    left_out: int = 0
    """How many bytes of a long file are missing from its middle, where a line says so."""


def files_of(source: str) -> list[TrialFile]:
    """A trial's files by name, less links and hidden ones. Of too many, those nearest the top."""
    folder = _folder_of(source)
    found = islice(_files_below(folder), limits.TRIAL_FILES) if folder else ()
    return sorted(found, key=lambda file: file.name)


def text_of(source: str, name: str) -> FileText:
    folder = _folder_of(source)
    if folder is None:
        raise RollscopeError("the rollout has no folder of its own, or it is gone")
    try:
        path = (folder / name).resolve()
        if not path.is_relative_to(folder) or any(map(is_passed_over, Path(name).parts)):
            raise RollscopeError(f"{name} is not among the trial's files")
        head, left_out, tail = _both_ends(path, name)
    except (OSError, ValueError, RuntimeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "no such file"
        raise RollscopeError(f"{name} could not be read: {reason}") from None
    if b"\0" in head[:8192]:
        raise RollscopeError(f"{name} is a binary file")
    gap = f"\n[{left_out:,} bytes left out]\n".encode() if left_out else b""
    return FileText((head + gap + tail).decode(errors="replace"), left_out)


def patch_of(store: Store, id: str) -> str | None:
    query = Query(store)
    found = [
        *query.with_texts(
            ["metadata", "source"], ["details"], f"id = {query.bind(id)}", is_few=True
        )
    ]
    if not found:
        return None
    metadata, source, details = found[0]
    answer, facts = dig(decode_or(details), "answer"), decode_or(metadata)
    if answer is None:
        replies = [it.content for it in transcript(store, id) if it.role == "assistant"]
        answer = replies[-1] if replies else None
    stated = (*(dig(facts, key) for key in _PATCH_KEYS), answer)
    patches = (text for text in stated if isinstance(text, str) and _DIFF.match(text.lstrip()))
    return next(patches, None) or _patch_file(source) or _fenced_diff(answer)


def _patch_file(source: str) -> str | None:
    """The patch in a file named as the agent's. Others may be the task's solution or tests."""
    names = [file.name for file in files_of(source) if _PATCH_FILE.fullmatch(file.name)]
    for name in sorted(names, key=lambda name: name.count("/")):
        with suppress(RollscopeError):
            if _DIFF.search(text := text_of(source, name).text):
                return text
    return None


def _fenced_diff(answer: object) -> str | None:
    blocks = f"\n{answer}".split("\n```")[1::2] if isinstance(answer, str) else []
    bodies = [block.partition("\n")[2] + "\n" for block in blocks]
    return "".join(filter(_DIFF.match, bodies)) or None


def _folder_of(source: str) -> Path | None:
    """The trial's folder for a source, which is a file and perhaps, after a colon, a place."""
    file, _, place = source.rpartition(":")
    beside = as_path(file).parent / Path(place).name / RESULT
    with suppress(OSError, ValueError, RuntimeError, RollscopeError):
        for path in (as_path(source), as_path(file), beside):
            if path.is_absolute() and _marks_a_trial(path):
                return path.parent.resolve()
    return None


def _marks_a_trial(path: Path) -> bool:
    if path.name == RESULT:
        return opens_with(path, "trial_name") and not opens_with(path, "n_total_trials")
    is_in_own_folder = path.name.startswith(f"{path.parent.name}.traj")
    return is_in_own_folder and any(opens_with(path, key) for key in ("info", "role", "trajectory"))


def _files_below(folder: Path) -> Iterator[TrialFile]:
    waiting, allowed = deque([""]), _MOST_ENTRIES
    while waiting and allowed:
        prefix = waiting.popleft()
        with suppress(OSError, RollscopeError):
            for name, size in islice(_entries(folder / prefix), allowed):
                allowed -= 1
                if is_passed_over(name) or not name.isprintable():
                    continue
                if size is None:
                    waiting.append(f"{prefix}{name}/")
                else:
                    yield TrialFile(prefix + name, size)


def _entries(folder: Path) -> Iterator[tuple[str, int | None]]:
    """Each file with its size, and each folder with None."""
    if is_remote(folder):
        for name, stamp in listings.listing(str(folder)).items():
            yield name, None if stamp == listings.FOLDER else stamp[0]
        return
    with os.scandir(folder) as listing:
        for entry in listing:
            if entry.is_dir(follow_symlinks=False):
                yield entry.name, None
            elif entry.is_file(follow_symlinks=False):
                yield entry.name, entry.stat().st_size


def _both_ends(path: Path, name: str) -> tuple[bytes, int, bytes]:
    """The start, how many bytes lie between, and the end."""
    size, half = size_of(path), limits.SHOWN_FILE_BYTES // 2
    if not is_file(path):
        raise RollscopeError(f"{name} is not a regular file")
    left_out = max(0, size - 2 * half)
    with open_file(path) as stream:
        head = stream.read(half)
        stream.seek(left_out, os.SEEK_CUR)
        return head, left_out, stream.read(half)
