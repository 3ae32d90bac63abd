"""What `trend` prints."""

from collections.abc import Iterator, Sequence

from ....db.queries.selection import Range
from ....db.queries.training.histories import History, Trend
from ....db.queries.training.ranking import Ranking
from ....db.queries.training.review import Review
from ..blocks import Block, Heading, Line, Paragraph, Table, TableColumn, TableRow
from ..figures import Scale, counted, steps_text
from ..tables import Layout, figure_columns
from .alerts import Wording
from .curves import Sheet
from .figure_names import course_names, figure_name, stretch_name, writer_for
from .ranking import ranking_blocks

_CURVE_HEIGHT = 3


def trend_page(
    trend: Trend,
    review: Review,
    rankings: Sequence[Ranking],
    bin_size: int | None,
    layout: Layout,
) -> Iterator[Block]:
    yield from alert_blocks(trend, review, layout.scale)
    if trend.first < trend.last:
        sheet = Sheet(review.drawn_on(trend), layout.scale, layout.width, review.alerts)
        yield from _curves(sheet, trend.histories[0].bins(bin_size)[-1])
    yield from rankings_blocks(trend, rankings)
    yield from bin_tables(trend, bin_size, layout.scale)


def alert_blocks(trend: Trend, review: Review, scale: Scale) -> Iterator[Block]:
    yield Heading("Alerts")
    yield from Wording(trend, scale).blocks(review, review.alerts)
    yield from omissions(trend)


def bin_tables(trend: Trend, bin_size: int | None, scale: Scale) -> Iterator[Block]:
    names = course_names(trend)
    for history in trend.histories:
        yield Heading(names[history.course.slice], counted(sum(history.rollouts), "rollout"))
        yield _table(trend, history, history.bins(bin_size), scale)


def rankings_blocks(trend: Trend, rankings: Sequence[Ranking]) -> Iterator[Block]:
    names = course_names(trend)
    for ranking in rankings:
        yield from ranking_blocks(ranking, names.get(ranking.slice, "") if rankings[1:] else "")


def omissions(trend: Trend) -> Iterator[Paragraph]:
    if trend.stepless:
        yield Paragraph((f"Left out: {counted(trend.stepless, 'rollout')} with no step.", "quiet"))
    for history in trend.histories:
        if doubled := history.doubled:
            said = f"Twice the usual rollouts in {stretch_name(doubled)}: a resumed run may have "
            yield Paragraph((f"{said}logged them again. Both passes count.", "quiet"))
    if left_out := trend.components_left_out:
        yield Paragraph((f"Left out: the rarest {counted(left_out, 'component')}.", "quiet"))


def _curves(sheet: Sheet, last: Range) -> Iterator[Block]:
    yield Heading("Curves", f"at the right, {stretch_name(last)}")
    yield from [Line(sheet.legend())] if sheet.trend.histories[1:] else []
    for figure in sheet.trend.figures:
        yield from map(Line, sheet.rows(figure, _CURVE_HEIGHT, last, marks=False))
    yield Line(sheet.axis())


def _table(trend: Trend, history: History, bins: Sequence[Range], scale: Scale) -> Table:
    writers = {it: writer_for(it, trend, scale) for it in trend.figures}
    rows = [
        TableRow(
            [
                steps_text(stretch),
                f"{sum(history.rollouts[history.places(stretch)]):,}",
                *(write(history.mean(figure, stretch)) for figure, write in writers.items()),
            ]
        )
        for stretch in bins
    ]
    return Table(
        [TableColumn("steps"), *figure_columns("rollouts", *map(figure_name, writers))], rows
    )
