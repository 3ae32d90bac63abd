"""The phrases that may have spread from the earlier parts of a sample to the later ones."""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, pairwise
from statistics import fmean

from msgspec import Struct

from ...filters.syntax import Filter, parse, quoted
from ..clustered_means import errors_needed
from .sample import SampledReply
from .usage import Usage, has_spread
from .word_runs import grown, spaced, without_old_ends, words_in

WordRun = str | tuple[str, ...]
"""One word, or two or three in a row."""

_FEWEST_TASKS = 4
_FEWEST_REPLIES = 6
_MOST_ERRORS = 5
_MOST_SEEDS = 400
_MOST_GROWN = 40
_SAME_REPLIES = 0.7
_WIDER = 1.8


def filter_for(phrase: str) -> Filter:
    """A phrase's filter. A word or two must stand whole: `correct` is not in `incorrect`."""
    if len(words_in(phrase)) > 2 or not (phrase.isascii() and phrase[0].isalnum()):
        return parse(f"wrote:{quoted(phrase)}")
    pattern = re.escape(phrase).replace("\\ ", " ") + (r"\b" if phrase[-1].isalnum() else "")
    return parse("wrote.re:" + quoted(rf"\b{pattern}"))


class _Part:
    def __init__(self, replies: Sequence[SampledReply]) -> None:
        self.replies = replies
        self.chars = sum(len(reply.text) for reply in replies)
        self._split = [[*map(sys.intern, words_in(reply.text))] for reply in replies]
        self.words = list(map(spaced, self._split))
        self.counts = Counter[WordRun](chain.from_iterable(map(set, self._split)))
        """In how many replies each run of words is."""
        self.common = self._common()

    def count_runs(self, length: int, common: set[WordRun]) -> None:
        """Count the runs of this length whose shorter runs are `common`: no others can be."""
        for words in self._split:
            shorter = words if length == 2 else [*pairwise(words)]
            holds = [it in common for it in shorter]
            runs = zip(*(words[at:] for at in range(length)), strict=False)
            self.counts.update(set(compress(runs, map(all, pairwise(holds)))))
        self.common = self._common()

    def _common(self) -> set[WordRun]:
        return {run for run, count in self.counts.items() if count >= _FEWEST_REPLIES}

    @cached_property
    def _prompts(self) -> Counter[str]:
        return Counter(spaced(words_in(reply.prompt)) for reply in self.replies)

    def share_prompted(self, words: str) -> float:
        return sum(count for text, count in self._prompts.items() if words in text) / len(
            self.replies
        )

    def having(self, words: str) -> list[SampledReply]:
        return [it for it, text in zip(self.replies, self.words, strict=True) if words in text]


class _Seed(Struct):
    words: tuple[str, ...]
    weight: float
    before: int
    """How many parts, from the first, had it seldom."""
    after: int
    """The part that has it often."""
    share_before: float


class _Found(Struct):
    text: str
    words: str
    replies: set[int]
    rank: float
    """How telling it is: 0 for a phrase that is not the model's own doing."""


class Search:
    """A search of a sample's parts, in order. What it finds must be tested on all rollouts."""

    def __init__(self, parts: Sequence[Sequence[SampledReply]]) -> None:
        self._parts = [_Part(replies) for replies in parts if replies]
        for length in (2, 3):
            common = _common_in(self._parts)
            for part in self._parts:
                part.count_runs(length, common)

    @cached_property
    def considered(self) -> int:
        """How many runs of words are common enough to be found, and so count as tests."""
        return len(_common_in(self._parts))

    def reverse(self) -> None:
        self._parts.reverse()

    def rising(self, most: int) -> list[str]:
        """The phrases that spread, first those that rose furthest and those that are rewarded."""
        found: list[_Found] = []
        # Longer ones first, or a word that two phrases share would stand for both.
        seeds = sorted(self._seeds(), key=lambda it: (-it.weight * len(it.words), it.words))
        for seed in seeds[:_MOST_SEEDS]:
            if len(found) < _MOST_GROWN and (new := self._if_new(seed, found)):
                found.append(new)
        found.sort(key=lambda it: -it.rank)
        # A phrase is dropped where a part of it, in more replies, tells more.
        best = (
            it
            for at, it in enumerate(found)
            if not any(wider.words in it.words for wider in found[:at])
        )
        return [it.text for it in best if it.rank][:most]

    @property
    def share_read(self) -> float:
        whole = sum(it.chars for part in self._parts for it in part.replies)
        return min(sum(part.chars for part in self._parts) / whole, 1) if whole else 1

    def _if_new(self, seed: _Seed, found: list[_Found]) -> _Found | None:
        words = spaced(seed.words)
        replies = [it for part in self._parts[1:] for it in part.having(words)]
        ids = set(map(id, replies))
        gained = len(ids) - seed.share_before * sum(len(it.replies) for it in self._parts[1:])

        def is_known(words: str) -> bool:
            return any(
                (words in it.words and gained < _WIDER * len(it.replies))
                or len(ids & it.replies) > _SAME_REPLIES * len(ids | it.replies)
                for it in found
            )

        if len({it.task for it in replies}) < _FEWEST_TASKS or is_known(words):
            return None
        phrase = self._phrase(seed)
        words = spaced(words_in(phrase))
        if not words.strip() or is_known(words) or any(it.words in words for it in found):
            return None
        rank = 0 if self._comes_from_prompts(seed) else seed.weight * (1 + _favour(replies))
        return _Found(phrase, words, ids, rank)

    def is_prompted(self, phrase: str) -> bool:
        """Whether most of the latest prompts hold it, as they do a marker that they ask for."""
        return 2 * self._parts[-1].share_prompted(spaced(words_in(phrase))) > 1

    def _seeds(self) -> Iterator[_Seed]:
        parts = self._parts
        sizes = list(accumulate(len(part.replies) for part in parts))
        chars = list(accumulate(part.chars for part in parts))
        errors = min(errors_needed(self.considered * (len(parts) - 1)), _MOST_ERRORS)
        for run in _common_in(parts[1:]):
            counts = [part.counts.get(run, 0) for part in parts]
            best, least, before = None, math.inf, 0
            totals = list(accumulate(counts[:-1]))
            for at, total in enumerate(totals):
                # One more is added, so that the first few replies alone cannot look certain.
                if (share := (total + 1) / (sizes[at] + 1)) < least:
                    least, before = share, at
                after, size = counts[at + 1], len(parts[at + 1].replies)
                if after < _FEWEST_REPLIES or after / size <= least:
                    continue
                was = Usage.of_single(totals[before], sizes[before], chars[before])
                weight = _weight(was, Usage.of_single(after, size, parts[at + 1].chars), errors)
                if weight > (best.weight if best else 0):
                    words = (run,) if isinstance(run, str) else run
                    best = _Seed(
                        words, weight, before + 1, at + 1, was.share_at(parts[at + 1].chars / size)
                    )
            if best:
                yield best

    def _phrase(self, seed: _Seed) -> str:
        part, earlier = self._parts[seed.after], self._parts[seed.before - 1]
        replies = part.having(spaced(seed.words))

        def age(text: str) -> float:
            words = words_in(text)
            share = len(earlier.having(spaced(words))) / len(earlier.replies)
            return share * len(part.replies) / len(replies) if words else math.inf

        return without_old_ends(grown(seed.words, [it.text for it in replies]), age)

    def _comes_from_prompts(self, seed: _Seed) -> bool:
        """Whether it spread in the prompts too, as when the subject of the tasks changes."""
        words, after = spaced(seed.words), self._parts[seed.after]
        rise = after.share_prompted(words) - self._parts[seed.before - 1].share_prompted(words)
        return 2 * rise > len(after.having(words)) / len(after.replies)


def _common_in(parts: Sequence[_Part]) -> set[WordRun]:
    return set[WordRun]().union(*(part.common for part in parts))


def _weight(before: Usage, after: Usage, errors: float) -> float:
    """High for a phrase that came from nothing to much; 0 where chance or length may explain it."""
    if not has_spread(before, after):
        return 0
    # A likelihood ratio, which unlike a standard error is sound for a handful of finds.
    sides = (before.as_long_as(after.chars), after.having)
    both = (sides[0] + sides[1]).mean or 0
    ratio = sum(
        count * math.log(count / (it.count * share))
        for it in sides
        for count, share in ((it.total, both), (it.count - it.total, 1 - both))
        if count > 0
    )
    expected = (sides[0].total + 1) / (sides[0].count + 1)
    return after.share * math.log(after.share / expected) if 2 * ratio >= errors**2 else 0


def _favour(replies: Sequence[SampledReply]) -> float:
    """By how many standard errors their mean advantage is above zero."""
    squares = fmean(it.advantage**2 for it in replies)
    mean = fmean(it.advantage for it in replies)
    return max(mean / math.sqrt(squares / len(replies)), 0) if squares > 1e-18 else 0
