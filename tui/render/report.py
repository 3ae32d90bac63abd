"""The report. A row's target is the rollouts behind it, within those that the report is about."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from ...db.filters.syntax import parse, quoted
from ...db.queries.breakdowns import Bin, Breakdown
from ...db.queries.group_figures import Group
from ...db.queries.report import Detail, Overview
from ...db.queries.rules import ToolUse
from ...db.queries.selection import Range, Selection, Slice, known_column
from ...db.stats import PassK
from .blocks import Block, Heading, Hint, Paragraph, Table, TableColumn, TableRow
from .charts import Axis, ChartBar, Curve, Point, Trace
from .figures import (
    NO_NAME,
    UNKNOWN,
    counted,
    dollars,
    number,
    pass_rule,
    percent,
    score_advice,
    seconds,
    slice_name,
    slice_names,
)
from .polls import poll_section
from .tables import (
    Layout,
    figure_columns,
    left_out,
    lost_on,
    room_beside,
    room_for_bar,
    with_column,
)
from .text import Piece, elided, joined, one_line, styled

_MOST_KS = 10
_MOST_CURVES = 6
_GROUPS_ABOVE_CURVES = 8
_LONGEST_TITLE = 24
_NARROWEST_BAR = 11
_FAR_BELOW = 0.1
"""A category is marked where it lies this far below the group's mean."""

GroupFigure = Callable[[Group], Piece]


def report(overview: Overview, detail: Detail | None, layout: Layout) -> list[Block]:
    if not overview.groups:
        return [] if layout.half == "right" else [Paragraph("No rollout matches.")]
    sections, blocks = ReportSections(overview, layout), list[Block]()
    if layout.half != "right":
        first, second = [*sections.scores(), *sections.disagreements()], [*sections.curves()]
        first += sections.answers()
        if second and len(overview.groups) > _GROUPS_ABOVE_CURVES:
            blocks += [*second, *first, *sections.outcomes()]
        else:
            blocks += [*first, *sections.outcomes(), *second]
        blocks += [*sections.pass_k(), *sections.spread(), *sections.expenses()]
    if detail and layout.half != "left":
        blocks += sections.details(detail)
    return blocks


def _has_stretches(groups: Sequence[Group]) -> bool:
    return any(isinstance(dict(it.slice).get("checkpoint"), Range) for it in groups)


def _last_step(slice: Slice) -> int | None:
    steps = dict(slice).get("checkpoint")
    return int(steps.high or 0) - 1 if isinstance(steps, Range) else steps


class ReportSections:
    def __init__(self, overview: Overview, layout: Layout) -> None:
        self.overview, self.layout, self.scale = overview, layout, layout.scale
        self.groups = overview.groups[: layout.most_rows]
        self.names = [
            *map(one_line, slice_names([it.slice for it in self.groups], overview.questions))
        ]
        self.key = one_line(known_column(overview.by or "model").key)
        self.has_stretches = _has_stretches(overview.groups)

    def scores(self) -> Iterator[Block]:
        totals = self.overview.totals
        counts = f"{counted(totals.rollouts, 'rollout')} · {counted(totals.tasks, 'task')}"
        if not totals.scored:
            yield Heading("Scores", f"{counts} · none is scored")
            if totals.judged:
                yield self._table({"passed": lambda it: (percent(it.pass_rate), "heading")})
                yield from left_out(len(self.overview.groups) - len(self.groups))
            return
        rule = "" if self.scale.is_reward else pass_rule(totals)
        yield Heading(f"{self.scale.noun.title()}s", joined([counts, rule]).plain)
        if advice := score_advice(totals, self.scale):
            yield Paragraph((advice, "accent"))
        score = self.scale.score
        figures: dict[str, GroupFigure] = {
            "mean": lambda it: (score(it.score and it.score.mean), "heading"),
            "95% interval": lambda it: (
                " to ".join(map(score, it.score.ci95)) if it.score else UNKNOWN
            ),
        }
        if not self.scale.is_reward:
            figures["passed"] = lambda it: percent(it.pass_rate)
        if any(it.scored_tasks < totals.tasks for it in self.groups):
            figures["tasks"] = lambda it: f"{it.scored_tasks:,}"
        table = self._table(figures, spare=_NARROWEST_BAR + 2)
        if self.layout.bars:
            scores = [it.score for it in self.groups]
            axis = Axis.around(end for it in scores if it for end in it.ci95)
            width = max(room_for_bar(table, self.layout.width), _NARROWEST_BAR)
            bars = (ChartBar.of(it, axis, width) if it else "" for it in scores)
            title = axis.title(self._round_score, width)
            table = with_column(table, 3, TableColumn(title, right=True), bars)
        yield table
        yield from left_out(len(self.overview.groups) - len(self.groups))
        if self.has_stretches:
            finer = "By stretches of steps. A filter such as step>=A step<B cuts them finer."
            yield Hint((finer, "quiet"))
        if sum(it.rollouts for it in self.overview.groups) > totals.rollouts:
            yield Paragraph((f"A rollout counts once for each {self.key} that it has.", "quiet"))

    def disagreements(self) -> Iterator[Block]:
        found = self.overview.disagreements
        if found:
            yield Heading("The harness's own figure differs", "for the whole run")
        for it in found[: self.layout.most_rows]:
            ours = "pass rate" if it.headline.measure == "pass_rate" else "mean"
            text = styled(
                f"{one_line(slice_name(it.slice))}: {one_line(it.headline.name)} is ",
                (number(it.headline.value, 4), "heading"),
                f", our {ours} ",
                (number(it.ours, 4), "heading"),
                f" ({one_line(it.reason)})",
            )
            yield Paragraph(text, target=Selection(slice=it.slice))

    def answers(self) -> Iterator[Block]:
        for poll in self.overview.polls:
            if poll.question.type != "text":
                yield from poll_section(poll, self.key, self.layout.most_rows)

    def outcomes(self) -> Iterator[Block]:
        def trouble(count: int) -> Piece:
            return (f"{count:,}", "bad" if count else "quiet")

        remark = ""
        if any(it.scored < it.judged for it in self.groups):
            remark = "a status without a score counts in pass rates, not in means"
        elif any(it.scored < it.rollouts for it in self.groups):
            remark = "those without a score are left out of the figures"
        yield Heading("Rollouts", remark)
        figures: dict[str, GroupFigure] = {
            "rollouts": lambda it: f"{it.rollouts:,}",
            "passed": lambda it: f"{it.passed:,}",
            "malformed": lambda it: trouble(it.malformed),
            "errors": lambda it: trouble(it.errors),
            "unscored": lambda it: trouble(it.unscored),
        }
        if any(it.scored_errors for it in self.groups):
            figures["scored despite error"] = lambda it: trouble(it.scored_errors)
        if any(it.mean_chars is not None for it in self.groups):
            figures["chars"] = lambda it: (
                UNKNOWN if it.mean_chars is None else f"{it.mean_chars:,.0f}"
            )
        if self.scale.is_reward:
            del figures["passed"], figures["malformed"]
        yield self._table(figures)

    def curves(self) -> Iterator[Block]:
        def line_of(group: Group) -> Slice:
            return tuple(pair for pair in group.slice if pair[0] != "checkpoint")

        drawn = 0
        for line, groups in groupby(self.overview.groups, line_of):
            of_line = list(groups)
            steps = ((_last_step(it.slice), it.score) for it in of_line)
            points = [
                Point(step, it.mean, it.ci95) for step, it in steps if step is not None and it
            ]
            if len(points) > 1 and (drawn := drawn + 1) <= _MOST_CURVES:
                name = one_line(slice_name(line)) if line else ""
                where = "each stretch at its last step" if _has_stretches(of_line) else ""
                title = f"{self.scale.noun.title()} by checkpoint"
                yield Heading(title, joined([name, where]).plain)
                yield Curve(
                    [Trace(points)], Axis(points[0].step, points[-1].step), self._round_score
                )
        yield from left_out(drawn - _MOST_CURVES, "more curves")

    def pass_k(self) -> Iterator[Block]:
        most = max(len(it.pass_k) for it in self.groups)
        if most < 2 or self.scale.is_reward:
            return
        ks = [k for k in range(1, most + 1) if most <= _MOST_KS or k <= 5 or k.bit_count() == 1]
        ks += [] if most in ks else [most]

        def figure(k: int, value: Callable[[PassK], float]) -> GroupFigure:
            def cell(group: Group) -> str:
                if len(group.pass_k) < k:
                    return "n/a"
                found, tasks = group.pass_k[k - 1], group.pass_k[0].tasks
                short = f" ({found.tasks - tasks:,})" if found.tasks < tasks else ""
                return percent(value(found)) + short

            return cell

        yield Heading("Repeats", "pass@k: at least one of k passes · pass^k: all k pass")
        if self.has_stretches:
            yield Paragraph(("Repeats are of one task at one step.", "quiet"))
        if any(it.judged_repeats > it.judged for it in self.groups):
            yield Paragraph(("Of all the repeats of these rollouts, selected or not.", "quiet"))
        figures = {f"pass@{k}": figure(k, lambda it: it.any_passes) for k in ks}
        every = {f"pass^{k}": figure(k, lambda it: it.all_pass) for k in ks}
        together = self._table(figures | every)
        if room_beside(together, self.layout.width) >= -2:
            yield together
        else:
            yield from (self._table(figures), Paragraph(), self._table(every))
        if any(it.pass_k[-1].tasks < it.pass_k[0].tasks for it in self.groups if it.pass_k):
            yield Paragraph(("In brackets: tasks left out, for too few scored repeats.", "quiet"))

    def spread(self) -> Iterator[Block]:
        def share(count: Callable[[Group], int]) -> GroupFigure:
            return lambda it: percent(count(it) / it.spread.count if it.spread.count else None)

        if any(it.spread.count for it in self.groups):
            yield Heading("Groups of repeats", "each taken whole · equal scores give no gradient")
            figures: dict[str, GroupFigure] = {"groups": lambda it: f"{it.spread.count:,}"}
            if not self.scale.is_reward:
                figures["all pass"] = share(lambda it: it.spread.all_pass)
                figures["all fail"] = share(lambda it: it.spread.all_fail)
                figures["mixed"] = share(lambda it: it.spread.mixed)
            figures["equal scores"] = lambda it: percent(
                it.spread.equal_scores / it.scored_sets if it.scored_sets else None
            )
            yield self._table(figures)

    def expenses(self) -> Iterator[Block]:
        known = [it.expenses for it in self.groups]
        figures: dict[str, GroupFigure] = {}
        if any(it.costed for it in known):
            figures["cost"] = lambda it: dollars(it.expenses.cost_usd)
        if "cost" in figures and not self.scale.is_reward:
            figures["per pass"] = lambda it: dollars(it.expenses.cost_per_pass_usd)
        if any(0 < it.expenses.costed < it.rollouts for it in self.groups):
            figures["cost known"] = lambda it: percent(it.expenses.costed / it.rollouts, 0)
        if any(it.median_latency_s is not None for it in known):
            figures["median"] = lambda it: seconds(it.expenses.median_latency_s)
            figures["p95"] = lambda it: seconds(it.expenses.p95_latency_s)
        if any(it.mean_tool_calls for it in known):
            figures["tool calls"] = lambda it: number(it.expenses.mean_tool_calls)
        if figures:
            yield Heading("Cost and latency", "latency and tool calls are for one rollout")
            yield self._table(figures)

    def details(self, detail: Detail) -> Iterator[Block]:
        yield from (*self.breakdown(detail.categories), *self.breakdown(detail.components))
        yield from (*self.histogram(detail.histogram), *self.tools(detail.tools))

    def breakdown(self, found: Breakdown) -> Iterator[Block]:
        is_component = found.dimension == "component"
        if len(found.parts) < 2 - is_component or found.dimension == self.overview.by:
            return
        if all(mean is None for mean in found.means.values()):
            return
        parts = found.parts[: self.layout.most_rows]
        titles = [one_line(part or NO_NAME) for part in parts]

        def cell(group: Group, part: str | None) -> Piece:
            mean = found.means.get((group.slice, part))
            if is_component:
                return percent(mean) if shares[part] else number(mean)
            is_weak = mean is not None and group.score and mean < group.score.mean - _FAR_BELOW
            return (self.scale.score(mean), "bad" if is_weak and self.scale.is_share else "")

        def behind(part: str | None) -> Selection:
            if is_component:
                return lost_on(part)
            return Selection(slice=((found.dimension, part),))

        shares = dict.fromkeys(found.parts, not self.scale.is_reward)
        for (_, part), mean in found.means.items():
            shares[part] &= abs(mean or 0) <= 1
        yield Heading(f"Mean {self.scale.noun} by {found.dimension}")
        of_groups, of_parts = self._titles(self.names), self._titles(titles)
        bands = self._bands(of_groups)
        is_shorter = bands * (len(parts) + 2) < self._bands(of_parts) * (len(self.groups) + 2)
        if bands == 1 or (is_shorter and not self.has_stretches):
            rows = [
                TableRow([title, *(cell(group, part) for group in self.groups)], behind(part))
                for title, part in zip(titles, parts, strict=True)
            ]
            yield Table([TableColumn(found.dimension), *of_groups], rows)
        else:
            rows = [
                TableRow([cell(group, part) for part in parts], Selection(slice=group.slice))
                for group in self.groups
            ]
            yield self._named(Table(of_parts, rows))
        yield from left_out(len(found.parts) - len(parts))

    def histogram(self, bins: Sequence[Bin]) -> Iterator[Block]:
        if not bins:
            return
        most, scored = max(it.rollouts for it in bins), sum(it.rollouts for it in bins)
        rows = [
            TableRow(
                [
                    " to ".join(dict.fromkeys(map(self.scale.score, (it.lowest, it.highest)))),
                    f"{it.rollouts:,}",
                    percent(it.rollouts / scored),
                ],
                Selection(it.filter),
            )
            for it in reversed(bins)
        ]
        yield Heading(f"Distribution of {self.scale.noun}s")
        table = Table(figure_columns(self.scale.noun, "rollouts", "share"), rows)
        width = max(room_for_bar(table, self.layout.width), _NARROWEST_BAR)
        bars = (ChartBar(it.rollouts, Axis(0, most), width) for it in reversed(bins))
        yield with_column(table, 3, TableColumn(""), bars)

    def tools(self, tools: Sequence[ToolUse]) -> Iterator[Block]:
        if not tools:
            return
        rows = [
            TableRow(
                [
                    one_line(it.name),
                    *(f"{count:,}" for count in (it.calls, it.rollouts, it.errors)),
                    (percent(it.errors / it.calls), "bad" if it.errors else "quiet"),
                ],
                Selection(parse(f"tool:{quoted(it.name)}")) if it.name else None,
            )
            for it in tools[: self.layout.most_rows]
        ]
        yield Heading("Tools")
        columns = figure_columns("calls", "rollouts", "errors", "error rate")
        yield Table([TableColumn("tool"), *columns], rows)
        yield from left_out(len(tools) - len(rows))

    def _table(self, figures: dict[str, GroupFigure], spare: int = 0) -> Table:
        rows = [
            TableRow([cell(group) for cell in figures.values()], Selection(slice=group.slice))
            for group in self.groups
        ]
        return self._named(Table(figure_columns(*figures), rows), spare)

    def _named(self, table: Table, spare: int = 0) -> Table:
        width, names = self.layout.width, self.names
        if self.layout.is_cut:
            longest = max(room_beside(table, width - spare), width // 4)
            names = [elided(name, longest) for name in names]
        return with_column(table, 0, TableColumn(self.key), names)

    def _titles(self, names: Sequence[str]) -> list[TableColumn]:
        cut = (elided(name, _LONGEST_TITLE) for name in names) if self.layout.is_cut else names
        return figure_columns(*cut)

    def _bands(self, columns: Sequence[TableColumn]) -> int:
        """About how many parts a table is split into, to fit the width."""
        needed = sum(max(len(column.title), 6) + 2 for column in columns)
        return math.ceil(needed / max(self.layout.width * 3 // 4, 1))

    def _round_score(self, value: float) -> str:
        return self.scale.score(value, 0)
