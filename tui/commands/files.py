"""`import`, `export` and `cache`: the files that rollscope writes."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .options import Json, Options, Paths, with_options


@with_options
def import_(
    paths: Paths,
    options: Options,
    db: Annotated[Path, Option(metavar="FILE", help="The .duckdb file to create or add to.")],
    as_json: Json = False,
) -> None:
    """Create a database of rollouts, or add to one."""
    from ...db.outputs.database import import_into
    from .opening import results_of, warn
    from .output import progress_bar, show_json, tell
    from .requesting import filter_of

    results = results_of(paths, options, [db])
    with results.store, progress_bar() as on_progress:
        merged = import_into(db, results, filter_of(options), on_progress)
    warn(results)
    done = merged.counts
    for remark in merged.remarks:
        tell(f"warning: {db}: {remark}")
    if as_json:
        show_json(done)
    else:
        counts = f"{done.added:,} added, {done.updated:,} updated, {done.unchanged:,} unchanged"
        tell(f"{db}: {counts}; {done.total:,} in all")


@with_options
def export(
    paths: Paths,
    options: Options,
    out: Annotated[Path, Option(metavar="FILE", help="A .jsonl, .parquet, .duckdb or .csv file.")],
) -> None:
    """Write the matching rollouts, with their labels, to a file."""
    from ...db.outputs.export import export as write
    from ..render.figures import counted
    from .opening import opened
    from .output import tell

    with opened(paths, options) as it:
        count = write(it.results, it.store, it.selection, out)
    tell(f"wrote {counted(count, 'rollout')} to {out}")


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete it. Labels are kept.")] = False,
    as_json: Json = False,
) -> None:
    """Show or clear the cache of imported files."""
    from ...db.ingest import cache as cached
    from ..render.blocks import Column, Heading, Row, Table
    from ..render.text import one_line
    from .output import show, show_json, tell

    if clear:
        tell(f"freed {cached.trim(0) / 1e6:,.1f} MB")
    entries = [entry for entry in cached.described_entries() if entry.bytes]
    root, size, bound = cached.cache_root(), sum(it.bytes for it in entries), cached.size_bound()
    if as_json:
        listed = [{"paths": entry.paths, "bytes": entry.bytes} for entry in entries]
        show_json({"folder": root, "bytes": size, "bound_bytes": bound, "entries": listed})
    elif not clear:
        rows = [Row([f"{it.bytes / 1e6:,.1f}", one_line(" ".join(it.paths))]) for it in entries]
        heading = Heading(str(root), f"{size / 1e6:,.1f} MB of at most {bound / 1e6:,.0f} MB")
        show(
            [
                heading,
                *([Table([Column("MB", right=True), Column("Read from")], rows)] if rows else []),
            ]
        )
