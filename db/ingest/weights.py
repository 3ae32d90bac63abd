"""--weights: a rollout's score, made anew from its components."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from ..errors import RollscopeError
from ..file_notes import Problem
from ..locations import stored_name
from ..readers.values import total
from ..rollout import NOT_APPLICABLE, Rollout

_MOST_LISTED = 30


class Weighing(Struct, omit_defaults=True):
    """What the weights have met in one source."""

    names: set[str] = set()
    """The names of its components, and of the numbers in its metadata that were weighed."""
    lacking: dict[str, int] = {}
    """How many rollouts were left unscored for want of each."""

    def __add__(self, other: "Weighing") -> "Weighing":
        lacking = Counter(self.lacking) + Counter(other.lacking)
        return Weighing(self.names | other.names, dict(lacking))

    def rescore(self, rollout: Rollout, weights: Sequence[tuple[str, float]]) -> None:
        parts = {it.name: it for it in rollout.components}
        self.names.update(name for name, it in parts.items() if it.score is not None)
        terms: list[float] = []
        lacks = False
        for name, weight in weights:
            part = parts.get(name)
            value = part.score if part else rollout.metadata.get(name)
            if isinstance(value, int | float):
                terms.append(weight * value)
            elif weight and not (part and part.explanation == NOT_APPLICABLE):
                lacks = True
                if rollout.score is not None:
                    self.lacking[name] = self.lacking.get(name, 0) + 1
            if part or isinstance(value, int | float):
                self.names.add(name)
        is_void = rollout.score is None and (rollout.error or rollout.status == "error")
        rollout.score = None if lacks or is_void else total([sum(terms)] if terms else [])


def lacking_in(met: Mapping[str, Weighing]) -> list[Problem]:
    """One warning for each name, at the first of the files that lack it."""
    problems: list[Problem] = []
    for name in sorted({name for it in met.values() for name in it.lacking}):
        counts = {file: it.lacking[name] for file, it in met.items() if name in it.lacking}
        others = f", here and in {len(counts) - 1:,} more" if len(counts) > 1 else ""
        reason = f"--weights leaves {sum(counts.values()):,} without {name} unscored{others}"
        problems.append(Problem(stored_name(min(counts)), reason, skipped=False))
    return problems


def require_known(weights: Sequence[tuple[str, float]], met: Sequence[Weighing]) -> None:
    known = sorted({name for it in met for name in it.names})
    if unknown := [name for name, _ in weights if name not in known]:
        listed = ", ".join(known[:_MOST_LISTED]) + (", …" if known[_MOST_LISTED:] else "")
        there = f"the components are {listed}" if known else "these rollouts have none"
        raise RollscopeError(f"--weights: no component is named {unknown[0]!r}; {there}")
