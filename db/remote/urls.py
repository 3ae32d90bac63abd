"""URLs as paths.

Readers work out a file's neighbours with `pathlib`, which would spoil a URL. So `s3://runs/a.jsonl`
is the path `/s3:/runs/a.jsonl` inside rollscope, and a URL again wherever it is stored or shown.
"""

import re
from pathlib import Path

from ..errors import RollscopeError

LIBRARIES = {"s3": "s3fs", "gs": "gcsfs", "hf": "huggingface_hub", "ssh": "sshfs"}
"""The library for each scheme. The extra that installs it is named after the scheme."""
_ALIASES = {"s3a": "s3", "gcs": "gs", "sftp": "ssh"}
_PREFIXES = tuple(f"/{scheme}:/" for scheme in LIBRARIES)
_TYPED = re.compile(r"([A-Za-z][A-Za-z0-9+]+):/+([^/]*)(.*)", re.DOTALL)
_IN_TEXT = re.compile(rf"(?<![\w/.-])/({'|'.join(LIBRARIES)}):/")


def is_remote(path: Path | str) -> bool:
    return str(path).startswith(_PREFIXES)


def as_url(path: Path | str) -> str:
    """A remote path as its URL. A local path stays as it is."""
    text = str(path)
    return text[1:].replace(":/", "://", 1) if text.startswith(_PREFIXES) else text


def with_urls(text: str) -> str:
    return _IN_TEXT.sub(r"\1://", text)


def as_path(name: Path | str) -> Path:
    """The path of what the user typed, or of a stored name. `Path` may have eaten a slash."""
    if not (found := _TYPED.fullmatch(str(name))):
        return Path(name)
    scheme, host, rest = _ALIASES.get(found[1].lower(), found[1].lower()), found[2], found[3]
    if scheme == "file":
        return Path(f"/{host}{rest}")
    return Path(f"/{scheme}:/{host}{rest}") if scheme in LIBRARIES else Path(name)


def require_local(path: Path | None, option: str) -> None:
    if path and is_remote(as_path(path)):
        raise RollscopeError(f"{option} takes a file on this machine, not a URL")


def typed_path(typed: Path) -> Path:
    """Like `as_path`, but it refuses what is no URL of ours, or holds a password."""
    found, path = _TYPED.fullmatch(str(typed)), as_path(typed)
    if not found or Path(f"{found[1]}:").exists():
        return typed
    user, at, host = found[2].rpartition("@")
    # A secret key may hold a slash, which leaves its start where a port would be.
    if ":" in user or (not at and re.search(r":\d*\D", host) and "@" in found[3]):
        raise RollscopeError(
            f"a {found[1]}:// URL may not hold a password; use your usual credentials"
        )
    if path == typed:
        known = ", ".join(f"{it}://" for it in LIBRARIES)
        raise RollscopeError(f"{found[1]}:// cannot be opened; rollscope reads {known}")
    return path
