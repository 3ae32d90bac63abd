"""The text of an unfolded step, as it was written."""

from msgspec import Struct

from ...db.rollout import Subagent
from ...db.transcript import Exchange, Step, call_text
from .figures import counted
from .text import one_line

INDENT = 5


class Passage(Struct, frozen=True):
    """Text that starts on a line of its own, under an optional title."""

    text: str
    part: str
    """The name by which a filter searches it."""
    title: str = ""
    style: str = ""
    title_style: str = "heading"
    indent: int = INDENT
    language: str = ""
    """What it is coloured as."""
    exchange: Exchange | None = None
    """The exchange that it comes from, if it is a call or a result."""


def passages(step: Step) -> list[Passage]:
    message = step.message
    part = {"assistant": "assistant", "tool": "result"}.get(message.role, "prompt")
    found = [Passage(message.content, part)] if message.content.strip() else []
    if message.reasoning.strip():
        found.append(Passage(message.reasoning, "reasoning", "Reasoning", "quiet", "quiet"))
    for exchange in step.exchanges:
        found.append(Passage(call_text(exchange.call), "call", style="accent", exchange=exchange))
        found.append(_result(exchange))
    found += [Passage("", part, subagent_title(it), title_style="key") for it in step.subagents]
    return found or [Passage("", part, "(empty)", title_style="quiet")]


def subagent_title(agent: Subagent) -> str:
    return f"↳ Subagent {one_line(agent.name, 100)}, {subagent_length(agent)}"


def subagent_length(agent: Subagent) -> str:
    return counted(sum(it.role == "assistant" for it in agent.messages), "step")


def _result(exchange: Exchange) -> Passage:
    title, style = ("Tool error", "bad") if exchange.is_error else ("Tool", "quiet")
    if not exchange.result:
        title += "  (no result)" if exchange.result is None else "  (empty)"
    return Passage(exchange.result or "", "result", title, "", style, INDENT + 2, exchange=exchange)
