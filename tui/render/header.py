"""The two lines at the top of the main screen."""

import math
from collections.abc import Sequence

from rich.text import Text

from ...db.asking.judge import AskingProgress
from ...db.filters.syntax import Filter
from ...db.ingest.background import News
from ...db.queries.answers import Coverage
from ...db.queries.catalog import Totals
from .figures import counted, percent
from .polls import caveat
from .text import Piece, joined, one_line, styled

_BAR_WIDTH = 10


def tab_bar(names: Sequence[str], current: str) -> Text:
    def tab(number: int, name: str) -> Text:
        if name == current:
            return styled((f"▸{number} {name}", "key"))
        return styled((f" {number} {name}", "quiet"))

    return styled(joined([tab(*it) for it in enumerate(names, 1)], " "), " ")


def counts_line(
    whole: Totals, matching: int | None, filter: Filter, remark: str, advice: str
) -> Text:
    """The header's line of counts. `matching` is None while the filter is still being run."""
    if filter:
        left = "…" if matching is None else f"{matching:,}"
        parts: list[Piece] = [
            f"{left} of {counted(whole.rollouts, 'rollout')}",
            (one_line(str(filter)), "key"),
            (advice, "accent"),
        ]
    else:
        parts = [counted(whole.rollouts, "rollout"), (advice, "accent")]
        parts += [counted(whole.models, "model"), counted(whole.tasks, "task")]
    return styled(" ", joined([*parts, (remark, "quiet")]))


def reading_state(news: News, new: int, skipped: int, warnings: int, *, is_following: bool) -> Text:
    parts: list[Piece] = []
    if news.waiting:
        parts.append(("waiting for another import", "accent"))
    elif news.fraction is not None:
        done = round(news.fraction * _BAR_WIDTH)
        bar = styled(("━" * done, "accent"), ("─" * (_BAR_WIDTH - done), "rule"))
        parts.append(
            styled("reading ", bar, f" {percent(math.floor(news.fraction * 100) / 100, 0)}")
        )
    elif is_following:
        parts.append(("following", "accent"))
    if new:
        parts.append((f"+{new:,} new", "accent"))
    if news.error:
        parts.append(("! host unreachable" if news.tries_again else "! import stopped", "bad"))
    elif skipped or warnings:
        parts.append(
            (f"! {skipped:,} skipped" if skipped else f"! {counted(warnings, 'warning')}", "bad")
        )
    return joined(parts)


def asking_state(progress: AskingProgress | None, coverage: Sequence[Coverage]) -> Text:
    if progress:
        doing = "stopping" if progress.stop.is_set() else progress.doing.lower()
        return styled((f"{doing} {progress.done:,}/{progress.total:,}", "accent"))
    return joined([(caveat(it, in_brief=len(coverage) == 1), "accent") for it in coverage])
