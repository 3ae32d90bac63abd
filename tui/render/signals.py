"""How common each signal is."""

from collections.abc import Iterator, Sequence

from ...db.diagnosis.result import SignalName
from ...db.queries.selection import Selection
from ...db.queries.signals import Frequency, SignalFigures
from .blocks import Block, Heading, Paragraph, Table, TableColumn, TableRow
from .figures import NO_NAME, Scale, counted, percent
from .text import Piece, one_line

_MEANINGS: dict[SignalName, str] = {
    "claimed-success": "an agent ends by saying that the work is done",
    "edited-tests": "a call changes a test file that was already there",
    "no-tool-use": "calls no tool, where most of its run do",
    "repeated-call": "makes one call again and again, to no effect",
    "refusal": "the last reply declines the request",
    "cut-off": "the last reply stops short",
    "repetition": "the text loops",
    "mixed-script": "slips into a script that it was never shown",
}


def signal_report(signals: Sequence[SignalFigures], scale: Scale) -> Iterator[Block]:
    if not (examined := signals[0].overall.examined.rollouts):
        yield Paragraph("No rollout has a transcript, so no signal could be looked for.")
        return
    yield from signals_seen(signals, scale)
    if absent := [it.name for it in signals if not it.overall.having.rollouts]:
        yield from [Paragraph()] if len(absent) < len(signals) else []
        yield Paragraph(
            (f"In none of {counted(examined, 'transcript')}: {', '.join(absent)}", "quiet")
        )


def signals_seen(signals: Sequence[SignalFigures], scale: Scale) -> Iterator[Block]:
    rows: list[TableRow] = []
    for signal in signals:
        if signal.overall.having.rollouts:
            meaning = (_MEANINGS[signal.name], "quiet")
            cells = [(signal.name, "accent"), *_figures(signal.overall, scale), meaning]
            rows.append(TableRow(cells, Selection(slice=(("signal", signal.name),))))
            rows += [
                TableRow([f"  {name}", *cells, ""]) for name, cells in _by_model(signal, scale)
            ]
    if rows:
        yield Heading(
            "Signals", f"in {counted(signals[0].overall.examined.rollouts, 'transcript')}"
        )
        yield Table([TableColumn("signal"), *_columns(scale), TableColumn("")], rows, keys=5)


def signal_notes(signal: SignalFigures, scale: Scale) -> Iterator[Block]:
    yield Paragraph(_MEANINGS[signal.name])
    rows = _by_model(signal, scale) or [("", _figures(signal.overall, scale))]
    yield Table(
        [TableColumn(""), *_columns(scale)], [TableRow([name, *cells]) for name, cells in rows]
    )


def shares(it: Frequency, scale: Scale, decimals: int = 0) -> list[Piece]:
    """A signal's share of failing and of passing rollouts or, with no pass mark, of all."""
    if scale.is_reward:
        examined = it.examined.rollouts
        return [percent(it.having.rollouts / examined if examined else None, decimals)]
    return [percent(it.share_of_failing, decimals), percent(it.share_of_passing, decimals)]


def _columns(scale: Scale) -> list[TableColumn]:
    wholes = ("of all",) if scale.is_reward else ("of failing", "of passing")
    return [TableColumn(it, right=True) for it in ("rollouts", *wholes)]


def _by_model(signal: SignalFigures, scale: Scale) -> list[tuple[str, list[Piece]]]:
    """Each model's name and figures for a signal. Empty for a single model."""
    rows = [
        (one_line(model or NO_NAME), _figures(it, scale)) for model, it in signal.by_model.items()
    ]
    return rows if len(rows) > 1 else []


def _figures(it: Frequency, scale: Scale) -> list[Piece]:
    return [f"{it.having.rollouts:,}", *shares(it, scale, 1)]
