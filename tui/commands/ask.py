"""`ask` and `explain`: a model reads the transcripts."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ...db.errors import RollscopeError
from .judging import JudgeOptions
from .options import Json, Options, Paths, with_options

if TYPE_CHECKING:
    from ...db.asking.judge import AskingProgress, Errand, Plan
    from ...db.queries.answers import Poll
    from ..render.blocks import Block
    from .opening import Opened

SampleLimit = Annotated[
    int | None, Option(min=1, metavar="N", help="Only a random sample, the same every time.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would be sent, and send nothing.")]
Yes = Annotated[bool, Option("--yes", help="Send without asking first.")]
_EXAMPLES = 3


@with_options
def ask(
    question: Annotated[
        str,
        Argument(
            metavar="QUESTION",
            help="Your own, or one of gave-up, cheated, unfair-task and same-answer.",
        ),
    ],
    paths: Paths,
    options: Options,
    judging: JudgeOptions,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The answers become ask.NAME.")
    ] = None,
    type: Annotated[
        Literal["yes-no", "number", "text"] | None,
        Option(show_default="yes-no", help="The kind of answer."),
    ] = None,
    choices: Annotated[
        str | None, Option(metavar="A,B,C", help="The answer is one of these.")
    ] = None,
    expected: Annotated[
        bool | None,
        Option(
            "--expected/--no-expected",
            show_default="if the question speaks of it",
            help="Show the judge what was expected.",
        ),
    ] = None,
    limit: SampleLimit = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Have a model answer a question about each rollout, with a quote that is checked."""
    from ...db.asking.asking_json import ask_json
    from ...db.asking.inquiry import Inquiry
    from ...db.asking.questions import checked_name, name_for, question_of
    from ...db.queries.answers import drawn
    from ...db.queries.listing import ids_of
    from ...db.queries.rollouts import summaries
    from ..render.answers import examples
    from ..render.rollout import cell_title
    from .opening import opened
    from .output import show, show_json

    listed = None if choices is None else choices.split(",")
    asked = question_of(question, type, listed, sees_expected=expected)
    name = name_for(question) if name is None else checked_name(name)
    judge = judging.judge_or_nobody() if dry_run else judging.required_judge()
    with opened(paths, options) as it:
        ids = drawn(it.store, ids_of(it.store, it.selection))[:limit]
        inquiry = Inquiry(it.results.answers, judge, name, asked, ids)
        plan, progress = _carry_out(inquiry, it, dry_run=dry_run, yes=yes)
        poll = _poll(it, inquiry, len(ids))
        if as_json:
            show_json(ask_json(name, plan, progress, poll))
        elif poll and progress:
            claims = [id for id in ids if id in inquiry.answers and inquiry.answers[id].is_a_claim]
            first = summaries(it.store, claims[:_EXAMPLES])
            named = ((cell_title([one]), inquiry.answers[one.id]) for one in first)
            show([*_section(poll), *examples(named)])
            _suggest(poll)


@with_options
def explain(
    paths: Paths,
    options: Options,
    judging: JudgeOptions,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="The patterns become ask.NAME.")
    ] = "pattern",
    choices: Annotated[
        str | None, Option(metavar="A,B,C", help="Your own patterns, in place of the judge's.")
    ] = None,
    limit: SampleLimit = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Have a model say why each failure happened, and group the failures into patterns."""
    from ...db.asking.asking_json import patterns_json
    from ...db.asking.patterns import Explaining
    from ...db.asking.questions import checked_choices, checked_name
    from ...db.queries.answers import drawn
    from ...db.queries.listing import ids_of
    from ..render.blocks import Paragraph
    from ..render.polls import pattern_notes
    from .opening import opened
    from .output import show, show_json, tell

    own = () if choices is None else checked_choices(choices.split(","))
    name = checked_name(name)
    judge = judging.judge_or_nobody() if dry_run else judging.required_judge()
    with opened(paths, options) as it:
        ids = drawn(it.store, ids_of(it.store, it.selection.also("is:failing")))[:limit]
        if not ids:
            tell("no rollout is failing")
        explaining = Explaining(it.results.answers, judge, ids, name, own)
        _, progress = _carry_out(explaining, it, dry_run=dry_run, yes=yes)
        poll = _poll(it, explaining, len(ids))
        if as_json:
            show_json(patterns_json(poll, len(ids) if progress else 0))
        elif poll:
            show([*_section(poll), Paragraph(), *pattern_notes(poll.question.meanings)])
            _suggest(poll)


def _carry_out(
    errand: "Errand", opened: "Opened", *, dry_run: bool, yes: bool
) -> "tuple[Plan, AskingProgress | None]":
    """Say what would be sent, confirm, and send it. A dry run returns no progress."""
    from ...db.asking.judge import AskingProgress
    from ..render.asking import plan_text, unanswered_text
    from .output import counting_bar, tell

    plan = errand.plan(opened.store)
    if plan.sends or dry_run:
        tell(plan_text(plan, errand.judge))
    if plan.replaces:
        tell(
            f"note: ask.{errand.name} has answers to another question or choices, or another "
            "judge's. The first new answer sets them aside; asking as before brings them back for "
            "nothing."
        )
    if dry_run:
        tell("nothing was sent, as this is a dry run")
        return plan, None
    if plan.sends:
        errand.judge.connect()  # a missing extra is told before the user is asked
        if not yes:
            _wait_for_yes()
    with counting_bar() as advance:
        progress = AskingProgress(on_change=lambda it: advance(it.doing, it.done, it.total))
        try:
            errand.run(opened.store, progress)
        except KeyboardInterrupt:
            tell("stopped; the answers so far are kept, and the same command resumes")
            raise
    if lacking := unanswered_text(progress):
        tell(f"warning: {lacking}")
    opened.results.answers.load_into(opened.store)
    return plan, progress


def _wait_for_yes() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise RollscopeError("nothing was sent: with no terminal to ask on, give --yes")
    print("Send? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise RollscopeError("nothing was sent")


def _poll(opened: "Opened", errand: "Errand", rollouts: int) -> "Poll | None":
    """The errand's poll, found by ids, as the filter may rest on answers that just changed."""
    from ...db.queries.answers import polls
    from ...db.queries.grouping import Grouping
    from ...db.queries.selection import Query, Selection

    by_model = Grouping(Query(opened.store), ["model"])
    for poll in polls(
        opened.store, Selection(), by_model, names=[errand.name], ids=list(errand.answers)
    ):
        poll.overall.rollouts = rollouts
        return poll
    return None


def _section(poll: "Poll") -> "list[Block]":
    from ..render.polls import poll_section

    return [*poll_section(poll, "model")]


def _suggest(poll: "Poll") -> None:
    from .output import tell

    tell("")
    if poll.question.type == "yes-no":
        tell(f"read them with -w ask.{poll.name}=yes; in the explorer, A checks the judge")
    else:
        tell(f"ask.{poll.name} is now a column, for -w, --by and the explorer")
