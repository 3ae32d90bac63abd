"""Phrase searches in the explorer. Each has a phrase of its own, as results are remembered."""

import re
from collections.abc import Iterator
from statistics import median

from . import targets
from .bench import Bench, compared, in_pairs, whole_heatmap
from .processes import MeasurementError
from .rollouts import phrase, rollouts_with
from .table import Figure, Line
from .terminal import ENTER, Response, Terminal

_FILTER_HINT = "tab completes"


def apply_filter(terminal: Terminal, text: str, count: int, matching: str = r"[\d,]+") -> Response:
    """Type it and Enter in one write, lest a pause apply it early; then clear it again."""
    terminal.press("/", _FILTER_HINT)
    response = terminal.press(text + ENTER, rf"\n {matching} of {count:,} rollouts")
    terminal.press("x", whole_heatmap(count))
    return response


def seek_phrase(terminal: Terminal, number: int, count: int) -> float:
    """Seconds until the right count is in the header."""
    matching = f"{rollouts_with(number, count):,}"
    return apply_filter(terminal, _quoted(number), count, matching).shown_s


def search(bench: Bench) -> Iterator[Line]:
    count, usual = bench.rollouts, targets.USUAL_SIZE

    def grep(number: int) -> float:
        finished = bench.run(["grep", "-ci", phrase(number).lower(), bench.file])
        if int(finished.output) != rollouts_with(number, count):
            raise MeasurementError(f"grep counted {finished.output}")
        return finished.seconds

    with bench.explorer(bench.file, count) as terminal:
        if bench.is_large:
            with bench.explorer(bench.data.run(usual), usual) as smaller:
                pairs = in_pairs(
                    bench.repeats,
                    lambda number: seek_phrase(terminal, number, count) / count * 1e6,
                    lambda number: seek_phrase(smaller, number, usual) / usual * 1e6,
                )
            limits = bench.targets.time_per_row
            yield compared("Phrase search, per rollout", f"at {usual:,}", pairs, limits, "µs")
        else:
            grep(0)  # brings the file into the page cache
            pairs = in_pairs(bench.repeats, lambda it: seek_phrase(terminal, it, count), grep)
            yield compared("Phrase search", "`grep -ci`", pairs, bench.targets.search)


def quit_in_search(bench: Bench) -> Iterator[Line]:
    times, finished = [], 0
    for number in range(bench.repeats):
        with bench.explorer(bench.file, bench.rollouts) as terminal:
            terminal.press("/", _FILTER_HINT)
            terminal.send(_quoted(number) + ENTER)
            terminal.record_until(f" of {bench.rollouts:,} rollouts")
            times.append(terminal.quit())
        finished += any(re.search(r"\n [\d,]+ of ", frame.text) for frame in terminal.frames())
    note = f"median of {len(times)}; the search ended first in {finished}"
    yield Figure("`q` during a search", median(times), "s", bench.targets.quit, note=note)


def _quoted(number: int) -> str:
    return f'"{phrase(number).lower()}"'
