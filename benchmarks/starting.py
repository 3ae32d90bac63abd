"""From the start of the process to the heatmap."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .bench import CURSOR, ROLLSCOPE, Bench, compared, in_pairs, program, whole_heatmap
from .processes import Command
from .table import Figure, Line, written

_BARE = "bare app"
_MOST_FILES = 20_000


def warm_start(bench: Bench) -> Iterator[Line]:
    bench.fill_cache(bench.file, bench.rollouts)
    pairs = _against_bare_app(bench, bench.file, is_cold=False)
    yield compared("Heatmap on screen, already imported", _BARE, pairs, bench.targets.warm_start)


def cold_start(bench: Bench) -> Iterator[Line]:
    pairs = _against_bare_app(bench, bench.file, is_cold=True)
    yield compared("First rows on screen, never imported", _BARE, pairs, bench.targets.cold_start)


def findings(bench: Bench) -> Iterator[Line]:
    """A filter that keeps every rollout stops the cache from supplying the findings."""
    bench.fill_cache(bench.file, bench.rollouts)
    for title, options in (("worked out", ["--where=rollout>0"]), ("at a later opening", [])):
        command = [ROLLSCOPE, bench.file, *options]
        times = [seconds_until(bench, command, "failures") for _ in range(bench.repeats)]
        yield Figure(f"From the start to the findings, {title}", median(times), "s")


def small_files(bench: Bench) -> Iterator[Line]:
    count = min(bench.rollouts, _MOST_FILES)
    folder, title = bench.data.small_files(count), f"{count:,} small files"
    first, whole, again = [], [], []
    for _ in range(bench.slow_repeats):
        with bench.empty_folder() as home:
            with bench.terminal([ROLLSCOPE, folder], home) as terminal:
                response = terminal.expect(CURSOR, terminal.started, whole_heatmap(count))
            first.append(response.shown_s)
            whole.append(response.complete_s)
            again.append(seconds_until(bench, [ROLLSCOPE, folder], CURSOR, home))
    for what, times in (("first rows", first), ("all read", whole), ("reopened", again)):
        note = f"{written(min(times), 's')} to {written(max(times), 's')}"
        yield Figure(f"{title}: {what}", median(times), "s", note=note)


def help_imports(bench: Bench) -> Iterator[Line]:
    finished = bench.run([ROLLSCOPE, "--help"], PYTHONPROFILEIMPORTTIME="1")
    loaded = set(re.findall(r"^import time:.*\| +(\w+)", finished.output, re.MULTILINE))
    assert "typer" in loaded, "the list of imports was not understood"
    heavy = sorted(loaded & {"textual", "duckdb"})
    title = "Of Textual and DuckDB, imported by `--help`"
    yield Figure(title, len(heavy), "modules", bench.targets.help_imports, note=", ".join(heavy))


def _against_bare_app(bench: Bench, path: Path, *, is_cold: bool) -> list[tuple[float, float]]:
    def ours(_: int) -> float:
        with bench.empty_folder() as home:
            return seconds_until(bench, [ROLLSCOPE, path], CURSOR, home if is_cold else None)

    def bare(_: int) -> float:
        return seconds_until(bench, program("bare_app"), "total 105")

    in_pairs(1, ours, bare)  # brings both into the page cache
    return in_pairs(bench.repeats, ours, bare)


def seconds_until(bench: Bench, command: Command, text: str, home: Path | None = None) -> float:
    with bench.terminal(command, home) as terminal:
        terminal.record_until(text)
    return next(frame.at for frame in terminal.frames() if text in frame.text) - terminal.started
