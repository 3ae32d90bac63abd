"""Choosing rollouts: the filter line, and the pickers that write into it."""

from functools import partial

from textual.timer import Timer

from ...db.errors import RollscopeError
from ...db.filters.syntax import Filter, parse
from ...db.queries.catalog import ValueCount, check_names, names, tallies
from ...db.queries.selection import Selection
from ...db.store.store import Store
from ..queries import OnError
from ..render.figures import NO_NAME
from ..render.text import Piece, fitted, joined, one_line, styled
from ..state.completion import Completions, completions
from ..widgets.prompt import InputRequest
from .page import Page
from .picker import Choice, Picker

_PAUSE_S = 0.15
_MOST_SUGGESTED = 8
_EXAMPLES = (
    'is:failing  model:glm  score<0.5  tool:calculate  "a phrase"  -negated  · tab completes'
)


class FilterLine:
    """The prompt for a filter, which applies as it is typed. Esc brings back the one before."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._shell = page.shell
        self._before = page.shell.filter
        self._text = f"{self._before} " if self._before else ""
        self._names: dict[str, list[str]] = {}
        self._pause: Timer | None = None

    async def open(self, hint: Piece = (_EXAMPLES, "quiet")) -> None:
        await self._page.question(
            InputRequest(
                "/",
                self._submit,
                self._text,
                hint,
                on_change=self._changed,
                on_cancel=self._cancel,
                complete=lambda text: self._completions(text).applied_to(text),
            )
        )

    def _changed(self, text: str) -> None:
        self._text = text
        self._stop_waiting()
        self._pause = self._page.set_timer(_PAUSE_S, self._try)
        self._suggest()

    def _suggest(self) -> None:
        words = self._completions(self._text).words if self._text.rstrip() == self._text else []
        shown: list[Piece] = [(one_line(it, 40), "accent") for it in words[:_MOST_SUGGESTED]]
        line = (
            joined([("tab", "key"), *shown], "  ") if self._text and words else (_EXAMPLES, "quiet")
        )
        if self._page.is_asking:
            self._page.say(fitted(styled(line), self._page.size.width))

    def _completions(self, text: str) -> Completions:
        return completions(text, self._names_of)

    def _names_of(self, kind: str) -> list[str]:
        def remember(found: list[str]) -> None:
            self._names[kind] = found
            if self._pause:
                self._suggest()

        if kind not in self._names:
            self._names[kind] = []
            self._page.run_query(f"names {kind}", partial(names, kind=kind), remember)
        return self._names[kind]

    def _try(self) -> None:
        """Apply what is typed so far, unless its last word can still be completed."""
        if self._text.rstrip() == self._text and self._text and self._completions(self._text).words:
            return
        try:
            self._apply(parse(self._text), self._shell.complain)
        except RollscopeError as error:
            self._shell.complain(error)

    def _submit(self, text: str) -> None:
        self._text = text
        self._stop_waiting()
        self._apply(
            parse(text), lambda error: self._page.call_later(self.open, (str(error), "bad"))
        )

    def _apply(self, filter: Filter, failed: OnError) -> None:
        check = partial(check_names, filter=filter)
        self._shell.queries.run(
            self._page, "check", check, lambda _: self._shell.set_filter(filter), failed=failed
        )

    def _cancel(self) -> None:
        self._stop_waiting()
        self._apply(self._before, self._shell.complain)

    def _stop_waiting(self) -> None:
        if self._pause:
            self._pause.stop()
        self._pause = None


def pick_values(page: Page, column: str) -> None:
    shell = page.shell
    others = Selection(shell.filter.picking(column, []))

    def work(store: Store) -> list[ValueCount]:
        return tallies(store, others, column)

    titles = ("Rollouts",) if shell.scale.is_reward else ("Rollouts", "Failing")

    async def offer(found: list[ValueCount]) -> None:
        picked = {value.lower() for value in shell.filter.picked(column)}
        everything = ValueCount(
            None, sum(it.rollouts for it in found), sum(it.failing for it in found)
        )
        choices = [Choice[str | None]("(all)", None, _figures(everything)[: len(titles)])] + [
            Choice[str | None](
                it.value or NO_NAME,
                it.value or "",
                _figures(it)[: len(titles)],
                (it.value or "").lower() in picked,
            )
            for it in found
        ]
        title = "Models" if column == "model" else "Categories"
        await Picker(title, choices, apply, figures=titles, several=True).open()

    def apply(values: list[str | None]) -> None:
        named = [] if None in values else [value for value in values if value is not None]
        shell.set_filter(shell.filter.picking(column, named))

    page.run_query("choices", work, offer)


def _figures(count: ValueCount) -> list[Piece]:
    return [f"{count.rollouts:,}", (f"{count.failing:,}", "bad" if count.failing else "quiet")]
