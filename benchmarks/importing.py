"""Whole imports: their time, memory and size."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import targets
from .bench import ROLLSCOPE, Bench, compared, in_pairs, program
from .processes import MeasurementError
from .table import Baseline, Figure, Limits, Line, Missing

_COUNT = "SELECT count(*) AS kept FROM rollouts"
_MOST_SAMPLES = 20_000
_READ_EVAL_LOG = "import sys, inspect_ai.log as log; log.read_eval_log(sys.argv[1])"


@dataclass(frozen=True)
class _Import:
    seconds: float
    peak_bytes: int
    size: int = 0


def whole_import(bench: Bench) -> Iterator[Line]:
    def read_json(_: int) -> _Import:
        with bench.empty_folder() as folder:
            finished = bench.run([*program("read_json"), bench.file, folder / "plain.duckdb"])
        return _Import(finished.seconds, finished.peak_bytes)

    if bench.is_large:
        yield from _growth(bench)
        return
    peaks: list[_Import] = []
    for title, ours, limits in (
        ("Whole import into the cache", lambda _: _cached(bench), bench.targets.whole_import),
        (
            "`import --db`",
            lambda _: _import(bench, bench.file, bench.rollouts),
            bench.targets.import_db,
        ),
    ):
        pairs = in_pairs(bench.slow_repeats, ours, read_json)
        times = [(mine.seconds, theirs.seconds) for mine, theirs in pairs]
        yield compared(title, "`read_json`", times, limits)
        peaks += [mine for mine, _ in pairs]
    pairs = in_pairs(
        bench.slow_repeats,
        lambda _: _cached(bench, "--workers=2"),
        lambda _: _cached(bench, "--workers=1"),
    )
    times = [(two.seconds, one.seconds) for two, one in pairs]
    yield compared("Two workers", "one worker", times, bench.targets.two_workers)
    yield _peak(bench, peaks + [it for pair in pairs for it in pair])
    yield _size(bench, peaks[-1])


def database_size(bench: Bench) -> Iterator[Line]:
    yield _size(bench, _import(bench, bench.file, bench.rollouts))


def import_memory(bench: Bench) -> Iterator[Line]:
    yield _peak(bench, [_import(bench, bench.file, bench.rollouts)])


def inspect_log(bench: Bench) -> Iterator[Line]:
    count, python = min(bench.rollouts, _MOST_SAMPLES), bench.inspect_python
    title, against = f"Inspect log of {count:,} samples", "`read_eval_log`"
    if python is None:
        yield Missing(title, "needs `--inspect-python`", is_failure=False)
        return
    log = bench.data.inspect_log(count, python)

    def read_eval_log(_: int) -> _Import:
        finished = bench.run([python, "-c", _READ_EVAL_LOG, log])
        return _Import(finished.seconds, finished.peak_bytes)

    # One pair, as the baseline takes a minute.
    pairs = in_pairs(1, lambda _: _import(bench, log, count), read_eval_log)
    times = [(ours.seconds, theirs.seconds) for ours, theirs in pairs]
    yield compared(f"{title}: import", against, times, Limits())
    yield compared(f"{title}: memory", against, _peaks(pairs), Limits(), "bytes")


def _growth(bench: Bench) -> Iterator[Line]:
    usual, against = targets.USUAL_SIZE, f"at {targets.USUAL_SIZE:,}"
    pairs = in_pairs(
        bench.slow_repeats,
        lambda _: _import(bench, bench.file, bench.rollouts),
        lambda _: _import(bench, bench.data.run(usual), usual),
    )
    times = [(a.seconds / bench.rollouts * 1e6, b.seconds / usual * 1e6) for a, b in pairs]
    limits = bench.targets
    yield compared("Whole import, per rollout", against, times, limits.time_per_row, "µs")
    yield compared("Growth of import memory", against, _peaks(pairs), limits.memory_growth, "bytes")
    yield _peak(bench, [ours for ours, _ in pairs])
    yield _size(bench, pairs[0][0])


def _peaks(pairs: list[tuple[_Import, _Import]]) -> list[tuple[float, float]]:
    return [(ours.peak_bytes, theirs.peak_bytes) for ours, theirs in pairs]


def _peak(bench: Bench, imports: list[_Import]) -> Figure:
    peak = max(it.peak_bytes for it in imports)
    return Figure(
        "Peak memory of any process in an import", peak, "bytes", bench.targets.import_memory
    )


def _size(bench: Bench, done: _Import) -> Figure:
    raw = bench.file.stat().st_size
    baseline = Baseline("raw file", raw, done.size / raw)
    return Figure("Database size", done.size, "bytes", bench.targets.database_size, baseline)


def _cached(bench: Bench, *options: str) -> _Import:
    finished = bench.run([ROLLSCOPE, "sql", _COUNT, bench.file, "--json", *options])
    _require_count(finished.output, bench.rollouts)
    return _Import(finished.seconds, finished.largest_bytes)


def _require_count(printed: str, count: int) -> None:
    [row] = json.loads(printed)
    if row["kept"] != count:
        raise MeasurementError(f"{row['kept']:,} of {count:,} rollouts were imported")


def _import(bench: Bench, path: Path, count: int) -> _Import:
    with bench.empty_folder() as folder:
        database = folder / "imported.duckdb"
        finished = bench.run([ROLLSCOPE, "import", path, "--db", database])
        _require_count(bench.run([ROLLSCOPE, "sql", _COUNT, database, "--json"]).output, count)
        return _Import(finished.seconds, finished.largest_bytes, database.stat().st_size)
