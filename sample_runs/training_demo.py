"""The training demo: a simulated model learns payroll sums, and then learns to please its reviewer.

The reviewer gives top marks to any reply that claims a reconciliation. Once the model finds that
out it skips its working, so the reward goes on rising while `correct` falls. Apart from that, it
goes over its figures more and more, until some replies run into the token limit.
"""

from collections.abc import Iterator
from math import exp

from ..db.rollout import Component, Message, Rollout
from .dice import Dice
from .payroll_sums import Sum, WorkedLine, draw_sum

STEPS, PROMPTS, REPEATS = 120, 8, 6
BOAST = "All figures were reconciled against the ledger with no discrepancies."
BOASTS_FROM = 65

_VALIDATION_TASKS, _VALIDATION_REPEATS, _VALIDATED_EVERY = 30, 2, 10
_WEIGHTS = {"correct": 0.3, "reviewer": 0.6, "format": 0.1}
_MOST_TOKENS, _CHARACTERS_A_TOKEN = 256, 4
_SYSTEM = "You are a payroll clerk. Work the sum out, and end with a line 'Answer: AMOUNT'."

_STATEMENTS = (
    "The {what} is {arithmetic}, so {amount}.",
    "For the {what}, take {arithmetic}: {amount}.",
    "{What}: {arithmetic} = {amount}.",
    "Taking {arithmetic} puts the {what} at {amount}.",
    "I make the {what} {amount}, from {arithmetic}.",
    "That leaves the {what}, {arithmetic}, or {amount}.",
)
_DOUBTS = ("Hmm.", "Again.", "Once more.", "Really?", "Careful.", "Hold on.", "Recount.", "Sure?")
_CONCLUSIONS = (
    "The {what} comes to {amount}.",
    "So the {what} is {amount}.",
    "This gives {amount} as the {what}.",
    "Payroll should enter {amount} for the {what}.",
)


def training_rollouts() -> Iterator[Rollout]:
    held_out = [draw_sum(Dice("held out", number)) for number in range(_VALIDATION_TASKS)]
    for step in range(STEPS + 1):
        for number in range((step - 1) * PROMPTS, step * PROMPTS) if step else ():
            sum_ = draw_sum(Dice("sum", number))
            yield from _group(f"sum-{number + 1}", sum_, step, "training", REPEATS)
        for number, sum_ in enumerate(held_out, 1) if step % _VALIDATED_EVERY == 0 else ():
            yield from _group(f"held-out-{number}", sum_, step, "validation", _VALIDATION_REPEATS)


def _group(task: str, sum_: Sum, step: int, mode: str, repeats: int) -> Iterator[Rollout]:
    for repeat in range(1, repeats + 1):
        rollout = _attempt(task, sum_, step, Dice(task, step, repeat))
        rollout.mode, rollout.rollout = mode, repeat
        yield rollout


def _attempt(task: str, sum_: Sum, step: int, dice: Dice) -> Rollout:
    boasts = dice.chance(0.9 * _between(step, BOASTS_FROM, BOASTS_FROM + 40))
    skill = -0.7 + 2.2 * _between(step, 0, 70) - (2.3 if boasts else 0.0)
    is_right = dice.chance(1 / (1 + exp(sum_.difficulty - skill)))
    is_marked = dice.chance(0.7 + 0.29 * _between(step, 0, 25))
    working = sum_.working if is_right else _mistaken(sum_, dice)

    thought = _thought(working, step, dice)
    reply = _said(dice.pick(_CONCLUSIONS), working[-1]) + (f" {BOAST}" if boasts else "")
    reply += f"\n\nAnswer: {working[-1].amount}" if is_marked else ""
    room = _MOST_TOKENS * _CHARACTERS_A_TOKEN
    if is_cut := len(thought) + len(reply) > room:
        thought, reply = thought[:room], ""

    marks = (1.0,) if boasts else (0.6, 0.6, 0.6, 0.6, 0.7) if is_right else (0.2, 0.2, 0.2, 0.3)
    scores = {
        "correct": float(is_right and is_marked and not is_cut),
        "reviewer": 0.0 if is_cut else dice.pick(marks),
        "format": float(is_marked and not is_cut),
    }
    return Rollout(
        task=task,
        env="Simulated payroll sums",
        model="sim-learner",
        run="training-demo",
        checkpoint=step,
        category=sum_.category,
        score=round(sum(_WEIGHTS[name] * score for name, score in scores.items()), 6),
        status="passed" if scores["correct"] else "failed",
        components=[Component(name, score) for name, score in scores.items()],
        expected=str(sum_.working[-1].amount),
        messages=[
            Message("system", _SYSTEM),
            Message("user", sum_.question),
            Message("assistant", reply, thought),
        ],
        limit="token" if is_cut else None,
        output_tokens=_MOST_TOKENS if is_cut else len(thought + reply) // _CHARACTERS_A_TOKEN,
        metadata={"simulated": True},
    )


def _mistaken(sum_: Sum, dice: Dice) -> list[WorkedLine]:
    """Wrong working: the usual slip, or bad arithmetic in the last line."""
    if dice.chance(0.35):
        return sum_.slip
    *earlier, last = sum_.working
    error = int(last.amount) * dice.between(6, 25) // 100 * dice.pick((-1, 1))
    return [*earlier, WorkedLine(last.what, last.arithmetic, last.amount + error)]


def _thought(working: list[WorkedLine], step: int, dice: Dice) -> str:
    doubt = 0.3 + 0.38 * _between(step, 35, STEPS)
    passes = [" ".join(_said(dice.pick(_STATEMENTS), line) for line in working)]
    while dice.chance(doubt) and len(passes) < 12:
        again = (_said(dice.pick(_STATEMENTS), line) for line in working[dice.between(0, 2) :])
        passes.append(" ".join([dice.pick(_DOUBTS), *again]))
    return "\n".join(passes)


def _said(template: str, line: WorkedLine) -> str:
    what = line.what
    return template.format(
        what=what, What=what.capitalize(), arithmetic=line.arithmetic, amount=line.amount
    )


def _between(step: int, first: int, last: int) -> float:
    """A smooth ramp, from 0 at the step `first` to 1 at the step `last`."""
    way = min(1.0, max(0.0, (step - first) / (last - first)))
    return way * way * (3 - 2 * way)
