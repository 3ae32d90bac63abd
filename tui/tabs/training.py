"""The Training tab: a run's curves, and beside them its alerts and how its groups are ranked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.widget import Widget

from ...db.columns import Column
from ...db.errors import RollscopeError
from ...db.jsontext import decode_or, encode
from ...db.queries.catalog import check_names, offered
from ...db.queries.selection import Selection, Slice
from ...db.queries.training.alerts import Alert
from ...db.queries.training.histories import Figure, Trend, trend
from ...db.queries.training.ranking import Ranking, rankings
from ...db.queries.training.repeats import Against, GroupOrder
from ...db.queries.training.review import Review, review
from ...db.store.store import Store
from .. import keys
from ..render.blocks import Block, Paragraph
from ..render.figures import counted
from ..render.training.alerts import Wording
from ..render.training.figure_names import course_names, figure_name, stretch_name
from ..render.training.ranking import against_title
from ..render.training.trend_page import omissions, rankings_blocks
from ..screens.groups import GroupsScreen, reward_table
from ..screens.picker import Choice, Picker
from ..screens.rollouts import RolloutsScreen
from ..state.curves import CurvesView
from ..state.place import Place
from ..widgets.curves import Curves
from ..widgets.pane import Pane
from ..widgets.prompt import InputRequest
from .base import Tab

T = TypeVar("T")

_NO_STEPS = "No rollout here has a step, so there is no training run to draw."
_PAUSE_WHILE_READING_S = 3
_ORDERS: dict[str, GroupOrder] = {"score-falling": "lowest", "length-growing": "longest"}


@dataclass
class _Examined:
    selection: Selection
    trend: Trend
    review: Review
    rankings: list[Ranking]
    """How groups are ranked, which comes a moment after the alerts."""


class TrainingTab(Tab):
    BINDINGS = keys.TRAINING.bindings

    def __init__(self, opening: Place) -> None:
        super().__init__(opening)
        self._view = CurvesView(step=opening.take_number("step"))
        self._curves = Curves(self._view)
        self._alerts = Pane("Alerts", "alerts", has_cursor=True)
        self._alerts.on_move = self._follow_alert
        self._pinned: list[Figure] = []
        self._trend: Trend | None = None
        self._examined: _Examined | None = None
        self._examining: tuple[Selection, bool] | None = None
        """What is being looked at, and whether files were still being read."""
        self._is_behind = False

    @property
    def status(self) -> str:
        return counted(steps, "step") if (steps := len(self._view.steps)) else ""

    @property
    def columns(self) -> list[Column]:
        drawn = self._trend.figures if self._trend else ()
        return [column for figure in drawn for column in figure.columns]

    def compose(self) -> ComposeResult:
        yield from (self._curves, self._alerts)

    def first_pane(self) -> Widget:
        return self._curves

    def details(self) -> dict[str, str]:
        pinned = [[it.kind, it.name] for it in self._pinned]
        step = {} if self._view.step is None else {"step": str(self._view.step)}
        return step | ({"pinned": encode(pinned)} if pinned else {})

    def load(self) -> None:
        self._take_opening()
        selection, pinned = self.shell.selection, list(self._pinned)

        def took(found: Trend) -> None:
            self._trend = found
            if self._examined and self._examined.selection != selection:
                self._examined = None
            self._show()
            self.page.show_progress()
            self._examine(selection, found)

        def failed(error: RollscopeError) -> None:
            self.shell.complain(error)
            if self._pinned:
                self._pinned = []
                self.load()

        self.shell.queries.run(
            self, "curves", lambda store: trend(store, selection, pinned), took, failed=failed
        )

    def on_resize(self, _: events.Resize) -> None:
        self._show_alerts()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "unpin" or self._view.figure in self._pinned

    def action_pane(self, by: int) -> None:
        self.remove_class("zoomed")
        self.page.cycle([self._curves, self._alerts], by)
        self.set_class(self._alerts.is_active, "in-alerts")
        self._show_alerts()
        if self._alerts.is_active:
            self._follow_alert()

    def action_zoom(self) -> None:
        self.toggle_class("zoomed").remove_class("in-alerts")
        self.screen.set_focus(self._curves)

    async def action_open(self) -> None:
        if not (self._trend and self._trend.histories):
            return
        if not self._alerts.is_active:
            await self._open_stretch(self._trend)
        elif isinstance(target := self._alerts.target, Alert):
            await self._open_evidence(self._trend, target)
        elif isinstance(target, Against):
            selection = self.shell.selection.within(target.slice)
            await self.app.push_screen(
                GroupsScreen(against_title(target), selection, self._trend.factors, against=target)
            )

    async def action_pin(self) -> None:
        def check(typed: str) -> None:
            figure = Figure.tracking(typed.strip())
            if figure.filter:
                self.run_query(
                    "pin", lambda it: check_names(it, figure.filter), lambda _: self._pin(figure)
                )

        hint = ('A filter, such as wrote:"as an AI" or cause=refusal, to draw as a share', "quiet")
        await self.page.question(InputRequest("Pin", check, hint=hint))

    def action_column(self) -> None:
        async def offer(columns: list[Column]) -> None:
            drawn = {it.column for it in self._trend.figures} if self._trend else set[str | None]()
            names = [it.name for it in columns if (it.title or it.kind == "number")]
            choices = [
                Choice(it, it) for it in names if it not in {*drawn, "checkpoint", "rollout"}
            ]
            await Picker("Draw", choices, lambda it: self._pin(Figure("column", it[0]))).open()

        self.run_query("choices", offered, offer)

    def action_unpin(self) -> None:
        self._pinned.remove(self._view.figure)
        self.load()

    def _take_opening(self) -> None:
        given = decode_or(self.opening.details.pop("pinned", ""))
        try:
            for pin in given if isinstance(given, list) else ():
                match pin:
                    case ["filter", str(typed)]:
                        self._pinned.append(Figure.tracking(typed))
                    case ["column", str(name)]:
                        self._pinned.append(Figure("column", name))
        except RollscopeError as error:
            self.shell.complain(error)

    def _pin(self, figure: Figure) -> None:
        self._pinned = list(dict.fromkeys([*self._pinned, figure]))
        self._view.wanted = figure
        self.load()

    def _examine(self, selection: Selection, found: Trend) -> None:
        """Look for alerts, and then rankings.

        New rollouts do not stop a look that is under way, or a busy run would never get one.
        """
        is_reading = self.shell.feed.is_reading
        self._is_behind = self._examining == (selection, is_reading)
        if self._is_behind:
            return
        self._examining = (selection, is_reading)

        def run(work: Callable[[Store], T], done: Callable[[T], None], pause: float = 0) -> None:
            self.shell.queries.run(
                self, "alerts", work, done, failed=failed, holds_keys=False, after_s=pause
            )

        def took_alerts(reviewed: Review) -> None:
            ranked = self._examined.rankings if self._examined else []
            self._examined = examined = _Examined(selection, found, reviewed, ranked)
            self._show()
            run(lambda store: rankings(store, selection, found), partial(took_rankings, examined))

        def took_rankings(examined: _Examined, ranked: list[Ranking]) -> None:
            examined.rankings, self._examining = ranked, None
            self._show_alerts()
            if self._is_behind and self._trend:
                self._examine(selection, self._trend)

        def failed(error: RollscopeError) -> None:
            self._examining = None
            self.shell.complain(error)

        pause = _PAUSE_WHILE_READING_S if is_reading else 0
        run(lambda store: review(store, selection, found), took_alerts, pause)

    def _show(self) -> None:
        if self._trend is None:
            return
        found = self._examined.review if self._examined else None
        self._view.show(found.drawn_on(self._trend) if found else self._trend)
        nothing = _NO_STEPS if self._trend.stepless else "No rollout matches."
        self._curves.show(found.alerts if found else (), nothing)
        self._show_alerts()

    def _show_alerts(self) -> None:
        examined, pane = self._examined, self._alerts
        rollouts = self._trend.rollouts if self._trend else 0
        pane.remark = str(len(examined.review.alerts) or "none") if examined else ""
        if examined and (self.shell.feed.is_reading or examined.trend.rollouts != rollouts):
            pane.remark = (
                f"{pane.remark} in the first {examined.trend.rollouts:,} rollouts; looking on…",
                "accent",
            )
        if examined is None or not examined.trend.histories:
            is_looking = examined is None and self._trend and self._trend.histories
            pane.show([Paragraph(("Looking for changes…", "quiet"))] if is_looking else [])
            return
        alerts = examined.review.alerts
        chosen = [it for it in alerts if pane.is_active and it == pane.target] or alerts[:1]
        opened = alerts if self.page.is_wide else chosen

        def blocks() -> Iterator[Block]:
            wording = Wording(examined.trend, self.shell.scale)
            yield from wording.blocks(examined.review, opened)
            yield from omissions(examined.trend)
            yield from rankings_blocks(examined.trend, examined.rankings)

        pane.show(blocks(), keep_place=pane.is_active)

    def _follow_alert(self) -> None:
        """Open the alert under the cursor, and the curve that it is about."""
        if isinstance(target := self._alerts.target, Alert | Against):
            self._view.wanted = target.figure
            self._curves.redraw()
            self._show_alerts()

    async def _open_stretch(self, found: Trend) -> None:
        stretch, figure = self._view.stretch, self._view.figure
        sampled = [it.course for it in found.histories if it.steps[it.places(stretch)]]
        trained = [it for it in sampled if not it.is_validation]
        here = [it.slice for it in (trained if len(trained) == 1 else sampled)]
        names = course_names(found)

        async def show(picked: list[Slice]) -> None:
            selection = self.shell.selection.within((*picked[0], ("checkpoint", stretch)))
            title = f"{names[picked[0]]} · {stretch_name(stretch)}"
            order = "longest" if figure.kind == "chars" else "spread"
            await self.app.push_screen(
                GroupsScreen(title, selection.also(figure.filter), found.factors, order)
            )

        if len(here) == 1:
            await show(here)
        else:
            await Picker("Groups of", [Choice(names[it], it) for it in here], show).open()

    async def _open_evidence(self, found: Trend, alert: Alert) -> None:
        """List an alert's evidence: rollouts where single ones show it, and else groups."""
        title = f"{figure_name(alert.figure)} · {stretch_name(alert.shift.peak)}"
        if alert.kind in ("phrase-rising", "signal-rising", "components-part"):
            table = reward_table(found.factors, "checkpoint")
            await self.app.push_screen(RolloutsScreen(title, alert.evidence, table))
        else:
            order = _ORDERS.get(alert.kind, "step")
            await self.app.push_screen(GroupsScreen(title, alert.evidence, found.factors, order))
