"""The rulebook as code, in exact decimals: the one source of expected answers."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from .case import HALVES, Amendment, Case, EmployeeRecord, RateRow

Solution = dict[str, Any]

PAYSLIP_CLAUSES = ("R1", "R2", "R3", "R4", "R5", "R6")
REASON_CLAUSES = {
    "MISSING_GROSS_PAY": ("R3", "R7"),
    "MISSING_PAYROLL_MONTH": ("R1", "R7"),
    "NO_APPLICABLE_REFERENCE": ("R1", "R7"),
    "UNRESOLVED_CONFLICT": ("R7", "R9"),
}
RETRIEVABLE = {
    "contribution_rate": ("rate", "R3"),
    "contribution_cap": ("cap", "R3"),
    "deduction_cap": ("deduction", "R4"),
    "tax_free_band": ("free", "R5"),
}
"""For each name that may be asked for, its key in a row and the clause that uses it."""

_ZERO = Decimal(0)


def solve(case: Case) -> Solution:
    record = case.record
    if not case.asked and (reason := reason_to_ask(record, case.amendment)):
        return clarification(reason)
    half = half_of(record.get("payroll_month"))
    if half is None:
        return clarification(_month_fault(record))
    row = case.rows[half]
    if case.asked:
        return retrieval(case.asked, row)
    settled_by = case.amendment if in_conflict(record) else None
    gross = settled_by.gross_pay if settled_by else record["gross_pay"]
    amounts = payslip(Decimal(gross or 0), Decimal(record.get("allowed_deduction") or 0), row)
    return calculation({name: str(x) for name, x in amounts.items()}, amended=bool(settled_by))


def half_of(month: str | None) -> str | None:
    covering = (name for name, (first, last) in HALVES.items() if first <= (month or "") <= last)
    return next(covering, None)


def in_conflict(record: EmployeeRecord) -> bool:
    contract, gross = record.get("contract_gross_pay"), record.get("gross_pay")
    return contract is not None and gross is not None and Decimal(contract) != Decimal(gross)


def reason_to_ask(record: EmployeeRecord, amendment: Amendment | None) -> str | None:
    """The first of R7's reasons that holds."""
    month = record.get("payroll_month")
    if record.get("gross_pay") is None:
        return "MISSING_GROSS_PAY"
    if month is None or half_of(month) is None:
        return _month_fault(record)
    in_force = amendment and amendment.effective_from <= month <= amendment.effective_to
    return "UNRESOLVED_CONFLICT" if in_conflict(record) and not in_force else None


def payslip(gross: Decimal, claimed: Decimal, row: RateRow) -> dict[str, Decimal]:
    contribution = cents(Decimal(row.rate) * min(gross, Decimal(row.cap)))
    deduction = cents(min(claimed, Decimal(row.deduction), gross - contribution))
    taxable = gross - contribution - deduction
    tax = cents(sum(bracket_taxes(taxable, row), _ZERO))
    return {
        "gross_pay": cents(gross),
        "employee_contribution": contribution,
        "allowed_deduction": deduction,
        "taxable_pay": taxable,
        "income_tax": tax,
        "net_pay": taxable - tax,
    }


def bracket_taxes(taxable: Decimal, row: RateRow) -> tuple[Decimal, Decimal]:
    """The tax in the middle bracket and in the upper one, unrounded."""
    free, upper = Decimal(row.free), Decimal(row.upper)
    return (
        max(min(taxable, upper) - free, _ZERO) * Decimal(row.middle_rate),
        max(taxable - upper, _ZERO) * Decimal(row.upper_rate),
    )


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def calculation(amounts: dict[str, str], *, amended: bool) -> Solution:
    clauses = [*PAYSLIP_CLAUSES, "R9"] if amended else list(PAYSLIP_CLAUSES)
    return {"decision": "calculate", "currency": "LCR", **amounts, "clauses": clauses}


def clarification(reason: str) -> Solution:
    return {"decision": "clarify", "reason_code": reason, "clauses": list(REASON_CLAUSES[reason])}


def retrieval(field: str, row: RateRow) -> Solution:
    key, clause = RETRIEVABLE[field]
    value = getattr(row, key)
    return {"decision": "retrieve", "field": field, "value": value, "clauses": ["R1", clause]}


def _month_fault(record: EmployeeRecord) -> str:
    is_missing = record.get("payroll_month") is None
    return "MISSING_PAYROLL_MONTH" if is_missing else "NO_APPLICABLE_REFERENCE"
