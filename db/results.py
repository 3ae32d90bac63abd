"""The way into the library: the user's paths, opened as one `Store` with labels and answers."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .annotations.answers import AnswerFile
from .annotations.labels import LabelFile
from .errors import RollscopeError
from .file_notes import FileNotes, Problem, Rulebook
from .ingest import cache
from .ingest.manifest import Contents, Manifest, load, manifest_stamp
from .ingest.request import Request, read_rules
from .ingest.weights import require_known
from .locations import stored_name
from .remote import listings
from .remote.urls import is_remote
from .store.attach import DamagedError
from .store.recall import Recall
from .store.store import Store
from .workers.crew import Crew

if TYPE_CHECKING:
    from .ingest.intake import Progress

_USUAL_CREW = Crew()
_FEWEST_RECALLED = 50_000
"""The fewest rollouts for which query results are kept on disk. Fewer are as quick to query."""


class Results:
    def __init__(
        self,
        request: Request,
        labels: Path | None = None,
        rules: Path | None = None,
        *,
        answers: Path | None = None,
        strict: bool = False,
        crew: Crew = _USUAL_CREW,
    ) -> None:
        self.request = request
        listings.allow(filter(is_remote, request.paths))
        self.strict = strict
        self.crew = crew
        self.store = Store(crew)
        self.labels = LabelFile(labels)
        self.answers = AnswerFile(answers)
        try:
            self._rules = read_rules(rules) if rules else None
        except OSError as error:
            raise RollscopeError(f"{rules}: {error.strerror}") from None

    @cached_property
    def folder(self) -> Path:
        """Where the segments lie. An import sets its own, and so needs no cache."""
        return cache.folder_for(self.request)

    def reopen(self, request: Request) -> None:
        """Turn to another request. The `Store` shows the former one until it is next reloaded."""
        self.request = request
        self.folder = cache.folder_for(self.request)

    def update(self, on_progress: Callable[["Progress"], None] = lambda _: None) -> None:
        """Read whatever is new in the user's files, and show it.

        Printed output cannot be taken back, so the cache is checked for damage first.
        """
        is_damaged = load(self.folder, Contents).is_damaged(self.folder)
        if is_damaged or not cache.is_current(self.folder, self.request):
            from .ingest.intake import Pace  # loads every reader
            from .ingest.worker import update_cache

            update_cache(self.request, on_progress, Pace(self.crew), verify=is_damaged)
        self.reload(self.store)

    def reload(self, store: Store) -> None:
        """Show what the cache holds now, through one of the `Store`'s cursors."""
        while True:
            stamp = manifest_stamp(self.folder)
            contents = load(self.folder, Contents)
            is_large = sum(it.rows for it in contents.segments) >= _FEWEST_RECALLED
            try:
                store.show(
                    [self.folder / segment.name for segment in contents.segments],
                    [self.folder / database for database in contents.databases],
                    contents.file_notes,
                    may_repeat_ids=contents.may_repeat_ids,
                    light={self.folder / it.name for it in contents.segments if it.copied},
                    recall=Recall(self.folder / "recalled" if is_large else None),
                )
                break
            except DamagedError:
                # An importer may have replaced a segment since we read the manifest.
                if manifest_stamp(self.folder) == stamp:
                    raise
        if contents.may_repeat_ids or contents.databases:
            store.file_notes += FileNotes(
                store.remembered("moved", lambda: _exports_of_moved_files(store))
            )
        if self._rules:
            envs = tuple(env for (env,) in store.rows("SELECT DISTINCT env FROM rollout_data"))
            store.file_notes += FileNotes(rulebooks=[Rulebook(self._rules, envs)])
        self.labels.load_into(store)
        self.answers.load_into(store)

    @property
    def annotation_problems(self) -> list[Problem]:
        return self.labels.problems + self.answers.problems

    def discard_if_damaged(self, error: DamagedError) -> bool:
        """Throw the cache away where the damage lies in it, and not in a file of the user's."""
        return str(self.folder) in str(error) and cache.discard(self.folder)

    def inputs(self) -> list[Path]:
        """The files that the rollouts come from, and those that were skipped as unreadable."""
        sources = load(self.folder, Manifest).sources.items()
        read = [file for file, it in sources if it.rollouts or it.is_database or it.problems]
        return [Path(file) for file in (*self.request.paths, *read)]

    def require_clean(self, manifest: Manifest | None = None) -> None:
        """Refuse unknown --weights and, under --strict, skipped records.

        It checks what the `Store` shows, unless a manifest is given.
        """
        self._require_weighed(manifest)
        file_notes = (manifest or self.store).file_notes
        if self.strict and (skipped := file_notes.skipped):
            first = next(problem for problem in file_notes.problems if problem.skipped)
            raise RollscopeError(f"--strict, and {skipped:,} could not be read; the first: {first}")

    def require_rollouts(self, store: Store) -> None:
        if not store.rows("SELECT 1 FROM rollout_data LIMIT 1"):
            raise self.no_rollouts(self.store.file_notes)
        self._require_weighed()

    def no_rollouts(self, file_notes: FileNotes) -> RollscopeError:
        """The error for finding no rollouts, with the likeliest reason."""
        named = list(map(stored_name, self.request.paths))
        paths = ", ".join(named[:3])
        skipped = [problem for problem in file_notes.problems if problem.skipped]
        reasons = skipped or file_notes.problems or file_notes.unknown
        if not reasons:
            return RollscopeError(f"{paths}: no rollouts found")
        first = max(reasons, key=lambda it: "--map" in it.reason or "--rows" in it.reason)
        place = f"{first.file}:{first.place}" if first.place else first.file
        others = f" (and {len(reasons) - 1:,} more)" if len(reasons) > 1 else ""
        within = f"no rollouts in {paths}; " if first.file not in named else ""
        return RollscopeError(f"{within}{place}: {first.reason}{others}")

    def _require_weighed(self, manifest: Manifest | None = None) -> None:
        if weights := self.request.options.weights:
            sources = (manifest or load(self.folder, Manifest)).sources.values()
            if met := [it.weighing for it in sources if it.rollouts]:
                require_known(weights, met)


def _exports_of_moved_files(store: Store) -> list[Problem]:
    """Warnings about exports that repeat rollouts whose files have moved.

    An id rests on its file's path, so after a move an export no longer counts once.

    It cannot be told from an export of a second, identical run, so the user is asked to choose.
    """
    if store.rows("SELECT count(DISTINCT exported) FROM rollout_data") != [(2,)]:
        return []
    likeness = "hash(label_key, score, parse_filename(source))"
    files = store.rows(
        f"""SELECT file FROM rollout_data WHERE exported GROUP BY file HAVING bool_and(
                {likeness} IN (SELECT {likeness} FROM rollout_data WHERE NOT exported))"""
    )
    reason = "repeats rollouts whose files have moved since; both are counted, so open only one"
    return [Problem(file or "a .duckdb export", reason, skipped=False) for (file,) in sorted(files)]
