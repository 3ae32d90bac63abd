"""Tables in a folder that only repeat another file's rollouts, as a summary or a CSV copy does."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from ..errors import UnreadableError
from ..jsontext import decode, encode
from ..rollout import Rollout
from . import formats
from .neighbours import opened_files, question
from .source import JSON_SUFFIXES, MISSHAPEN, ReadOptions, Scan, Source
from .streams import COMPRESSED, may_pass
from .tables import reader as tables
from .tables.choosing import choice_in
from .tables.records import prompt_of
from .values import as_text

T = TypeVar("T")

# Of two forms of the same rows, the earlier is read.
_FORMS = {".jsonl": 0, ".ndjson": 0, ".parquet": 1, ".json": 2, ".csv": 3, ".tsv": 3, ".xlsx": 5}
_WRAPPED = 4
_EXCERPT = re.compile(
    r"(?<![a-z])(fail(ed|ures?|s)?|errors|wrong|incorrect|mistakes|partial|latest|backup"
    r"|checkpoint|intermediate|te?mp|copy)(?![a-z])"
)
_SUFFIXES = (*JSON_SUFFIXES, ".parquet", ".csv", ".tsv", ".xlsx", ".eval", *COMPRESSED)
_COMPARED = 400
_SHORTEST_CUT = 50
_TRIED = 256
_TELLING = 20
_ROUNDING = {"score": 0.0051, "latency_s": 0.051}


class _Standing(NamedTuple):
    """A file's rank among copies: it can only repeat a file that sorts before it."""

    is_unscored: bool
    is_excerpt: bool
    form: int


class _Mark(NamedTuple):
    """What two records of one rollout agree in, where both have it."""

    task: str
    prompt: int | None
    reply: str | None
    answer: str | None
    model: str | None
    checkpoint: int | None
    score: float | None
    latency_s: float | None
    is_telling: bool
    """Whether it is so specific that another run would hardly match it by chance."""


def repeats_others(source: Source) -> bool:
    """Whether other files in or below its folder have all of a table's rows. The user is told."""
    if source.named or not any(standing := _standing(source)) or _is_one_rollout(source):
        return False
    facts = (str(source.path), encode(standing), encode(source.scan.options))
    holders, is_whole = source.ask([opened_files(*_SUFFIXES)], _holders_of, *facts)
    if holders:
        named = holders[0] + (f" and {len(holders) - 1:,} more" if holders[1:] else "")
        source.warn(
            f"passed over, as its rollouts are in {named}; name it to read it"
            if is_whole
            else f"repeats the rollouts of {named}, among others; both count, so open only one"
        )
    return is_whole


def _standing(source: Source) -> _Standing:
    read = choice_in(source).read
    is_wrapped = source.suffix == ".json" and not all(it.table.is_whole_json for it in read)
    form = (
        _WRAPPED if is_wrapped else 0 if _is_one_rollout(source) else _FORMS.get(source.suffix, 0)
    )
    if any(it.is_export for it in read):  # it has ids, by which it counts once
        return _Standing(False, False, 0)
    is_unscored = not any(it.has("score", "status") for it in read)
    return _Standing(is_unscored, bool(_EXCERPT.search(source.stem.casefold())), form)


def _is_one_rollout(source: Source) -> bool:
    read = choice_in(source).read
    is_whole = source.suffix == ".json" and all(it.table.is_whole_json for it in read)
    return is_whole and isinstance(source.document, dict)


@question
def _holders_of(scan: Scan, file: str, stands: str, options: str) -> tuple[list[str], bool]:
    """The files that have its rows, and whether they have them all."""
    files = scan.once(("repeats", options), lambda: _Files(scan, options))
    path, standing = Path(file), _Standing(*decode(stands))
    is_plain = not (standing.is_unscored or standing.is_excerpt or standing.form == _WRAPPED)
    below = files.below(path.parent, path.suffix if is_plain else None)
    others = [other for theirs, paths in below.items() if theirs < standing for other in paths]
    if not (others and (marks := files.marks(path))):
        return [], False
    # Two runs can agree in every verdict, so a mere part of another file must show more.
    is_telling = 2 * sum(it.is_telling for it in marks) > len(marks)
    whole, left, parts = _Unmatched(marks), _Unmatched(marks), []
    for other in others:
        theirs = files.marks(other)
        spare = len(theirs) - len(marks)
        if spare == 0 or (spare > 0 and (is_telling or standing.is_excerpt)):
            if whole.take(theirs, spare):
                return [scan.name_of(other)], True
        elif theirs and spare < 0 and left.take(theirs):
            parts.append(scan.name_of(other))
    return parts if is_telling or not left.count else [], not left.count


class _Unmatched:
    """The rows of a file that no other file has yet been seen to have."""

    def __init__(self, marks: list[_Mark]) -> None:
        self._marks = marks
        self._used: set[int] = set()
        self._by_name: defaultdict[str | int | None, list[int]] = defaultdict(list)
        for at, mark in enumerate(marks):
            self._by_name[mark.task].append(at)
            if mark.prompt is not None:
                self._by_name[mark.prompt].append(at)

    @property
    def count(self) -> int:
        return len(self._marks) - len(self._used)

    def take(self, theirs: list[_Mark], spare: int = 0) -> bool:
        """Pair each of theirs with a row. If more than `spare` find none, none is paired."""
        taken = set[int]()
        waiting: dict[str | int | None, deque[int]] = {}
        for mark in theirs:
            for name in (mark.task, mark.prompt):
                if name not in waiting:
                    waiting[name] = deque(self._by_name.get(name, ()))
                if (at := self._pair(mark, waiting[name], taken)) is not None:
                    taken.add(at)
                    break
            else:
                if (spare := spare - 1) < 0:
                    return False
        self._used |= taken
        return True

    def _pair(self, mark: _Mark, waiting: deque[int], taken: set[int]) -> int | None:
        while waiting and (waiting[0] in taken or waiting[0] in self._used):
            waiting.popleft()
        free = (it for it in islice(waiting, _TRIED) if it not in taken and it not in self._used)
        return next((it for it in free if _agree(self._marks[it], mark)), None)


def _agree(one: _Mark, other: _Mark) -> bool:
    shared = [
        (name, mine, theirs)
        for name, mine, theirs in zip(_Mark._fields[2:-1], one[2:-1], other[2:-1], strict=True)
        if mine is not None and theirs is not None
    ]
    if one.score is not None and other.score is None:
        return False
    has_outcome = any(name in ("reply", "answer", "score") for name, _, _ in shared)
    is_blank = (one.reply, one.answer, one.score) == (None, None, None) and other.score is None
    return (has_outcome or is_blank) and all(_is_same(*it) for it in shared)


def _is_same(name: str, mine: Any, theirs: Any) -> bool:
    """Whether two values of a field agree, given that a copy may round numbers and cut texts."""
    if name in _ROUNDING:
        return abs(mine - theirs) <= _ROUNDING[name]
    if name in ("reply", "answer") and min(len(mine), len(theirs)) >= _SHORTEST_CUT:
        return mine.startswith(theirs.rstrip(".… ")) or theirs.startswith(mine.rstrip(".… "))
    return mine == theirs


class _Files:
    """The opened files, each read at most once a pass."""

    def __init__(self, scan: Scan, options: str) -> None:
        self._scan = scan
        self._own = Scan(scan.root, msgspec.convert(decode(options), ReadOptions), scan.files)
        self._standings: dict[Path, _Standing | None] = {}
        self._marks: dict[Path, list[_Mark]] = {}
        self._below: dict[tuple[Path, str | None], dict[_Standing, list[Path]]] = {}

    def below(self, folder: Path, but_suffix: str | None) -> dict[_Standing, list[Path]]:
        if (key := (folder, but_suffix)) not in self._below:
            paths = self._scan.once("by folder", lambda: _by_folder(self._scan)).get(folder, [])
            self._below[key] = found = {}
            for path in paths:
                if path.suffix != but_suffix and (standing := self.standing(path)) is not None:
                    found.setdefault(standing, []).append(path)
        return self._below[key]

    def standing(self, path: Path) -> _Standing | None:
        """A file's rank among copies; None where it has no rollouts."""
        if path not in self._standings:
            self._standings[path] = next(self._quietly(self._stand(path)), None)
        return self._standings[path]

    def marks(self, path: Path) -> list[_Mark]:
        if path not in self._marks:
            self._marks[path] = list(self._quietly(self._mark(path)))
        return self._marks[path]

    def _stand(self, path: Path) -> Iterator[_Standing]:
        source = Source(path, self._own)
        if not formats.is_bookkeeping(source) and (reader := formats.reader_for(source)):
            yield _standing(source) if reader is tables.READER else _Standing(False, False, 0)

    def _mark(self, path: Path) -> Iterator[_Mark]:
        source = Source(path, self._own)
        if reader := formats.reader_for(source):
            yield from (_mark_of(it) for it in reader.read(source) if not it.identity)

    def _quietly(self, found: Iterator[T]) -> Iterator[T]:
        """The items up to the first fault, which is reported when that file is itself read."""
        try:
            yield from found
        except (UnreadableError, OSError, MemoryError, *MISSHAPEN) as error:
            self._scan.is_unsure |= may_pass(error)


def _by_folder(scan: Scan) -> dict[Path, list[Path]]:
    below: defaultdict[Path, list[Path]] = defaultdict(list)
    for path in sorted(scan.files):
        if path.name.lower().endswith(_SUFFIXES):
            for folder in path.parents:
                below[folder].append(path)
    return below


def _mark_of(rollout: Rollout) -> _Mark:
    replies = [it.content for it in rollout.messages if it.role == "assistant"]
    reply, answer = replies[-1] if replies else None, as_text(rollout.answer)
    is_telling = rollout.latency_s is not None or len(reply or answer or "") >= _TELLING
    return _Mark(
        rollout.task,
        hash(prompt) if (prompt := "".join(prompt_of(rollout.messages)).strip()) else None,
        _start_of(reply),
        _start_of(answer),
        rollout.model,
        rollout.checkpoint,
        rollout.score,
        rollout.latency_s,
        is_telling,
    )


def _start_of(text: str | None) -> str | None:
    return " ".join(text[:_COMPARED].split()) if text else None
