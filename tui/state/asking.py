"""The explorer's judge, and what is being asked of it."""

from collections.abc import Callable
from dataclasses import dataclass

from ...db.asking.judge import AskingProgress, Judge
from ...db.chat.endpoint import Endpoint


@dataclass
class Asking:
    given: Callable[[], Judge] = lambda: Judge(Endpoint("", ""))
    """The judge of the command line. A fault in it is told only once there is a question."""
    typed: Judge | None = None
    progress: AskingProgress | None = None
    """How far the asking has got. None while nothing is being asked."""

    @property
    def judge(self) -> Judge:
        return self.typed or self.given()
