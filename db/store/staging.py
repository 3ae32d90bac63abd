"""Rows on their way into DuckDB. It parses JSON Lines faster than it takes Python's values."""

import glob
from operator import attrgetter
from pathlib import Path

import msgspec

from .. import limits
from ..engine import literal
from . import schema

_encode = msgspec.json.Encoder().encode_into
_long_texts = attrgetter(*schema.COMPRESSED_COLUMNS)
_COLUMNS = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in schema.COLUMNS.items())


class StagedRows:
    def __init__(self) -> None:
        self.rows = self.text_bytes = self._longest = 0
        self._lines = bytearray()

    def append(self, row: schema.StoredRow) -> None:
        start = len(self._lines)
        _encode(row, self._lines, -1)
        self._lines += b"\n"
        self._longest = max(self._longest, len(self._lines) - start)
        self.rows += 1
        self.text_bytes += sum(map(len, _long_texts(row)))

    def staged(self, path: Path) -> str:
        """SQL that reads the rows from a file, to which they are moved."""
        path.write_bytes(self._lines)
        self._lines = bytearray()
        # Left to itself, DuckDB takes a folder named model=x for the value of a column.
        return f"""read_json({literal(glob.escape(str(path)))}, format = 'newline_delimited',
                             columns = {{{_COLUMNS}}}, hive_partitioning = false,
                             maximum_object_size = {self._longest + limits.MIB})"""
