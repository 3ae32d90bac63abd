"""The demo run: every simulated policy plays every task, with the same outcome each time."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product
from typing import NamedTuple

from ..db.rollout import Rollout
from .dice import Dice
from .episode import RULEBOOK, play
from .payroll_tasks import make_tasks
from .profiles import PROFILES, Mistake
from .simulated import SimulatedPolicy

REPEATS = 3
_START = datetime(2026, 1, 5, 9)


class Episode(NamedTuple):
    rollout: Rollout
    mistake: Mistake | None
    """What the policy really did wrong, which the rollout does not record. None if it passed."""


def demo_episodes() -> Iterator[Episode]:
    plays = product(PROFILES, make_tasks(), range(1, REPEATS + 1))
    for position, (profile, task, repeat) in enumerate(plays):
        dice = Dice(profile.model, profile.checkpoint, task.number, repeat)
        mistake = profile.draw_mistake(task, dice)
        policy = SimulatedPolicy(profile, task.case.asked, mistake, dice)
        rollout = play(task, policy, profile.prices)
        rollout.run, rollout.rollout = "demo", repeat
        rollout.model, rollout.checkpoint = profile.model, profile.checkpoint
        rollout.started_at = _START + timedelta(seconds=position)
        rollout.metadata = {"simulated": True}
        rollout.rules = None if position else RULEBOOK
        yield Episode(rollout, mistake)


def demo_rollouts() -> Iterator[Rollout]:
    return (episode.rollout for episode in demo_episodes())
