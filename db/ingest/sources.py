"""What is known of one source: how far it has been read, and what was found in it."""

from operator import or_

from msgspec import Struct, field
from msgspec.structs import astuple, replace

from ..file_notes import UNLISTED, FileNotes, Headline, Problem, ScoreChoice
from ..locations import Stamp
from ..readers.source import Bookmark
from .score_choices import merged
from .weights import Weighing

_LISTED_PROBLEMS = 1000


class Numbering(Struct, omit_defaults=True, gc=False):
    """How the repeats of a source got their numbers."""

    is_stated: bool = False
    is_counted: bool = False
    is_renamed: bool = False
    """Whether the first release counted any under other names."""

    def __or__(self, other: "Numbering") -> "Numbering":
        return Numbering(*map(or_, astuple(self), astuple(other)))

    @property
    def can_resume(self) -> bool:
        """Whether the stored rows will show how far each task's repeats have been counted."""
        return not (self.is_counted and (self.is_stated or self.is_renamed))


class SourceState(Struct, omit_defaults=True, gc=False):
    stamp: Stamp = None
    """The file as it was when reading began; None until it has been read to its end."""
    bookmark: Bookmark | None = None
    checksum: str = ""
    """A digest of what lies before the bookmark, to tell a grown file from a rewritten one."""
    numbering: Numbering = field(default_factory=Numbering)
    companions: dict[str, Stamp] = {}
    rollouts: int = 0
    envs: list[str | None] = []
    rules: list[tuple[str | None, str]] = []
    rulebook: str | None = None
    """The text of a rules file, which covers the results in and below its folder."""
    problems: list[Problem] = []
    unfinished_line: Problem | None = None
    unknown: str | None = None
    """Why no reader took it."""
    headlines: list[Headline] = []
    scores: list[ScoreChoice] = []
    weighing: Weighing = field(default_factory=Weighing)
    is_database: bool = False
    """Whether it is a rollscope database, which is attached where it lies."""
    upgraded: str | None = None
    """For one of an older format, the name of its copy in the cache, which is attached instead."""
    try_again: bool = False
    """Whether the machine was at fault, not the file: it ran out of memory, or a read failed."""
    has_changed_companions: bool = False
    keeps_ids: bool = False
    """Whether it has a rollout whose id another file could hold too."""
    has_exports: bool = False
    file_notes: FileNotes | None = None
    """The notes in its index, if the source is a store folder."""

    def followed_by(self, later: "SourceState") -> "SourceState":
        """The state after one more part of the file."""
        numbering = self.numbering | later.numbering
        return replace(
            later,
            bookmark=later.bookmark if numbering.can_resume else None,
            numbering=numbering,
            companions=self.companions | later.companions,
            rollouts=self.rollouts + later.rollouts,
            envs=[*dict.fromkeys(self.envs + later.envs)],
            rules=[*dict.fromkeys(self.rules + later.rules)],
            problems=summed_up(self.problems + later.problems),
            headlines=later.headlines or self.headlines,
            scores=merged(self.scores + later.scores),
            weighing=self.weighing + later.weighing,
            try_again=self.try_again or later.try_again,
            keeps_ids=self.keeps_ids or later.keeps_ids,
            has_exports=self.has_exports or later.has_exports,
        )


def summed_up(problems: list[Problem]) -> list[Problem]:
    """A file's first problems, then a count of the rest, and last one of each kind."""
    plain = [*dict.fromkeys(it for it in problems if not it.kind)]
    listed, rest = plain[:_LISTED_PROBLEMS], plain[_LISTED_PROBLEMS:]
    kinds: dict[str, Problem] = {}
    for it in (it for it in problems if it.kind):
        first = kinds.get(it.kind)
        kinds[it.kind] = replace(first, count=first.count + it.count) if first else it
    unlisted = [*filter(None, [kinds.pop(UNLISTED, None)]), *rest]
    if count := sum(it.count for it in unlisted if it.skipped):
        listed.append(
            Problem(unlisted[0].file, f"{count:,} more bad records", count=count, kind=UNLISTED)
        )
    return [*listed, *kinds.values()]
