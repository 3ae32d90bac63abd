"""A transcript being read: the current step, what is unfolded, the scroll, and what was found.

Only the lines in view are ever wrapped, so the place is kept as a step, a chunk of it and a line
of that, not as a line of the whole.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from rich.text import Text

from ..render.passage_lines import passage_lines, stretches
from ..render.steps import step_at
from ..render.text import styled
from .script import Script, Sought, TextMatch

Anchor = tuple[int, int, int]
Pin = Literal["step", "end", "line"]
"""What stays in view when the pane changes size."""

_KEPT_CHUNKS = 500


@dataclass(frozen=True)
class _Chunk:
    passage: int
    start: int
    end: int


class TranscriptView:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.steps = script.steps
        self.current = 0
        self.unfolds_all = False
        self.shows_reasoning = True
        self.marked: int | None = None
        self.matches: list[TextMatch] = []
        self.match = 0
        self._quoted: TextMatch | None = None
        self._width, self._height = 80, 24
        self._top: Anchor = (0, 0, 0)
        self._pin: Pin = "step"
        self._chunks: dict[int, list[_Chunk]] = {}
        self._lines: dict[tuple[int, int], list[Text]] = {}

    def view(self, width: int, height: int) -> list[Text]:
        if (width, height) != (self._width, self._height):
            self._width, self._height = width, height
            self._forget()
        if not self.steps:
            return []
        self._place()
        return [self._line_at(it) for it in islice(self._walk(self._top, 1), height)]

    @property
    def has_more(self) -> bool:
        """Whether there is text below the view."""
        return bool(self.steps) and self._count_from(self._top) > self._height

    def go_to(self, step: int) -> None:
        self.current, self._pin = max(0, min(step, len(self.steps) - 1)), "step"
        self._forget()

    def go_to_message(self, position: int | None, quote: str | None = None) -> None:
        """Go to the step that holds a message, or to the last if none is named.

        Until something else is found, the quote is pointed out.
        """
        self.script.quote(position, quote)
        self._look_again()
        self.go_to(step_at(self.steps, position))

    def set_as_written(self, is_as_written: bool) -> None:
        if is_as_written != self.script.is_as_written:
            self.script.set_as_written(is_as_written)
            self._look_again()
            here = [at for at, it in enumerate(self.matches) if it.step >= self.current]
            self.match = self.match if self.match in here else next(iter(here), 0)

    def set_folding(self, *, unfolds_all: bool, shows_reasoning: bool) -> None:
        self.unfolds_all, self.shows_reasoning = unfolds_all, shows_reasoning
        self._chunks.clear()
        self.go_to(self.current)

    def scroll(self, by: int) -> None:
        """Scroll by lines or, where there is no further to scroll, go to the adjoining step."""
        if not self.steps:
            return
        self._place()
        before, self._pin = self._top, "line"
        self._top = self._filling(self._moved(before, by))
        if self._top == before:
            if 0 <= self.current + (1 if by > 0 else -1) < len(self.steps):
                self.go_to(self.current + (1 if by > 0 else -1))
        elif self.unfolds_all:
            last = self._moved(self._top, self._height - 1)
            self.current = max(self._top[0], min(self.current, last[0]))
            self._forget()

    def go_to_start(self) -> None:
        self.go_to(0)
        self._top, self._pin = (0, 0, 0), "line"

    def go_to_end(self) -> None:
        self.go_to(len(self.steps))
        self._pin = "end"

    def find(self, phrases: Sought) -> None:
        """Look for phrases, and go to the first."""
        self.script.seek(phrases)
        self._look_again()
        self.match = 0
        self.go_to_match(0)

    def go_to_match(self, by: int) -> None:
        if self.matches:
            self.match = (self.match + by) % len(self.matches)
            match = self.matches[self.match]
            if self.script.passages(match.step)[match.passage].part == "reasoning":
                self.set_folding(unfolds_all=self.unfolds_all, shows_reasoning=True)
            self.go_to(match.step)

    def _look_again(self) -> None:
        """Find the matches and the quote again, as the passages may have changed."""
        self.matches, self._quoted = self.script.matches(), self.script.quoted()
        self._chunks.clear()
        self.go_to(self.current)

    def _place(self) -> None:
        if self._pin == "step":
            self._place_at_step()
            return
        step, chunk, line = self._top
        if self._pin == "end":
            step, chunk, line = self.current, self._chunk_count(self.current) - 1, sys.maxsize
        self._top = self._filling((step, chunk, min(line, len(self._lines_of(step, chunk)) - 1)))

    def _place_at_step(self) -> None:
        """Show as much of the current step as fits, and what leads up to it in the room left."""
        start = (self.current, 0, 0)
        lines = islice(self._walk(start, 1), self._height)
        spare = self._height - sum(step == self.current for step, _, _ in lines)
        lead = 0 if self.unfolds_all else max(spare - 2, min(spare, 2), self._height // 8)
        self._top = self._filling(self._moved(start, -lead))
        if (found := self._current_match()) and found > self._moved(self._top, self._height - 2):
            self._top = self._filling(self._moved(found, -(self._height // 3)))

    @property
    def _pointed_out(self) -> TextMatch | None:
        return self.matches[self.match] if self.matches else self._quoted

    def _current_match(self) -> Anchor | None:
        match = self._pointed_out
        if match is None or match.step != self.current:
            return None
        for number, chunk in enumerate(self._chunks_of(match.step), 1):
            if chunk.passage == match.passage and match.start < chunk.end:
                for at, line in enumerate(self._lines_of(match.step, number)):
                    if any(span.style == "match.current" for span in line.spans):
                        return match.step, number, at
        return None

    def _filling(self, top: Anchor) -> Anchor:
        """The top line, moved up as far as it takes to leave no empty lines at the foot."""
        return self._moved(top, min(0, self._count_from(top) - self._height))

    def _count_from(self, top: Anchor) -> int:
        return sum(1 for _ in islice(self._walk(top, 1), self._height + 1))

    def _moved(self, anchor: Anchor, by: int) -> Anchor:
        *_, last = islice(self._walk(anchor, 1 if by > 0 else -1), abs(by) + 1)
        return last

    def _walk(self, anchor: Anchor, way: int) -> Iterator[Anchor]:
        step, chunk, line = anchor
        while True:
            yield step, chunk, line
            line += way
            if not 0 <= line < len(self._lines_of(step, chunk)):
                chunk += way
                if not 0 <= chunk < self._chunk_count(step):
                    step += way
                    if not 0 <= step < len(self.steps):
                        return
                    chunk = 0 if way > 0 else self._chunk_count(step) - 1
                line = 0 if way > 0 else len(self._lines_of(step, chunk)) - 1

    def _line_at(self, anchor: Anchor) -> Text:
        line = self._lines_of(*anchor[:2])[anchor[2]]
        if anchor == (self.marked, 0, 0):
            return styled(line[:4], ("≠", "bad"), line[5:])
        return line

    def _is_unfolded(self, step: int) -> bool:
        return self.unfolds_all or step == self.current

    def _chunk_count(self, step: int) -> int:
        """How many chunks a step has. The first is its title, or the whole of a folded step."""
        return 1 + len(self._chunks_of(step)) if self._is_unfolded(step) else 1

    def _chunks_of(self, step: int) -> list[_Chunk]:
        if step not in self._chunks:
            self._chunks[step] = [
                _Chunk(number, *span)
                for number, passage in enumerate(self.script.passages(step))
                if (passage.text or passage.title)
                and (self.shows_reasoning or passage.part != "reasoning")
                for span in stretches(passage.text)
            ]
        return self._chunks[step]

    def _lines_of(self, step: int, chunk: int) -> list[Text]:
        if (step, chunk) not in self._lines:
            if len(self._lines) > _KEPT_CHUNKS:
                self._forget()
            if chunk:
                lines = self._wrapped(step, self._chunks_of(step)[chunk - 1])
            elif self._is_unfolded(step):
                lines = [self.script.title(step, is_current=step == self.current)]
            else:
                lines = self.script.folded(step, self._width)
            self._lines[step, chunk] = lines
        return self._lines[step, chunk]

    def _wrapped(self, step: int, chunk: _Chunk) -> list[Text]:
        marks = (
            (it.start, it.end, "match.current" if it is self._pointed_out else "match")
            for it in self.matches or filter(None, [self._quoted])
            if (it.step, it.passage) == (step, chunk.passage)
            and it.end > chunk.start
            and it.start < chunk.end
        )
        passage = self.script.passages(step)[chunk.passage]
        return passage_lines(passage, chunk.start, chunk.end, marks, self._width)

    def _forget(self) -> None:
        self._lines.clear()
