"""A comparison. A row's target is a flipped task, or the rollouts behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rich.text import Text

from ...db.queries.changes import Change
from ...db.queries.comparison import MOST_TASKS_MAPPED, Comparison, Flip, Particulars
from ...db.queries.phrases.phrase_changes import PhraseChange
from ...db.queries.selection import Selection
from ...db.queries.sides import Pair, Reason, stretch_of
from ...db.stats import FEWEST_TASKS
from .blocks import Block, Heading, Line, Paragraph, Table, TableColumn, TableRow
from .changes import Behind, amount, between, signed, toned
from .charts import Axis, ChartBar
from .figures import NO_NAME, UNKNOWN, Scale, counted, slice_name, slice_names
from .particulars import causes, conduct, expenses, passes
from .tables import Layout, figure_columns, left_out, lost_on, room_for_bar, with_column
from .text import elided, fitted, one_line, styled

_STYLES = {"better": "good", "worse": "bad", "unclear": ""}
REASONS: dict[Reason, str] = {
    "checkpoint": "the head is the later checkpoint",
    "time": "the head began later",
    "name": "the head is last by name, as nothing shows which is newer",
    "other": "they share the most tasks, but the head may not be the newer",
    "course": "the run's first and last stretches",
}
_FIRST_FLIPS = 6
_MOST_NAMED = 3
_LONGEST_LABEL = 20
_NARROWEST_BAR = 7


@dataclass(frozen=True)
class Hints:
    """How the user gets another comparison, in the words of the command or of the tab."""

    swap: str = ""
    unpair: str = ""
    pair: str = ""


def comparison(
    found: Comparison,
    particulars: Particulars | None,
    phrases: Sequence[PhraseChange] | None,
    pair: Pair,
    layout: Layout,
    hints: Hints,
) -> list[Block]:
    """The blocks of a comparison, or of one half of it.

    On one page, the worst tasks stand near the top and the others at the end. On two, the right one
    has the tasks or, unpaired, the phrases, signals and causes.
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
    deeds: list[Block] = []
    if particulars:
        deeds += conduct(found, particulars.signals, phrases)
        deeds += causes(particulars, found.paired, layout)
    if layout.half == "right":
        return [*sections.change_map(), *worst, *others] if found.paired else deeds
    blocks = [*sections.verdict(), *sections.pairing(hints), *sections.sides(pair)]
    blocks += [*_why(pair, hints.swap), *sections.cautions(particulars, pair)]
    blocks += passes(particulars, found.paired) if particulars else []
    if len(found.categories) > 1:
        blocks += sections.changes(found.dimension, found.categories, layout.scale)
    if layout.half == "both":
        blocks += [*worst, *sections.change_map()]
    if particulars:
        means = [abs(mean) for it in particulars.components for mean in (it.base, it.head)]
        scale = Scale(max(means, default=0) <= 1)
        blocks += sections.changes("component", particulars.components, scale)
        blocks += deeds if found.paired or layout.half == "both" else []
        blocks += expenses(particulars, found.paired)
    return blocks + others if layout.half == "both" else blocks


def side_names(pair: Pair) -> list[str]:
    """The names of the base and the head.

    A stretch is named even where both sides share it, lest it be taken for the whole run.
    """
    sides = pair.base, pair.head
    names = slice_names([it.slice for it in sides])
    if (steps := stretch_of(pair.base)) and steps == stretch_of(pair.head):
        names = [f"{name} · {slice_name((('checkpoint', steps),))}" for name in names]
    return [
        one_line(name if it.slice else str(it.filter) or "all")
        for it, name in zip(sides, names, strict=True)
    ]


def why_uncompared(found: Comparison) -> str:
    if found.paired:
        return "no task is scored on both sides"
    if found.only_base or found.only_head:
        return f"the {'head' if found.only_base else 'base'} has no scores"
    return "neither side has scores"


def _first_few(names: list[str]) -> str:
    more = [f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    return ", ".join(names[:_MOST_NAMED] + more)


def _why(pair: Pair, swap: str) -> Iterator[Block]:
    if pair.reason:
        among = f"Two of {pair.among:,}. " if pair.among > 2 else ""
        yield Paragraph((f"{among}{REASONS[pair.reason].capitalize()}. {swap}", "quiet"))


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
            yield Paragraph(styled(word, f" {why_uncompared(self.found)}."))
            return
        difference = overall.difference
        tasks = counted(overall.tasks, "shared task")
        if not self.found.paired:
            tasks = f"{overall.base_tasks:,} and {overall.head_tasks:,} tasks"
        text = styled(
            word,
            " ",
            (signed(difference.mean, scale) + self._unit, "heading"),
            f" over {tasks}",
        )
        if overall.fewest_tasks < FEWEST_TASKS:
            each = "" if self.found.paired else " on each side"
            text.append(f". A verdict takes at least {FEWEST_TASKS}{each}.")
        else:
            text.append(f" (95% interval {between(difference.ci95, scale)}).")
            if overall.verdict == "unclear":
                least = amount(difference.detectable, scale) + self._unit
                text.append(f" The smallest difference that they could have shown is {least}.")
        yield Paragraph(text)
        for verdict in ("worse", "better"):
            parts = [it for it in self.found.categories if it.verdict == verdict]
            if parts and verdict != overall.verdict and len(self.found.categories) > 1:
                parts.sort(key=lambda it: -abs(it.difference.mean))
                named = [
                    f"{one_line(it.name or NO_NAME)} ({signed(it.difference.mean, scale)})"
                    for it in parts
                ]
                yield Paragraph((f"Clearly {verdict} in {_first_few(named)}.", _STYLES[verdict]))

    def pairing(self, hints: Hints) -> Iterator[Block]:
        tried = self.found.tried
        shared = f"only {counted(tried.both, 'task')}" if tried.both else "no tasks"
        if self.found.paired:
            if tried.shares_few:
                yield Paragraph(f"The sides share {shared}. {hints.unpair}")
            return
        text = styled(("Unpaired:", "accent"), " the sides share ")
        if tried.base == tried.both == tried.head:
            text.append("all of their tasks.")
        else:
            text.append(f"{shared}, so a difference may come from the tasks.")
        yield Paragraph(styled(text, f" {hints.pair}" if tried.both else ""))

    def sides(self, pair: Pair) -> Iterator[Block]:
        overall, found = self.found.overall, self.found
        means = (overall.base, overall.head) if overall else (None, None)
        alone = (found.only_base, found.only_head) if found.paired else (0, 0)
        longest = self.layout.width - 16 - (30 if any(alone) else 0)
        rows = [
            TableRow(
                [
                    (role, "quiet"),
                    elided(name, longest) if self.layout.is_cut else name,
                    (self.scale.score(mean), "heading"),
                    (f"{counted(only, 'task')} scored only here" if only else "", "bad"),
                ],
                Behind(Selection(), is_base=role == "base"),
            )
            for role, name, mean, only in zip(
                ("base", "head"), side_names(pair), means, alone, strict=True
            )
        ]
        yield Paragraph()
        yield Table([TableColumn(""), TableColumn(""), *figure_columns("", "")], rows, keys=2)

    def cautions(self, particulars: Particulars | None, pair: Pair) -> Iterator[Block]:
        found, cautions = self.found, list[str]()
        if found.paired and found.unscored:
            cautions.append(f"Neither side has a score for {counted(found.unscored, 'task')}.")
        if found.overall and not found.paired:
            cautions += [
                f"The {role} has no score on {tried - scored:,} of its {tried:,} tasks."
                for role, tried, scored in (
                    ("base", found.tried.base, found.overall.base_tasks),
                    ("head", found.tried.head, found.overall.head_tasks),
                )
                if scored < tried
            ]
        if found.one_sided:
            named = _first_few([one_line(it or NO_NAME) for it in found.one_sided])
            cautions.append(f"Only one side has scores in the {found.dimension} {named}.")
        if found.in_both:
            cautions.append(f"The sides overlap: both take {counted(found.in_both, 'rollout')}.")
        for role in ("base", "head") if particulars else ():
            side = getattr(particulars, role)
            may_mix_steps = not found.paired or stretch_of(getattr(pair, role))
            if may_mix_steps:
                if side.models > 1:
                    cautions.append(f"The {role} mixes {side.models:,} models or modes.")
            elif side.series > 1:
                cautions.append(f"The {role} mixes {side.series:,} models, modes or checkpoints.")
        yield from (Paragraph((caution, "bad")) for caution in cautions)

    def changes(self, dimension: str, changes: Sequence[Change], scale: Scale) -> Iterator[Block]:
        if not changes:
            return
        shown = sorted(changes, key=lambda it: (it.verdict != "worse", it.difference.mean))
        shown = shown[: self.layout.most_rows]
        columns = figure_columns("tasks", "base", "head", "change", "95% interval", "verdict")
        rows = [_row(it, dimension, scale, self.found.paired) for it in shown]
        table = Table([TableColumn(dimension), *columns], rows)
        judged = [it.difference for it in shown if it.fewest_tasks >= FEWEST_TASKS]
        width = room_for_bar(table, self.layout.width)
        if self.layout.bars and judged and width >= _NARROWEST_BAR:
            axis = Axis.around([0, *(end for it in judged for end in it.ci95)])
            bars = (
                replace(
                    ChartBar.of(it.difference, axis, width),
                    style=_STYLES[it.verdict] or "accent",
                    marks_zero=True,
                )
                if it.fewest_tasks >= FEWEST_TASKS
                else ""
                for it in shown
            )
            table = with_column(table, len(columns), TableColumn("", right=True), bars)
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
            TableRow(
                [
                    one_line(
                        slice_name(it.slice if has_envs else it.slice[1:], self.found.questions)
                    ),
                    *([one_line(it.category or "")] if has_categories else []),
                    *map(self.scale.score, (it.base, it.head)),
                    toned(signed(it.head - it.base, self.scale), it.head - it.base),
                ],
                it,
            )
            for it in flips
        ]
        share = f"the {len(flips):,} largest changes of " if len(flips) < total else ""
        yield Heading(title, share + counted(total, "task") if total else "")
        words = [TableColumn("task"), *([TableColumn("category")] if has_categories else [])]
        yield Table([*words, *figure_columns("base", "head", "change")], rows)

    def change_map(self) -> Iterator[Block]:
        overall, changes = self.found.overall, self.found.change_map
        if not (overall and changes and (overall.improved or overall.regressed)):
            return
        largest = max(abs(change) for part in changes.values() for change in part)
        large = float(f"{largest / 2:.1g}")
        limit = amount(large, self.scale) + self._unit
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


def _row(change: Change, dimension: str, scale: Scale, paired: bool) -> TableRow:
    style, difference = _STYLES[change.verdict], change.difference
    cells = [
        one_line(change.name or NO_NAME),
        f"{change.tasks:,}" if paired else f"{change.base_tasks:,} · {change.head_tasks:,}",
        *map(scale.score, (change.base, change.head)),
        (signed(difference.mean, scale), style),
        between(difference.ci95, scale) if change.fewest_tasks >= FEWEST_TASKS else UNKNOWN,
        (change.verdict, style or "quiet"),
    ]
    if dimension == "component":
        return TableRow(cells, Behind(lost_on(change.name)))
    return TableRow(cells, Behind(Selection(slice=((dimension, change.name),))))


def _sign(change: float, large: float) -> Text:
    signs = "▼▲" if abs(change) > large else "-+"
    return styled(toned(signs[change > 0] if change else "·", change))
