"""`ls`, `tasks`, `show` and `sql`: rollouts as they are."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ...db.errors import RollscopeError
from .options import Json, Markdown, Options, Paths, require_one_form, with_options

if TYPE_CHECKING:
    from .opening import Opened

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
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The columns or metadata keys to print."),
    ] = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List rollouts."""
    from ...db.queries.listing import listed
    from ...db.queries.matches import excerpts
    from ...db.queries.tasks import questions_of
    from ...db.store.schema import PUBLIC_COLUMNS
    from ..render.lists import LISTED, listed_table, with_excerpts, worth_listing
    from .opening import opened
    from .output import show, show_json_list

    with opened(paths, options) as it:
        signed = [("-" if name[:1] == "-" else "", name.removeprefix("-")) for name in sort or []]
        order = [sign + it.column(name).name for sign, name in signed]
        chosen = _chosen_columns(it, columns or [])
        most = limit and min(limit, _MOST_ROWS)
        if as_json:
            keys = chosen or {name: name for name in PUBLIC_COLUMNS}
            rows = listed(it.store, it.selection, list(keys.values()), order, most)
            show_json_list({key: row[name] for key, name in keys.items()} for row in rows)
            return
        usual = dict.fromkeys([*LISTED, *(name.removeprefix("-") for name in order)])
        names = list(chosen.values() or usual)
        rows = list(listed(it.store, it.selection, [*names, "id", "task"], order, most))
        questions = questions_of(it.store, (row["task"] for row in rows))
        table = listed_table(
            rows, names if chosen else worth_listing(rows, names), it.scale, questions
        )
        ids = [row["id"] for row in rows]
        if found := excerpts(it.store, it.selection.filter, ids):
            table = with_excerpts(table, map(found.get, ids))
        show([table])


def _chosen_columns(opened: "Opened", lists: list[str]) -> dict[str, str]:
    """Each name as it was typed, with the column that it means."""
    from ...db.queries.catalog import resolve

    typed = [name.strip() for names in lists for name in names.split(",") if name.strip()]
    if lists and not typed:
        raise RollscopeError("--columns needs a name, as in --columns task,score")
    chosen = {name: resolve(opened.store, name) for name in typed}
    opened.note_answers(chosen.values())
    return {name: column.name for name, column in chosen.items()}


@with_options
def tasks(
    paths: Paths,
    options: Options,
    names: Annotated[
        bool, Option("--names", help="Print bare names, for a re-run or for tasks:FILE.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the tasks of the rollouts that match, with how they went."""
    from ...db.queries.tasks import bare_names, questions_of, task_figures
    from ..render.lists import task_table
    from ..render.text import inert
    from .opening import opened
    from .output import show, show_json_list, tell

    if names and as_json:
        raise RollscopeError("give --names or --json, not both")
    with opened(paths, options) as it:
        found = task_figures(it.store, it.selection)
        if as_json:
            show_json_list(found)
        elif names:
            if len({task.env for task in found}) > 1:
                tell("warning: these tasks are of several envs, and a bare name does not say which")
            for name in bare_names(found):
                print(inert(name))
        elif found:
            questions = questions_of(it.store, (task.task for task in found))
            show([task_table(found, it.scale, questions)])


@with_options
def show(
    paths: Paths,
    options: Options,
    limit: Limit = None,
    as_json: Json = False,
    markdown: Markdown = False,
) -> None:
    """Print the task pages that match."""
    from functools import partial

    from ...db.outputs.export import native_rows
    from ...db.queries.audit import suspicions_on
    from ...db.queries.rollouts import cell_rollouts, cells_of, transcript
    from ..render.task_page import task_page
    from . import output
    from .opening import opened

    require_one_form(as_json, markdown)
    with opened(paths, options) as it:
        cells = [it.selection.within(cell) for cell in cells_of(it.store, it.selection)[:limit]]
        if as_json:
            chosen = [it.selection] if limit is None else cells
            output.show_json_list(row for cell in chosen for row in native_rows(it.store, cell))
            return
        read, scale, width = (
            partial(transcript, it.store),
            it.scale,
            None if markdown else output.width(),
        )
        suspicions = suspicions_on(it.store, list({dict(cell.slice)["task"] for cell in cells}))
        pages = (cell_rollouts(it.store, cell) for cell in cells)
        if markdown:  # before any value is cut short
            pages = (list(map(it.redactor.summary, page)) for page in pages)
        blocks = (
            block for page in pages for block in task_page(page, suspicions, read, scale, width)
        )
        it.print(blocks, markdown=markdown)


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
        result = run_sql(it.store, it.selection, query)
        if as_json:
            show_json_list(dict(zip(result.columns, row, strict=True)) for row in result.rows)
        else:
            show([query_table(result.columns, list(result.rows))])
