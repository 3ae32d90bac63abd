"""`report`: the statistics."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from .options import Json, Markdown, Options, Paths, require_one_form, with_options

if TYPE_CHECKING:
    from collections.abc import Callable

    from ..render.blocks import Block
    from ..render.tables import Layout
    from .opening import Opened


@with_options
def report(
    paths: Paths,
    options: Options,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Group by this column, such as label, not by model."),
    ] = None,
    as_json: Json = False,
    markdown: Markdown = False,
) -> None:
    """Print scores with their intervals, pass@k, costs and more."""
    from .opening import opened

    require_one_form(as_json, markdown)
    with opened(paths, options) as it:
        print_report(it, by, as_json=as_json, markdown=markdown)


def print_report(
    opened: "Opened", by: str | None = None, *, as_json: bool = False, markdown: bool = False
) -> None:
    from ...db.columns import was_first
    from ...db.queries.figures_json import report_json
    from ...db.queries.report import detail, overview
    from ..render import report as render
    from ..render.blocks import Heading
    from ..render.figures import pass_rule
    from ..render.findings import finding_blocks
    from .output import show_json

    column = None if by is None else opened.column(by)
    bins = not (as_json and column and was_first(column))
    name = column and column.name
    main = overview(opened.store, opened.selection, name, bins=bins, by_stretches=not as_json)
    rest = detail(opened.store, opened.selection, main)
    if as_json:
        show_json(report_json(main, rest, by, pass_rule(main.totals)))
    else:
        found = opened.findings(markdown=markdown)
        first = [Heading("Findings"), *finding_blocks(found)] if found else []
        show_page(opened, lambda layout: [*first, *render.report(main, rest, layout)], markdown)


def show_page(opened: "Opened", draw: "Callable[[Layout], list[Block]]", markdown: bool) -> None:
    import shutil
    import sys

    from ..render.markdown import CHART_WIDTH
    from ..render.tables import Layout

    width = shutil.get_terminal_size((CHART_WIDTH, 0)).columns
    layout = Layout(opened.scale, width, is_cut=sys.stdout.isatty())
    if markdown:
        layout = Layout(opened.scale, CHART_WIDTH, bars=False, is_cut=False)
    opened.print(draw(layout), markdown=markdown)
