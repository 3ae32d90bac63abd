"""Pages, filters and tabs, and the memory they take."""

from collections.abc import Iterator
from operator import attrgetter
from statistics import median

from .bench import CURSOR, ROLLSCOPE, Bench, whole_heatmap
from .data import LAST_WORDS, OVERSIZED
from .moving import ON_TASKS
from .processes import MeasurementError
from .rollouts import CATEGORIES
from .searching import apply_filter, seek_phrase
from .table import Figure, Limits, Line, percentile, written
from .terminal import BACKSPACE, END, ENTER, HOME, RIGHT, Response, Terminal

_TASK_PAGE = r"(?s)← Heatmap.*Step [\d,]+ of"
_TABS = {
    "Failures": ("2", "wrong-field"),
    "Report": ("3", "95% interval"),
    "Compare": ("4", "shared tasks"),
    "Rules": ("5", "Lost score"),
    "Heatmap": ("1", CURSOR),
}
_SORTED_BY = ("score", "task", "why", "latency_s", "chars", "advantage", "component.total")
_FILTERS = [
    text
    for n, category in enumerate(CATEGORIES, 1)
    for text in (f"model=sim-{n}", f"score<0.{n}", f"category={category}", f"latency_s>{n * 5}")
]


def task_page(bench: Bench) -> Iterator[Line]:
    with bench.explorer(bench.file, bench.rollouts, *ON_TASKS) as terminal:
        times = [_visit_next_task(terminal) for _ in range(20)]
    yield _p95("Open a task page", times, bench.targets.page, f"first {written(times[0], 's')}")


def column_filter(bench: Bench) -> Iterator[Line]:
    with bench.explorer(bench.file, bench.rollouts) as terminal:
        times = [apply_filter(terminal, it, bench.rollouts).complete_s for it in _FILTERS]
    slowest = _FILTERS[times.index(max(times))]
    yield _p95("Apply a column filter", times, bench.targets.filter, f"slowest `{slowest}`")


def change_tab(bench: Bench) -> Iterator[Line]:
    """Half of the visits are a session's first to that tab."""
    first, again = [], []
    for _ in range(bench.slow_repeats):
        with bench.explorer(bench.file, bench.rollouts) as terminal:
            first.append(_visit_tabs(terminal))
            again.append(_visit_tabs(terminal))
    for title, seconds, limits in (
        ("Change tab, to its main figures", attrgetter("shown_s"), bench.targets.tab),
        ("Change tab, to its last detail", attrgetter("complete_s"), Limits()),
    ):
        times = [seconds(response) for visits in first + again for response in visits.values()]
        each = [f"{tab} {written(median(seconds(it[tab]) for it in first), 's')}" for tab in _TABS]
        yield _p95(title, times, limits, f"first round: {', '.join(each)}")


def rollout_table(bench: Bench) -> Iterator[Line]:
    """Every rollout is in the table. Each time runs until the screen's last change."""
    rows = rf"(?s)1 of {bench.rollouts:,}.*sim-\d"
    opening, sorting = [], {}
    with bench.explorer(bench.file, bench.rollouts) as terminal:
        for _ in range(bench.repeats):
            opening.append(terminal.press("a", rows).complete_s)
            terminal.press(BACKSPACE, CURSOR)
        yield Figure("Open the table of all rollouts (median)", median(opening), "s")
        terminal.press("a", rows)
        for name in _SORTED_BY:
            terminal.press("s", "Type to narrow")
            terminal.press(name, f"> {name}")
            sorting[name] = terminal.press(ENTER, "(?s)[▲▼].*sim-").complete_s
    note = ", ".join(f"{name} {written(seconds, 's')}" for name, seconds in sorting.items())
    yield Figure("Sort it by a column (median)", median(sorting.values()), "s", note=note)


def explorer_memory(bench: Bench) -> Iterator[Line]:
    count = bench.rollouts
    with bench.explorer(bench.file, count) as terminal:
        at_start = terminal.peak_bytes
        _visit_tabs(terminal)
        apply_filter(terminal, _FILTERS[0], count)
        seek_phrase(terminal, 0, count)
        if "Task quote" not in terminal.text:
            terminal.press(ENTER, "Task quote")
        _visit_next_task(terminal)
        peak = terminal.peak_bytes
    note = f"after every tab, a filter, a search and a page; {written(at_start, 'bytes')} at start"
    yield Figure("Peak memory, explorer", peak, "bytes", bench.targets.explorer_memory, note=note)
    with bench.empty_folder() as home, bench.terminal([ROLLSCOPE, bench.file], home) as terminal:
        peak = terminal.peak_until_idle()
        terminal.expect(whole_heatmap(count), terminal.started)
    yield Figure("Peak memory, explorer and its importer on a first open", peak, "bytes")


def oversized(bench: Bench) -> Iterator[Line]:
    for name in OVERSIZED:
        opening, ending = [], []
        for _ in range(bench.slow_repeats):
            with bench.explorer(bench.data.oversized(name), 1) as terminal:
                opening.append(terminal.press(ENTER, _TASK_PAGE).complete_s)
                terminal.press("e" + HOME, r"▸ +Prompt")
                if LAST_WORDS in terminal.text:
                    raise MeasurementError(f"the end of {name} was on screen before End")
                ending.append(terminal.press(END, LAST_WORDS).complete_s)
        yield Figure(f"Open a rollout with {name}", median(opening), "s", bench.targets.oversized)
        yield Figure(f"Reach the end of {name}, all unfolded", median(ending), "s")


def _visit_next_task(terminal: Terminal) -> float:
    seconds = terminal.press(ENTER, _TASK_PAGE).complete_s
    terminal.press(BACKSPACE + RIGHT, CURSOR)
    return seconds


def _visit_tabs(terminal: Terminal) -> dict[str, Response]:
    return {
        name: terminal.press(key, f"(?s)▸{key} {name}.*{content}")
        for name, (key, content) in _TABS.items()
    }


def _p95(title: str, times: list[float], limits: Limits, remark: str) -> Figure:
    note = f"{len(times)} times, median {written(median(times), 's')}; {remark}"
    return Figure(f"{title} (p95)", percentile(times, 95), "s", limits, note=note)
