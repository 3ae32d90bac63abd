"""A comparison. A row's target is a flipped task, or the rollouts behind it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rich.text import Text

from ...db.queries.comparison import (
    MOST_TASKS_MAPPED,
    CauseChange,
    Change,
    Comparison,
    Flip,
    Particulars,
    SideFigures,
)
from ...db.queries.selection import Selection
from ...db.queries.sides import Pair, Reason
from ...db.stats import FEWEST_TASKS, Interval
from .blocks import Block, Column, Heading, Line, Paragraph, Row, Table
from .charts import Axis, interval_bar
from .figures import (
    NO_NAME,
    UNKNOWN,
    Scale,
    counted,
    dollars,
    number,
    percent,
    seconds,
    slice_name,
    slice_names,
)
from .tables import Layout, figure_columns, left_out, lost_on, room_for_bar, with_column
from .text import Piece, elided, fitted, joined, one_line, styled

_STYLES = {"better": "good", "worse": "bad", "unclear": ""}
REASONS: dict[Reason, str] = {
    "checkpoint": "the head is the later checkpoint",
    "time": "the head began later",
    "name": "the head is last by name, as nothing shows which is newer",
    "other": "they share the most tasks, but the head may not be the newer",
}
_FIRST_FLIPS = 6
_MOST_NAMED = 3
_LONGEST_LABEL = 20
_NARROWEST_BAR = 7


@dataclass(frozen=True)
class Behind:
    """Rollouts of one side."""

    selection: Selection
    is_base: bool = False


def comparison(
    found: Comparison, particulars: Particulars | None, pair: Pair, layout: Layout, swap: str
) -> list[Block]:
    """On one page, the worst tasks stand near the top and the others at the end.

    `swap` tells the user how to swap the sides, or choose others.
    """
    sections, overall = _Sections(found, layout), found.overall
    regressed, improved = (overall.regressed, overall.improved) if overall else (0, 0)
    first = _FIRST_FLIPS if layout.half == "both" else len(found.regressed)
    worst = [*sections.flips("Regressed", found.regressed[:first], regressed)]
    others = [
        *sections.flips("Also regressed", found.regressed[first:]),
        *left_out(regressed - len(found.regressed)),
        *sections.flips("Improved", found.improved, improved),
        *left_out(improved - len(found.improved)),
    ]
    if layout.half == "right":
        return [*sections.change_map(), *worst, *others]
    blocks = [*sections.verdict(), *sections.sides(pair), *_why(pair, swap)]
    blocks += sections.cautions(particulars)
    blocks += _passes(particulars) if particulars else []
    if len(found.categories) > 1:
        blocks += sections.changes(found.dimension, found.categories, layout.scale)
    if layout.half == "both":
        blocks += [*worst, *sections.change_map()]
    if particulars:
        means = [abs(mean) for it in particulars.components for mean in (it.base, it.head)]
        scale = Scale(max(means, default=0) <= 1)
        blocks += sections.changes("component", particulars.components, scale)
        blocks += [*sections.causes(particulars), *_expenses(particulars)]
    return blocks + others if layout.half == "both" else blocks


def side_names(pair: Pair) -> list[str]:
    sides = zip(
        (pair.base, pair.head), slice_names([pair.base.slice, pair.head.slice]), strict=True
    )
    return [one_line(name if it.slice else str(it.filter) or "all") for it, name in sides]


def _why(pair: Pair, swap: str) -> Iterator[Block]:
    if pair.reason:
        among = f"Two of {pair.among:,}. " if pair.among > 2 else ""
        yield Paragraph((f"{among}{REASONS[pair.reason].capitalize()}. {swap}", "quiet"))


def _passes(particulars: Particulars) -> Iterator[Block]:
    """Verdicts without a score are in no mean, so the pass rates are given as well."""
    sides = {"base": particulars.base, "head": particulars.head}
    if any(side.scored < side.judged for side in sides.values()):
        rows = [
            Row([role, f"{it.passed:,} of {it.judged:,}", percent(it.passed / it.judged)])
            for role, it in sides.items()
            if it.judged
        ]
        yield Heading("Passes", "on the tasks that both tried, with or without a score")
        yield Table([Column(""), *figure_columns("passed", "pass rate")], rows)


def _amount(value: float, scale: Scale) -> str:
    return scale.score(value).removesuffix("%")


def _signed(value: float, scale: Scale) -> str:
    text = _amount(value, scale)
    return f"+{text}" if value > 0 and text.strip("0.") else text


def _between(interval: Interval, scale: Scale) -> str:
    return " to ".join(_signed(end, scale) for end in interval)


def _toned(text: str, gain: float) -> Piece:
    return (text, "good" if gain > 0 else "bad" if gain < 0 else "quiet")


@dataclass
class _Sections:
    found: Comparison
    layout: Layout

    @property
    def scale(self) -> Scale:
        return self.layout.scale

    @property
    def _unit(self) -> str:
        return " points" if self.scale.is_share else ""

    def verdict(self) -> Iterator[Block]:
        overall, scale = self.found.overall, self.scale
        word = styled((f"{self.found.verdict.title()}:", "heading"))
        word.stylize(_STYLES[self.found.verdict])
        if overall is None:
            yield Paragraph(styled(word, " no task is scored on both sides."))
            return
        difference = overall.difference
        text = styled(
            word,
            " ",
            (_signed(difference.mean, scale) + self._unit, "heading"),
            f" over {counted(overall.tasks, 'shared task')}",
        )
        if overall.tasks < FEWEST_TASKS:
            text.append(f". A verdict takes at least {FEWEST_TASKS}.")
        else:
            text.append(f" (95% interval {_between(difference.ci95, scale)}).")
            if overall.verdict == "unclear":
                least = _amount(difference.detectable, scale) + self._unit
                text.append(f" The smallest difference that they could have shown is {least}.")
        yield Paragraph(text)
        for verdict in ("worse", "better"):
            parts = [it for it in self.found.categories if it.verdict == verdict]
            if parts and verdict != overall.verdict and len(self.found.categories) > 1:
                parts.sort(key=lambda it: -abs(it.difference.mean))
                named = [
                    f"{one_line(it.name or NO_NAME)} ({_signed(it.difference.mean, scale)})"
                    for it in parts[:_MOST_NAMED]
                ]
                named += [f"{len(parts) - _MOST_NAMED} more"] if len(parts) > _MOST_NAMED else []
                yield Paragraph((f"Clearly {verdict} in {', '.join(named)}.", _STYLES[verdict]))

    def sides(self, pair: Pair) -> Iterator[Block]:
        overall, found = self.found.overall, self.found
        means = (overall.base, overall.head) if overall else (None, None)
        longest = self.layout.width - 16 - (30 if found.only_base or found.only_head else 0)
        rows = [
            Row(
                [
                    (role, "quiet"),
                    elided(name, longest) if self.layout.is_cut else name,
                    (self.scale.score(mean), "heading"),
                    (f"{counted(only, 'task')} scored only here" if only else "", "bad"),
                ],
                Behind(Selection(), is_base=role == "base"),
            )
            for role, name, mean, only in zip(
                ("base", "head"),
                side_names(pair),
                means,
                (found.only_base, found.only_head),
                strict=True,
            )
        ]
        yield Paragraph()
        yield Table([Column(""), Column(""), *figure_columns("", "")], rows, keys=2)

    def cautions(self, particulars: Particulars | None) -> Iterator[Block]:
        found, cautions = self.found, list[str]()
        if found.unscored:
            cautions.append(f"Neither side has a score for {counted(found.unscored, 'task')}.")
        if found.in_both:
            cautions.append(f"The sides overlap: both take {counted(found.in_both, 'rollout')}.")
        sides = {"base": particulars.base, "head": particulars.head} if particulars else {}
        cautions += [
            f"The {role} mixes {side.series:,} models, modes or checkpoints."
            for role, side in sides.items()
            if side.series > 1
        ]
        yield from (Paragraph((caution, "bad")) for caution in cautions)

    def changes(self, dimension: str, changes: Sequence[Change], scale: Scale) -> Iterator[Block]:
        if not changes:
            return
        shown = sorted(changes, key=lambda it: (it.verdict != "worse", it.difference.mean))
        shown = shown[: self.layout.most_rows]
        columns = figure_columns("tasks", "base", "head", "change", "95% interval", "verdict")
        table = Table([Column(dimension), *columns], [_row(it, dimension, scale) for it in shown])
        judged = [it.difference for it in shown if it.tasks >= FEWEST_TASKS]
        width = room_for_bar(table, self.layout.width)
        if self.layout.bars and judged and width >= _NARROWEST_BAR:
            axis = Axis.around([0, *(end for it in judged for end in it.ci95)])
            bars = (
                interval_bar(it.difference, axis, width, _STYLES[it.verdict] or "accent", zero=True)
                if it.tasks >= FEWEST_TASKS
                else ""
                for it in shown
            )
            table = with_column(table, len(columns), Column("", right=True), bars)
        remark = (
            f"verdicts are corrected for {len(changes):,} comparisons" if len(changes) > 1 else ""
        )
        yield Heading(f"By {dimension}", remark)
        yield table
        yield from left_out(len(changes) - len(shown))

    def flips(self, title: str, flips: Sequence[Flip], total: int = 0) -> Iterator[Block]:
        if not flips:
            return
        listed = (*self.found.regressed, *self.found.improved)
        has_envs = len({it.env for it in listed}) > 1
        has_categories = self.found.dimension == "category" and len(self.found.categories) > 1
        rows = [
            Row(
                [
                    one_line(
                        slice_name(it.slice if has_envs else it.slice[1:], self.found.questions)
                    ),
                    *([one_line(it.category or "")] if has_categories else []),
                    *map(self.scale.score, (it.base, it.head)),
                    _toned(_signed(it.head - it.base, self.scale), it.head - it.base),
                ],
                it,
            )
            for it in flips
        ]
        share = f"the {len(flips):,} largest changes of " if len(flips) < total else ""
        yield Heading(title, share + counted(total, "task") if total else "")
        words = [Column("task"), *([Column("category")] if has_categories else [])]
        yield Table([*words, *figure_columns("base", "head", "change")], rows)

    def change_map(self) -> Iterator[Block]:
        overall, changes = self.found.overall, self.found.change_map
        if not overall or not (overall.improved or overall.regressed):
            return
        largest = max(abs(change) for part in changes.values() for change in part)
        large = float(f"{largest / 2:.1g}")
        limit = _amount(large, self.scale) + self._unit
        each = "a sign a task" if overall.tasks <= MOST_TASKS_MAPPED else "sorted, to scale"
        yield Heading("Map of changes", f"{each}:  ▼▲ over {limit}   -+ less   · none")
        parts = [it.name for it in self.found.categories if it.name in changes][
            : self.layout.most_rows
        ]
        labels = [one_line(part or "") for part in parts] if len(parts) > 1 else [""]
        margin = min(max(map(len, labels)), _LONGEST_LABEL) + (2 if len(parts) > 1 else 0)
        room = max(self.layout.width - margin, 10)
        for label, part in zip(labels, parts, strict=False):
            for start in range(0, len(changes[part]), room):
                lead = fitted(styled("" if start else label), max(margin - 2, 0))
                signs = (_sign(change, large) for change in changes[part][start : start + room])
                yield Line(styled(fitted(lead, margin), *signs))

    def causes(self, particulars: Particulars) -> Iterator[Block]:
        base, head = particulars.base.rollouts, particulars.head.rollouts

        def rise(it: CauseChange) -> float:
            return it.head / head - it.base / base

        causes = sorted(particulars.causes, key=lambda it: -rise(it)) if base and head else []
        rows = [
            Row(
                [
                    joined([it.cause, (one_line(it.subject or ""), "accent")], " "),
                    *(f"{count:,}" for count in (it.base, it.head)),
                    _toned(_signed(rise(it), Scale()), -rise(it)),
                ],
                Behind(Selection(slice=it.slice), is_base=not it.head),
            )
            for it in causes[: self.layout.most_rows]
        ]
        if rows:
            yield Heading("By cause", f"failures among {base:,} and {head:,} rollouts")
            yield Table([Column("cause"), *figure_columns("base", "head", "points")], rows)
            yield from left_out(len(causes) - len(rows))


def _row(change: Change, dimension: str, scale: Scale) -> Row:
    style, difference = _STYLES[change.verdict], change.difference
    cells = [
        one_line(change.name or NO_NAME),
        f"{change.tasks:,}",
        *map(scale.score, (change.base, change.head)),
        (_signed(difference.mean, scale), style),
        _between(difference.ci95, scale) if change.tasks >= FEWEST_TASKS else UNKNOWN,
        (change.verdict, style or "quiet"),
    ]
    if dimension == "component":
        return Row(cells, Behind(lost_on(change.name)))
    return Row(cells, Behind(Selection(slice=((dimension, change.name),))))


def _sign(change: float, large: float) -> Text:
    signs = "▼▲" if abs(change) > large else "-+"
    return styled(_toned(signs[change > 0] if change else "·", change))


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


def _expenses(particulars: Particulars) -> Iterator[Block]:
    rows: list[Row] = []
    for name, (figure, written) in _EXPENSES.items():
        base, head = figure(particulars.base), figure(particulars.head)
        if base or head:
            rise = head / base - 1 if base and head is not None else None
            change = ("+" if rise and rise > 0 else "") + percent(rise, 0)
            rows.append(Row([name, written(base), written(head), change], Behind(Selection())))
    if rows:
        yield Heading("Cost and latency", "on the tasks that both tried")
        yield Table([Column(""), *figure_columns("base", "head", "change")], rows)
