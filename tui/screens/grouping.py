"""Choosing the column that a tab groups its rollouts by."""

from collections.abc import Callable

from ...db.queries.catalog import dimensions
from .page import Page
from .picker import Choice, Picker


def pick_grouping(
    page: Page, usual: str, current: str | None, on_pick: Callable[[str | None], None]
) -> None:
    """Offer the columns to group by. None stands for the tab's usual grouping."""

    async def offer(names: list[str]) -> None:
        choices = [Choice(by or usual, by, is_current=by == current) for by in (None, *names)]
        await Picker("Group by", choices, lambda picked: on_pick(picked[0])).open()

    page.run_query("choices", dimensions, offer)
