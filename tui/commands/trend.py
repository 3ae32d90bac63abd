"""`trend`: a training run over its steps."""

from typing import Annotated

from typer import Option

from ...db.errors import RollscopeError
from .options import Json, Options, Paths, with_options
from .report import show_page


@with_options
def trend(
    paths: Paths,
    options: Options,
    bin: Annotated[
        int | None, Option(metavar="N", min=1, help="Checkpoints in a bin, from the first.")
    ] = None,
    track: Annotated[
        list[str] | None,
        Option(metavar="FILTER", help="Add the share of rollouts that match. Repeatable."),
    ] = None,
    curve: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Add the mean of a column, such as turns. Repeatable."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Follow a training run over its steps, and say where it turns for the worse."""
    from ...db.queries.training import histories
    from ...db.queries.training.ranking import rankings
    from ...db.queries.training.review import review
    from ...db.queries.training.trend_json import trend_json
    from ..render.text import plain
    from ..render.training.alerts import Wording
    from ..render.training.trend_page import omissions, trend_page
    from .opening import opened
    from .output import show_json, tell

    pinned = [histories.Figure.tracking(typed) for typed in track or []]
    pinned += [histories.Figure("column", name) for name in curve or []]
    with opened(paths, options) as it:
        found = histories.trend(it.store, it.selection, pinned)
        it.note_answers(column for figure in found.figures for column in figure.columns)
        if not found.histories and found.stepless:
            raise RollscopeError(
                "no rollout has a step; if your rows hold one, name it with --map checkpoint=KEY"
            )
        reviewed, ranked = (
            review(it.store, it.selection, found),
            rankings(it.store, it.selection, found),
        )
        if as_json:
            for omission in omissions(found):
                tell(f"note: {plain(omission.text)}")
            show_json(trend_json(found, reviewed, ranked, bin, Wording(found, it.scale).sentence))
        elif found.histories:
            show_page(it, lambda layout: [*trend_page(found, reviewed, ranked, bin, layout)], False)
