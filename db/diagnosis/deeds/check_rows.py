"""A rollout's checks as rows of the comparison."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...actions.arguments import arguments_of, leaves, record_in
from ...actions.departures import DATABASE, REQUIRED_INFORMATION
from ...actions.pairing import Deed, Extra
from ...actions.stored import reviewed
from ...actions.tool_names import writes
from ...jsontext import encode
from ...rollout import Check, Rollout, ToolCall
from ...transcript import Exchange, call_text
from ..call_rows import (
    ARGUMENT,
    DIFFERS,
    EXTRA,
    NEVER_CALLED,
    NOT_CALLED_FOR,
    OVERWRITTEN,
    REJECTED,
)
from ..equality import brief, shown
from ..result import Field

_LONGEST_LABEL = 24
_LONGEST_REASON = 300
_MOST_PATHS = 40
_MOST_LABELS = 2


def check_fields(rollout: Rollout, exchanges: list[Exchange]) -> list[Field]:
    """The rows of expected changes, other changes, other checks and look-ups, in that order."""
    if not rollout.checks:
        return []
    review, others = reviewed(rollout, exchanges)
    checks = [_check_row(it) for it in others]
    if review is None:
        return checks
    changes: list[Field] = []
    look_ups: list[Field] = []
    labels = action_labels(review.deeds)
    names = _distinct(
        [f"{it.wanted.name} {label}" for it, label in zip(review.deeds, labels, strict=True)]
    )
    for deed, name in zip(review.deeds, names, strict=True):
        matters = writes(deed.wanted) or deed.wanted.graded
        (changes if matters else look_ups).extend(_deed_rows(name, deed))
    return [*changes, *_extra_rows(review.extras), *checks, *look_ups]


def action_labels(deeds: Sequence[Deed]) -> list[str]:
    """For each deed, the values that tell it from the other expected calls of its tool."""
    places: dict[str, list[int]] = {}
    for at, deed in enumerate(deeds):
        places.setdefault(deed.wanted.name, []).append(at)
    labels = [""] * len(deeds)
    for alike in places.values():
        for at, label in zip(alike, _telling([deeds[at] for at in alike]), strict=True):
            labels[at] = label
    return labels


def _telling(deeds: list[Deed]) -> list[str]:
    values = [dict(leaves(it.wanted.arguments)) for it in deeds] if len(deeds) > 1 else [{}]
    columns = [
        [brief(shown(it.get(path, "")), _LONGEST_LABEL) for it in values]
        for path in list(values[0])[:_MOST_PATHS]
    ]
    columns.insert(0, [brief(record_in(it.wanted.arguments) or "") for it in deeds])
    labels = [""] * len(deeds)
    for _ in range(_MOST_LABELS):
        longer = [[f"{a} {b}".strip() for a, b in zip(labels, it, strict=True)] for it in columns]
        labels = max([labels, *longer], key=lambda it: len(set(it)))
    return labels


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered: list[str] = []
    for name in map(str.strip, names):
        seen[name] += 1
        numbered.append(f"{name} #{seen[name]}" if seen[name] > 1 else name)
    return numbered


def _deed_rows(name: str, deed: Deed) -> Iterator[Field]:
    wanted, made = deed.wanted, deed.made
    expected = call_text(ToolCall(wanted.name, encode(wanted.arguments)))
    actual = call_text(made.call) if made else None
    how = REJECTED if made and made.is_error else DIFFERS
    if deed.matches:
        done = "done by the user" if wanted.by_user else "done"
        yield Field(name, expected, actual or done, True)
    else:
        yield Field(name, expected, actual, deed.matches, how if made else NEVER_CALLED)
    verdict = False if deed.matches is False else None
    for it in deed.differences[:_MOST_PATHS]:
        order = "order" if it.is_slight and it.expected else None
        yield Field(f"{name}{ARGUMENT}{it.path}", it.expected, it.given, verdict, order)


def _extra_rows(extras: list[Extra]) -> Iterator[Field]:
    calls = [it.made.call for it in extras]
    names = _distinct([f"{it.name} {brief(record_in(arguments_of(it)) or '')}" for it in calls])
    for extra, call, name in zip(extras, calls, names, strict=True):
        how = OVERWRITTEN if extra.is_overwritten else NOT_CALLED_FOR
        yield Field(EXTRA + name, None, call_text(call), extra.matches, how)


def _check_row(check: Check) -> Field:
    """A check's row, without its reason where that only repeats the row."""
    reason = check.reason if check.matches is not True else None
    if check.subject == REQUIRED_INFORMATION:
        reason = reason and "never said"
    elif reason and (check.name == DATABASE or _repeats(reason, check)):
        reason = None
    difference = brief(reason, _LONGEST_REASON) if reason else None
    return Field(check.name, check.expected, check.actual, check.matches, difference)


def _repeats(reason: str, check: Check) -> bool:
    return bool(check.expected) and reason.rstrip("\"'.").endswith(
        (check.expected or "").rstrip(".")
    )
