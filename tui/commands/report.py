"""`report`: the statistics."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .options import Choice, Json, Paths, with_choice

if TYPE_CHECKING:
    from collections.abc import Callable

    from ...db.queries.groups import Group
    from ...db.queries.report import Detail, Overview
    from ..render.document import Block
    from ..render.tables import Layout
    from .opening import Opened

Markdown = Annotated[bool, Option("--markdown", help="Print Markdown.")]
_CHART_WIDTH = 100


@with_choice
def report(
    paths: Paths,
    choice: Choice,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Group by this column or metadata key, not by model."),
    ] = None,
    as_json: Json = False,
    markdown: Markdown = False,
) -> None:
    """Print scores with their intervals, pass@k, costs and more."""
    from .opening import opened

    require_one_form(as_json, markdown)
    with opened(paths, choice) as it:
        print_report(it, by, as_json=as_json, markdown=markdown)


def print_report(
    opened: "Opened", by: str | None = None, *, as_json: bool = False, markdown: bool = False
) -> None:
    from ...db.queries.catalog import dimension_named
    from ...db.queries.report import detail, overview
    from ..render import report as render
    from .output import show_json

    dimension = None if by is None else dimension_named(opened.store, by)
    main = overview(opened.store, opened.selection, dimension)
    rest = detail(opened.store, opened.selection, main)
    if as_json:
        show_json(_as_json(main, rest, by))
    else:
        show_page(opened, lambda layout: render.report(main, rest, layout), markdown)


def require_one_form(as_json: bool, markdown: bool) -> None:
    from ...db.errors import RollscopeError

    if as_json and markdown:
        raise RollscopeError("give --json or --markdown, not both")


def show_page(opened: "Opened", draw: "Callable[[Layout], list[Block]]", markdown: bool) -> None:
    import io
    import shutil
    import sys

    from ..render.markdown import as_markdown
    from ..render.tables import Layout
    from .output import show

    if markdown:
        text = as_markdown(draw(Layout(opened.scale, _CHART_WIDTH, bars=False, is_cut=False)))
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        print(text)
    else:
        width = shutil.get_terminal_size((_CHART_WIDTH, 0)).columns
        show(draw(Layout(opened.scale, width, is_cut=sys.stdout.isatty())))


def _as_json(main: "Overview", rest: "Detail", typed_by: str | None) -> dict[str, Any]:
    from collections import defaultdict

    from msgspec.structs import asdict

    from ..render.figures import pass_rule

    groups = {group.slice: _group_json(group, main.by, typed_by) for group in main.groups}
    for key, found in (("categories", rest.categories), ("components", rest.components)):
        means: dict[Any, dict[str, float | None]] = defaultdict(dict)
        for (slice, part), mean in found.means.items():
            if part is not None and found.dimension != "env":
                means[slice][part] = mean
        for slice, group in groups.items():
            group[key] = dict(sorted(means[slice].items()))
    return {
        "rollouts": main.totals.rollouts,
        "tasks": main.totals.tasks,
        "scored": main.totals.scored,
        "pass_rule": pass_rule(main.totals) or None,
        "groups": list(groups.values()),
        "histogram": rest.histogram,
        "tools": rest.tools,
        "harness_differs": [
            asdict(it.headline) | {"ours": it.ours, "reason": it.reason}
            for it in main.disagreements
        ],
    }


def _group_json(group: "Group", by: str | None, typed_by: str | None) -> dict[str, Any]:
    """`key` holds the grouping once more, for a column that is named like one of the figures."""
    from msgspec.structs import asdict

    key = dict(group.slice)
    if by and typed_by and by.startswith("meta."):
        key = {typed_by: key[by]}
    score = group.score
    return {
        **key,
        "key": key,
        "rollouts": group.rollouts,
        "tasks": group.tasks,
        "scored": group.scored,
        "scored_tasks": group.scored_tasks,
        "mean_score": score and score.mean,
        "stderr": score and score.stderr,
        "ci95": score and score.ci95,
        "pass_rate": group.pass_rate,
        "pass_rate_ci95": group.pass_rate_ci95,
        "pass_at_k": {str(it.k): it.any_passes for it in group.pass_k},
        "pass_hat_k": {str(it.k): it.all_pass for it in group.pass_k},
        "pass_k_tasks": {str(it.k): it.tasks for it in group.pass_k},
        "passed": group.passed,
        "malformed": group.malformed,
        "errors": group.errors,
        "unscored": group.unscored,
        "scored_errors": group.scored_errors,
        **asdict(group.expenses),
        "repeats": group.spread,
    }
