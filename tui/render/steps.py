"""A step of a transcript in brief: its title, or a row for each call and how it ended."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from rich.text import Text

from ...db.diagnosis.result import Signal
from ...db.jsontext import encode
from ...db.queries.calls import Call, read_call, scripts_of
from ...db.queries.outcomes import NO_OUTPUT, outcome_of
from ...db.transcript import Exchange, Step
from .languages import without_cd
from .passages import INDENT, subagent_title
from .text import both_ends, fitted, joined, one_line, spread, styled

_ROLES = {"system": "System", "user": "User", "assistant": "Assistant", "tool": "Tool"}
_IN_A_SHELL = re.compile(r"""[\w/]{0,20}sh -l?c (['"]?)(.+)\1""", re.DOTALL)
_LONG_PROMPT = 600
_LEAST_ROOM = 12
_CALL_SHARE = 0.62
_LONGEST = 1000
_MOST_ARGUMENTS = 20
_BRIEF = 140


def role_names(steps: Sequence[Step]) -> list[str]:
    """Each step's role as it is shown. The first thing that the user says is the prompt."""
    names = [_ROLES[step.message.role] for step in steps]
    if "User" in names:
        names[names.index("User")] = "Prompt"
    return names


def step_at(steps: Sequence[Step], position: int | None) -> int:
    """The step that holds a message; the last, if none is named."""
    if position is None:
        return max(0, len(steps) - 1)
    return max(0, bisect_right(steps, position, key=lambda step: step.position) - 1)


def signals_by_step(steps: Sequence[Step], signals: Iterable[Signal]) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for signal in signals:
        names.setdefault(step_at(steps, signal.position), []).append(signal.name)
    return names


def step_title(
    step: Step, role: str, signals: Sequence[str] = (), *, is_current: bool = False
) -> Text:
    has_edit = any(read_call(it.call).edited for it in step.exchanges)
    marks = [("✎", "accent") if has_edit else "", _signals(signals)]
    return styled(_margin(step, is_current), joined([(role, "heading"), *marks], "  "))


def folded(step: Step, role: str, signals: Sequence[str], width: int) -> list[Text]:
    room = width - INDENT
    rows = [_call_row(it, signals if at == 0 else (), room) for at, it in enumerate(step.exchanges)]
    rows = rows or [spread(_said(step, role, room), _signals(signals), room)]
    rows += [fitted(styled((subagent_title(it), "accent")), room) for it in step.subagents]
    return [styled(" " * INDENT if at else _margin(step), row) for at, row in enumerate(rows)]


def in_brief(step: Step) -> list[tuple[Text, Text]]:
    """What was said, or each call and how it ended, for a page that cuts them to its width."""
    calls = [(read_call(it.call), it) for it in step.exchanges]
    rows = [(_call_words(call), _ending(call, it)) for call, it in calls]
    said = one_line(step.message.content or step.message.reasoning, _BRIEF)
    rows = rows or [(styled((said, "quiet")), styled())]
    rows += [(styled((subagent_title(it), "accent")), styled()) for it in step.subagents]
    for text in (it for row in rows for it in row if len(it) > _BRIEF):
        text.truncate(_BRIEF, overflow="ellipsis")
    return rows


def is_notable(step: Step) -> bool:
    """Whether it holds an edit, or something that went wrong."""
    calls = ((read_call(it.call), it) for it in step.exchanges)
    return any(call.edited or outcome_of(call, it).went_wrong for call, it in calls)


def _said(step: Step, role: str, width: int) -> Text:
    text = step.message.content or step.message.reasoning
    if step.message.role == "user" and len(text) > _LONG_PROMPT:
        room = max(width - len(role) - 2, _LEAST_ROOM)
        text = both_ends(one_line(both_ends(text, 4 * room), 4 * room), room)
    return styled(role, "  ", (one_line(text, max(width, 1) * 4), "quiet"))


def _call_row(exchange: Exchange, signals: Sequence[str], width: int) -> Text:
    call = read_call(exchange.call)
    ending = joined([_signals(signals), _ending(call, exchange)], " ")
    left = min(int(width * _CALL_SHARE), width - _signals(signals).cell_len - 1)
    return fitted(styled(fitted(_call_words(call), left), " ", ending), width)


def _ending(call: Call, exchange: Exchange) -> Text:
    outcome = outcome_of(call, exchange)
    words = one_line(outcome.words)
    ending = styled((f"✗ {words}", "bad") if outcome.went_wrong else (words, "quiet"))
    is_edit = bool(call.edited)
    if is_edit and call.command_key:
        return joined([("✎ edit", "accent"), "" if words == NO_OUTPUT else ending])
    if outcome.went_wrong:
        return ending
    return styled(("✎ " if is_edit else "  ", "accent"), ending)


def _call_words(call: Call) -> Text:
    if call.command_key:
        return styled(("$ ", "accent"), one_line(_command_words(call.command)))
    name = (one_line(call.written.name), "accent")
    if path := call.path or " ".join(call.edited):
        verb = (call.arguments or {}).get("command")
        return joined([name, one_line(verb) if isinstance(verb, str) else "", one_line(path)], " ")
    if call.arguments is None:
        return joined([name, one_line(call.written.arguments)], " ")
    values = [
        it[:_LONGEST] if isinstance(it, str) else f"{key}={encode(it)[:_LONGEST]}"
        for key, it in list(call.arguments.items())[:_MOST_ARGUMENTS]
    ]
    return joined([name, one_line(", ".join(values))], " ")


def _command_words(command: str) -> str:
    """A command without its comments, its shell and folder, and what it feeds to a program."""
    if wrapped := _IN_A_SHELL.fullmatch(command):
        command = wrapped[2]
    own = [it.text if it.opener is None else "…" for it in scripts_of(command)]
    lines = "\n".join(own)[: 4 * _LONGEST].split("\n")
    return without_cd("\n".join(it for it in lines if not it.lstrip().startswith("#"))) or command


def _signals(names: Sequence[str]) -> Text:
    return styled((f"! {', '.join(names)}" if names else "", "signal"))


def _margin(step: Step, is_current: bool = False) -> Text:
    number = f"{step.number or '':>{INDENT - 2}} "
    return styled(("▸" + number, "key") if is_current else (" " + number, "quiet"))
