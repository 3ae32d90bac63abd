"""Reading one source, or a part of one, into rows."""

import os
from collections.abc import Callable, Generator, Iterator
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from ..engine import connect, is_out_of_memory
from ..errors import UnreadableError
from ..file_notes import Problem
from ..jsontext import without_surrogates
from ..locations import STORE_FILE, download
from ..readers import formats
from ..readers.copies import repeats_others
from ..readers.source import MISSHAPEN, Bookmark, Source, explain
from ..readers.tables import reader as tables
from ..remote.transfer import read_range
from ..remote.urls import is_remote
from ..rollout import Rollout
from ..store.attach import About, DamagedError, attach, check_values, checked, is_duckdb, is_ours
from ..store.schema import FORMAT, StoredRow
from ..store.store import Store
from ..store.texts import whole_rollouts
from .counts import Counts
from .request import RULES_FILE, read_rules
from .score_choices import merged
from .settle import Draft, Settler, Stage
from .sources import SourceState, summed_up
from .upgrade import copy_as_current

_SAMPLES, _REMOTE_SAMPLES = 64, 2
_SAMPLE_BYTES = 4096
_HANDFUL, _HANDFUL_CHARACTERS = 12, 100_000
_FETCHED = "fetched.duckdb"

Adopt = Callable[[Path, int], Path]
"""Takes a database and its format, and returns a copy in the cache in today's format."""


def checksum_before(path: Path | str, bookmark: Bookmark) -> str:
    """A digest of which file it is, its start, its end at the bookmark, and samples between."""
    digest = blake2b(digest_size=12)
    end = bookmark.offset
    stride = max(_SAMPLE_BYTES, end // (_REMOTE_SAMPLES if is_remote(path) else _SAMPLES) + 1)
    starts = (*range(0, end, stride), max(0, end - _SAMPLE_BYTES))
    samples = [(start, min(start + _SAMPLE_BYTES, end)) for start in starts]
    try:
        if is_remote(path):
            digest.update(b"".join(read_range(str(path), *it) for it in samples))
            return digest.hexdigest()
        with Path(path).open("rb", buffering=0) as stream:
            digest.update(str(os.fstat(stream.fileno()).st_ino).encode())
            digest.update(b"".join(os.pread(stream.fileno(), b - a, a) for a, b in samples))
    except OSError:
        return ""
    return digest.hexdigest()


class Reading:
    """The reading of one source or range. Without `adopt`, a database is read like any file."""

    def __init__(self, source: Source, counts: Counts, adopt: Adopt | None = None) -> None:
        self.source = source
        self.state = SourceState()
        """What this part alone has given."""
        self._adopt = adopt
        self._settler = Settler(source, counts, self.state.weighing)
        self.state.numbering = self._settler.numbering

    def rows(self) -> Iterator[StoredRow]:
        return (draft.row for draft in self._each(self._settler.stages))

    def places(self) -> Iterator[object]:
        """Only name and number the rollouts, which takes a third as long."""
        return self._each([self._settler.place])

    def _each(self, stages: list[Stage]) -> Iterator[Draft]:
        source, state = self.source, self.state
        try:
            for draft in chain.from_iterable(self._settled(it, stages) for it in self._handfuls()):
                rollout = draft.rollout
                state.rollouts += 1
                if rollout.env not in state.envs:
                    state.envs.append(rollout.env)
                if rollout.rules and (rollout.env, rollout.rules) not in state.rules:
                    state.rules.append((rollout.env, rollout.rules))
                if rollout.identity or rollout.trial_id:
                    state.keeps_ids = True
                    state.has_exports |= rollout.identity is not None
                yield draft
        except DamagedError as error:
            source.skip(
                "", str(error).removeprefix(f"{source.path}: ").rpartition(f"{_FETCHED}: ")[2]
            )
        except (UnreadableError, OSError, duckdb.Error, MemoryError, *MISSHAPEN) as error:
            state.try_again = is_out_of_memory(error) or isinstance(error, OSError)
            reason = "too large for the memory" if is_out_of_memory(error) else explain(error)
            has_begun = state.rollouts or source.start.offset
            source.skip("", f"the rest of the file: {reason}" if has_begun else reason)

    def _handfuls(self) -> Iterator[list[Draft]]:
        """Yield a few rollouts at a time.

        Running each stage over several keeps its code in the processor's cache, which saves about a
        seventh of the time.
        """
        handful, characters = list[Draft](), 0
        try:
            for rollout in self._rollouts():
                handful.append(Draft(rollout, len(self.source.problems)))
                characters += sum([len(it.content) for it in rollout.messages])
                if len(handful) == _HANDFUL or characters > _HANDFUL_CHARACTERS:
                    yield handful
                    handful, characters = [], 0
        except Exception:
            yield handful  # what was read before the fault is kept
            raise
        yield handful

    def _settled(self, drafts: list[Draft], stages: list[Stage]) -> list[Draft]:
        """The drafts that pass every stage. The others are reported in the order of the file."""
        reasons: dict[Draft, str] = {}
        for stage in stages:
            for draft in drafts:
                try:
                    if draft not in reasons:
                        stage(draft)
                except (UnreadableError, *MISSHAPEN) as error:
                    reasons[draft] = explain(error)
        for draft in filter(reasons.__contains__, reversed(drafts)):
            skipped = Problem(self.source.file, reasons[draft], draft.rollout.place)
            self.source.problems.insert(draft.problems, skipped)
        return [draft for draft in drafts if draft not in reasons]

    def note_progress(self) -> None:
        """Bring the state up to the last row yielded."""
        source, state = self.source, self.state
        state.companions |= source.companions
        state.problems = summed_up(state.problems + source.problems)
        source.problems = []
        state.scores = merged(source.scores) if state.rollouts else []

    def note_end(self) -> None:
        """Complete the state, with the bookmark.

        Only here is it safe to resume, as one line may hold several rollouts.
        """
        self.note_progress()
        source, state = self.source, self.state
        if not source.scan.options.weights:  # the harness's figures are of its own scores
            state.headlines = source.headlines or state.headlines
        state.unfinished_line = source.unfinished_line
        state.bookmark = source.bookmark
        if state.bookmark and source.end is None:
            state.checksum = checksum_before(source.path, state.bookmark)

    def _rollouts(self) -> Iterator[Rollout]:
        source = self.source
        if source.path.name == RULES_FILE:
            self.state.rulebook = read_rules(source.path)
            return
        if source.path.name == STORE_FILE:  # it may well hold the very files beside it
            source.warn_once("passed over a store; name it to open it")
            return
        if formats.is_bookkeeping(source):
            return
        if is_duckdb(source.head) and (yield from self._stored_rollouts()):
            return
        if source.suffix == ".duckdb" and not is_duckdb(source.head):
            raise UnreadableError("not a DuckDB database, or a damaged one")
        elif reader := formats.reader_for(source):
            if reader is not tables.READER or not repeats_others(source):
                yield from reader.read(source)
        elif source.named:
            raise UnreadableError(formats.why_unknown(source))
        else:
            self.state.unknown = without_surrogates(formats.why_unknown(source))

    def _stored_rollouts(self) -> Generator[Rollout, None, bool]:
        """Adopt a database, or yield its rollouts. Returns whether it is one of ours."""
        source, state, options = self.source, self.state, self.source.scan.options
        with TemporaryDirectory(prefix="rollscope-") as folder:
            path = Path(folder, _FETCHED) if is_remote(source.path) else source.path
            if path != source.path:
                download(source.path, path)
            if (about := _about_database(path)) is None:
                return False
            if (
                self._adopt
                and options.pass_at is None
                and not (options.overrides or options.weights)
            ):
                is_usable = about.format == FORMAT and path == source.path
                state.upgraded = None if is_usable else self._adopt(path, about.format).name
                state.is_database = True
                return True
            if about.format != FORMAT:
                copy_as_current(path, about.format, path := Path(folder, "current.duckdb"))
            # Statuses and causes rest on the options, so each rollout is settled afresh.
            with Store() as store:
                store.show([], [path])
                source.problems += [
                    problem
                    for problem in store.file_notes.problems
                    if not (options.weights and "--weights" in problem.reason)
                ]
                source.headlines += store.file_notes.headlines
                books = store.file_notes.rulebooks
                state.rules += [(env, book.text) for book in books for env in book.envs]
                yield from whole_rollouts(store)
        return True


def _about_database(path: Path) -> About | None:
    """What a database records beside its rollouts. None for one that is not ours."""
    with connect() as connection:
        attach(connection, path, "found")
        if not is_ours(connection, "found"):
            return None
        about = checked(connection, path, "found")
        check_values(connection, path, "found")
    return about
