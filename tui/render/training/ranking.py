"""Is the ranking sound? What the order of rewards within groups goes with."""

from collections.abc import Iterator

from ....db.queries.selection import Slice
from ....db.queries.training.ranking import FEWEST_GROUPS, Factor, Ranking
from ....db.queries.training.repeats import Against
from ..blocks import Block, Heading, Paragraph, Table, TableColumn, TableRow
from ..figures import UNKNOWN, counted, percent
from ..tables import figure_columns
from .figure_names import figure_name

_NOTABLE_LEAD = 0.1
_SELDOM = 0.01


def ranking_blocks(ranking: Ranking, of: str) -> Iterator[Block]:
    """What decides the order within groups. `of` names the run, where there are several."""
    if not ranking.pairs:
        yield Heading("Ranking", of)
        yield Paragraph("No two repeats of a prompt differ in reward, so nothing is ranked.")
        return
    yield Heading("Ranking", " · ".join(filter(None, [of, counted(ranking.pairs, "pair")])))
    if verdict := ranking_verdict(ranking):
        yield Paragraph(verdict)
    rows = [
        TableRow(
            [
                figure_name(it.figure),
                *(percent(count / it.pairs, 0) for count in (it.more, it.same, it.less)),
                UNKNOWN if it.correlation is None else f"{round(it.correlation, 2) + 0:+.2f}",
            ],
            _evidence(it, ranking.slice),
        )
        for it in ranking.factors
    ]
    if rows:
        columns = figure_columns("more", "same", "less", "r")
        yield Table([TableColumn("the better of two has"), *columns], rows)


def ranking_verdict(ranking: Ranking) -> str:
    if 0 < ranking.groups < FEWEST_GROUPS:
        return (
            f"Rewards differ in {counted(ranking.groups, 'group')}: too few to tell what decides."
        )
    said: list[str] = []
    if decider := ranking.decider:
        said.append(_deciding(decider, ranking))
    for it in ranking.factors:
        if it.figure.kind == "chars" and it.more + it.less:
            longer = it.more / (it.more + it.less)
            winner, wins = ("longer", longer) if longer > 0.5 else ("shorter", 1 - longer)
            if it.is_clear and it.lead > _NOTABLE_LEAD * it.pairs:
                said.append(
                    f"Of two repeats, the {winner} ranks higher {percent(wins, 0)} of the time."
                )
            else:
                said.append("Length has no clear bearing on the order.")
    return " ".join(said)


def _deciding(decider: Factor, ranking: Ranking) -> str:
    said = f"{figure_name(decider.figure)} decides the order most often"
    if decider.overruled < _SELDOM * decider.pairs:
        return f"{said}."
    said += f", but is overruled in {percent(decider.overruled / decider.pairs, 0)} of pairs"
    firm = (it for it in ranking.factors if it.figure.kind == "component" and it.is_clear)
    never = [figure_name(it.figure) for it in firm if not it.overruled]
    return f"{said}; {never[0]} never is." if never else f"{said}."


def against_title(against: Against) -> str:
    more = "less" if against.sign > 0 else "more"
    return f"Groups that rank a rollout with {more} {figure_name(against.figure)} higher"


def _evidence(factor: Factor, slice: Slice) -> Against | None:
    """For a component, the groups whose order goes against it; for length, those that follow it."""
    wants_less = (factor.more >= factor.less) != (factor.figure.kind == "chars")
    has_any = factor.less if wants_less else factor.more
    return Against(factor.figure, 1 if wants_less else -1, slice) if has_any else None
