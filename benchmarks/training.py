"""The Training tab, on a simulated run in which a phrase spreads."""

from collections.abc import Iterator
from statistics import median

from .bench import ROLLSCOPE, Bench
from .processes import MeasurementError
from .rollouts import TRAINING_ROLLOUTS
from .table import Figure, Line, percentile, written
from .terminal import Terminal

_CURVES = "flat groups"
_LEFT = "\x1b[D"
_MOVES = 12


def training(bench: Bench) -> Iterator[Line]:
    """Each visit is the first of a new process, so nothing is remembered."""
    path, curves, alerts, moves = bench.data.training(), [], [], []
    for turn in range(bench.repeats + 2):
        with bench.terminal([ROLLSCOPE, path, "--at", "rules"]) as terminal:
            terminal.expect(rf"\n {TRAINING_ROLLOUTS:,} rollouts ", terminal.started)
            terminal.peak_until_idle()
            if turn == 1:
                moves = _moves_while_looking(terminal)
            elif turn:  # the first fills the cache
                sent = terminal.send("6")
                terminal.record_until("Ranking")
                frames = list(terminal.frames())
                for times, cue in ((curves, _CURVES), (alerts, "A phrase spreads")):
                    if not (shown := [it.at for it in frames if cue in it.text]):
                        raise MeasurementError(f"{cue!r} did not appear\n{terminal.text}")
                    times.append(shown[0] - sent)
    for title, times, limits in (
        ("Training tab, to its curves", curves, bench.targets.curves),
        ("Training tab, to its alerts", alerts, bench.targets.alerts),
    ):
        note = f"{TRAINING_ROLLOUTS:,} rollouts; slowest of {len(times)} {written(max(times), 's')}"
        yield Figure(title, median(times), "s", limits, note=note)
    note = f"{len(moves)} moves, median {written(median(moves), 's')}"
    yield Figure("Cursor move while alerts are sought (p90)", percentile(moves, 90), "s", note=note)


def _moves_while_looking(terminal: Terminal) -> list[float]:
    terminal.send("6")
    terminal.record_until(_CURVES)
    terminal.record(0.1)
    times: list[float] = []
    for _ in range(_MOVES):
        before = [terminal.text, *(it.text for it in terminal.frames())][-1]
        sent = terminal.send(_LEFT)
        terminal.record(0.1)
        moved = [it for it in terminal.frames() if it.text != before]
        if "Looking" in terminal.text:
            times.append(moved[0].at - sent if moved else 0.1)
    if not times:
        raise MeasurementError("the alerts came before the cursor could be moved")
    return times
