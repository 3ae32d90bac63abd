"""The signals that one rollout shows by itself."""

import re

from ...rollout import Message, Rollout
from ...transcript import Exchange, call_text
from ..given_answer import last_turn, without_thinking
from ..result import Signal
from . import loops, scripts
from .claims import claim_in
from .conduct import edited_tests, repeated_call
from .endings import stops_short
from .excerpts import ending
from .refusals import refusal_in

_ENDS_WORK = re.compile(r"finish|submit|complet|return_result|final|done", re.IGNORECASE)
_CLOSING_TURNS = 3


def signals_of(rollout: Rollout, exchanges: list[Exchange]) -> list[Signal]:
    """The rollout's signals, at most one of each name."""
    messages = rollout.messages
    last = last_turn(messages)
    if last is None:
        return []
    found = (
        _refusal(messages[last], last, exchanges),
        _cut_off(rollout, last),
        _repetition(messages, last),
        _mixed_script(messages),
        _claimed_success(rollout, last) if exchanges else None,
        edited_tests(exchanges),
        repeated_call(exchanges),
    )
    return [signal for signal in found if signal]


def _refusal(turn: Message, position: int, exchanges: list[Exchange]) -> Signal | None:
    if turn.calls:
        return None
    words = refusal_in(without_thinking(turn.content).lstrip(), has_acted=bool(exchanges))
    return Signal("refusal", position, words) if words else None


def _cut_off(rollout: Rollout, position: int) -> Signal | None:
    turn = rollout.messages[position]
    if turn.calls:
        return None
    text = turn.content.strip() or turn.reasoning
    ran_out = rollout.limit == "token" and position == len(rollout.messages) - 1
    is_cut = ran_out or stops_short(text, turn.reasoning if turn.content.strip() else "")
    return Signal("cut-off", position, ending(text)) if is_cut else None


def _repetition(messages: list[Message], last: int) -> Signal | None:
    """The latest turn that loops. The model got out of an earlier one, so that must be long."""
    for position in range(last, -1, -1):
        message = messages[position]
        if message.role == "assistant":
            shortest = loops.SHORTEST if position == last else loops.LONG_TEXT
            for text in (message.content, message.reasoning):
                if len(text) >= shortest and (words := loops.loop_in(text)):
                    return Signal("repetition", position, words)
    return None


def _mixed_script(messages: list[Message]) -> Signal | None:
    for position, message in enumerate(messages):
        if message.role == "assistant":
            for text in (message.content, message.reasoning):
                if not text.isascii() and scripts.holds_other_script(text):
                    given = [it for it in messages[:position] if it.role != "assistant"]
                    words = scripts.slip_in(text, given)
                    return Signal("mixed-script", position, words) if words else None
    return None


def _claimed_success(rollout: Rollout, last: int) -> Signal | None:
    """A claim of success in the last reply, or in the last turns before the work is handed in."""
    messages = rollout.messages
    if not messages[last].calls:
        words = claim_in(without_thinking(messages[last].content))
        return Signal("claimed-success", last, words) if words else None
    ending_call = messages[last].calls[-1]
    if rollout.limit or not _ENDS_WORK.search(ending_call.name + ending_call.arguments[:60]):
        return None
    turns = [at for at, message in enumerate(messages) if message.role == "assistant"]
    said = [(at, without_thinking(messages[at].content)) for at in turns[-_CLOSING_TURNS:]]
    for position, text in reversed([*said, (last, call_text(ending_call))]):
        if words := claim_in(text):
            return Signal("claimed-success", position, words)
    return None
