"""Opening result files, plain or compressed, within the limits on their size."""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from .. import limits
from ..errors import UnreadableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED = {".gz": gzip.open, ".zst": zstd.open}
_BUFFER_BYTES = 1 << 16


def open_bytes(path: Path) -> BinaryIO:
    opener = COMPRESSED.get(path.suffix.lower())
    if opener is None:
        return path.open("rb", buffering=_BUFFER_BYTES)
    allowed = expansion_allowed(path.stat().st_size)
    return io.BufferedReader(_Expanding(opener(path, "rb"), allowed), _BUFFER_BYTES)


def holds(folder: Path, name: str) -> bool:
    """Whether a folder has this file, plain or compressed."""
    return any((folder / f"{name}{suffix}").is_file() for suffix in ("", *COMPRESSED))


def expansion_allowed(compressed_bytes: int) -> int:
    return max(limits.EXPANSION_GRACE_BYTES, compressed_bytes * limits.EXPANSION_RATIO)


class _Expanding(io.RawIOBase):
    def __init__(self, stream: Any, allowed: int) -> None:
        self._stream = stream
        self._allowed = allowed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))
        except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
            raise UnreadableError(f"the compressed data is cut off or damaged: {error}") from None
        self._allowed -= len(data)
        if self._allowed < 0:
            raise UnreadableError(
                f"expands to over {limits.EXPANSION_RATIO} times its size; "
                "if you trust it, decompress it first"
            )
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()
