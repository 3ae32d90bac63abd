"""The page's filter: its models and categories, and the parts of a run that get their own figures.

The page works out no figure, so each choice of the filter is worked out here, as far as is quick.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from ...db.queries.catalog import tallies
from ...db.queries.selection import Selection, Slice
from ...db.store.store import Store
from ..render.figures import NO_NAME
from ..render.text import one_line

DIMENSIONS = ("model", "category")
_MOST_WORK = 3_000_000
_WORK_OF_ANY = 45_000
"""A scope's figures take about as long as so many rollouts would add to them."""


@dataclass
class Scopes:
    names: dict[str, dict[Any, str]]
    """For each dimension with a choice, the name of each value. No two are alike."""
    slices: list[Slice]
    """The choices of the filter that have their own figures."""

    @classmethod
    def of(cls, store: Store, selection: Selection, clean: Callable[[str], str]) -> "Scopes":
        counts = {it: tallies(store, selection, it) for it in DIMENSIONS}
        names = {
            dimension: dict(_named([it.value for it in found], clean))
            for dimension, found in counts.items()
            if len(found) > 1
        }
        rollouts = sum(it.rollouts for it in counts["model"])
        alone = [[((dimension, it),) for it in values] for dimension, values in names.items()]
        pairs = [a + b for a, b in product(*alone)] if len(alone) == 2 else []
        room, slices = _MOST_WORK // (rollouts + _WORK_OF_ANY), list[Slice]()
        for kind in (*alone, pairs):
            if len(slices) + len(kind) <= room:
                slices += kind
        return cls(names, slices)

    def counts(self, by_slice: dict[Slice, int]) -> str:
        """Counts as `2,:40 2,0:12`: a model's and a category's place in the menus, and a count."""
        found = [(self.marks(slice), slice, count) for slice, count in by_slice.items()]
        return " ".join(
            f"{','.join(marks.get(f'data-{it}', '') for it in DIMENSIONS)}:{count}"
            for marks, slice, count in found
            if slice and len(marks) == len(slice)
        )

    def marks(self, slice: Slice) -> dict[str, str]:
        """The attributes by which the filter knows what an element is about."""
        return {
            f"data-{dimension}": self._places[dimension, value]
            for dimension, value in slice
            if (dimension, value) in self._places
        }

    @cached_property
    def _places(self) -> dict[tuple[str, Any], str]:
        return {
            (dimension, value): str(at)
            for dimension, values in self.names.items()
            for at, value in enumerate(values)
        }


def _named(values: list[str | None], clean: Callable[[str], str]) -> Iterator[tuple[Any, str]]:
    seen = Counter[str]()
    for value in values:
        name = one_line(clean(value or NO_NAME), 200)
        seen[name] += 1
        yield value, name if seen[name] == 1 else f"{name} ({seen[name]})"
