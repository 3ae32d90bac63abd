"""Payroll sums in words, as many as are wanted, each with its working and the usual slip."""

from collections.abc import Callable
from decimal import Decimal

from msgspec import Struct

from .dice import Dice
from .solver import cents

_PEOPLE = (
    "Amara", "Bao", "Carmen", "Dmitri", "Elif", "Farid", "Greta", "Hana", "Ivo", "Jonas", "Kiran",
    "Lucia", "Mateo", "Nadia", "Omar", "Priya", "Rosa", "Sven", "Tomas", "Wanjiru", "Yusuf", "Zoe",
)  # fmt: skip


class WorkedLine(Struct, frozen=True):
    """One line of working."""

    what: str
    arithmetic: str
    amount: Decimal


class Sum(Struct, frozen=True):
    category: str
    question: str
    working: list[WorkedLine]
    slip: list[WorkedLine]
    """Working that misreads the question."""
    difficulty: float
    """How hard it is, in log odds of a wrong answer."""


def draw_sum(dice: Dice) -> Sum:
    category, difficulty, make = dice.pick(_KINDS)
    spread = 2.4 * (dice.fraction() + dice.fraction() - 1)
    return Sum(category, *make(dice.pick(_PEOPLE), dice), difficulty + spread)


_Made = tuple[str, list[WorkedLine], list[WorkedLine]]


def _overtime(name: str, dice: Dice) -> _Made:
    rate, usual = cents(Decimal(dice.between(56, 160)) / 4), dice.pick((35, 38, 40))
    extra, factor = dice.between(2, 14), Decimal(dice.pick(("1.25", "1.5", "2")))

    def working(plain: int) -> list[WorkedLine]:
        basic, more = rate * plain, cents(rate * factor * extra)
        return [
            WorkedLine("basic pay", f"{plain} × {rate}", basic),
            WorkedLine("overtime pay", f"{extra} × {rate} × {factor}", more),
            WorkedLine("gross pay", f"{basic} + {more}", basic + more),
        ]

    question = (
        f"{name} worked {usual + extra} hours this week at {rate} an hour. Hours beyond {usual} "
        f"are paid at {factor} times that rate. What is the gross pay?"
    )
    return question, working(usual), working(usual + extra)


def _net_pay(name: str, dice: Dice) -> _Made:
    gross, free = cents(Decimal(dice.between(180, 620) * 10)), dice.between(8, 14) * 100
    percent = dice.between(12, 32)

    def working(taxed: WorkedLine) -> list[WorkedLine]:
        tax = cents(taxed.amount * percent / 100)
        return [
            taxed,
            WorkedLine("income tax", f"{percent}% of {taxed.amount}", tax),
            WorkedLine("net pay", f"{gross} - {tax}", gross - tax),
        ]

    question = (
        f"{name} earns {gross} a month. The first {free} is free of tax, and the rest is taxed at "
        f"{percent}%. What is the net pay?"
    )
    right = WorkedLine("taxable pay", f"{gross} - {free}", gross - free)
    return question, working(right), working(WorkedLine("taxable pay", "the whole salary", gross))


def _pension(name: str, dice: Dice) -> _Made:
    cap = cents(Decimal(dice.between(30, 50) * 100))
    gross, own, firms = cap + dice.between(5, 190) * 10, dice.between(3, 8), dice.between(2, 9)

    def working(base: Decimal) -> list[WorkedLine]:
        first, second = cents(base * own / 100), cents(base * firms / 100)
        return [
            WorkedLine("employee's share", f"{own}% of {base}", first),
            WorkedLine("employer's share", f"{firms}% of {base}", second),
            WorkedLine("pension payment", f"{first} + {second}", first + second),
        ]

    question = (
        f"{name} is paid {gross} a month and puts {own}% into a pension; the employer adds "
        f"{firms}%. Only pay up to {cap} counts. How much goes into the pension?"
    )
    return question, working(cap), working(gross)


def _part_month(name: str, dice: Dice) -> _Made:
    days, start = dice.pick((28, 30, 31)), dice.between(3, 26)
    daily = cents(Decimal(dice.between(280, 880)) / 4)

    def working(paid: int, counted: str) -> list[WorkedLine]:
        return [
            WorkedLine("daily rate", f"{daily * days} / {days}", daily),
            WorkedLine("number of paid days", counted, Decimal(paid)),
            WorkedLine("first salary", f"{paid} × {daily}", daily * paid),
        ]

    question = (
        f"{name} starts on day {start} of a month of {days} days, on {daily * days} a month. Every "
        "calendar day is paid, the first included. What is the first salary?"
    )
    left, counted = days - start, f"{days} - {start}"
    return question, working(left + 1, f"{counted} + 1"), working(left, counted)


_KINDS: tuple[tuple[str, float, Callable[[str, Dice], _Made]], ...] = (
    ("Overtime", -0.3, _overtime),
    ("Net pay", -0.6, _net_pay),
    ("Pension", 0.2, _pension),
    ("Part month", 0.9, _part_month),
)
