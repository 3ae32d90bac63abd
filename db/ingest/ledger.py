"""What the imports into a store folder have read, and into which of its parts."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..locations import stored_name
from ..store.folders import StoredPart
from .manifest import Segment
from .sources import SourceState


class Ledger(Struct):
    sources: dict[str, SourceState] = {}
    readings: dict[str, str] = {}
    """For each source, the options and the filter with which it was read."""
    names: dict[str, str] = {}
    """For each source with rollouts, its path from the root of its import."""
    holdings: dict[str, dict[str, int]] = {}
    """For each part, how many rows it was written with of each file."""

    def root_for(self, files: Collection[str], root: Path) -> Path:
        """A folder from which to name runs, so high that none gets an earlier one's name."""
        taken = {name for file, name in self.names.items() if file not in files}
        fitting = (
            it for it in (root, *root.parents) if taken.isdisjoint(names_from(it, files).values())
        )
        return next(fitting, root)

    def rows_by_file(self, parts: Iterable[StoredPart]) -> Counter[str]:
        counts = Counter[str]()
        for part in parts:
            held = self.holdings[part.name]
            counts.update({file: held[file] for file in held.keys() - {*part.dropped}})
        return counts

    def replaced(
        self, parts: list[StoredPart], files: Iterable[str], written: list[Segment]
    ) -> list[StoredPart]:
        """The parts without these files' former rows, and then the parts just written."""
        names, kept = set(map(stored_name, files)), list[StoredPart]()
        for part in parts:
            held = self.holdings[part.name]
            going = sorted(names & held.keys() - {*part.dropped})
            if rows := part.rows - sum(held[file] for file in going):
                kept.append(replace(part, rows=rows, dropped=[*part.dropped, *going]))
        self.holdings = {it.name: self.holdings[it.name] for it in kept}
        self.holdings |= {it.name: it.rows_by_file for it in written}
        return kept + [StoredPart(it.name, it.rows) for it in written]


def names_from(root: Path, files: Iterable[str]) -> dict[str, str]:
    """Each file's path from the root, with no suffix, as runs have none."""
    start = len(str(root).rstrip("/")) + 1
    return {file: file[start:].removesuffix("".join(Path(file).suffixes[-2:])) for file in files}
