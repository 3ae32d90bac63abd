"""A step of a transcript: folded to a line for each call, or unfolded into passages."""

from dataclasses import dataclass

from rich.text import Text

from ...db.transcript import Exchange, Step, call_text
from .blocks import shared_out
from .text import both_ends, fitted, one_line, styled

_ROLES = {"system": "System", "user": "Prompt", "assistant": "Assistant", "tool": "Tool"}
_ARROW = "  → "
INDENT = 5
_LONG_PROMPT = 600
_LEAST_ROOM = 12


@dataclass(frozen=True)
class Passage:
    """Text as it was written, under an optional title."""

    text: str
    part: str
    """The name by which a filter searches it."""
    title: str = ""
    style: str = ""
    title_style: str = "heading"
    indent: int = INDENT


def step_title(step: Step, *, is_current: bool = False) -> Text:
    return styled(_margin(step, is_current), (_ROLES[step.message.role], "heading"))


def passages(step: Step) -> list[Passage]:
    message = step.message
    part = {"assistant": "assistant", "tool": "result"}.get(message.role, "prompt")
    found = [Passage(message.content, part)] if message.content.strip() else []
    if message.reasoning.strip():
        found.append(Passage(message.reasoning, "reasoning", "Reasoning", "quiet", "quiet"))
    for exchange in step.exchanges:
        found.append(Passage(call_text(exchange.call), "call", style="accent"))
        title, style = ("Tool error", "bad") if exchange.is_error else ("Tool", "quiet")
        title += "" if exchange.result else f"  {_no_result(exchange)}"
        found.append(Passage(exchange.result or "", "result", title, "", style, INDENT + 2))
    return found or [Passage("", part, "(empty)", title_style="quiet")]


def folded(step: Step, width: int) -> list[Text]:
    longest = max(width, 1) * 4
    if not step.exchanges:
        text, role = step.message.content or step.message.reasoning, _ROLES[step.message.role]
        if step.message.role == "user" and len(text) > _LONG_PROMPT:
            room = max(width - INDENT - len(role) - 2, _LEAST_ROOM)
            text = both_ends(one_line(both_ends(text, 4 * room), 4 * room), room)
        text = one_line(text, longest)
        return [fitted(styled(_margin(step), role, "  ", (text, "quiet")), width)]
    lines: list[Text] = []
    for exchange in step.exchanges:
        call = styled(one_line(call_text(exchange.call), longest))
        said = one_line(exchange.result or _no_result(exchange), longest)
        result = styled((f"✗ {said}", "bad") if exchange.is_error else (said, "quiet"))
        sizes = shared_out([call.cell_len, result.cell_len], width - INDENT - len(_ARROW))
        margin = " " * INDENT if lines else _margin(step)
        line = styled(margin, fitted(call, sizes[0]), (_ARROW, "quiet"), fitted(result, sizes[1]))
        lines.append(line)
    return lines


def _margin(step: Step, is_current: bool = False) -> Text:
    number = f"{step.number or '':>{INDENT - 2}} "
    return styled(("▸" + number, "key") if is_current else (" " + number, "quiet"))


def _no_result(exchange: Exchange) -> str:
    return "(no result)" if exchange.result is None else "(empty)"
