"""Cursor moves on a heatmap of tasks."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from urllib.parse import urlencode

from .bench import CURSOR, ROLLSCOPE, Bench
from .processes import MeasurementError
from .rollouts import CATEGORIES, MODELS
from .table import Figure, Line, percentile, written
from .terminal import DOWN, LEFT, RIGHT, UP, Frame, Terminal

ON_TASKS = (
    "--at",
    "heatmap?" + urlencode({"columns": "task", "zoom": json.dumps({"category": CATEGORIES[0]})}),
)
"""Where Enter on a large run's first cell leads."""

_PAUSE_S = 0.1
_MOST_MOVES = 100
_STEPS = MODELS - 1
_COLUMNS_IN = 80  # where a repaint from the left edge would show


@dataclass(frozen=True)
class _Move:
    seconds: float
    cursor_bytes: int
    all_seconds: float
    all_bytes: int


def cursor(bench: Bench) -> Iterator[Line]:
    keys = ([DOWN, RIGHT] * _STEPS + [UP, LEFT] * _STEPS) * 2
    with bench.explorer(bench.file, bench.rollouts, *ON_TASKS) as terminal:
        terminal.press(RIGHT * _COLUMNS_IN, CURSOR)
        before = Frame(0, 0, terminal.text)
        presses = [(key, _press(terminal, key)) for key in keys]
        moves = list(_moves(presses, [before, *terminal.frames()]))
    yield from _figures(bench, "Cursor move", moves)


def cursor_in_import(bench: Bench) -> Iterator[Line]:
    """Only up and down: arriving columns shift the cursor sideways without any key."""
    keys = itertools.islice(itertools.cycle([DOWN] * _STEPS + [UP] * _STEPS), _MOST_MOVES)
    command = [ROLLSCOPE, bench.file, *ON_TASKS]
    with bench.empty_folder() as home, bench.terminal(command, home) as terminal:
        terminal.record_until(CURSOR)
        terminal.record(_PAUSE_S)
        presses = [(key, _press(terminal, key)) for key in keys]
    frames = list(terminal.frames())
    ended = max((it.at for it in frames if re.search(r"reading [━─]", it.text)), default=0)
    moves = list(_moves(presses, frames))[: sum(sent < ended for _, sent in presses)]
    if not moves:
        raise MeasurementError("the import ended before the first move; use more rollouts")
    yield from _figures(bench, "Cursor move during an import", moves)


def _press(terminal: Terminal, key: str) -> float:
    sent = terminal.send(key)
    terminal.record_until(CURSOR)
    terminal.record(_PAUSE_S)
    return sent


def _moves(presses: Sequence[tuple[str, float]], frames: Sequence[Frame]) -> Iterator[_Move]:
    """All that arrives before the next key is put down to a move."""
    for key, sent in presses:
        was = next(filter(None, (_place(it, key) for it in reversed(frames) if it.at < sent)))
        later = [it for it in frames if it.at > sent]
        moved = next((it for it in later if _place(it, key) not in (None, was)), None)
        if moved is None:
            raise MeasurementError("the cursor did not move")
        until = min((at for _, at in presses if at > moved.at), default=moved.at + _PAUSE_S)
        caused = [it for it in later if it.at < until]
        yield _Move(
            moved.at - sent,
            sum(it.size for it in caused if it.at <= moved.at),
            caused[-1].at - sent,
            sum(it.size for it in caused),
        )


def _place(frame: Frame, key: str) -> str | None:
    """The cursor's model or its column, whichever the key changes. None in mid-repaint."""
    found = re.findall(rf"^ (sim-\d+)(.*){CURSOR}", frame.text, re.MULTILINE)
    if len(found) != 1:
        return None
    [(model, before)] = found
    return model if key in (UP, DOWN) else str(len(before))


def _figures(bench: Bench, title: str, moves: list[_Move]) -> Iterator[Figure]:
    times, sizes = [it.seconds for it in moves], [it.all_bytes for it in moves]
    with_preview = percentile([it.all_seconds for it in moves], 90)
    note = (
        f"{len(moves)} moves, median {written(median(times), 's')}; "
        f"p90 to the last byte {written(with_preview, 's')}"
    )
    yield Figure(f"{title} (p90)", percentile(times, 90), "s", bench.targets.move, note=note)
    alone = percentile([it.cursor_bytes for it in moves], 90)
    note = (
        f"median {written(median(sizes), 'bytes')}; "
        f"p90 up to the cursor's repaint {written(alone, 'bytes')}"
    )
    limits = bench.targets.move_bytes
    yield Figure(f"{title}, all bytes (p90)", percentile(sizes, 90), "bytes", limits, note=note)
