"""Which call stands for each expected one, and which changes are left over."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from ..rollout import ExpectedCall
from ..transcript import Exchange
from .arguments import ArgumentDifference, arguments_of, differences, ids_in
from .tool_names import overwrites, writes

_MOST_PAIRS = 2500
"""The most pairs of expected and made calls tried for one tool. Beyond it, only near ones are."""


class Deed(Struct, gc=False):
    """An expected call, with the call that took effect in its place, or else a rejected one."""

    wanted: ExpectedCall
    made: Exchange | None = None
    differences: list[ArgumentDifference] = []
    overwritten_by: Exchange | None = None
    """A call that was made as a later step on the same record, and would have replaced this one."""
    matches: bool | None = None
    """Whether it was done as expected. None where it was not, but that did not decide the score."""

    @property
    def took_effect(self) -> bool:
        return self.made is not None and not self.made.is_error


class Extra(Struct, gc=False):
    """A change that took effect, and that nothing called for."""

    made: Exchange
    is_overwritten: bool = False
    matches: bool | None = None


def pair(
    expected: Sequence[ExpectedCall], exchanges: Sequence[Exchange]
) -> tuple[list[Deed], list[Extra]]:
    deeds = [Deed(wanted) for wanted in expected]
    wanted_of: dict[str, list[Deed]] = defaultdict(list)
    made_of: dict[str, list[Exchange]] = defaultdict(list)
    for deed in deeds:
        if not deed.wanted.by_user:
            wanted_of[deed.wanted.name].append(deed)
    for exchange in exchanges:
        made_of[exchange.call.name].append(exchange)
    extras: list[Extra] = []
    for tool in made_of | wanted_of:
        wanted, made = wanted_of[tool], made_of[tool]
        changes = writes(wanted[0].wanted if wanted else made[0].call)
        spare = _pair_nearest(wanted, made, changes) if wanted else made
        if changes:
            left = [Extra(it) for it in spare if not it.is_error]
            extras += _after_overwriting(wanted, left) if overwrites(tool) else left
    return deeds, sorted(extras, key=lambda it: it.made.called_at)


def _pair_nearest(deeds: list[Deed], made: list[Exchange], changes: bool) -> list[Exchange]:
    """Give each of one tool's deeds its call, and return the calls that are left."""
    given = [arguments_of(it.call) for it in made]
    ids = [ids_in(it) for it in given]
    reach = max(1, _MOST_PAIRS // len(deeds))
    ranked: list[tuple[bool, bool, int, int, int]] = []
    for one, deed in enumerate(deeds):
        wanted_ids = ids_in(deed.wanted.arguments).items()
        for at in range(max(0, one - reach), min(len(made), one + reach)):
            found = differences(deed.wanted, given[at])
            is_elsewhere = bool(found) and not wanted_ids <= ids[at].items()
            # Another look-up is no attempt at this one.
            if changes or not found or (not is_elsewhere and deed.wanted.graded):
                ranked.append((is_elsewhere, made[at].is_error, len(found), one, at))
    spare = dict(enumerate(made))
    is_lone: bool | None = None
    for is_elsewhere, is_rejected, _, one, at in sorted(ranked):
        if is_elsewhere and is_lone is None:
            # A call on another record is a mistaken id only where nothing else could be meant.
            open_deeds = sum(it.made is None for it in deeds)
            is_lone = open_deeds == 1 and sum(not it.is_error for it in spare.values()) == 1
        if deeds[one].made is None and at in spare and (is_lone or not is_elsewhere):
            _assign(deeds[one], spare.pop(at))
        elif is_rejected:
            spare.pop(at, None)  # a try at the deed that it is nearest to, and at no other
    return list(spare.values())


def _after_overwriting(deeds: list[Deed], extras: list[Extra]) -> list[Extra]:
    """Give each deed the last change to its record, and return the changes that are left over."""
    last: dict[frozenset[tuple[str, str]], Deed] = {}
    for deed in deeds:
        if record := frozenset(ids_in(deed.wanted.arguments).items()):
            if record in last and deed.took_effect:
                last[record].overwritten_by = deed.made
            last[record] = deed
    for extra in extras:
        deed = last.get(frozenset(ids_in(arguments_of(extra.made.call)).items()))
        if deed and deed.made and deed.took_effect:
            extra.is_overwritten = True
            if extra.made.called_at >= deed.made.called_at:
                earlier = deed.made
                _assign(deed, extra.made)
                extra.made = earlier
    return extras


def _assign(deed: Deed, made: Exchange) -> None:
    deed.made, deed.differences = made, differences(deed.wanted, arguments_of(made.call))
