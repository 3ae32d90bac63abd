"""Which columns the table of rollouts shows, and how it is sorted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ...db.columns import Column, column_named
from ...db.jsontext import decode_or, encode

USUAL_COLUMNS = ("score", "model", "task", "label", "why")


@dataclass(frozen=True)
class TableSpec:
    columns: tuple[str, ...] = USUAL_COLUMNS
    sort: str | None = None
    """A column, after a `-` if it runs from high to low. None is the list's own order."""

    @classmethod
    def of(cls, details: Mapping[str, str]) -> "TableSpec":
        """The table that a place's details give. What names no column is left out."""
        given, sort = decode_or(details.get("show")), details.get("sort", "")
        found = (column_named(str(name)) for name in (given if isinstance(given, list) else ()))
        columns = tuple(column.name for column in found if column) or USUAL_COLUMNS
        return cls(columns, sort if column_named(sort.removeprefix("-")) else None)

    @property
    def details(self) -> dict[str, str]:
        shown = {} if self.columns == USUAL_COLUMNS else {"show": encode(self.columns)}
        return shown | ({"sort": self.sort} if self.sort else {})

    @property
    def sorted_by(self) -> str | None:
        return self.sort and self.sort.removeprefix("-")

    def toggled(self, names: Iterable[str]) -> "TableSpec":
        """The table with these columns shown if hidden, and hidden if shown. One always stays."""
        columns = list(self.columns)
        for name in names:
            if name not in columns:
                columns.insert(len(columns) - (columns[-1] == "why"), name)
            elif len(columns) > 1:
                columns.remove(name)
        return replace(self, columns=tuple(columns))

    def sorting(self, column: Column | None) -> "TableSpec":
        """The table sorted by a column, worst first. Choosing it again turns the order round."""
        if column is None:
            return replace(self, sort=None)
        sort = f"-{column.name}" if column.more_is_worse else column.name
        if column.name == self.sorted_by:
            sort = f"-{column.name}" if self.sort == column.name else column.name
        shown = self if column.name in self.columns else self.toggled([column.name])
        return replace(shown, sort=sort)
