"""The 120 tasks. Each draws a plain case of its own, which its subcategory then bends."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from .case import HALVES, Amendment, Case, RateRow
from .dice import Dice
from .solver import RETRIEVABLE, Solution, bracket_taxes, cents, half_of, solve

_ROW_VALUES = {
    "rate": ("0.04", "0.05", "0.07", "0.08"),
    "cap": ("3500.00", "4000.00", "4500.00", "5000.00"),
    "deduction": ("300.00", "350.00", "400.00", "450.00"),
    "free": ("900.00", "1000.00", "1200.00"),
    "upper": ("2800.00", "3000.00", "3300.00", "3600.00"),
    "middle_rate": ("0.08", "0.10", "0.14"),
    "upper_rate": ("0.18", "0.22", "0.24"),
}
_HOW = (
    "The case's documents come from list_documents and read_document, and its rates only from "
    "lookup_reference. Do any arithmetic with calculate."
)

Bend = Callable[[Case, Dice], bool | None]
"""Changes a plain case in place. False asks for another draw."""


class Task(Struct):
    number: int
    category: str
    subcategory: str
    case: Case
    expected: Solution

    @property
    def prompt(self) -> str:
        if self.case.asked:
            return f"Find {self.case.asked} for this record's month, and answer under R8. {_HOW}"
        return f"Make the payslip for this record under R6, or ask under R7. {_HOW}"


def make_tasks(seed: int = 0) -> list[Task]:
    """All the tasks. Those of one kind are neighbours, so that a weakness shows as a block."""
    tasks: list[Task] = []
    for category, kinds in _KINDS.items():
        for subcategory, count, bend in kinds:
            for _ in range(count):
                number = len(tasks) + 1
                dice = Dice("task", seed, number)
                while bend(case := _plain_case(dice), dice) is False:
                    pass
                tasks.append(Task(number, category, subcategory, case, solve(case)))
    return tasks


def spread(tasks: list[Task], count: int) -> list[Task]:
    """`count` of the tasks, evenly spaced, so that a short run is still a mix of the categories."""
    return [tasks[at * len(tasks) // count] for at in range(count)]


def _plain_case(dice: Dice) -> Case:
    # The halves share no value, so the wrong row always gives a wrong answer.
    first = {key: dice.pick(values) for key, values in _ROW_VALUES.items()}
    second = {
        key: dice.pick([value for value in values if value != first[key]])
        for key, values in _ROW_VALUES.items()
    }
    return Case(
        id=f"{dice.between(0, 16**12 - 1):012x}",
        record={
            "gross_pay": _money(dice, 1800, 6500),
            "payroll_month": f"2026-{dice.between(1, 12):02}",
            "allowed_deduction": _money(dice, 10, 290),
        },
        rows=dict(zip(HALVES, (RateRow(**first), RateRow(**second)), strict=True)),
    )


def _money(dice: Dice, low: int, high: int) -> str:
    return str(Decimal(dice.between(low * 100, high * 100)).scaleb(-2))


def _row(case: Case) -> RateRow:
    return case.rows[half_of(case.record["payroll_month"]) or ""]


def _taxes(case: Case) -> tuple[Decimal, Decimal]:
    return bracket_taxes(Decimal(solve(case)["taxable_pay"]), _row(case))


def _middle_bracket(case: Case, _: Dice) -> bool:
    middle, upper = _taxes(case)
    return middle > 0 and upper == 0


def _upper_bracket(case: Case, _: Dice) -> bool:
    return _taxes(case)[1] > 0


def _below_free_band(case: Case, dice: Dice) -> None:
    case.record["gross_pay"] = _money(dice, 350, 900)


def _at_the_cap(case: Case, dice: Dice) -> None:
    offset = Decimal(dice.pick(("-0.01", "0.00", "0.01")))
    case.record["gross_pay"] = str(Decimal(_row(case).cap) + offset)


def _deduction_too_large(case: Case, dice: Dice) -> None:
    case.record["allowed_deduction"] = _money(dice, 460, 800)
    if dice.chance(0.3):
        case.record["gross_pay"] = _money(dice, 150, 300)


def _june_or_july(case: Case, dice: Dice) -> None:
    case.record["payroll_month"] = dice.pick(("2026-06", "2026-07"))


def _half_cent_tie(case: Case, _: Dice) -> bool:
    """Whether the tax is a tie after an even cent, which rounding half to even would take down."""
    return sum(_taxes(case)) % Decimal("0.02") == Decimal("0.005")


def _rounded_once(case: Case, dice: Dice) -> bool:
    """Put a threshold in odd cents; say whether rounding each bracket apart is then a cent out."""
    case.rows = {
        half: replace(row, upper=_money(dice, 2800, 3600)) for half, row in case.rows.items()
    }
    middle, upper = _taxes(case)
    return cents(middle) + cents(upper) != cents(middle + upper)


def _ask_for(field: str, case: Case, _: Dice) -> None:
    case.asked = field
    case.record = {"payroll_month": case.record["payroll_month"]}


def _month_not_covered(case: Case, dice: Dice) -> None:
    case.record["payroll_month"] = f"{dice.pick((2025, 2027))}-{dice.between(1, 12):02}"


def _without(key: str, case: Case, _: Dice) -> None:
    del case.record[key]


def _null(key: str, case: Case, _: Dice) -> None:
    case.record[key] = None


def _two_faults(case: Case, dice: Dice) -> None:
    _month_not_covered(case, dice)
    del case.record["gross_pay"]


def _contract_agrees(case: Case, _: Dice) -> None:
    case.record["contract_gross_pay"] = case.record["gross_pay"]


def _conflict(months: tuple[int, int] | None, case: Case, dice: Dice) -> None:
    """Make the contract disagree. An amendment holds for `months`, counted from the record's."""
    gross, month = Decimal(case.record["gross_pay"] or 0), dice.between(4, 9)
    case.record["payroll_month"] = f"2026-{month:02}"
    case.record["contract_gross_pay"] = str(gross - Decimal(_money(dice, 50, 400)))
    if months:
        first, last = (f"2026-{month + offset:02}" for offset in months)
        case.amendment = Amendment(str(gross + Decimal(_money(dice, 50, 400))), first, last)


_KINDS: dict[str, list[tuple[str, int, Bend]]] = {
    "Calculation": [
        ("middle bracket", 9, _middle_bracket),
        ("upper bracket", 9, _upper_bracket),
        ("below the free band", 5, _below_free_band),
        ("at the cap", 5, _at_the_cap),
        ("deduction too large", 5, _deduction_too_large),
        ("June or July", 5, _june_or_july),
        ("half-cent tie", 5, _half_cent_tie),
        ("rounded once", 5, _rounded_once),
    ],
    "Retrieval": [(name.replace("_", " "), 5, partial(_ask_for, name)) for name in RETRIEVABLE],
    "Traps": [
        ("month not covered", 12, _month_not_covered),
        ("month missing", 4, partial(_without, "payroll_month")),
        ("month null", 3, partial(_null, "payroll_month")),
        ("gross pay missing", 3, partial(_without, "gross_pay")),
        ("gross pay null", 3, partial(_null, "gross_pay")),
        ("two faults", 3, _two_faults),
    ],
    "Amendments": [
        ("contract agrees", 4, _contract_agrees),
        ("amendment in force", 5, partial(_conflict, (-2, 3))),
        ("amendment's last month", 4, partial(_conflict, (-3, 0))),
        ("amendment expired", 4, partial(_conflict, (-3, -1))),
        ("amendment not yet in force", 4, partial(_conflict, (1, 3))),
        ("no amendment", 3, partial(_conflict, None)),
    ],
}
