"""A file's records as tables, whichever way they are stored."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from ...errors import UnreadableError
from ..source import Record, Source

if TYPE_CHECKING:
    from .systems import Systems

SAMPLE_ROWS = 20


@dataclass
class RecordTable:
    source: Source
    read: Callable[[Source], Iterator[Record]]
    """Gives its records from the start, and reports bad ones to the source that it is passed."""
    name: str | None = None
    """Its name in a database, or a workbook, or its path in a JSON object."""
    is_flat: bool = True
    """Whether every record has every column, and a nested value may be JSON text."""
    delimiter: str | None = None
    """The delimiter, if it is delimited text, in which every value is text."""
    wrappers: tuple[dict[str, Any], ...] = ()
    """The objects around it, the outermost first."""
    samples: Callable[[dict[str, Any]], list[dict[str, Any]]] | None = None
    """Gives a row for each rollout of a record, where a record holds several."""
    inner_name: str | None = None
    """The path of the lists that hold a record's rollouts."""
    label: tuple[str, str] | None = None
    """One of our keys and its value, which tell its rows from those of the file's other tables."""
    systems: "Systems | None" = None
    """The systems that each record holds side by side, if there are several."""
    is_new: bool = False
    """Whether the first release could not find it, so that no key rests on another reading."""

    @property
    def path(self) -> str:
        """Its name as `--rows` takes it."""
        return self.inner_name or self.name or ""

    def rows_in(self, record: dict[str, Any]) -> list[dict[str, Any]]:
        return self.samples(record) if self.samples else [record]

    @property
    def is_whole_json(self) -> bool:
        """Whether its records are those of the file, which may yet grow."""
        return self.read is Source.records

    def preview(self) -> Iterator[dict[str, Any]]:
        """Its rows, with nothing reported."""
        quiet = copy(self.source)
        quiet.problems = []
        count = 0
        try:
            for _, record in self.read(quiet):
                count += 1
                with suppress(UnreadableError):
                    yield from self.rows_in(record) if isinstance(record, dict) else ()
        except UnreadableError:
            if count < SAMPLE_ROWS:  # later damage is told when the rows before it are read
                raise

    @cached_property
    def sample(self) -> list[dict[str, Any]]:
        return list(islice(self.preview(), SAMPLE_ROWS))
