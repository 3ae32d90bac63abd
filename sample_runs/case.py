"""What a task puts behind the tools: a payroll record, its reference rows, perhaps an amendment."""

from msgspec import Struct

EmployeeRecord = dict[str, str | None]
"""A payroll record as the tools show it, where a key may be absent or null."""

HALVES = {"first-half": ("2026-01", "2026-06"), "second-half": ("2026-07", "2026-12")}


class RateRow(Struct, frozen=True):
    """The rates and thresholds of half a year, as decimal strings."""

    rate: str
    cap: str
    deduction: str
    free: str
    upper: str
    middle_rate: str
    upper_rate: str


class Amendment(Struct, frozen=True):
    gross_pay: str
    effective_from: str
    effective_to: str


class Case(Struct):
    id: str
    record: EmployeeRecord
    rows: dict[str, RateRow]
    """The rates of each half-year, by its name in `HALVES`."""
    amendment: Amendment | None = None
    asked: str | None = None
    """The value to retrieve, where the task is not to make a payslip."""
