"""Which files belong to a Harbor trial, and so are read with it and not on their own."""

import re
from pathlib import Path
from typing import Any

from ..locations import is_file, open_file
from .neighbours import files_named, question
from .source import Scan, Source
from .streams import raise_if_passing

RESULT = "result.json"
CONFIG = "config.json"
_HEAD_BYTES = 4096
_TRIAL_PARTS = {
    "agent", "user-agent", "verifier", "artifacts", "steps",
    CONFIG, "lock.json", "trial.log", "exception.txt", "trajectory.json",
}  # fmt: skip


def opens_with(path: Path, key: str) -> bool:
    """Whether a file has this key near its start, as it does even while half written."""
    try:
        if not is_file(path):
            return False
        with open_file(path) as stream:
            return f'"{key}"'.encode() in stream.read(_HEAD_BYTES)
    except OSError as error:
        raise_if_passing(error)
        return False


def inside(folder: Path, name: Any) -> Path:
    """The path of a name in a folder, made safe so that it cannot lead out of it."""
    return folder / re.sub(r"[/\\\0]|^\.*$", "_", str(name))[:200]


def is_in_trial(source: Source) -> bool:
    """Whether the file is part of a trial that is being read too."""
    for part in (source.path, *source.path.parents):
        if part == source.scan.root:
            break
        if part.name in _TRIAL_PARTS:
            marks = files_named(part.parent, RESULT, CONFIG)
            if source.ask([marks], _is_trial, str(part.parent)):
                return True
    return False


@question
def _is_trial(scan: Scan, folder: str) -> bool:
    marks = (Path(folder, name) for name in (RESULT, CONFIG))
    return any(mark in scan.files and opens_with(mark, "trial_name") for mark in marks)
