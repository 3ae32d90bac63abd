"""Checking the judge: on random rollouts, the user answers before seeing its answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from textual.widget import Widget

from ...db.answer import UNSURE, Answer
from ...db.asking.prompts import expected_of, messages_of
from ...db.errors import RollscopeError
from ...db.queries.answers import Poll, answers_on, polls
from ...db.queries.rollouts import whole_rollout
from ...db.queries.selection import Selection
from ...db.store.store import Store
from ...db.transcript import Step, steps_of
from .. import keys
from ..render.answers import evidence_notes, value_text
from ..render.blocks import Block, Paragraph
from ..render.polls import corrected_rate, trust_figures
from ..render.text import one_line, styled
from ..state.place import Place
from ..state.script import Script
from ..widgets.canvas import Bar
from ..widgets.pane import Pane
from ..widgets.transcript import Transcript
from .reading import TranscriptPage


@dataclass
class _Case:
    id: str
    answer: Answer
    steps: list[Step]
    expected: str
    own: str | None = None
    """The user's answer. Until it is given, nothing is shown of the judge's, nor the score."""


class CheckScreen(TranscriptPage):
    BINDINGS = [*keys.BACK.bindings, *keys.CHECKING.bindings]

    def __init__(self, name: str) -> None:
        super().__init__(Transcript("transcript"))
        self._name = name
        # A filter on the answers would give them away, and make the sample unfair.
        self._selection = Selection(self.shell.filter.without_answers())
        self._poll: Poll | None = None
        self._case: _Case | None = None
        self._done: list[str] = []
        self._crumbs, self._figures, self._rate = Bar(), Bar(), Bar()
        self._notes = Pane()

    def trail(self) -> str:
        return "Checking"

    def place(self) -> Place:
        return Place("check", {"name": self._name})

    def body(self) -> Iterable[Widget]:
        yield from (self._crumbs, self._notes, self._transcript, self._figures, self._rate)

    def on_mount(self) -> None:
        self.set_focus(self._transcript)
        self._go_to(None)

    def on_resize(self) -> None:
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_idle = action == "next" and not (self._case and self._case.own)
        return not is_idle and super().check_action(action, parameters)

    def action_answer(self, value: str) -> None:
        case, file = self._case, self.shell.results.answers
        if case is None or case.own:
            return self.say("Enter goes on to the next; u answers this again." if case else None)
        case.own = value

        def save(store: Store) -> Poll | None:
            file.save_check(store, case.id, case.answer, value)
            return self._polled(store)

        def saved(poll: Poll | None) -> None:
            self._poll = poll
            self._done.append(case.id)
            self.shell.reload_screens()
            if value in (UNSURE, case.answer.value):
                self._go_to(None)
                said = "The judge said " if value == UNSURE else "The judge also said "
                self.say(styled(said, value_text(case.answer), ". Here is the next."))
            else:
                self._point_at(case.answer)

        def failed(error: RollscopeError) -> None:
            case.own = None
            self.shell.complain(error)

        return self.shell.queries.change(self, save, saved, failed=failed)

    def action_next(self) -> None:
        self._go_to(None)

    def action_again(self) -> None:
        if self._done:
            self._go_to(self._done.pop())

    def action_pane(self, by: int) -> None:
        self.cycle([self._transcript, self._notes], by)

    def _polled(self, store: Store) -> Poll | None:
        found = polls(store, self._selection, names=[self._name])
        return next((it for it in found if it.question.type == "yes-no"), None)

    def _go_to(self, id: str | None) -> None:
        """Show a rollout to check or, given None, the next of the draw."""

        def work(store: Store) -> tuple[Poll | None, _Case | None]:
            poll = self._polled(store)
            wanted = poll and (id or poll.unchecked)
            return poll, _case(store, wanted, self._name) if wanted else None

        def show(found: tuple[Poll | None, _Case | None]) -> None:
            self._poll, self._case = found
            self._transcript.absence = ""
            self._transcript.show(Script(self._case.steps if self._case else []))
            self._point_at(None)

        self.run_query("case", work, show)

    def _point_at(self, answer: Answer | None) -> None:
        place = (answer.position, answer.quote) if answer and answer.verified else (None, None)
        self._transcript.view.go_to_message(*place)
        self._transcript.redraw()
        self._show()

    def _show(self) -> None:
        poll, where = self._poll, (one_line(str(self._selection.filter)), "accent")
        title = (f"Checking the judge on ask.{one_line(self._name)}", "heading")
        done = poll and f"{poll.trust.checks + poll.trust.unsure:,} of {poll.overall.answered:,}"
        self._crumbs.show(styled(("← ", "quiet"), title, "  ", where), done or "")
        self._figures.show(trust_figures(poll.trust) if poll and poll.trust.checks else "")
        self._rate.show(corrected_rate(poll) if poll else "")
        self._notes.show(list(self._blocks()))
        self._notes.styles.height = min(len(self._notes.lines), self.app.size.height * 2 // 5)
        self.show_keys()

    def _blocks(self) -> Iterator[Block]:
        case = self._case
        if case is None:
            none = "No rollout here has a yes or no of that name."
            yield Paragraph("You have checked every answer." if self._poll else none)
        elif case.own is None:
            yield Paragraph((case.answer.question.text, "key"))
            if case.expected:
                yield Paragraph(case.expected, lead=("Expected  ", "quiet"))
        else:
            yield Paragraph(
                styled(f"You said {case.own}, the judge ", value_text(case.answer), ".")
            )
            yield Paragraph(case.answer.reason)
            yield from evidence_notes(case.answer)


def _case(store: Store, id: str, name: str) -> _Case | None:
    answer = next((it for it in answers_on(store, [id]).get(id, ()) if it.name == name), None)
    if not (answer and (rollout := whole_rollout(store, id))):
        return None
    expected = "" if answer.question.sees == "transcript" else expected_of(rollout)
    return _Case(id, answer, steps_of(messages_of(rollout)), expected)
