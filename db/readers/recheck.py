"""Whether what a file's reading rested on is still as it was."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from ..errors import UnreadableError
from ..locations import Stamp
from .neighbours import QUESTIONS, UNSURE, Looks, digest
from .source import MISSHAPEN, Scan


class Recheck:
    def __init__(self, files: Mapping[str, Stamp], root: Callable[[], Path]) -> None:
        self._looks = Looks(files, files)
        self._root = root
        self._answers: dict[str, int | None] = {}

    def holds(self, companions: dict[str, Stamp]) -> bool:
        """Whether a file's companions are unchanged, so that it need not be read again.

        An answer that survives a change of its grounds is noted as resting on the new ones.
        """
        for key, then in companions.items():
            grounds, is_look, asked = key.partition("\0")
            if not is_look or then is None:
                if self._looks.stamp(key) != then:
                    return False
            elif (now := self._looks.digest_of(grounds)) != then[0]:
                if not asked or self._answer(asked) != then[1]:
                    return False
                companions[key] = (UNSURE if self._scan.is_unsure else now, then[1])
        return True

    @cached_property
    def _scan(self) -> Scan:
        from . import formats  # noqa: F401  # the readers bring their questions

        scan = Scan(self._root(), files=frozenset(map(Path, self._looks.opened)))
        scan.looks = self._looks
        return scan

    def _answer(self, asked: str) -> int | None:
        if asked not in self._answers:
            scan, (name, *arguments) = self._scan, json.loads(asked)
            try:
                self._answers[asked] = digest(QUESTIONS[name](scan, *arguments))
            except (UnreadableError, OSError, MemoryError, *MISSHAPEN):
                self._answers[asked] = None  # reported when the file is read again
        return self._answers[asked]
