"""`import`, `export` and `cache`: the files that rollscope writes."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ...db.errors import RollscopeError
from .options import Json, Options, Paths, with_options

if TYPE_CHECKING:
    from ...db.outputs.training_sets import Recipe
    from .opening import Opened

_NEXT = "For the next run"


@with_options
def import_(
    paths: Paths,
    options: Options,
    db: Annotated[
        Path | None, Option(metavar="FILE", help="The .duckdb file to create or add to.")
    ] = None,
    store: Annotated[
        Path | None,
        Option(
            metavar="FOLDER_OR_URL", readable=False, help="A store of many files, in place of --db."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Create a database or a store of rollouts, or add to one."""
    from ...db.locations import stored_name
    from ...db.outputs.database import import_into
    from ...db.outputs.store_import import import_to_store
    from ...db.remote.urls import require_local, typed_path
    from .opening import results_of, warn
    from .output import progress_bar, show_json, tell
    from .requesting import filter_of

    if (db is None) == (store is None):
        raise RollscopeError("give --db FILE or --store FOLDER_OR_URL, one of the two")
    target = typed_path(db or store or Path())
    require_local(db, "--db")
    results = results_of(paths, options, [target])
    with results.store, progress_bar() as on_progress:
        write = import_into if db else import_to_store
        merged = write(target, results, filter_of(options), on_progress)
    warn(results)
    done, name = merged.counts, stored_name(target)
    for remark in merged.remarks:
        tell(f"warning: {name}: {remark}")
    if as_json:
        show_json(done)
    else:
        counts = f"{done.added:,} added, {done.updated:,} updated, {done.unchanged:,} unchanged"
        tell(f"{name}: {counts}; {done.total:,} in all")


@with_options
def export(
    paths: Paths,
    options: Options,
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="A .jsonl, .parquet, .duckdb, .csv or .html file; .txt gets task names.",
        ),
    ],
    budget: Annotated[
        float | None,
        Option(metavar="MB", help="For .html: the room for transcripts. The default is 20."),
    ] = None,
    layout: Annotated[
        Literal["prompts", "pairs", "sft"] | None,
        Option(
            "--as", rich_help_panel=_NEXT, help="JSON Lines for TRL's GRPO, DPO or SFT trainer."
        ),
    ] = None,
    margin: Annotated[
        float | None,
        Option(metavar="X", rich_help_panel=_NEXT, help="pairs: the least gap between the scores."),
    ] = None,
    best: Annotated[
        int | None,
        Option(metavar="N", min=1, rich_help_panel=_NEXT, help="sft: the N best of each task."),
    ] = None,
    failing_too: Annotated[
        bool, Option("--all", rich_help_panel=_NEXT, help="sft: also those that did not pass.")
    ] = False,
    reasoning: Annotated[
        Literal["tags", "key", "none"] | None,
        Option(
            rich_help_panel=_NEXT,
            help="pairs and sft: in <think> tags (the default), as reasoning_content, or left out.",
        ),
    ] = None,
) -> None:
    """Write the matching rollouts to a file, as a web page to share, or as data to train on."""
    from ...db.outputs.export import export as write
    from ...db.outputs.export import is_page, noun_for
    from ...db.remote.urls import require_local
    from ..render.figures import counted
    from .opening import opened
    from .output import tell

    require_local(out, "--out")
    for name, is_given, layouts in (
        ("--margin", margin is not None, ("pairs",)),
        ("--best", best is not None, ("sft",)),
        ("--all", failing_too, ("sft",)),
        ("--reasoning", reasoning is not None, ("pairs", "sft")),
    ):
        if is_given and layout not in layouts:
            raise RollscopeError(f"{name} goes only with --as {' or '.join(layouts)}")
    if margin is not None and not 0 <= margin < math.inf:
        raise RollscopeError("--margin takes a number from 0 up")
    if budget is not None and not is_page(out):
        raise RollscopeError("--budget goes only with an --out that ends in .html")
    if budget is not None and not 0 <= budget < math.inf:
        raise RollscopeError("--budget takes a number of megabytes, from 0 up")
    if layout:
        from ...db.outputs.training_sets import Recipe

        recipe = Recipe(layout, margin or 0, best, failing_too, reasoning or "tags")
        _export_set(paths, options, out, recipe)
        return
    with opened(paths, options) as it:
        if is_page(out):
            _export_page(it, out, budget)
        else:
            count = write(it.results, it.store, it.selection, out)
            tell(f"wrote {counted(count, noun_for(out))} to {out}")


def _export_page(opened: "Opened", out: Path, budget: float | None) -> None:
    from ..render.figures import counted
    from ..web.html_page import write_page
    from .output import tell

    written = write_page(opened.results, opened.store, opened.selection, opened.scale, out, budget)
    tell(f"wrote a report on {counted(written.rollouts, 'rollout')} to {out} ({written.size})")
    for remark in written.remarks():
        tell(remark)
    if not written.is_whole:
        tell("--budget MB makes room for more, and --where chooses which.")


def _export_set(paths: list[Path], options: Options, out: Path, recipe: "Recipe") -> None:
    from ...db.outputs.training_sets import export_set
    from ..render.figures import counted
    from .opening import opened
    from .output import tell

    if out.suffix.lower() != ".jsonl":
        raise RollscopeError(f"{out}: --as writes JSON Lines, so the name must end in .jsonl")
    with opened(paths, options) as it:
        written = export_set(it.results, it.selection, out, recipe)
    noun = {"prompts": "prompt", "pairs": "pair", "sft": "conversation"}[recipe.layout]
    tell(f"wrote {counted(written.rows, noun)} to {out}")
    for (unit, reason), count in written.left_out.most_common():
        tell(f"left out {counted(count, unit)}: {reason}")
    for caution, count in written.cautions.most_common():
        tell(f"note: in {counted(count, noun)}, {caution}")
    if not written.rows:
        tell(f"warning: {out} is empty")


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete it. Labels are kept.")] = False,
    as_json: Json = False,
) -> None:
    """Show or clear the cache of imported files."""
    from ...db.ingest import cache as cached
    from ...db.ingest.piped import shown
    from ..render.blocks import Heading, Table, TableColumn, TableRow
    from ..render.text import one_line
    from .output import show, show_json, tell

    if clear:
        tell(f"freed {cached.trim(0) / 1e6:,.1f} MB")
    entries = [entry for entry in cached.described_entries() if entry.bytes]
    for entry in entries:
        entry.paths = [shown(it) for it in entry.paths or [str(entry.folder.resolve())]]
    root, size, bound = cached.cache_root(), sum(it.bytes for it in entries), cached.size_bound()
    if as_json:
        listed = [{"paths": entry.paths, "bytes": entry.bytes} for entry in entries]
        show_json({"folder": root, "bytes": size, "bound_bytes": bound, "entries": listed})
    elif not clear:
        rows = [
            TableRow([f"{it.bytes / 1e6:,.1f}", one_line(" ".join(it.paths))]) for it in entries
        ]
        heading = Heading(str(root), f"{size / 1e6:,.1f} MB of at most {bound / 1e6:,.0f} MB")
        show(
            [
                heading,
                *(
                    [Table([TableColumn("MB", right=True), TableColumn("Read from")], rows)]
                    if rows
                    else []
                ),
            ]
        )
