"""Piped input, kept in the cache under a hash of its content and read like any other file."""

import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from .. import limits
from ..atomic import exclusive, locked
from ..errors import RollscopeError, UnreadableError
from ..locations import PIPED_FOLDER, is_copy
from ..readers.streams import open_bytes
from ..remote.urls import with_urls
from . import cache

_COMPRESSIONS = {b"\x1f\x8b": ".gz", b"\x28\xb5\x2f\xfd": ".zst"}
_HEAD_BYTES = 16 * limits.MIB
_OBJECT_LINES = re.compile(rb"""^\{\s*"[^"].*\}\r?\n\s*^\{""", re.MULTILINE)


@contextmanager
def kept_copy(stream: BinaryIO) -> Iterator[Path]:
    """A file with all that the stream holds. The same bytes always give the same file."""
    drafts = cache.private_folder(f"stdin-draft-{os.getpid()}")
    try:
        with exclusive(drafts, lambda: None):
            mark = _save(stream, drafts / "stdin")
            draft = _named_by_format(drafts / "stdin")
            folder = cache.private_folder(f"stdin({mark})")
            os.utime(folder)
            path = folder / draft.name
            # An earlier copy stays as it is, so that its import is still current.
            if not is_copy(path, draft):
                draft.replace(path)
    except OSError as error:
        raise RollscopeError(f"cannot keep standard input in the cache: {error.strerror}") from None
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    with locked(folder, wait_s=0):  # so that no import trims it away while it is open
        cache.trim(cache.size_bound(), keep=folder)
        yield path


def shown(text: str) -> str:
    """The text with URLs as typed, and a name such as `stdin(3f9a21c07be4)` for a kept copy."""
    root = re.escape(os.path.realpath(cache.cache_root()))
    return with_urls(re.sub(rf"{root}/({PIPED_FOLDER})(/stdin(\.\w+)*)?", r"\1", text))


def _save(stream: BinaryIO, path: Path) -> str:
    digest = blake2b(digest_size=6)
    with path.open("wb") as file:
        while chunk := stream.read(limits.MIB):
            digest.update(chunk)
            file.write(chunk)
        if not file.tell():
            raise RollscopeError("standard input is empty")
    return digest.hexdigest()


def _named_by_format(path: Path) -> Path:
    """Rename the file with the suffix that its content calls for, as readers go by that."""
    with path.open("rb") as file:
        head = file.read(4)
    packing = next((it for magic, it in _COMPRESSIONS.items() if head.startswith(magic)), "")
    path = path.replace(path.with_suffix(packing))
    with suppress(UnreadableError):  # its reader will tell of the damage
        return path.replace(path.with_name(f"stdin{_suffix_of(path)}{packing}"))
    return path


def _suffix_of(path: Path) -> str:
    with open_bytes(path) as file:
        head = file.read(_HEAD_BYTES).removeprefix(BOM_UTF8).lstrip()
    if head.startswith(b"PAR1"):
        return ".parquet"
    if head.startswith(b"PK\x03\x04") and b"xl/" in head:
        return ".xlsx"
    if b"\0" in head:  # the other binary formats are known by their content
        return ""
    if _OBJECT_LINES.search(head):
        return ".jsonl"
    return ".json" if head.startswith((b"{", b"[")) else ".csv"
