"""Counting a file's repeats and twins, though several workers each read a part of it.

A rollout's number and keys rest on how many like it came before. So a worker is told those counts
for its part, and reports all that it counted, by which the next part's are known.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from hashlib import blake2b
from typing import Protocol

from ..jsontext import encode
from ..store.identity import NAMES
from ..store.rows import Row

REPEATS_KEY = ("run", *NAMES)
_KEY_BYTES = 8

Earlier = Callable[[str], Iterable[Row]]
"""Runs a query, given as `SELECT … FROM {}`, over the rows already read of the same file."""


def key_of(*names: object) -> bytes:
    return blake2b(encode(names).encode(), digest_size=_KEY_BYTES).digest()


def key_of_twins(own_key: str) -> bytes:
    return bytes.fromhex(own_key[1:])


class Before(Protocol):
    def get(self, key: bytes, default: int, /) -> int: ...


class RepeatTally:
    """Counts keys compactly. Most occur once, and a dict of a million would take 100 MB."""

    def __init__(self) -> None:
        self._once: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self._more: dict[bytes, int] = {}

    def get(self, key: bytes, default: int = 0, /) -> int:
        return self._more.get(key) or int(key[2:] in self._once.get(key[:2], b"")) or default

    def add(self, key: bytes, times: int = 1) -> int:
        """Count a key. Returns how often it has occurred, this time included."""
        count = self.get(key) + times
        if count == 1:
            self._once[key[:2]] += key[2:]
        else:
            self._more[key] = count
        return count

    def take(self, keys: bytes) -> dict[bytes, int]:
        """Add what a part counted. Returns how often each had occurred before, where it had."""
        own = Counter(keys[at : at + _KEY_BYTES] for at in range(0, len(keys), _KEY_BYTES))
        before = ((key, self.add(key, times) - times) for key, times in own.items())
        return {key: count for key, count in before if count}


class Counts:
    """The counts of one part of a file, which go on from those of the parts before it."""

    def __init__(self, before: Before | None = None, *, keeps_keys: bool = False) -> None:
        self.keys = bytearray() if keeps_keys else None
        self._before = before
        self._own = RepeatTally()

    def next(self, key: bytes) -> int:
        if self.keys is not None:
            self.keys += key
        return self._own.add(key) + (self._before.get(key, 0) if self._before else 0)
