"""Opening result files, plain or compressed, within the limits on their size."""

import errno
import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from .. import limits
from ..errors import UnreadableError
from ..locations import open_file, size_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED = {".gz": gzip.open, ".zst": zstd.open}
_BUFFER_BYTES = 1 << 16
_LASTING = {
    errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EACCES, errno.EPERM, errno.ELOOP,
    errno.ENAMETOOLONG, errno.EINVAL,
}  # fmt: skip


def open_bytes(path: Path) -> BinaryIO:
    opener = COMPRESSED.get(path.suffix.lower())
    if opener is None:
        return open_file(path)
    allowed = expansion_allowed(size_of(path))
    return io.BufferedReader(_Expanding(opener, open_file(path), allowed), _BUFFER_BYTES)


def may_pass(error: BaseException | None) -> bool:
    """Whether the machine was at fault, so that the same file may be read well next time."""
    if isinstance(error, OSError):
        return error.errno not in _LASTING
    return isinstance(error, MemoryError)


def raise_if_passing(error: BaseException | None) -> None:
    """Raise a fault of the machine again, so that the import retries the file at the next open."""
    if error and may_pass(error):
        raise error
    if isinstance(error, zstd.ZstdError) and "not enough memory" in str(error):
        raise MemoryError


def expansion_allowed(compressed_bytes: int) -> int:
    return max(limits.EXPANSION_GRACE_BYTES, compressed_bytes * limits.EXPANSION_RATIO)


class _Expanding(io.RawIOBase):
    def __init__(self, opener: Any, file: BinaryIO, allowed: int) -> None:
        self._file, self._stream = file, opener(file, "rb")
        self._allowed = allowed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))
        except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
            if isinstance(error, zstd.ZstdError):
                raise_if_passing(error)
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
        self._file.close()
        super().close()
