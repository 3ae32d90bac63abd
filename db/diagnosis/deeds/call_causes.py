"""Causes that the calls alone show: a loop, and a tool that failed."""

from typing import Any

from ...rollout import Rollout, ToolCall
from ...transcript import Exchange
from ..equality import brief
from ..given_answer import last_turn, object_in
from ..result import Explanation
from ..sentences import gist_of_error

_LOOP_TURNS = 3
_CALLS_THAT_MOVE_ON = 3


def tool_loop(rollout: Rollout, exchanges: list[Exchange]) -> Explanation | None:
    if not exchanges or exchanges[-1].called_at != last_turn(rollout.messages):
        return None
    call = exchanges[-1].call
    arguments = _arguments(call)
    repeats: list[Exchange] = []
    for exchange in reversed(exchanges):
        if exchange.call.name != call.name or _arguments(exchange.call) != arguments:
            break
        repeats.append(exchange)
    if len({exchange.called_at for exchange in repeats}) < _LOOP_TURNS:
        return None
    answered = [exchange for exchange in repeats if exchange.result is not None]
    has_failed = bool(answered) and all(exchange.is_error for exchange in answered)
    # A call whose result keeps changing, such as a move in a game, is getting somewhere.
    if not has_failed and len({exchange.result for exchange in answered[:3]}) == 3:
        return None
    did = (
        f"failed {len(answered)}"
        if has_failed and len(answered) > 1
        else f"was called {len(repeats)}"
    )
    why = f"{brief(call.name)} {did} times with the same arguments"
    return Explanation("tool-loop", why, call.name, repeats[-1].called_at)


def _arguments(call: ToolCall) -> Any:
    return object_in(call.arguments) or call.arguments


def tool_error(exchanges: list[Exchange]) -> Explanation | None:
    worked: list[str] = []
    for exchange in reversed(exchanges):
        name = exchange.call.name
        if exchange.is_error and name not in worked:
            why = f"{brief(name)} failed and never worked after"
            said = gist_of_error(exchange.result or "")
            return Explanation(
                "tool-error", f"{why}: {said}" if said else why, name, exchange.called_at
            )
        if not exchange.is_error and exchange.result is not None:
            worked.append(name)
            if len(worked) >= _CALLS_THAT_MOVE_ON:
                break
    return None
