"""The findings at the top of the first screen."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

from rich.text import Text

from ...db.errors import RollscopeError
from ...db.queries.selection import Selection
from ...db.store.store import Store
from ..findings import sentences_of
from ..keys import FINDING_KEYS
from ..render.blocks import wrapped
from ..render.findings import LOOKING, NO_FINDING, NOT_FOUND, Sentence, title_style
from ..render.text import fitted, spread, styled
from ..shell import Shell
from .canvas import Canvas

_UNTIL_READ = "The findings will follow when the files have been read."
_SEE_ALL = styled(("0", "key"), (" See all ", "quiet"))
_PAUSE_S = 0.2
"""The wait before a look, so that the figures below are drawn first."""
_PAUSE_WHILE_FOLLOWING_S = 3


def finder_for(shell: Shell) -> Callable[[Store], list[Sentence]]:
    """The query for the findings under the current filter."""
    return partial(
        sentences_of, selection=shell.selection, scale=shell.scale, notes=shell.file_notes
    )


class FindingsStrip(Canvas):
    """The findings in a few lines, whose room is kept so that nothing moves when they come."""

    def __init__(self) -> None:
        super().__init__()
        self.sentences: list[Sentence] | None = None
        self._selection: Selection | None = None
        self._waiting = ""
        self._is_looking = self._is_behind = False

    @property
    def is_current(self) -> bool:
        return self.sentences is not None and not self._is_looking

    def load(self) -> None:
        """Look for findings. Another filter stops a look under way; new rollouts do not."""
        shell, feed = self.shell, self.shell.feed
        is_same, self._selection = shell.selection == self._selection, shell.selection
        if not is_same or (feed.is_reading and not feed.is_following):
            self.workers.cancel_group(self, "findings")
            self.sentences, self._is_looking = None, False
        self._waiting = _UNTIL_READ if feed.is_reading else LOOKING
        self.redraw()
        self._is_behind = self._is_looking
        if self._is_looking or feed.is_reading:
            return
        self._is_looking = True
        is_routine = self.sentences is not None and feed.is_following
        shell.queries.run(
            self, "findings", finder_for(shell), self._took, failed=self._failed,
            holds_keys=False, after_s=_PAUSE_WHILE_FOLLOWING_S if is_routine else _PAUSE_S,
        )  # fmt: skip

    def _took(self, sentences: list[Sentence]) -> None:
        self.sentences, self._is_looking = sentences, False
        self.redraw()
        if self._is_behind:
            self.load()

    def _failed(self, error: RollscopeError) -> None:
        self.sentences, self._waiting, self._is_looking = None, NOT_FOUND, False
        self.redraw()
        self.shell.complain(error)

    def draw(self, width: int, height: int) -> list[Text]:
        if not self.sentences:
            return [styled(" ", (self._waiting if self.sentences is None else NO_FINDING, "quiet"))]
        shown = self.sentences[:height]
        title_width = max(len(it.title) for it in shown)
        lines: list[Text] = []
        for left, it in zip(range(len(shown), 0, -1), shown, strict=True):
            title = (it.title.ljust(title_width), title_style(it))
            lead = styled(" ", (FINDING_KEYS[it.kind], "key"), " ", title, "  ")
            more = _SEE_ALL if self.sentences[height:] and left == 1 else None
            room = width - lead.cell_len - (more.cell_len + 1 if more else 0)
            for at, line in enumerate(_within(it, room, height - len(lines) - left + 1)):
                line = styled(" " * lead.cell_len if at else lead, line)
                lines.append(spread(line, more, width) if more else line)
        return lines


def _within(sentence: Sentence, width: int, height: int) -> list[Text]:
    """Lines with as many of a sentence's clauses as fit, or else the start of the first."""
    for text in reversed([*accumulate(sentence.clauses)]):
        if len(lines := wrapped(styled(text), width)) <= height:
            return lines
    lines = wrapped(styled(sentence.clauses[0]), width)
    rest = styled(" ".join(it.plain.strip() for it in lines[height - 1 :]))
    return [*lines[: height - 1], fitted(rest, width)]
