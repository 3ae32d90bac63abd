"""A file that grows under `--follow`."""

import time
from collections.abc import Iterator
from statistics import median

from .bench import Bench, whole_heatmap
from .data import line_of
from .rollouts import Author
from .table import Figure, Line, written

_IDLE_S = 10
_APPENDS = 10


def follow(bench: Bench) -> Iterator[Line]:
    path, count, times = bench.copy_of(bench.file), bench.rollouts, []
    with bench.explorer(path, count, "--follow") as terminal:
        terminal.require("following")
        used = terminal.cpu_seconds
        terminal.record(_IDLE_S)
        share = (terminal.cpu_seconds - used) / _IDLE_S
        for number, row in enumerate(Author(2).rollouts(_APPENDS, start=count), 1):
            terminal.record(number / _APPENDS / 2)  # so as not to keep step with the polling
            with path.open("ab") as file:
                file.write(line_of(row))
            response = terminal.expect(whole_heatmap(count + number), time.perf_counter())
            times.append(response.shown_s)
    limits, note = bench.targets, f"slowest of {_APPENDS}, median {written(median(times), 's')}"
    yield Figure("An appended row appears", max(times), "s", limits.appended_row, note=note)
    note = f"of one core, over {_IDLE_S} s"
    yield Figure("Idle processor use while following", share, "share", limits.idle_cpu, note=note)
