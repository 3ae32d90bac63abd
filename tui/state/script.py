"""What there is to read in a transcript or a file, and what has been found in it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from rich.text import Text

from ...db.diagnosis.result import Signal
from ...db.queries.outcomes import line_count
from ...db.rollout import Message
from ...db.transcript import Step, steps_of
from ..render.figures import counted
from ..render.passage_layout import file_laid_out, laid_out
from ..render.passages import Passage, passages
from ..render.steps import folded, is_notable, role_names, signals_by_step, step_at, step_title
from ..render.task_page import plain_text
from ..render.text import inert, styled

MOST_MATCHES = 10_000
_INSIDE_A_WORD = re.compile(r"(?<=\w)\w|(?<=\d)[.,]\d|(?<=\d[.,])\d")

Sought = Sequence[tuple[str, str]]
"""Phrases, each after the part that it must be in, or after an empty name for any part."""


@dataclass(frozen=True, order=True)
class TextMatch:
    step: int
    passage: int
    start: int
    end: int


class Script:
    """A transcript's steps as titles and passages, and the words sought in them.

    A passage is shown as written where laying it out would break up those words.
    """

    def __init__(self, steps: Sequence[Step], signals: Iterable[Signal] = ()) -> None:
        self.steps = steps
        self.is_as_written = False
        self._roles = role_names(steps)
        self._signals = signals_by_step(steps, signals)
        self._patterns: list[tuple[str, re.Pattern[str]]] = []
        self._quote: tuple[int, str, bool] | None = None
        self._rows: dict[tuple[int, int], list[Text]] = {}
        self._forms: dict[int, list[tuple[Passage, list[Passage]]]] = {}
        self._shown: dict[int, list[Passage]] = {}

    def title(self, step: int, *, is_current: bool) -> Text:
        signals = self._signals.get(step, ())
        return step_title(self.steps[step], self._roles[step], signals, is_current=is_current)

    def folded(self, step: int, width: int) -> list[Text]:
        if (step, width) not in self._rows:
            signals = self._signals.get(step, ())
            self._rows[step, width] = folded(self.steps[step], self._roles[step], signals, width)
        return self._rows[step, width]

    def plain_text(self, only: int | None = None) -> str:
        return plain_text(self.steps, only)

    @cached_property
    def may_be_notable(self) -> bool:
        return bool(self._signals) or any(step.exchanges for step in self.steps)

    def next_notable(self, step: int, way: int) -> int | None:
        """The nearest step that way with an edit, an error or a signal."""
        ahead = range(step + way, len(self.steps) if way > 0 else -1, way)
        return next((it for it in ahead if it in self._signals or is_notable(self.steps[it])), None)

    def passages(self, step: int) -> list[Passage]:
        if step not in self._shown:
            self._shown[step] = [
                piece
                for written, pieces in self._forms_of(step)
                for piece in ([written] if self._loses(step, written, pieces) else pieces)
            ]
        return self._shown[step]

    def set_as_written(self, is_as_written: bool) -> None:
        self.is_as_written = is_as_written
        self._forms.clear()
        self._shown.clear()

    def seek(self, phrases: Sought) -> None:
        self._patterns = [(part, re.compile(re.escape(it), re.I)) for part, it in phrases if it]
        self._shown.clear()

    def quote(self, position: int | None, words: str | None) -> None:
        self._quote = None
        if words and self.steps:
            step = step_at(self.steps, position)
            self._quote = (step, words, position not in (None, self.steps[step].position))
        self._shown.clear()

    def matches(self) -> list[TextMatch]:
        found = (
            TextMatch(step, number, *hit.span())
            for step in range(len(self.steps) if self._patterns else 0)
            for number, passage in enumerate(self.passages(step))
            for pattern in self._patterns_for(passage)
            for hit in pattern.finditer(passage.text)
        )
        return sorted(islice(found, MOST_MATCHES))

    def quoted(self) -> TextMatch | None:
        """The last of the quote's plainest occurrences. What was said outranks reasoning."""
        if self._quote is None:
            return None
        step, words, is_result = self._quote
        hits = [
            ((it.part == "result") == is_result, it.part != "reasoning", standing, number, start)
            for number, it in enumerate(self.passages(step))
            for standing, start in _occurrences(words, it.text)
        ]
        if not hits:
            return None
        *_, number, start = max(hits)
        return TextMatch(step, number, start, start + len(words))

    def _forms_of(self, step: int) -> list[tuple[Passage, list[Passage]]]:
        if step not in self._forms:
            self._forms[step] = [
                (it, [it] if self.is_as_written else self._laid_out(it))
                for it in self._written(step)
            ]
        return self._forms[step]

    def _written(self, step: int) -> list[Passage]:
        return passages(self.steps[step])

    def _laid_out(self, passage: Passage) -> list[Passage]:
        return laid_out(passage)

    def _patterns_for(self, passage: Passage) -> Iterator[re.Pattern[str]]:
        return (pattern for part, pattern in self._patterns if part in ("", passage.part))

    def _loses(self, step: int, written: Passage, pieces: list[Passage]) -> bool:
        if len(pieces) == 1 and pieces[0].text == written.text:
            return False
        patterns = list(self._patterns_for(written))
        if self._quote and self._quote[0] == step:
            patterns.append(re.compile(re.escape(self._quote[1])))
        return any(
            pattern.search(written.text) and not any(pattern.search(it.text) for it in pieces)
            for pattern in patterns
        )


def _occurrences(words: str, text: str) -> Iterator[tuple[int, int]]:
    """How plainly each stands out, and where: `7` in a box, by itself, or as part of `1.75`."""
    for hit in islice(re.finditer(re.escape(words), text), MOST_MATCHES):
        start, end = hit.span()
        is_part = _INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, end)
        yield 0 if is_part else 1 + text.endswith(("boxed{", "answer>"), 0, start), start


class FileScript(Script):
    """A file, read as a transcript of one step."""

    def __init__(self, text: str, name: str, left_out: int = 0) -> None:
        super().__init__(steps_of([Message("tool", text)]))
        self._text, self._name, self._left_out = text, name, left_out

    def title(self, step: int, *, is_current: bool) -> Text:
        if self._left_out:
            return styled(
                (f" Too long: {self._left_out:,} bytes of its middle are left out", "bad")
            )
        return styled((f" {counted(line_count(self._text), 'line')}", "quiet"))

    def plain_text(self, only: int | None = None) -> str:
        return inert(self._text)

    def _written(self, step: int) -> list[Passage]:
        return [Passage(self._text, "result", indent=1)]

    def _laid_out(self, passage: Passage) -> list[Passage]:
        return file_laid_out(passage, self._name)
