"""A file's records as tables, whichever way they are stored."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from ..source import Record, Source

_SAMPLE = 20


@dataclass
class Table:
    source: Source
    read: Callable[[Source], Iterator[Record]]
    """Its records from the start. Bad ones are reported to the source given."""
    name: str | None = None
    """Its name in a database, or its key in a JSON object."""
    is_flat: bool = True
    """Whether every record has every column, and a nested value may be JSON text."""
    delimiter: str | None = None
    """Set for delimited text, where every value is text."""

    @property
    def is_whole_json(self) -> bool:
        """Whether its records are those of the file, which may yet grow."""
        return self.read is Source.records

    def preview(self) -> Iterator[dict[str, Any]]:
        """Its records, with nothing reported."""
        quiet = copy(self.source)
        quiet.problems = []
        return (record for _, record in self.read(quiet) if isinstance(record, dict))

    @cached_property
    def sample(self) -> list[dict[str, Any]]:
        return list(islice(self.preview(), _SAMPLE))
