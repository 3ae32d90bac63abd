"""The root of what an agent did otherwise than expected, in a sentence."""

import re
from collections.abc import Sequence

from ...actions.arguments import (
    ArgumentDifference,
    arguments_of,
    differences,
    ids_in,
    leaves,
    record_in,
)
from ...actions.departures import ActionReview
from ...actions.pairing import Deed, Extra
from ...actions.tool_names import hands_off, overwrites, writes
from ...jsontext import encode
from ...rollout import Message, ToolCall
from ...transcript import Exchange, call_text
from ..equality import brief
from ..result import Explanation
from ..sentences import gist_of_error
from .check_rows import action_labels
from .moments import Moment, is_overlooked, parting_consent, where_declined, where_left
from .users import withheld_id

_NAMED = 3
_MOST_TRIED = 20
_LONGEST_VALUE = 90
_LONGEST_SAID = 160
_AMOUNT = re.compile(r"(?:^|[._])(?:amount|price|cost)$")
_IN_SHORT = {
    "wrong-arguments": "wrong arguments to",
    "extra-action": "an extra",
    "missing-action": "never called",
}


def root_fault(
    review: ActionReview, messages: Sequence[Message], exchanges: list[Exchange]
) -> Explanation | None:
    """The first wrong call, from which omissions tend to follow; or else what was left undone."""
    failed = [it for it in review.deeds if it.matches is False]
    extras = [it for it in review.extras if it.matches is False]
    faults = [_wrong_call(it, it.made) for it in failed if it.made]
    faults += [_extra(group, review.deeds, exchanges) for group in _by_tool(extras)]
    faults.sort(key=lambda it: it.position or 0)
    if unmade := [it for it in failed if it.made is None]:
        faults.append(_missing(unmade, review, messages, exchanges))
    if not faults:
        return None
    root, *others = faults
    if other := next((it for it in others if _is_another(it, root)), None):
        root.why += f"; also {_IN_SHORT[other.cause]} {brief(other.subject or '')}"
    return root


def _is_another(fault: Explanation, root: Explanation) -> bool:
    return fault.cause in _IN_SHORT and (fault.cause, fault.subject) != (root.cause, root.subject)


def _by_tool(extras: list[Extra]) -> list[list[Extra]]:
    groups: dict[str, list[Extra]] = {}
    for extra in extras:
        groups.setdefault(extra.made.call.name, []).append(extra)
    return list(groups.values())


def _extra(extras: list[Extra], deeds: list[Deed], exchanges: list[Exchange]) -> Explanation:
    first = extras[0]
    call = first.made.call
    records = [record_in(arguments_of(it.made.call)) for it in extras]
    alike = [
        it
        for it in deeds
        if it.wanted.name == call.name and record_in(it.wanted.arguments) == records[0]
    ]
    why = f"called {_on(call.name, records)}, which the task does not call for"
    quote = None
    if due := sum(it.took_effect for it in alike):
        times = due + records.count(records[0])
        why = f"called {_on(call.name, records[:1])} {times} times, where the task calls for {due}"
        if (
            first.is_overwritten
            and len(alike) == 1
            and (found := differences(alike[0].wanted, arguments_of(call)))
        ):
            root = _roots(Deed(alike[0].wanted, first.made, found))[0]
            why += f", once {_difference(root)}"
            quote = _written(root.path, call)
    elif records[0] and _is_unchecked(records[0], first.made, exchanges):
        why += f"; it had not looked up {brief(records[0])}"
    return Explanation(
        "extra-action", why, call.name, first.made.called_at, quote or _opening(call)
    )


def _is_unchecked(record: str, made: Exchange, exchanges: list[Exchange]) -> bool:
    """Whether it acted on the user's word alone: no earlier call or result names the record."""
    earlier = (it for it in exchanges if it.called_at <= made.called_at and it is not made)
    return all(record not in it.call.arguments + (it.result or "") for it in earlier)


def _wrong_call(deed: Deed, made: Exchange) -> Explanation:
    tool = deed.wanted.name
    why = f"called {_on(tool, [record_in(arguments_of(made.call))])}"
    if roots := _roots(deed):
        first, *others = roots
        if first.path in ids_in(deed.wanted.arguments):
            why = f"called {brief(tool)}"
        why += f" {_difference(first)}"
        if others:
            why += f" (also wrong: {_listed([it.path for it in others], 2)})"
    elif not made.is_error:
        why += " with arguments that the grader did not accept"
    if made.is_error:
        why += f"; it was rejected: {gist_of_error(made.result or '')}".removesuffix(": ")
    cause = "missing-action" if made.is_error and not roots else "wrong-arguments"
    quote = _written(roots[0].path, made.call) if roots else None
    return Explanation(cause, why, tool, made.called_at, quote or _opening(made.call))


def _opening(call: ToolCall) -> str:
    return call_text(call).partition(", ")[0][:_LONGEST_SAID]


def _written(path: str, call: ToolCall) -> str | None:
    """An argument as the call's text has it: the innermost value, if it is there just once."""
    arguments, key = arguments_of(call), path.partition(".")[0]
    if key not in arguments:
        return None
    value = next((encode(value) for at, value in leaves(arguments) if at == path), "")
    inner = f'"{path.rpartition(".")[2]}":{value}'
    if value and path != key and call_text(call).count(inner) == 1:
        return inner
    return call_text(ToolCall("", encode({key: arguments[key]})))[1:-1]


def _roots(deed: Deed) -> list[ArgumentDifference]:
    """The differences from which the others follow.

    On another record all else differs too, and an amount follows from what is bought.
    """
    found, ids = deed.differences, ids_in(deed.wanted.arguments)
    plain = [it for it in found if not it.is_slight] or found
    chosen = [it for it in plain if not _AMOUNT.search(it.path)] or plain
    roots = [it for it in found if it.path in ids] or chosen
    return sorted(roots, key=lambda it: it.path.startswith("payment"))


def _difference(difference: ArgumentDifference) -> str:
    path = brief(difference.path)
    given, expected = (
        it and brief(it, _LONGEST_VALUE) for it in (difference.given, difference.expected)
    )
    if given is None:
        return f"with no {path}, expected {expected}"
    if expected is None:
        return f"with {path} {given}, which is not expected"
    order = " in another order:" if difference.is_slight else ""
    return f"with {path}{order} {given}, expected {expected}"


def _missing(
    unmade: list[Deed], review: ActionReview, messages: Sequence[Message], exchanges: list[Exchange]
) -> Explanation:
    consents = [parting_consent(it.wanted, messages, exchanges) for it in unmade[:_MOST_TRIED]]
    refused = [deed for deed, consent in zip(unmade, consents, strict=False) if consent is None]
    first = (refused or unmade)[0].wanted
    tool = first.name
    if not refused and (consent := consents[0]):
        why = f"the user agreed and left in one turn, before {brief(tool)} could be called"
        return Explanation("user-ended", why, tool, consent.position, consent.words)
    named = _names_of([it for it in refused if it.wanted.name == tool], review.deeds)
    why = f"{'never led the user to call' if first.by_user else 'never called'} {_on(tool, named)}"
    if other_tools := [it.wanted.name for it in refused if it.wanted.name != tool]:
        why += f", nor {_listed(other_tools)}"
    how, moment = _how_left(refused[0], review.deeds, messages, exchanges)
    position, quote = (moment.position, moment.words) if moment else (None, None)
    return Explanation("missing-action", why + how, tool, position, quote)


def _how_left(
    deed: Deed, deeds: list[Deed], messages: Sequence[Message], exchanges: list[Exchange]
) -> tuple[str, Moment | None]:
    if later := deed.overwritten_by or _next_step(deed, deeds):
        how = f"; it went straight on to the next step, {brief(later.call.name)}"
        return how, Moment(later.called_at, _opening(later.call))
    expected = [it.wanted for it in deeds]
    tools = [it.name for it in expected if writes(it)]
    # The step before may have lifted what the agent objected to until then.
    before = _step_before(deed, deeds)
    since = before.called_at if before else 0
    refusal = where_declined(deed.wanted, messages, exchanges, tools, since)
    if withheld := withheld_id(expected, messages):
        key, denial = withheld
        if refusal is None or denial.position < refusal.position:
            return f"; the user withheld the {brief(key)} that its scenario gives", denial
    if refusal:
        return f'; it said "{brief(refusal.words or "", _LONGEST_SAID)}"', refusal
    if hand_off := next((it for it in exchanges if hands_off(it.call.name)), None):
        how = "; it handed the user to a human"
        return how, Moment(hand_off.called_at, _opening(hand_off.call))
    how = ""
    if before:
        how = f"; it got only as far as {brief(before.call.name)}"
    elif not (exchanges or deed.wanted.by_user):
        how = "; it used no tool at all"
    elif is_overlooked(deed.wanted, exchanges) and not deed.wanted.by_user:
        how = f"; it never looked up {brief(record_in(deed.wanted.arguments) or '')}"
    return how, where_left(deed.wanted, messages, exchanges)


def _next_step(deed: Deed, deeds: list[Deed]) -> Exchange | None:
    """A final call on the same record, such as its cancellation, that this one was to precede."""
    record = record_in(deed.wanted.arguments)
    for later in deeds[deeds.index(deed) + 1 :] if record else ():
        if _is_final(later) and later.took_effect and record_in(later.wanted.arguments) == record:
            return later.made
    return None


def _step_before(deed: Deed, deeds: list[Deed]) -> Exchange | None:
    """The change to the same record that was made, and was to precede this final call."""
    record = record_in(deed.wanted.arguments)
    for earlier in reversed(deeds[: deeds.index(deed)]) if record and _is_final(deed) else ():
        is_change = writes(earlier.wanted) and earlier.took_effect
        if is_change and record_in(earlier.wanted.arguments) == record:
            return earlier.made
    return None


def _is_final(deed: Deed) -> bool:
    return writes(deed.wanted) and not overwrites(deed.wanted.name)


def _names_of(unmade: list[Deed], deeds: list[Deed]) -> list[str]:
    """A name for each unmade call: its record, or what tells it from one made on that record."""
    alike = [it for it in deeds if it.wanted.name == unmade[0].wanted.name]
    labels = {id(deed): label for deed, label in zip(alike, action_labels(alike), strict=True)}
    changed = {record_in(it.wanted.arguments) for it in alike if it.made}
    names: list[str] = []
    for deed in unmade:
        record, label = record_in(deed.wanted.arguments), labels[id(deed)]
        if record in changed and record and record not in label:
            label = f"{record} with {label}"
        names.append(label if record in changed else record or label)
    return names


def _on(tool: str, records: Sequence[str | None]) -> str:
    named = [it for it in records if it]
    return f"{brief(tool)} for {_listed(named)}" if named else brief(tool)


def _listed(names: Sequence[str], most: int = _NAMED) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(brief(it) for it in distinct[:most]) + more
