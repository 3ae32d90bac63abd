"""One episode: any policy takes turns with the tools until it answers, and is graded."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from ..db.chat.endpoint import RequestError
from ..db.rollout import Message, Rollout
from .grader import grade
from .payroll_tasks import Task
from .payroll_tools import answer_call

ENV = "Luma Payroll Gym"
MODE = "Tool use"
MAX_TURNS = 10
RULEBOOK = Path(__file__).with_name("rules.md").read_text(encoding="utf-8")


class Turn(Struct):
    message: Message
    seconds: float
    input_tokens: int | None = None
    output_tokens: int | None = None
    cut_off: bool = False
    error: str | None = None
    """Why the server, not the model, ended the turn. Its tokens are spent all the same."""


Policy = Callable[[Sequence[Message]], Turn]


class Prices(Struct, frozen=True):
    """US dollars for a million tokens."""

    input: float
    output: float


def play(
    task: Task, policy: Policy, prices: Prices | None = None, max_turns: int = MAX_TURNS
) -> Rollout:
    """The graded rollout of one episode. The caller adds whose it is, and when it began."""
    messages = [Message("system", RULEBOOK), Message("user", task.prompt)]
    rollout = Rollout(
        task=str(task.number),
        env=ENV,
        mode=MODE,
        category=task.category,
        subcategory=task.subcategory,
        expected=task.expected,
        messages=messages,
    )
    turns: list[Turn] = []
    try:
        for _ in range(max_turns):
            turns.append(turn := policy(messages))
            messages.append(turn.message)
            if turn.error:
                raise RequestError(turn.error)
            if turn.cut_off or not turn.message.calls:
                rollout.limit = "token" if turn.cut_off else None
                break
            messages += [answer_call(task.case, call) for call in turn.message.calls]
        else:
            rollout.limit = "turn"
    except RequestError as error:
        rollout.status, rollout.error = "error", str(error)
    else:
        last = turns[-1].message
        result = grade("" if last.calls else last.content, task.expected)
        rollout.score, rollout.status = result.score, result.status
        rollout.components = result.components
        rollout.latency_s = round(sum(turn.seconds for turn in turns), 3)

    rollout.input_tokens = read = _total([turn.input_tokens for turn in turns])
    rollout.output_tokens = written = _total([turn.output_tokens for turn in turns])
    if prices and read is not None and written is not None:
        rollout.cost_usd = round((read * prices.input + written * prices.output) / 1e6, 9)
    return rollout


def _total(counts: list[int | None]) -> int | None:
    """The sum of token counts; None if any is unknown, since the rest would pass for the whole."""
    return None if not counts or None in counts else sum(filter(None, counts))
