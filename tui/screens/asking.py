"""Asking a judge about the rollouts in view: which question, which judge, and whether to send."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ...db.answer import YES, Question
from ...db.asking.inquiry import Inquiry
from ...db.asking.judge import AskingProgress, Errand, Judge, Plan
from ...db.asking.patterns import PATTERN, Explaining
from ...db.asking.questions import READY_MADE, checked_name, name_for, question_of
from ...db.chat.endpoint import checked_model, checked_url
from ...db.errors import RollscopeError
from ...db.queries.answers import Poll, drawn, polls
from ...db.queries.listing import ids_of
from ...db.queries.selection import Selection
from ...db.store.store import Store
from ..queries import invoke
from ..render.asking import plan_text, unanswered_text
from ..render.figures import counted
from ..render.text import Piece, joined, one_line, styled
from ..state.place import Place
from ..widgets.prompt import InputRequest
from .page import Page
from .picker import Choice, Picker

SAMPLE = 20
_READY_MADE = {
    "gave-up": "Did it give up?",
    "cheated": "Did it cheat on the task?",
    "unfair-task": "Was the task unfair or broken?",
    "same-answer": "Does its answer mean the same as the expected one?",
}

NextStep = Callable[[], Awaitable[None] | None]


async def offer_questions(page: Page) -> None:
    if progress := page.shell.asking.progress:
        await _confirm(page, "Stop asking?", "The answers so far are kept.", progress.stop.set)
        return
    find_ids = page.in_view()

    def work(store: Store) -> _Dialogue:
        ids = drawn(store, find_ids(store))
        failing = set(ids_of(store, Selection().also("is:failing")))
        known = polls(store, Selection(), ids=ids)
        return _Dialogue(page, ids, [id for id in ids if id in failing], known)

    page.run_query("choices", work, _Dialogue.offer)


class _Dialogue:
    def __init__(
        self, page: Page, ids: Sequence[str], failing: Sequence[str], known: Sequence[Poll]
    ) -> None:
        self._page, self._shell = page, page.shell
        self._ids, self._failing = ids, failing
        self._known = {poll.name: poll for poll in known}

    async def offer(self) -> None:
        if not self._ids:
            return self._page.say("No rollout is in view.")

        def own(text: str) -> Choice[NextStep]:
            return Choice(f"Ask: {text}", partial(self._name, text), [""])

        return await Picker(
            f"Ask a model about the {counted(len(self._ids), 'rollout')} in view",
            list(self._choices()),
            lambda picked: self._take(picked[0]),
            hint="Type a yes-or-no question, or pick one with ↑ ↓",
            of_typed=own,
        ).open()

    def _choices(self) -> Iterator[Choice[NextStep]]:
        for name, poll in self._known.items():
            rest = len(self._ids) - poll.overall.answered
            column = [(f"ask.{name}", "quiet")]
            if rest and poll.question.sees != "outcome":
                again = partial(self._ask, name, poll.question)
                yield Choice(f"Go on with {name}: {rest:,} have no answer", again, column)
            if poll.question.type == "yes-no":
                check = partial(self._shell.open_place, Place("check", {"name": name}))
                yield Choice(f"Check the judge on {name}", check, column)
        if self._failing:
            title = f"Explain {counted(len(self._failing), 'failure')}, and find patterns"
            yield Choice(title, self._explain, [(f"ask.{PATTERN}", "quiet")])
        for name, title in _READY_MADE.items():
            if name not in self._known:
                ask = partial(self._ask, name, READY_MADE[name])
                yield Choice(title, ask, [(f"ask.{name}", "quiet")])
        yield Choice("Choose the judge", partial(self._choose_judge, lambda: None), [""])

    async def _take(self, step: NextStep) -> None:
        try:
            await invoke(step)
        except RollscopeError as error:
            self._shell.complain(error)

    async def _name(self, text: str) -> None:
        async def named(typed: str) -> None:
            await self._ask(checked_name(typed), question_of(text))

        hint = ("The answers become the column ask.NAME", "quiet")
        await self._page.question(InputRequest("Name", named, name_for(text), hint))

    async def _ask(self, name: str, question: Question) -> None:
        def errand(judge: Judge, ids: Sequence[str]) -> Errand:
            return Inquiry(self._shell.results.answers, judge, name, question, ids)

        poll = self._known.get(name)
        await self._plan(errand, self._ids, poll if poll and poll.question == question else None)

    async def _explain(self) -> None:
        errand = partial(Explaining, self._shell.results.answers)
        await self._plan(errand, self._failing, self._known.get(PATTERN))

    async def _plan(
        self, make: Callable[[Judge, Sequence[str]], Errand], ids: Sequence[str], poll: Poll | None
    ) -> None:
        """Count what would be sent, and ask the user whether to send it.

        A sample comes first, unless this judge has answered this question here before.
        """
        judge = self._shell.asking.judge
        if not (judge.endpoint.model and judge.endpoint.base_url):
            return await self._choose_judge(partial(self._plan, make, ids, poll))
        chosen = ids if poll and poll.judge == judge.endpoint.model else ids[:SAMPLE]
        errand = make(judge, chosen)

        def work(store: Store) -> Plan:
            judge.connect()  # a missing extra is told before the user is asked
            return errand.plan(store)

        async def confirm(plan: Plan) -> None:
            start = partial(self._run, errand, len(ids) - len(chosen))
            if not plan.sends:
                return start()
            sample = f"First a sample, out of {len(ids):,}. " if len(chosen) < len(ids) else ""
            former = f" This sets aside the present ask.{errand.name}." if plan.replaces else ""
            told = f"{sample}{plan_text(plan, judge)}{former}"
            return await _confirm(self._page, "Send?", told, start)

        self._page.say("Counting…")
        return self._page.run_query("plan", work, confirm)

    async def _choose_judge(self, then: NextStep) -> None:
        judge = self._shell.asking.judge

        async def took_url(url: str) -> None:
            endpoint = replace(judge.endpoint, base_url=checked_url(url.strip()))

            async def took_model(model: str) -> None:
                named = replace(endpoint, model=checked_model(model.strip(), "the judge"))
                self._shell.asking.typed = replace(judge, endpoint=named)
                await invoke(then)

            hint = ("As the server names it. ROLLSCOPE_JUDGE can hold it.", "quiet")
            await self._page.question(InputRequest("Model", took_model, endpoint.model, hint))

        hint = ("Such as http://localhost:8000/v1. ROLLSCOPE_BASE_URL can hold it.", "quiet")
        await self._page.question(InputRequest("Judge's URL", took_url, judge.address, hint))

    def _run(self, errand: Errand, rest: int) -> None:
        shell = self._shell
        progress = shell.asking.progress = AskingProgress()

        def work(store: Store) -> list[Poll]:
            errand.run(store, progress)
            shell.results.answers.load_into(store)
            return polls(store, Selection(), names=[errand.name], ids=list(errand.answers))

        def end(message: Piece) -> None:
            shell.asking.progress = None
            shell.reload_screens()
            shell.say(message)

        def done(found: list[Poll]) -> None:
            more = (
                styled(("A", "key"), f" in that view asks about the other {rest:,}.")
                if rest
                else ""
            )
            lacking = (unanswered_text(progress), "bad")
            end(joined([*map(_outcome, found), more if found else "", lacking], " "))

        shell.queries.run(
            shell, "ask", work, done, failed=lambda it: end((str(it), "bad")), holds_keys=False
        )
        shell.say("Asking. The answers fill in as they come.")
        shell.surface.show_progress()


async def _confirm(page: Page, label: str, told: str, go_ahead: Callable[[], None]) -> None:
    def answered(typed: str) -> None:
        if typed.strip().lower() in ("y", "yes"):
            go_ahead()

    keys = {"y": "y", "n": "n"}
    await page.question(InputRequest(f"{label} y/n", answered, hint=told, shortcuts=keys))


def _outcome(poll: Poll) -> Piece:
    count = poll.overall
    unverified = f", {it:,} unverified" if (it := count.unverified.total()) else ""
    found = f"{count.answered:,} answered"
    if poll.question.type == "yes-no":
        found = f"{count.values[YES]:,} yes of {count.answered:,}"
    name = (f"ask.{one_line(poll.name)}", "heading")
    return styled(name, f": {found}{unverified}. Tab ", ("2", "key"), " lists them.")
