"""Which files belong to a Harbor trial, and so are read with it and not on their own."""

from pathlib import Path

from .source import Scan, Source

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
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return f'"{key}"'.encode() in stream.read(_HEAD_BYTES)
    except OSError:
        return False


def is_in_trial(source: Source) -> bool:
    """Whether the file is part of a trial that is being read too."""
    scan = source.scan
    for part in (source.path, *source.path.parents):
        if part == scan.root:
            break
        if part.name in _TRIAL_PARTS and _is_trial(part.parent, scan):
            return True
    return False


def _is_trial(folder: Path, scan: Scan) -> bool:
    marks = [path for name in (RESULT, CONFIG) if (path := folder / name) in scan.files]
    return scan.once(("trial", folder), lambda: any(opens_with(m, "trial_name") for m in marks))
