"""The audit in words: what it examined, what it found, and what is at stake."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.text import Text

from ...db.diagnosis.result import Obstacle
from ...db.queries.audit import (
    OF_VERDICTS,
    Audit,
    Stake,
    SuspectGroup,
    Suspicion,
)
from ...db.queries.selection import Range
from ...db.queries.tasks import Questions
from ...db.suspects import ACCEPTED, CHECKS, DISMISSED
from .blocks import Block, Heading, Hint, Paragraph, Table, TableColumn, TableRow, Tally
from .figures import counted, percent, slice_names, task_label
from .tables import left_out
from .text import Piece, joined, one_line, styled

_OBSTACLES: dict[Obstacle, str] = {
    "extraction": "the right value within a longer reply: check how the grader extracts it",
    "notation": "the right value, written another way",
    "wording": "the right answer in other words, or within a sentence",
    "unexplained": "the very answer that is expected, or that passes",
}
_MOST_SERIES = 40
_MOST_OVERTAKINGS = 3


def headline(audit: Audit) -> Text:
    """How many failures hold the right answer, and what the pass rate would be."""
    whole = audit.overall
    if not audit.failing:
        said = styled(
            "No rollout is failing" if whole.judged else "No rollout has a score to audit"
        )
    elif not whole.examined:
        said = styled(f"No answer could be checked in the {counted(audit.failing, 'failure')}")
    else:
        checked = f"{counted(whole.examined, 'failure')} that could be checked"
        found = (f"{whole.right:,}", "bad") if whole.right else "None"
        verb = "hold" if whole.right > 1 else "holds"
        said = styled(found, f" of the {checked} {verb} the right answer")
    wrong = f"{whole.wrong:,} passed with a wrong one" if whole.wrong else ""
    return joined([said, wrong, _change(whole) if whole.right or whole.wrong else ""], "; ")


def in_brief(audit: Audit) -> Piece:
    """The audit's result in a few words, for a pane's title."""
    if found := sum(it.found for it in audit.checks):
        whole = audit.overall
        if whole.right or whole.wrong:
            return f"{found:,} suspect, {_change(whole, '→')}", "bad"
        return f"audit: {found:,} suspect", "bad"
    if checked := audit.overall.examined:
        return f"audit: {checked:,} checked, none suspect"
    return "audit: none could be checked" if audit.failing else "audit: none suspect"


def audit_summary(audit: Audit, advice: str = "", *, with_groups: bool = False) -> Iterator[Block]:
    """The audit's headline, what is at stake, and what each check examined.

    `advice` replaces the headline, where there is no pass mark to find fault with.
    """
    whole = audit.overall
    yield Paragraph((advice, "accent") if advice else styled(headline(audit), "."))
    if whole.examined < audit.failing:
        yield Paragraph(
            (
                f"{audit.failing - whole.examined:,} had no answer, or no expected answer or "
                "passing repeat to hold it against.",
                "quiet",
            )
        )
    if whole.undecided:
        unsure = f"{whole.undecided:,} of those checked may be right in other words, or nearly."
        yield Paragraph((unsure, "quiet"))
    if (whole.right or whole.wrong) and len(audit.stakes) > 1:
        yield Paragraph()
        yield from _stakes(audit)
    for group, count in audit.groups.items() if with_groups else ():
        yield Tally(count, suspect_name(group), [Paragraph(_meaning(group))], group)
    yield Heading("What was examined") if with_groups else Paragraph()
    yield _checks(audit)
    if audit.groups:
        yield Paragraph()
        yield Hint(
            (
                f"Select with -w audit:KIND. Accept with the label {ACCEPTED}; "
                f"dismiss with {DISMISSED}.",
                "quiet",
            )
        )


def suspicion_tables(suspicions: Sequence[Suspicion], questions: Questions) -> Iterator[Block]:
    titles = ["Env"] if len({it.env for it in suspicions}) > 1 else []
    titles += ["Task", "Model", "Detail"]
    for group, found in groupby(suspicions, lambda it: SuspectGroup(it.kind, it.obstacle)):
        cells = (
            (it.env, task_label(it.task, questions.get(it.task)), it.model, it.detail)
            for it in found
        )
        rows = [
            TableRow([one_line(cell or "", 400) for cell in row[-len(titles) :]]) for row in cells
        ]
        yield Heading(f"{len(rows):,} {suspect_name(group).plain}", _meaning(group))
        yield Table([TableColumn(title) for title in titles], rows, keys=len(titles))


def suspect_name(group: SuspectGroup) -> Text:
    return joined([(group.kind, "bad"), (group.obstacle or "", "accent")], "  ")


def suspect_notes(group: SuspectGroup, audit: Audit) -> Iterator[Block]:
    yield Paragraph(_meaning(group))
    if group.kind in OF_VERDICTS:
        yield Paragraph(headline(audit))
        if len(audit.stakes) > 1:
            yield from _stakes(audit)
    else:
        check = next(it for it in audit.checks if it.kind == group.kind)
        examined = f"{check.found:,} of {check.examined:,} {CHECKS[group.kind].looks_at}"
        yield Paragraph((examined, "quiet"))


def _meaning(group: SuspectGroup) -> str:
    return _OBSTACLES[group.obstacle] if group.obstacle else CHECKS[group.kind].meaning


def pass_rates(stake: Stake) -> tuple[str, str]:
    """The pass rate, and what it would be if the suspects were accepted."""
    decimals = 0 if abs(stake.right - stake.wrong) * 50 >= stake.judged else 1
    return percent(stake.pass_rate, decimals), percent(stake.pass_rate_if_accepted, decimals)


def _change(stake: Stake, verb: str = "passed would be") -> str:
    return f" {verb} ".join(pass_rates(stake))


def _stakes(audit: Audit) -> Iterator[Block]:
    slices = [it.slice for it in audit.stakes]
    names = dict(zip(slices, map(one_line, slice_names(slices)), strict=True))
    pairs = [
        f"{names[a.slice]} would "
        f"{'pull ahead of' if a.pass_rate == b.pass_rate else 'overtake'} {names[b.slice]}"
        for a, b in audit.overtakings
    ]
    more = f"; and {len(pairs) - _MOST_OVERTAKINGS:,} more" if pairs[_MOST_OVERTAKINGS:] else ""
    change = f"The ranking would change: {'; '.join(pairs[:_MOST_OVERTAKINGS])}{more}."
    # The stretches of a training run are not rivals.
    if not any(isinstance(dict(it).get("checkpoint"), Range) for it in slices):
        yield Paragraph((change, "accent") if pairs else "The ranking would stay as it is.")
    figures = [TableColumn(it, right=True) for it in ("right", "checked", "passed", "would be")]
    rows = [
        TableRow(
            [
                names[it.slice],
                *(f"{it.right:,}", f"{it.examined:,}"),
                *(percent(it.pass_rate), percent(it.pass_rate_if_accepted)),
            ]
        )
        for it in audit.stakes[:_MOST_SERIES]
    ]
    yield Table([TableColumn("model"), *figures], rows)
    if rest := len(audit.stakes) - len(rows):
        yield from left_out(rest, "more, which audit --summary --json lists")


def _checks(audit: Audit) -> Table:
    counts = [
        "found",
        *(["dismissed"] if any(it.dismissed for it in audit.checks) else []),
        "examined",
    ]
    rows = [
        TableRow(
            [
                (it.kind, "bad" if it.found else ""),
                *(f"{getattr(it, name):,}" if it.examined else "–" for name in counts),
                (("" if it.examined else "no ") + CHECKS[it.kind].looks_at, "quiet"),
            ]
        )
        for it in audit.checks
    ]
    columns = [
        TableColumn("check"),
        *(TableColumn(name, right=True) for name in counts),
        TableColumn(""),
    ]
    return Table(columns, rows, keys=len(columns))
