"""`ls`, `show` and `sql`: rollouts as they are."""

from typing import Annotated

from typer import Argument, Option

from .options import Json, Options, Paths, with_options

Limit = Annotated[
    int | None,
    Option(min=0, metavar="N", help="Print no more than this many."),
]
_MOST_ROWS = 2**53  # DuckDB refuses a limit that is not a 64-bit number


@with_options
def ls(
    paths: Paths,
    options: Options,
    sort: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column or metadata key; -COLUMN runs high to low."),
    ] = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List rollouts."""
    from ...db.queries.listing import listed
    from ...db.store.schema import PUBLIC_COLUMNS
    from ..render.lists import rollout_table
    from .opening import opened
    from .output import show, show_json_list

    with opened(paths, options) as it:
        names = [it.column(name.removeprefix("-")).name for name in sort or []]
        order = [
            "-" * was.startswith("-") + now for was, now in zip(sort or [], names, strict=True)
        ]
        rows = listed(
            it.store,
            it.selection,
            [*PUBLIC_COLUMNS, *([] if as_json else names)],
            order,
            limit and min(limit, _MOST_ROWS),
        )
        if as_json:
            show_json_list(rows)
        else:
            show([rollout_table(list(rows), names, it.scale)])


@with_options
def show(paths: Paths, options: Options, limit: Limit = None, as_json: Json = False) -> None:
    """Print the task pages that match."""
    from functools import partial

    from ...db.outputs.export import native_rows
    from ...db.queries.rollouts import cell_rollouts, cells_of, transcript
    from ..render.task_page import task_page
    from . import output
    from .opening import opened

    with opened(paths, options) as it:
        cells = [it.selection.within(cell) for cell in cells_of(it.store, it.selection)[:limit]]
        if as_json:
            chosen = [it.selection] if limit is None else cells
            output.show_json_list(row for cell in chosen for row in native_rows(it.store, cell))
            return
        read, scale, width = partial(transcript, it.store), it.scale, output.width()
        output.show(
            block
            for cell in cells
            for block in task_page(cell_rollouts(it.store, cell), read, scale, width)
        )


@with_options
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="One SELECT over the public views.")],
    paths: Paths,
    options: Options,
    as_json: Json = False,
) -> None:
    """Run a read-only SQL query."""
    from ...db.queries.adhoc import run_sql
    from ..render.lists import query_table
    from .opening import opened
    from .output import show, show_json_list

    with opened(paths, options) as it:
        answer = run_sql(it.store, it.selection, query)
        if as_json:
            show_json_list(dict(zip(answer.columns, row, strict=True)) for row in answer.rows)
        else:
            show([query_table(answer.columns, list(answer.rows))])
