"""What two sides did, besides their scores: phrases, signals, causes and spending."""

from collections.abc import Callable, Iterator, Sequence

from ...db.queries.comparison import CauseChange, Comparison, Particulars, SideFigures
from ...db.queries.failures import OF_THE_MARK
from ...db.queries.phrases.phrase_changes import PhraseChange
from ...db.queries.selection import Selection
from ...db.queries.signal_changes import SignalChanges
from ...db.stats import FEWEST_TASKS
from .blocks import Block, Heading, Table, TableColumn, TableRow
from .changes import Behind, signed, toned
from .figures import Scale, dollars, number, percent, seconds
from .tables import Layout, figure_columns, left_out
from .text import Piece, elided, joined, one_line

_SCOPES = {True: "on the tasks that both tried", False: "each on its own tasks"}
_SHARES = figure_columns("base", "head", "points")
_PHRASE_IN_TITLE = 32


def passes(particulars: Particulars, paired: bool) -> Iterator[Block]:
    """Each side's pass rate, where some verdicts have no score and so are in no mean."""
    sides = {"base": particulars.base, "head": particulars.head}
    if any(side.scored < side.judged for side in sides.values()):
        rows = [
            TableRow([role, f"{it.passed:,} of {it.judged:,}", percent(it.passed / it.judged)])
            for role, it in sides.items()
            if it.judged
        ]
        yield Heading("Passes", f"{_SCOPES[paired]}, with or without a score")
        yield Table([TableColumn(""), *figure_columns("passed", "pass rate")], rows)


def conduct(
    found: Comparison, signals: SignalChanges, phrases: Sequence[PhraseChange] | None
) -> Iterator[Block]:
    """The phrases and signals that changed. `phrases` is None while they are being sought."""
    if found.paired and not found.tried.both:
        return
    if not (signals.base_transcripts and signals.head_transcripts):
        lack = (
            "no task has a transcript on both sides" if found.paired else "a side has no transcript"
        )
        yield Heading("Phrases and signals", f"not compared, as {lack}")
        return
    yield from _phrases(phrases)
    yield from _signals(signals)


def _phrases(phrases: Sequence[PhraseChange] | None) -> Iterator[Block]:
    title = "Phrases that changed"
    if phrases is None:
        yield Heading(title, "looking…")
    elif not phrases:
        yield Heading(title, "none beyond chance")
    else:
        yield Heading(title, "in the model's own text")
        yield Table([TableColumn("phrase"), *_SHARES], [_phrase(it) for it in phrases])


def _signals(signals: SignalChanges) -> Iterator[Block]:
    title = "Signals that changed"
    among = f"{signals.base_transcripts:,} and {signals.head_transcripts:,} transcripts"
    if not signals.seen:
        yield Heading(title, f"none occurs in {among}")
    elif signals.tasks < FEWEST_TASKS:
        yield Heading(title, f"not tested, as that takes {FEWEST_TASKS} tasks")
    elif not signals.changed:
        yield Heading(title, f"none beyond chance, of {signals.seen} seen in {among}")
    else:
        rows = [
            TableRow(
                [it.name, *_shares(it.base, it.head)],
                Behind(Selection(slice=it.slice), is_base=it.head < it.base),
            )
            for it in signals.changed
        ]
        yield Heading(title, f"{len(rows)} of {signals.seen} seen in {among}")
        yield Table([TableColumn("signal"), *_SHARES], rows)


def _phrase(it: PhraseChange) -> TableRow:
    text = one_line(it.text)
    behind = Behind(Selection(it.filter), it.head < it.base, f'"{elided(text, _PHRASE_IN_TITLE)}"')
    return TableRow([text, *_shares(it.base, it.head)], behind)


def _shares(base: float, head: float) -> list[Piece]:
    """Two shares and the change, which is not toned, as more of a signal need not be worse."""
    return [percent(base), percent(head), (signed(head - base, Scale()), "accent")]


def causes(particulars: Particulars, paired: bool, layout: Layout) -> Iterator[Block]:
    base, head = particulars.base.rollouts, particulars.head.rollouts

    def rise(it: CauseChange) -> float:
        return it.head / head - it.base / base

    def written(count: int, among: int) -> str:
        return f"{count:,}" if paired else percent(count / among)

    found = sorted(particulars.causes, key=lambda it: -rise(it)) if base and head else []
    found = [it for it in found if not (layout.scale.is_reward and it.cause in OF_THE_MARK)]
    rows = [
        TableRow(
            [
                joined([it.cause, (one_line(it.subject or ""), "accent")], " "),
                written(it.base, base),
                written(it.head, head),
                toned(signed(rise(it), Scale()), -rise(it)),
            ],
            Behind(Selection(slice=it.slice), is_base=not it.head),
        )
        for it in found[: layout.most_rows]
    ]
    if rows:
        kind = "failures among" if paired else "shares of"
        yield Heading("By cause", f"{kind} {base:,} and {head:,} rollouts")
        yield Table([TableColumn("cause"), *_SHARES], rows)
        yield from left_out(len(found) - len(rows))


def _mean_cost(side: SideFigures) -> float | None:
    cost = side.expenses.cost_usd
    return None if cost is None else cost / side.expenses.costed


_EXPENSES: dict[
    str, tuple[Callable[[SideFigures], float | None], Callable[[float | None], str]]
] = {
    "cost per rollout": (_mean_cost, dollars),
    "cost per pass": (lambda it: it.expenses.cost_per_pass_usd, dollars),
    "median latency": (lambda it: it.expenses.median_latency_s, seconds),
    "p95 latency": (lambda it: it.expenses.p95_latency_s, seconds),
    "tool calls per rollout": (lambda it: it.expenses.mean_tool_calls, number),
}


def expenses(particulars: Particulars, paired: bool) -> Iterator[Block]:
    rows: list[TableRow] = []
    for name, (figure, written) in _EXPENSES.items():
        base, head = figure(particulars.base), figure(particulars.head)
        if base or head:
            rise = head / base - 1 if base and head is not None else None
            change = ("+" if rise and rise > 0 else "") + percent(rise, 0)
            rows.append(TableRow([name, written(base), written(head), change], Behind(Selection())))
    if rows:
        yield Heading("Cost and latency", _SCOPES[paired])
        yield Table([TableColumn(""), *figure_columns("base", "head", "change")], rows)
