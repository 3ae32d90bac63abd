"""Two rollouts of one task side by side, stepping together."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from textual.widget import Widget

from ...db.filters.syntax import Filter
from ...db.queries.rollouts import Summary, cell_of, cell_rollouts, transcript
from ...db.queries.selection import Selection
from ...db.store.store import Store
from ...db.store.terms import TASK
from ...db.transcript import Step, steps_of
from .. import keys
from ..render.blocks import Line
from ..render.rollout import explanation, series_name, task_name, verdict
from ..render.text import one_line, styled
from ..state.parting import index_of_turn, parting_turn
from ..state.place import Place
from ..state.routes import Queue, worst_first
from ..state.script import Script
from ..widgets.canvas import Bar
from ..widgets.pane import Pane
from ..widgets.transcript import Transcript
from .page import Page
from .task import TaskScreen


@dataclass
class _Side:
    choices: list[Summary]
    at: int
    steps: list[Step]

    @property
    def rollout(self) -> Summary:
        return self.choices[self.at]


class SidesScreen(Page):
    """Two rollouts, each given by its id or by a selection to choose from.

    With no right side, any other rollout of the left one's task will do.
    """

    BINDINGS = [*keys.BACK.bindings, *keys.SIDES.bindings]

    def __init__(self, left: str | Selection, right: str | Selection | None = None) -> None:
        super().__init__()
        self._wanted = (left, right)
        self._sides: list[_Side] = []
        self._parting: int | None = None
        self._crumbs = Bar()
        self._heads = [Pane(), Pane()]
        self._transcripts = [Transcript(), Transcript()]
        for at, (head, pane) in enumerate(zip(self._heads, self._transcripts, strict=True)):
            head.can_focus = False
            pane.on_step = partial(self._keep_in_step, at)

    def body(self) -> Iterable[Widget]:
        yield self._crumbs
        halves = zip(self._heads, self._transcripts, ("left", "right"), strict=True)
        yield Widget(*(Widget(head, pane, id=id) for head, pane, id in halves), id="sides")

    def on_mount(self) -> None:
        self.set_focus(self._transcripts[0])
        self.run_query("sides", partial(_first_pair, *self._wanted), self._show)

    def place(self) -> Place | None:
        ids = [side.rollout.id for side in self._sides]
        return Place("sides", {"left": ids[0], "right": ids[1]}) if ids else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return (action == "back" or bool(self._sides)) and super().check_action(action, parameters)

    def action_pane(self, by: int) -> None:
        self.cycle([*self._transcripts], by)

    def action_parting(self) -> None:
        for side, pane in zip(self._sides, self._transcripts, strict=True):
            at = index_of_turn(side.steps, self._parting) if self._parting else len(side.steps)
            pane.view.marked = at
            pane.view.go_to(at)
            pane.redraw()

    def action_rollout(self, by: int) -> None:
        which, sides = self._focused_side, self._sides[:]
        choices = sides[which].choices

        def work(store: Store) -> list[_Side]:
            sides[which] = _side(store, choices, choices[(sides[which].at + by) % len(choices)])
            return sides

        self.run_query("sides", work, self._show)

    async def action_open(self) -> None:
        id = self._sides[self._focused_side].rollout.id
        await self.app.push_screen(TaskScreen(Queue("Side by side", [id]), Filter()))

    @property
    def _focused_side(self) -> int:
        return int(self.focused is self._transcripts[1])

    def _show(self, sides: list[_Side]) -> None:
        self._sides = sides
        if not sides:
            self.query_one("#sides").display = False
            self._crumbs.show(
                styled(("← ", "quiet"), "This task has no second rollout to read beside.")
            )
            return
        self._parting = parting_turn(sides[0].steps, sides[1].steps)
        note = (f"≠ calls part at step {self._parting}", "bad")
        if not self._parting:
            has_calls = any(it.rollout.tool_calls for it in sides)
            note = ("the same tool calls" if has_calls else "", "quiet")
        self._crumbs.show(
            styled(("← Side by side / ", "quiet"), (task_name(sides[0].rollout), "heading")), note
        )
        for side, head, pane in zip(sides, self._heads, self._transcripts, strict=True):
            name = Line(styled((one_line(series_name(side.rollout)), "accent")))
            said = Line(verdict(side.rollout, self.shell.scale))
            head.show([name, said, *explanation(side.rollout, self.shell.scale)])
            pane.show(Script(side.steps, side.rollout.signals))
        self.action_parting()

    def _keep_in_step(self, leader: int) -> None:
        ours, other = self._transcripts[leader].view, self._transcripts[1 - leader]
        if ours.steps:
            number, theirs = ours.steps[ours.current].number, other.view
            at = index_of_turn(theirs.steps, number) if number else ours.current
            folding = (ours.unfolds_all, ours.shows_reasoning)
            if theirs.script.is_as_written != ours.script.is_as_written:
                theirs.set_as_written(ours.script.is_as_written)
                other.redraw()
            if (at, *folding) != (theirs.current, theirs.unfolds_all, theirs.shows_reasoning):
                theirs.set_folding(unfolds_all=folding[0], shows_reasoning=folding[1])
                theirs.go_to(at)
                other.redraw()


def _first_pair(left: str | Selection, right: str | Selection | None, store: Store) -> list[_Side]:
    lefts = _choices(store, left)
    rights = lefts if right is None else _choices(store, right)
    if not (lefts and rights):
        return []
    first, second = _named(lefts, left), _named(rights, right)
    if first is None:
        # Of two sides that differ, show the pair that differs most.
        is_worse = _mean(lefts) <= _mean(rights)
        first = worst_first(lefts)[0 if is_worse else -1]
        second = second or worst_first(rights)[-1 if is_worse else 0]
    others = [it for it in rights if it.id != first.id]
    if not others:
        return []
    second = second or min(others, key=partial(_likeness, first))
    return [_side(store, lefts, first), _side(store, rights, second)]


def _likeness(first: Summary, other: Summary) -> tuple[bool, bool]:
    """A sort key that is lowest for a repeat of `first` with the other outcome."""
    return (other.status == "passed") == (first.status == "passed"), other.cell != first.cell


def _choices(store: Store, wanted: str | Selection) -> list[Summary]:
    if isinstance(wanted, Selection):
        return [it for it in cell_rollouts(store, wanted) if it.matches]
    task = tuple(pair for pair in cell_of(store, wanted) if pair[0] in TASK)
    return cell_rollouts(store, Selection(slice=task)) if task else []


def _named(choices: list[Summary], wanted: object) -> Summary | None:
    return next((it for it in choices if it.id == wanted), None)


def _mean(rollouts: list[Summary]) -> float:
    scores = [it.score for it in rollouts if it.score is not None]
    return sum(scores) / len(scores) if scores else float("-inf")


def _side(store: Store, choices: list[Summary], chosen: Summary) -> _Side:
    return _Side(choices, choices.index(chosen), steps_of(transcript(store, chosen.id)))
