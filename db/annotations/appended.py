"""A JSON Lines file that is only ever appended to, so that any number of writers can share it."""

import os
from collections.abc import Sequence
from io import FileIO
from pathlib import Path
from typing import ClassVar, Generic, Protocol, TypeVar

import msgspec
from platformdirs import user_data_path

from ..atomic import held
from ..errors import RollscopeError
from ..file_notes import Problem
from ..jsontext import decode_or, without_surrogates
from ..locations import Stamp, stamp_of
from ..readers.values import dig

_OPENING = b'{"format":'


class _Versioned(Protocol):
    @property
    def format(self) -> int: ...


AppendedLine = TypeVar("AppendedLine", bound=_Versioned)


class AppendedFile(Generic[AppendedLine]):
    FORMAT: ClassVar[int]
    ONE: ClassVar[str]
    """What a line is, as in `a label`."""
    MANY: ClassVar[str]

    def __init__(self, path: Path | None, line: type[AppendedLine]) -> None:
        self.path = path or user_data_path("rollscope") / f"{self.MANY}.jsonl"
        self.problems: list[Problem] = []
        self._decoder = msgspec.json.Decoder(line)
        self._stamp: Stamp = None

    @property
    def has_changed(self) -> bool:
        return stamp_of(self.path) != self._stamp

    def append(self, lines: Sequence[AppendedLine]) -> None:
        """Add the lines, and return once they are on disk."""
        # The leading newline keeps a line that a crash left torn from spoiling ours.
        data = b"\n" + msgspec.json.Encoder().encode_lines(lines)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with held(self.path) as stream:
                _append_whole(stream, data)
        except OSError as error:
            raise RollscopeError(f"not saved: cannot write {self.path}: {error.strerror}") from None

    def _read(self) -> list[AppendedLine]:
        self._stamp = stamp_of(self.path)
        try:
            lines = self.path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
        except FileNotFoundError:
            return []
        except OSError as error:
            reason = f"cannot read {self.MANY} at {self.path}: {error.strerror}"
            raise RollscopeError(reason) from None
        found: list[AppendedLine] = []
        problems: list[Problem] = []
        odd: list[bytes] = []
        for number, line in enumerate(lines, 1):
            try:
                found += [self._decoder.decode(line)] if line.strip() else []
            except (ValueError, RecursionError) as error:
                file = without_surrogates(str(self.path))
                problems.append(Problem(file, f"not {self.ONE} ({error})", str(number)))
                odd.append(line)
        if any(it > self.FORMAT for it in (*(it.format for it in found), *map(_format_of, odd))):
            raise RollscopeError(f"{self.path}: {self.MANY} written by a newer rollscope; upgrade")
        if not found and not all(map(_could_be_torn, odd)):
            raise RollscopeError(f"{self.path}: not a file of {self.MANY}")
        self.problems = problems
        return found


def _append_whole(stream: FileIO, data: bytes) -> None:
    """Write all of the data or none: on a full disk, what was written is taken back."""
    size = stream.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[stream.write(data) :]
        os.fsync(stream.fileno())
    except OSError:
        stream.truncate(size)
        raise


def _could_be_torn(line: bytes) -> bool:
    line = line.strip(b"\0\r ")
    is_whole = decode_or(line.decode(errors="replace")) is not None
    return line[: len(_OPENING)] == _OPENING[: len(line)] and not is_whole


def _format_of(line: bytes) -> int:
    version = dig(decode_or(line.decode(errors="replace")), "format")
    return version if isinstance(version, int) else 0
