"""`diff`: is the new one better?"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from ...db.errors import RollscopeError
from .options import Json, Markdown, Options, Paths, require_one_form, with_options
from .report import show_page

if TYPE_CHECKING:
    from ...db.queries.comparison import Comparison
    from ...db.queries.sides import Pair
    from .opening import Opened

_FLIPS_LISTED = 30
_SWAP = "--swap reverses them; --base and --head choose others."
_UNPAIR = "--unpaired compares each side's own tasks."
_PAIR = "The same sides without --unpaired pair the shared ones."


@with_options
def diff(
    paths: Paths,
    options: Options,
    base: Annotated[
        str | None, Option(metavar="FILTER", help="The old side, such as checkpoint=200.")
    ] = None,
    head: Annotated[
        str | None,
        Option(metavar="FILTER", help="The new side. Give neither for the obvious pair."),
    ] = None,
    swap: Annotated[bool, Option("--swap", help="Make the base the head.")] = False,
    unpaired: Annotated[
        bool,
        Option("--unpaired", help="For sides that share no tasks, such as early and late steps."),
    ] = False,
    fail_on_regression: Annotated[
        bool,
        Option(
            "--fail-on-regression",
            help="Exit with status 1 if the verdict is worse, and 2 if too little was compared.",
        ),
    ] = False,
    as_json: Json = False,
    markdown: Markdown = False,
) -> None:
    """Compare two models, runs or checkpoints, task by task."""
    from ...db.queries.comparison import Pairing
    from ...db.queries.figures_json import diff_json
    from ..render.comparison import Hints, comparison
    from .opening import opened
    from .output import show_json, tell

    require_one_form(as_json, markdown)
    if (base is None) != (head is None):
        raise RollscopeError("give both --base and --head, or neither")
    with opened(paths, options) as it:
        sides = _obvious(it, unpaired) if base is None or head is None else _typed(it, base, head)
        if swap:
            sides = sides.swapped()
        else:
            _warn_of_order(it, sides, paths)
        pairing = Pairing(it.store, *sides.within(it.selection))
        found = pairing.comparison(None if as_json else _FLIPS_LISTED, paired=not unpaired)
        rest = pairing.particulars(found)
        phrases = pairing.phrases(found, rest)
        if as_json:
            if found.in_both:
                tell(f"warning: --base and --head overlap; rollouts in both: {found.in_both:,}")
            if found.paired and found.tried.shares_few and not fail_on_regression:
                tell(f"warning: tasks that the sides share: {found.tried.both:,}. {_UNPAIR}")
            show_json(diff_json(found, rest, phrases, sides))
        else:
            page = partial(
                comparison, found, rest, phrases, sides, hints=Hints(_SWAP, _UNPAIR, _PAIR)
            )
            show_page(it, page, markdown)
    if fail_on_regression:
        _gate(found)


def _gate(found: "Comparison") -> None:
    from ..render.comparison import why_uncompared

    advice = f". {_UNPAIR}" if found.paired and found.tried.shares_few else ""
    if found.overall is None:
        reason = "none is scored on both sides" if found.paired else why_uncompared(found)
        raise RollscopeError(f"--fail-on-regression: no task was compared, as {reason}{advice}")
    whose, tasks = ("the base's", found.tried.base) if found.paired else ("its", found.tried.head)
    if found.missed * 2 > tasks:
        raise RollscopeError(
            f"--fail-on-regression: the head has no score on {found.missed:,} "
            f"of {whose} {tasks:,} tasks{advice}"
        )
    if found.verdict == "worse":
        raise Exit(1)


def _obvious(opened: "Opened", unpaired: bool) -> "Pair":
    from ...db.queries.sides import obvious_pair, useful_pair

    choose = useful_pair if unpaired else obvious_pair
    if (pair := choose(opened.store, opened.selection)) is None:
        raise RollscopeError(
            "no two models, runs or checkpoints to compare; give --base and --head"
        )
    return pair


def _warn_of_order(opened: "Opened", pair: "Pair", paths: list[Path]) -> None:
    from ...db.ingest.request import checked_path
    from ...db.queries.sides import runs_against
    from ..render.comparison import REASONS, side_names
    from .output import tell

    given = [checked_path(path) for path in paths]
    if pair.reason and len(given) > 1 and runs_against(opened.store, opened.selection, pair, given):
        base, head = side_names(pair)
        tell(
            f"warning: against the order of the paths, the base is {base} and the head {head}: "
            f"{REASONS[pair.reason]}. {_SWAP}"
        )


def _typed(opened: "Opened", base: str, head: str) -> "Pair":
    """The pair that the user typed. An empty side is refused, so a typo cannot pass a gate."""
    from ...db.filters.syntax import parse
    from ...db.queries.catalog import check_names, totals
    from ...db.queries.selection import Selection
    from ...db.queries.sides import Pair

    sides = Pair(Selection(parse(base)), Selection(parse(head)))
    for option, side in zip(("--base", "--head"), sides.within(opened.selection), strict=True):
        check_names(opened.store, side.filter)
        if not totals(opened.store, side).rollouts:
            raise RollscopeError(f"{option}: no rollout matches {side.filter}")
    return sides
