"""Taking another column of a table for the score."""

import math
import shlex

from ...db.errors import RollscopeError
from ...db.file_notes import ScoreColumn
from ..render.blocks import TableColumn
from ..render.text import one_line, styled
from ..widgets.prompt import InputRequest
from .page import Page
from .picker import Choice, Picker


async def pick_score(page: Page) -> None:
    choices = page.shell.results.store.file_notes.scores
    taken = {it.taken for it in choices}
    columns = {it.path: it for choice in reversed(choices) for it in choice.columns}
    if not columns:
        return page.say("These files have no other column that could be the score.")
    offered = [
        Choice(it.path, it, [(one_line(", ".join(it.samples)), "quiet")], it.path in taken)
        for it in columns.values()
    ]
    values = [TableColumn("some values")]
    return await Picker("Score", offered, lambda it: _ask_mark(page, it[0]), figures=values).open()


async def _ask_mark(page: Page, column: ScoreColumn) -> None:
    """Take a column for the score, asking for a pass mark unless it holds verdicts."""

    def take(text: str) -> None:
        mark = _number(text.strip())
        if text.strip() and mark is None:
            raise RollscopeError("type a number, or nothing")
        shell = page.shell
        shell.feed.reopen(shell.results.request.scored_by(column.path, mark))
        options = ["--map", f"score={column.path}"]
        options += [] if mark is None else [f"--pass-at={text.strip()}"]
        page.say(styled("To open with this score, add ", (one_line(shlex.join(options)), "key")))

    if {_number(it) for it in column.samples} <= {None, 0, 1}:
        return take("")
    hint = one_line(f"Values such as {', '.join(column.samples)} · may be left empty")
    return await page.question(InputRequest("Passes from", take, hint=(hint, "quiet")))


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None
