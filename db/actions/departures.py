"""Which departures from the expected calls count against a rollout.

Other calls can reach the same final state. So unless the calls themselves are graded, a departure
counts only where that state is wrong, and the tool is one that changes it.
"""

from collections.abc import Sequence

from msgspec import Struct

from ..rollout import Check, ExpectedCall
from ..transcript import Exchange
from .pairing import Deed, Extra, pair
from .tool_names import writes

# The words by which checks are known, in stored rows too.
DATABASE = "database"
STATE = "state"
OTHER_CHANGES = "other changes"
REQUIRED_INFORMATION = "required information"
USER_NOT_LED = "The user was not led to call"


class ActionReview(Struct, gc=False):
    deeds: list[Deed]
    extras: list[Extra]


def review(
    expected: Sequence[ExpectedCall], checks: Sequence[Check], exchanges: Sequence[Exchange]
) -> ActionReview:
    deeds, extras = pair(expected, exchanges)
    for deed in deeds:
        deed.matches = _own_verdict(deed)
    suspects: list[Deed | Extra] = []
    if is_state_wrong(checks):
        suspects += [it for it in deeds if writes(it.wanted) and not _is_done(it)]
    if _is_database_wrong(checks):
        suspects += extras
    plain = [it for it in suspects if not _may_be_harmless(it)]
    for suspect in plain if plain or is_state_hidden(checks) else suspects:
        suspect.matches = False
    return ActionReview(deeds, extras)


def is_state_wrong(checks: Sequence[Check]) -> bool:
    return _is_database_wrong(checks) or any(
        it.matches is False and it.name.startswith(f"{STATE} ") for it in checks
    )


def is_state_hidden(checks: Sequence[Check]) -> bool:
    """Whether the check of the database is missing, and may have failed unseen.

    tau-bench saves a failed check of what was said in place of that of the database.
    """
    return all(it.name != DATABASE for it in checks) and any(
        it.matches is False and it.subject == REQUIRED_INFORMATION for it in checks
    )


def _is_database_wrong(checks: Sequence[Check]) -> bool:
    return is_state_hidden(checks) or any(
        it.name == DATABASE and it.matches is False for it in checks
    )


def _own_verdict(deed: Deed) -> bool | None:
    if deed.wanted.graded and deed.wanted.matched is not None:
        return deed.wanted.matched
    return True if deed.wanted.matched or _is_done(deed) else None


def _is_done(deed: Deed) -> bool:
    if deed.made is None:
        return bool(deed.wanted.matched)
    return not deed.differences and (deed.took_effect or not writes(deed.wanted))


def _may_be_harmless(suspect: Deed | Extra) -> bool:
    if isinstance(suspect, Extra):
        return suspect.is_overwritten
    is_near = suspect.took_effect and all(it.is_slight for it in suspect.differences)
    return is_near or suspect.overwritten_by is not None
