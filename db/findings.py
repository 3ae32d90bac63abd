"""What reading a file tells us besides its rollouts."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace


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

    def __str__(self) -> str:
        where = f"{self.file}:{self.place}" if self.place else self.file
        return f"{where}: {'skipped: ' if self.skipped else ''}{self.reason}"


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


class Findings(Struct):
    """All of the above, for a set of files."""

    problems: list[Problem] = []
    headlines: list[Headline] = []
    rulebooks: list[Rulebook] = []
    unknown: list[Problem] = []
    """Files in a folder that no reader took, each with the reason."""

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            list(dict.fromkeys(self.problems + other.problems)),
            list(dict.fromkeys(self.headlines + other.headlines)),
            list(dict.fromkeys(self.rulebooks + other.rulebooks)),
            self.unknown + other.unknown,
        )

    @property
    def skipped(self) -> int:
        return sum(problem.count for problem in self.problems if problem.skipped)

    def without_unfinished(self) -> "Findings":
        return replace(self, problems=[it for it in self.problems if not it.is_unfinished])

    def rulebook_for(self, env: str | None) -> str | None:
        """The environment's rulebook: the latest, if there are several."""
        return next((book.text for book in reversed(self.rulebooks) if env in book.envs), None)
