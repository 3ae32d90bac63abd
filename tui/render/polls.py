"""A judge's answers in figures, and how far they can be trusted."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from ...db.answer import OTHER, YES
from ...db.filters.syntax import parse, quoted
from ...db.queries.answers import FEWEST_CHECKS, Count, Coverage, Poll, Trust
from ...db.queries.selection import Selection, Slice
from .answers import question_text
from .blocks import Block, Heading, Paragraph, Table, TableColumn, TableRow
from .figures import counted, number, percent, slice_names
from .tables import figure_columns, left_out
from .text import Piece, joined, one_line, styled

_MOST_GROUPS_ACROSS = 12


def caveat(it: Coverage, *, in_brief: bool = False) -> str:
    """How many answers are lacking or unverified. Empty where none is."""
    answered = f"{it.answered:,} of {it.rollouts:,} answered" if it.answered < it.rollouts else ""
    unverified = f"{it.unverified:,} unverified" if it.unverified else ""
    said = ", ".join(filter(None, (answered, unverified)))
    return said if in_brief or not said else f"ask.{it.name}: {said}"


def poll_section(poll: Poll, key: str, most_rows: int | None = None) -> Iterator[Block]:
    """A poll's figures by group, with `key` over the groups' names.

    A row's target is the rollouts behind its figure.
    """
    count = poll.overall
    cut = f"{count.cut:,} read shortened" if count.cut else ""
    answered = f"{count.answered:,} of {count.rollouts:,} answered by {one_line(poll.judge)}"
    yield Heading(f"ask.{poll.name}", joined([answered, cut]).plain)
    if poll.question.sees != "outcome":
        yield Paragraph((question_text(poll.question.text), "quiet"))
    groups = {slice: it for slice, it in poll.groups.items() if it.answered}
    names = dict(zip(groups, map(one_line, slice_names(list(groups))), strict=True))
    if poll.question.type == "choice":
        yield from _by_value(poll, groups, names)
    else:
        rows = [_row(poll, names[slice], slice, it) for slice, it in groups.items()][:most_rows]
        rows += [_row(poll, "all", (), count)] if len(groups) > 1 else []
        titles = {"yes-no": ("yes", "rate"), "number": ("mean",)}.get(poll.question.type, ())
        yield Table([TableColumn(key), *figure_columns("answered", *titles, "unverified")], rows)
        yield from left_out(len(groups) - (most_rows or len(groups)))
    if poll.question.type == "yes-no":
        yield from _trust_notes(poll)


def _trust_notes(poll: Poll) -> Iterator[Paragraph]:
    trust = poll.trust
    if not trust.checks:
        yield Paragraph(("The judge has not been checked on these rollouts.", "quiet"))
    else:
        yield Paragraph(trust_figures(trust))
        yield Paragraph(corrected_rate(poll))
    if trust.out_of_turn:
        others = counted(trust.out_of_turn, "check")
        said = f"Not counted yet: {others}, as rollouts that are drawn earlier are unchecked."
        yield Paragraph((said, "quiet"))


def trust_figures(trust: Trust) -> Text:
    def share(name: str, value: float | None, of: int) -> Piece:
        return styled(f"{name} ", (percent(value, 0), "heading"), (f" of {of:,}", "quiet"))

    return joined(
        [
            share("Agreement", trust.agreement, trust.checks),
            share("precision", trust.precision, trust.both_yes + trust.judge_only),
            share("recall", trust.recall, trust.both_yes + trust.user_only),
            (f"{trust.unsure:,} unsure" if trust.unsure else "", "quiet"),
        ]
    )


def corrected_rate(poll: Poll) -> Text:
    if it := poll.trust.corrected:
        interval = f", 95% interval {percent(it.ci95.low)} to {percent(it.ci95.high)}"
        judged = (f" · the judge's {percent(poll.overall.rate)}", "quiet")
        return styled("Corrected rate ", (percent(it.mean), "heading"), interval, judged)
    more = counted(poll.trust.lacking, "more check")
    is_few = poll.overall.answered - poll.trust.unsure < FEWEST_CHECKS
    return styled(
        (f"A corrected rate needs {more}{', and so more answers' if is_few else ''}.", "quiet")
    )


def pattern_notes(descriptions: dict[str, str]) -> Iterator[Paragraph]:
    for name, description in descriptions.items():
        if description:
            yield Paragraph(styled((f"{name}: ", "heading"), one_line(description)))


def unverified_remark(count: int) -> Piece:
    return (f"{count:,} unverified" if count else "", "bad")


def value_notes(poll: Poll, value: str) -> Iterator[Paragraph]:
    """Notes on the rollouts with one answer: what it means, and each model's count."""
    asked = "" if poll.question.sees == "outcome" else question_text(poll.question.text)
    if meaning := poll.question.meanings.get(value) or asked:
        yield Paragraph(one_line(meaning))
    shares = (
        styled(one_line(name), (f" {it.values[value]:,}", "heading"), f" of {it.answered:,}")
        for name, it in zip(slice_names(list(poll.groups)), poll.groups.values(), strict=True)
        if it.answered
    )
    yield Paragraph(joined([*shares]), lead=("Models  ", "quiet"))
    yield from _trust_notes(poll) if poll.trust.checks else ()


def ranked_choices(poll: Poll) -> list[str]:
    return sorted(poll.question.choices, key=lambda it: (it == OTHER, -poll.overall.values[it]))


def having(name: str, value: str | None) -> str:
    """The filter for an answer, or with None for any."""
    column = f"ask.{quoted(name)}"
    return f'-{column}=""' if value is None else f"{column}={quoted(value)}"


def _unverified(count: int) -> Piece:
    return (f"{count:,}", "bad" if count else "quiet")


def _row(poll: Poll, name: str, slice: Slice, count: Count) -> TableRow:
    figures: list[Piece] = []
    if poll.question.type == "yes-no":
        figures = [f"{count.values[YES]:,}", (percent(count.rate), "heading")]
    elif poll.question.type == "number":
        figures = [(number(count.mean), "heading")]
    behind = having(poll.name, YES if poll.question.type == "yes-no" else None)
    cells = [name, f"{count.answered:,}", *figures, _unverified(count.unverified.total())]
    return TableRow(cells, Selection(parse(behind), slice))


def _by_value(poll: Poll, groups: dict[Slice, Count], names: dict[Slice, str]) -> Iterator[Block]:
    across: Sequence[Slice] = list(groups)[:_MOST_GROUPS_ACROSS]
    count = poll.overall
    rows = [
        TableRow(
            [
                one_line(value),
                (f"{count.values[value]:,}", "heading"),
                percent(count.values[value] / count.answered, 0),
                _unverified(count.unverified[value]),
                *(f"{groups[it].values[value]:,}" for it in across),
            ],
            Selection(parse(having(poll.name, value))),
        )
        for value in ranked_choices(poll)
    ]
    titles = ("rollouts", "share", "unverified", *(names[it] for it in across))
    yield Table([TableColumn(poll.name), *figure_columns(*titles)], rows)
    yield from left_out(len(groups) - len(across), "more groups")
