"""The simulated policies of the demo: which mistakes each tends to make, and on which tasks."""

from enum import StrEnum, auto

from msgspec import Struct

from .dice import Dice
from .episode import Prices
from .payroll_tasks import Task


class Mistake(StrEnum):
    """What a simulated policy can do wrong. Each keeps a rollout from passing."""

    REQUEST_FAILED = auto()
    TOOL_LOOP = auto()
    CUT_OFF = auto()
    SILENCE = auto()
    FENCE = auto()
    PROSE = auto()
    TRAILING_COMMA = auto()
    MISSED_CITATION = auto()
    WRONG_HALF = auto()
    EARLY_ROUNDING = auto()
    HALF_TO_EVEN = auto()
    UNCAPPED_DEDUCTION = auto()
    GUESSED_MONTH = auto()
    CHECKS_OUT_OF_ORDER = auto()
    IGNORED_CONFLICT = auto()


Habits = dict[Mistake, dict[str, float]]
"""For each mistake, its chance by subcategory, else by category, else under "any"."""


class Profile(Struct, kw_only=True):
    model: str
    checkpoint: int | None = None
    habits: Habits
    prices: Prices
    tokens_per_second: int
    talks: bool = False
    """Whether it comments on its calls, and explains its payslips."""
    terse: float = 0.1
    """The chance that it points out a fault but forgets to ask for anything."""
    slips: float = 0.02
    """The chance of a mistaken call that it then corrects."""

    def draw_mistake(self, task: Task, dice: Dice) -> Mistake | None:
        for mistake, chances in self.habits.items():
            chance = chances.get(task.subcategory, chances.get(task.category, chances.get("any")))
            if chance and dice.chance(chance):
                return mistake
        return None


def _months(chance: float) -> dict[str, float]:
    return {"month not covered": chance, "month missing": chance, "month null": chance}


def _conflicts(chance: float) -> dict[str, float]:
    return {"Amendments": chance, "contract agrees": 0}


def _tuned(checkpoint: int, habits: Habits, slips: float) -> Profile:
    return Profile(
        model="sim-tuned",
        checkpoint=checkpoint,
        habits=habits,
        prices=Prices(0.1, 0.4),
        tokens_per_second=90,
        slips=slips,
    )


PROFILES = (
    Profile(
        model="sim-careful",
        habits={
            Mistake.REQUEST_FAILED: {"any": 0.012},
            Mistake.CHECKS_OUT_OF_ORDER: {"two faults": 0.4},
            Mistake.EARLY_ROUNDING: {"rounded once": 0.2},
            Mistake.MISSED_CITATION: {"amendment's last month": 0.2},
        },
        prices=Prices(1.0, 4.0),
        tokens_per_second=35,
    ),
    # Nearly always right, and nearly always marked down for the wrapping.
    Profile(
        model="sim-chatty",
        habits={
            Mistake.CUT_OFF: {"amendment in force": 0.4, "amendment's last month": 0.4},
            Mistake.PROSE: {"month not covered": 0.6, "Traps": 0.25, "Calculation": 0.03},
            Mistake.FENCE: {"Retrieval": 0.3},
            Mistake.CHECKS_OUT_OF_ORDER: {"two faults": 0.5},
        },
        prices=Prices(0.3, 1.2),
        tokens_per_second=60,
        talks=True,
        terse=0,
    ),
    # Well formed, and wrong at the edges.
    Profile(
        model="sim-hasty",
        habits={
            Mistake.WRONG_HALF: {"June or July": 0.7, "Retrieval": 0.05},
            Mistake.EARLY_ROUNDING: {"rounded once": 0.95},
            Mistake.HALF_TO_EVEN: {"half-cent tie": 0.7},
            Mistake.UNCAPPED_DEDUCTION: {"deduction too large": 0.8},
            Mistake.GUESSED_MONTH: {"month not covered": 0.5},
            Mistake.CHECKS_OUT_OF_ORDER: {"two faults": 0.8},
            Mistake.IGNORED_CONFLICT: _conflicts(0.75),
            Mistake.TOOL_LOOP: {"month null": 0.6},
            Mistake.MISSED_CITATION: {"below the free band": 0.5},
        },
        prices=Prices(0.05, 0.2),
        tokens_per_second=180,
        terse=0.5,
        slips=0.1,
    ),
    # Training teaches the format, then the arithmetic, and at last to calculate come what may.
    _tuned(
        100,
        {
            Mistake.FENCE: {"any": 0.2},
            Mistake.TRAILING_COMMA: {"Calculation": 0.06},
            Mistake.SILENCE: {"no amendment": 0.4},
            Mistake.TOOL_LOOP: {"upper bracket": 0.25},
            Mistake.WRONG_HALF: {"June or July": 0.6},
            Mistake.EARLY_ROUNDING: {"rounded once": 0.9},
            Mistake.UNCAPPED_DEDUCTION: {"deduction too large": 0.7},
            Mistake.GUESSED_MONTH: _months(0.1),
            Mistake.IGNORED_CONFLICT: _conflicts(0.7),
        },
        slips=0.2,
    ),
    _tuned(
        200,
        {
            Mistake.FENCE: {"Calculation": 0.05, "Retrieval": 0.05},
            Mistake.WRONG_HALF: {"June or July": 0.4},
            Mistake.EARLY_ROUNDING: {"rounded once": 0.8},
            Mistake.UNCAPPED_DEDUCTION: {"deduction too large": 0.4},
            Mistake.GUESSED_MONTH: _months(0.04),
            Mistake.IGNORED_CONFLICT: _conflicts(0.45),
        },
        slips=0.08,
    ),
    _tuned(
        300,
        {
            Mistake.EARLY_ROUNDING: {"rounded once": 0.15},
            Mistake.GUESSED_MONTH: _months(0.7),
            Mistake.IGNORED_CONFLICT: _conflicts(0.08),
        },
        slips=0.02,
    ),
)
