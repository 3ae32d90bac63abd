import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollscope.sample_runs.case import Amendment, Case, RateRow
from rollscope.sample_runs.payroll_tasks import make_tasks
from rollscope.sample_runs.solver import half_of, payslip, solve

FIRST = RateRow("0.07", "4500.00", "400.00", "1200.00", "3600.00", "0.08", "0.18")
SECOND = RateRow("0.04", "4000.00", "400.00", "1200.00", "3000.00", "0.10", "0.22")


def solved(amendment=None, asked=None, **record):
    return solve(Case("x", record, {"first-half": FIRST, "second-half": SECOND}, amendment, asked))


def hundredths(low, high):
    return st.integers(low, high).map(lambda count: Decimal(count).scaleb(-2))


money = hundredths(0, 10**6)
rate = hundredths(0, 60).map(str)
rows = st.builds(
    RateRow,
    rate,
    money.map(str),
    money.map(str),
    hundredths(0, 200_000).map(str),
    hundredths(200_000, 500_000).map(str),
    rate,
    rate,
)


@pytest.mark.parametrize(
    "gross, month, claimed, amounts",
    [
        ("4326.01", "2026-03", "386.64", "302.82 386.64 3636.55 198.58 3437.97"),
        ("1978.24", "2026-10", "82.86", "79.13 82.86 1816.25 61.63 1754.62"),
        ("9000.00", "2026-06", "999.00", "315.00 400.00 8285.00 1035.30 7249.70"),
        ("100.00", "2026-07", "300.00", "4.00 96.00 0.00 0.00 0.00"),
        ("1000.50", "2026-01", None, "70.04 0.00 930.46 0.00 930.46"),
    ],
)
def test_payslips(gross, month, claimed, amounts):
    answer = solved(gross_pay=gross, payroll_month=month, allowed_deduction=claimed)
    assert list(answer.values())[2:-1] == [gross, *amounts.split()]


@settings(deadline=None)
@given(money, money, rows)
def test_a_payslip_agrees_with_whole_cents_arithmetic(gross, claimed, row):
    def in_cents(amount):
        return Fraction(amount) * 100

    def half_up(amount):
        return math.floor(amount + Fraction(1, 2))

    pay = in_cents(gross)
    contribution = half_up(Fraction(row.rate) * min(pay, in_cents(row.cap)))
    deduction = min(in_cents(claimed), in_cents(row.deduction), pay - contribution)
    taxable = pay - contribution - deduction
    middle, upper = Fraction(row.middle_rate), Fraction(row.upper_rate)
    tax = half_up(
        middle * max(taxable - in_cents(row.free), 0)
        + (upper - middle) * max(taxable - in_cents(row.upper), 0)
    )
    slip = payslip(gross, claimed, row).values()
    assert list(map(in_cents, slip)) == [pay, contribution, deduction, taxable, tax, taxable - tax]
    assert all(amount >= 0 and amount.as_tuple().exponent == -2 for amount in slip)


@settings(deadline=None)
@given(money, money, money, rows)
def test_a_raise_never_lowers_net_pay(gross, more, claimed, row):
    assert payslip(gross + more, claimed, row)["net_pay"] >= payslip(gross, claimed, row)["net_pay"]


@pytest.mark.parametrize(
    "record, reason",
    [
        ({}, "MISSING_GROSS_PAY"),
        ({"gross_pay": None, "payroll_month": "2027-01"}, "MISSING_GROSS_PAY"),
        ({"gross_pay": "1.00", "payroll_month": None}, "MISSING_PAYROLL_MONTH"),
        ({"gross_pay": "1.00", "payroll_month": "2025-12"}, "NO_APPLICABLE_REFERENCE"),
        ({"gross_pay": "1.00", "contract_gross_pay": "2.00"}, "MISSING_PAYROLL_MONTH"),
    ],
)
def test_reasons_to_ask_come_in_order(record, reason):
    assert solved(**record)["reason_code"] == reason


@pytest.mark.parametrize("month", range(2, 7))
def test_an_amendment_settles_a_conflict_only_while_in_force(month):
    record = {"gross_pay": "10.00", "payroll_month": f"2026-0{month}"}
    amendment = Amendment("30.00", "2026-03", "2026-05")
    answer = solved(amendment, contract_gross_pay="20.00", **record)
    assert answer.get("gross_pay") == ("30.00" if month in (3, 4, 5) else None)
    assert answer["clauses"][-1] == "R9"
    assert solved(amendment, contract_gross_pay="10.00", **record) == solved(**record)


def test_retrieval_reads_the_months_row():
    assert solved(asked="contribution_cap", payroll_month="2026-07")["value"] == "4000.00"


@pytest.mark.parametrize("seed", range(3))
def test_tasks_are_what_their_subcategories_say(seed):
    tasks = make_tasks(seed)
    assert tasks == make_tasks(seed) != make_tasks(seed + 1)
    counts = Counter(task.category for task in tasks)
    assert counts == {"Calculation": 48, "Retrieval": 20, "Traps": 28, "Amendments": 24}
    assert len({tuple(task.case.rows.values()) for task in tasks}) == 120
    for task in tasks:
        answer, record = task.expected, task.case.record
        row = task.case.rows.get(half_of(record.get("payroll_month")))
        match task.category, task.subcategory:
            case "Traps", _:
                assert answer["decision"] == "clarify"
            case _, "below the free band":
                assert answer["income_tax"] == "0.00"
            case _, "upper bracket":
                assert Decimal(answer["taxable_pay"]) > Decimal(row.upper)
            case _, "deduction too large":
                assert Decimal(answer["allowed_deduction"]) < Decimal(record["allowed_deduction"])
            case _, "amendment in force" | "amendment's last month":
                assert answer["gross_pay"] == task.case.amendment.gross_pay
            case _, "amendment expired" | "amendment not yet in force" | "no amendment":
                assert answer["reason_code"] == "UNRESOLVED_CONFLICT"
