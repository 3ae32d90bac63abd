"""What reading a file tells us besides its rollouts."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

SCORE_SAMPLES = 5
UNLISTED = "unlisted"
"""The kind of problem that only counts a file's further bad records."""
_LARGEST_SUMMED = 1e200


class Problem(Struct, frozen=True):
    """Something in a file that the user should hear of, on this open and every later one."""

    file: str
    reason: str
    place: str = ""
    skipped: bool = True
    """Whether a record or file was left out for it. If not, it is only a warning."""
    count: int = 1
    """How many records it stands for, where a file has too many bad ones to list."""
    is_unfinished: bool = False
    """Whether it is a last line that the file's writer may yet finish."""
    kind: str = ""
    """Its kind, where it is the first of several in the file and stands for them all."""
    is_grave: bool = False
    """Whether a warning says that rollouts are missing, or that the score is not the run's own."""

    def __str__(self) -> str:
        where = f"{self.file}:{self.place}" if self.place else self.file
        is_first = self.kind not in ("", UNLISTED) and self.count > 1
        more = f" (and {self.count - 1:,} more like it)" if is_first else ""
        return f"{where}: {'skipped: ' if self.skipped else ''}{self.reason}{more}"


class Headline(Struct, frozen=True, kw_only=True):
    """A figure that the harness stored, for the rollouts with this run, env, model and mode.

    An env, model or mode of None covers them all.
    """

    run: str
    env: str | None = None
    model: str | None = None
    mode: str | None = None
    name: str
    """The harness's name for it: accuracy, avg_reward."""
    value: float
    measure: Literal["mean_score", "pass_rate"] = "mean_score"
    """Which of our figures it corresponds to."""
    method: str | None = None
    """How the harness works it out, where that is not how we do: "epochs reduced by max"."""


class Rulebook(Struct, frozen=True):
    text: str
    envs: tuple[str | None, ...]


class ScoreColumn(Struct, omit_defaults=True):
    """A column of a table that could be its score."""

    path: str
    """The column's path, as `--map score=PATH` takes it."""
    samples: list[str] = []
    """A few of its distinct values, as the file has them."""
    is_rival: bool = False
    """Whether its name makes it a likely score too."""
    count: int = 0
    total: float = 0.0
    highest: float = 0.0
    """The highest of its values that decide a pass."""

    @property
    def mean(self) -> float | None:
        """The mean of its values. It is known only for the score, and for the rivals of a guess."""
        return self.total / self.count if self.count else None

    def add(self, value: float | None, *, decides: bool = False) -> None:
        if value is not None and abs(value) < _LARGEST_SUMMED:
            self.count += 1
            self.total += value
            if decides and value > self.highest:
                self.highest = value

    def include(self, other: "ScoreColumn") -> None:
        self.count += other.count
        self.total += other.total
        self.highest = max(self.highest, other.highest)
        self.is_rival |= other.is_rival
        self.samples = list(dict.fromkeys(self.samples + other.samples))[:SCORE_SAMPLES]


class ScoreChoice(Struct, omit_defaults=True):
    """Which column gave the score in the tables of some files, and which others could."""

    files: list[str]
    taken: str | None
    """The path of the column that gave the score. None where the tables are unscored."""
    columns: list[ScoreColumn]
    """The one that was taken, and then the others, the likeliest first."""
    is_guess: bool = False
    is_graded: bool = False
    """Whether scores above 1 would be marks on a scale for which no pass mark was given."""


class FileNotes(Struct):
    """What reading a set of files told us besides their rollouts."""

    problems: list[Problem] = []
    headlines: list[Headline] = []
    rulebooks: list[Rulebook] = []
    unknown: list[Problem] = []
    """Files in a folder that no reader took, each with the reason."""
    scores: list[ScoreChoice] = []
    """How each table's score was chosen. A guess is among the problems too."""

    def __add__(self, other: "FileNotes") -> "FileNotes":
        return FileNotes(
            list(dict.fromkeys(self.problems + other.problems)),
            list(dict.fromkeys(self.headlines + other.headlines)),
            list(dict.fromkeys(self.rulebooks + other.rulebooks)),
            self.unknown + other.unknown,
            self.scores + other.scores,
        )

    @property
    def skipped(self) -> int:
        return sum(problem.count for problem in self.problems if problem.skipped)

    @property
    def guessed_scores(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(it.taken for it in self.scores if it.is_guess and it.taken))

    def without_unfinished(self) -> "FileNotes":
        return replace(self, problems=[it for it in self.problems if not it.is_unfinished])

    def rulebook_for(self, env: str | None) -> str | None:
        """The environment's rulebook: the latest, if there are several."""
        return next((book.text for book in reversed(self.rulebooks) if env in book.envs), None)
