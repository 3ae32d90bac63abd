"""Starting the explorer, and leaving the terminal as it was found."""

import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ...db.ingest import cache
from ...db.ingest.background import BackgroundImport
from ...db.remote.urls import as_url
from ..state.place import Invocation, Place
from .judging import JudgeOptions
from .options import Options
from .requesting import arguments_of, crew_of, filter_of, request_of, results_for

if TYPE_CHECKING:
    from ...db.results import Results

# A query needs the interpreter several times, and would wait 5 ms for it each time.
_SWITCH_S = 0.001
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def launch(
    paths: list[Path],
    options: Options,
    judging: JudgeOptions,
    *,
    follow: bool = False,
    at: str | None = None,
    theme: str | None = None,
    ascii_only: bool = False,
    command: tuple[str, ...] = (),
) -> None:
    """Run the explorer. `command` reopens these rollouts, where their paths would not do."""
    filter, request, place = filter_of(options), request_of(paths, options), Place.parse(at or "")
    is_current = not follow and cache.is_current(cache.folder_for(request), request)
    # Started first, so that it reads while Textual and DuckDB load here.
    importer = None if is_current else BackgroundImport(request, crew_of(options), follow=follow)
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)  # Textual would hold to them through every resize
    os.environ.setdefault("TEXTUAL_FPS", "240")  # at 60, a key can wait 16 ms for its frame
    gc.disable()

    from rich.console import Console

    colours = Console(stderr=True).color_system
    if colours == "truecolor":  # the palettes need only 256, whose codes are half as long
        os.environ["TEXTUAL_COLOR_SYSTEM"] = "256"

    results = results_for(request, options)
    # DuckDB lets go of the interpreter, so the first queries run while Textual loads.
    sys.setswitchinterval(_SWITCH_S)
    with ThreadPoolExecutor(1) as thread:
        if is_current:
            thread.submit(_ask_ahead, results)
        from ..app import Explorer
        from ..render.look import Look

    look = Look.detect(colours, theme, ascii_only=ascii_only)
    words = [*(command or map(as_url, request.paths)), *arguments_of(options)]
    explorer = Explorer(results, filter, look, Invocation(tuple(words), place), importer)
    explorer.asking.given = judging.judge_or_nobody
    # All that is loaded by now stays, and going through it again would stall a key for 60 ms.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    try:
        error = explorer.run()
    finally:
        explorer.feed.stop()
        explorer.queries.finish_changes()
    if failure := explorer.crash or error:
        raise failure
    raise typer.Exit(explorer.return_code or 0)


def _ask_ahead(results: "Results") -> None:
    """Run the first queries for the store to remember. The explorer will meet any error again."""
    from ...db.queries.courses import has_training_run
    from ...db.queries.grid import prepare

    results.reload(results.store)
    if has_training_run(results.store):
        from ...db.queries.training.histories import figure_names

        figure_names(results.store)
    else:
        prepare(results.store)
