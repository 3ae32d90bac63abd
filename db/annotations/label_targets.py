"""What a line of the label file points at, and which of the open rollouts that is.

A key is enough for most. Where look-alikes share it, the line also says where its rollout lay.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from os.path import commonprefix
from pathlib import Path

from msgspec import Struct

from ..locations import is_copy, is_piped
from ..remote.urls import as_path, is_remote
from ..store.identity import BARE, HOME, STATES_RUN

_MOST_SCORES = 64


class Whereabouts(Struct, frozen=True, omit_defaults=True):
    """Where a labelled rollout lay, to tell it from others with its key."""

    file: str | None = None
    """Its file. This and the run are set where the key alone would fit other files' rollouts."""
    run: str | None = None
    states_run: bool = False
    alone: bool = False
    """Whether a look-alike in another file or run was open, and was not meant."""
    twin: int | None = None
    """Which it was of those in its file with this key."""
    score: float | None = None
    rank: int = 0
    """How many twins before it had its score."""
    scores: tuple[tuple[float | None, int], ...] = ()
    """How many twins had each score."""


class Candidate(Struct, gc=False):
    """An open rollout, as far as labels need it."""

    id: str
    label_key: str
    own_key: str | None
    file: str
    run: str
    states_run: bool
    twin: int
    score: float | None
    exported: bool
    is_bare: bool


CANDIDATES = f"""
    SELECT id, label_key, own_key, {HOME}, run, {STATES_RUN}, twin, score, exported,
           coalesce(starts_with(own_key, '{BARE}'),
                    NOT has_transcript AND started_at IS NULL AND latency_s IS NULL)
    FROM rollout_data"""

SourcePlace = tuple[str, str]
"""A file and a run."""


class Candidates:
    def __init__(self, found: Iterable[Candidate]) -> None:
        self._by_own_key: dict[str | None, list[Candidate]] = defaultdict(list)
        self._by_label_key: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in found:
            self._by_own_key[candidate.own_key].append(candidate)
            self._by_label_key[candidate.label_key].append(candidate)
        self._exists = cache(_exists)
        self._is_copy = cache(is_copy)

    def with_key(self, label_key: str, own_key: str | None) -> list[Candidate]:
        """The rollouts with this key. Where both sides have an own key, that one is compared."""
        alike = self._by_label_key.get(label_key, [])
        if own_key is not None:
            alike = self._by_own_key.get(own_key, []) + [it for it in alike if it.own_key is None]
        return alike if len(alike) < 2 else sorted(alike, key=lambda it: (it.twin, it.id))

    def whereabouts(self, one: Candidate, meant: set[str]) -> Whereabouts | None:
        """What tells a rollout from those with its key that are not meant."""
        alike = self.with_key(one.label_key, one.own_key)
        if len(alike) == 1 and one.twin == 1 and not one.is_bare:
            return None
        twins = [it for it in alike if (it.file, it.run) == (one.file, one.run)]
        spared = [it for it in alike if it.id not in meant]
        alone = any((it.file, it.run) != (one.file, one.run) for it in spared)
        place = (one.file, one.run, one.states_run) if one.is_bare or alone else (None, None, False)
        scores = Counter(it.score for it in twins)
        rank = [it.id for it in twins if it.score == one.score].index(one.id)
        counted = tuple(scores.items()) if len(scores) <= _MOST_SCORES else ()
        return Whereabouts(*place, alone, one.twin, one.score, rank, counted)

    def meant_by(
        self, label_key: str, own_key: str | None, where: Whereabouts | None
    ) -> list[Candidate]:
        alike = self.with_key(label_key, own_key)
        if where is None and (own_key is None or (len(alike) == 1 and alike[0].twin == 1)):
            return alike
        where = where or Whereabouts()
        places: dict[SourcePlace, list[Candidate]] = defaultdict(list)
        for candidate in alike:
            places[candidate.file, candidate.run].append(candidate)
        chosen = self._places(places, where) if where.file is not None else places
        found = (_twin(places[place], where) for place in chosen)
        return [candidate for candidate in found if candidate]

    def _places(
        self, places: dict[SourcePlace, list[Candidate]], where: Whereabouts
    ) -> list[SourcePlace]:
        """The places that a label means: its own file and any copies, or its likeliest new home."""
        home = where.file or ""
        fitting = [
            (file, run)
            for (file, run), twins in places.items()
            if run == where.run or not (where.states_run and twins[0].states_run)
        ]

        def likeness(place: SourcePlace) -> tuple[bool, int, bool]:
            ending = commonprefix([place[0].split("/")[::-1], home.split("/")[::-1]])
            return place[0] == home, len(ending), place[1] == where.run

        best = max(sorted(fitting), key=likeness, default=None)
        found = [best] if best and (best[0] == home or not self._exists(home)) else []
        others = [] if where.alone else [it for it in fitting if it[0] != home and it not in found]
        return found + [place for place in others if self._is_copy(place[0], home)]


def _twin(twins: Sequence[Candidate], where: Whereabouts) -> Candidate | None:
    """The twin that a label means.

    It is found by score while twins have only come, gone or changed places, and by position once
    they have been rescored.
    """
    then, now = Counter(dict(where.scores)), Counter(it.score for it in twins)
    is_part = all(it.exported for it in twins)  # an export keeps the numbers of those that it holds
    if then and not is_part and (now <= then or then <= now):
        same = [it for it in twins if it.score == where.score]
        return same[min(where.rank, len(same) - 1)] if same else None
    return next((it for it in twins if it.twin == (where.twin or 1)), None)


def _exists(home: str) -> bool:
    """Whether a file is still there. Its name may be followed by that of a table or list in it."""
    # A piped copy may have been deleted, but it cannot have moved; and no host is asked.
    if is_piped(home) or is_remote(as_path(home)):
        return True
    with suppress(OSError, ValueError):
        return any(Path(it).is_file() for it in (home, home.rpartition(":")[0]))
    return False
