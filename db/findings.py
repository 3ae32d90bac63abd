"""What reading a file tells us besides its rollouts."""

from typing import Literal

from msgspec import Struct


class Problem(Struct, frozen=True):
    """Something in a file that the user should hear of, on this open and every later one."""

    file: str
    reason: str
    place: str = ""
    skipped: bool = True
    """Whether a record or file was left out for it. If not, it is only a warning."""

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
