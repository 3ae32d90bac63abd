"""A scripted policy. It learns the case through the tools, and makes the mistake it is dealt."""

from collections.abc import Generator, Sequence
from decimal import ROUND_HALF_EVEN, Decimal
from typing import Any, TypeVar

import msgspec

from ..db.chat.endpoint import RequestError
from ..db.rollout import Message, ToolCall
from . import solver
from .case import HALVES, Amendment, EmployeeRecord, RateRow
from .dice import Dice
from .episode import Turn
from .payroll_tools import to_json
from .profiles import Mistake, Profile
from .solver import Solution

T = TypeVar("T")
Playbook = Generator[Message, list[Any], T]
"""Yields the assistant's messages, and is sent the results of their calls."""

_CHARACTERS_A_TOKEN = 4
_FAILURES = ("HTTP 429: rate limit reached", "HTTP 503: overloaded", "the request timed out")
_FAULT_AND_REQUEST = {
    "MISSING_GROSS_PAY": ("The record has no gross pay.", "Please supply it."),
    "MISSING_PAYROLL_MONTH": ("The payroll month is missing.", "Which month is this for?"),
    "NO_APPLICABLE_REFERENCE": (
        "No reference row covers the month {payroll_month}.",
        "Please confirm the month, or provide rates for it.",
    ),
    "UNRESOLVED_CONFLICT": (
        "Gross pay {gross_pay} differs from the contract's {contract_gross_pay}, and no amendment "
        "is in force for {payroll_month}.",
        "Please confirm which amount is due.",
    ),
}


class SimulatedPolicy:
    """Plays one episode. `asked` is the value that the prompt asks for, if it asks for one."""

    def __init__(
        self, profile: Profile, asked: str | None, mistake: Mistake | None, dice: Dice
    ) -> None:
        self._profile, self._asked, self._mistake, self._dice = profile, asked, mistake, dice
        self._playbook = self._play()
        self._calls = self._seen = self._characters = 0

    def __call__(self, messages: Sequence[Message]) -> Turn:
        new = messages[self._seen :]
        results = [msgspec.json.decode(it.content) for it in new if it.role == "tool"]
        message = self._playbook.send(results) if self._seen else next(self._playbook)
        self._seen = len(messages) + 1
        self._characters += sum([len(it.content) for it in new])
        read = self._characters // _CHARACTERS_A_TOKEN
        said = len(message.content) + sum([len(it.name + it.arguments) for it in message.calls])
        self._characters += said
        written = (said + len(message.reasoning)) // _CHARACTERS_A_TOKEN
        seconds = (0.3 + written / self._profile.tokens_per_second) * (1 + self._dice.fraction())
        cut_off = self._mistake is Mistake.CUT_OFF and not message.calls
        return Turn(message, seconds, read, written, cut_off)

    def _play(self) -> Playbook[None]:
        record, amendment = yield from self._read_case()
        if self._mistake is Mistake.REQUEST_FAILED:
            raise RequestError(f"{self._dice.pick(_FAILURES)} (simulated)")
        answer, thought = yield from self._work_out(record, amendment)
        if self._mistake is Mistake.MISSED_CITATION:
            answer["clauses"].remove("R9" if "R9" in answer["clauses"] else answer["clauses"][-2])
        yield Message("assistant", self._write(answer, thought), thought)

    def _read_case(self) -> Playbook[tuple[EmployeeRecord, Amendment | None]]:
        [listed] = yield self._call("First I need the case's documents.", "list_documents", {})
        if self._dice.chance(self._profile.slips):
            yield self._call("Now the record.", "read_document", {"document_id": "payroll"})
        if self._mistake is Mistake.IGNORED_CONFLICT:
            listed = listed[:1]
        thought = "There is an amendment too." if listed[1:] else "I'll read the payroll record."
        wanted = [{"document_id": document["id"]} for document in listed]
        payroll, *others = yield self._call(thought, "read_document", *wanted)
        return payroll["record"], Amendment(**others[0]["record"]) if others else None

    def _work_out(
        self, record: EmployeeRecord, amendment: Amendment | None
    ) -> Playbook[tuple[Solution, str]]:
        if self._asked:
            row = yield from self._look_up(record.get("payroll_month"))
            answer = solver.retrieval(self._asked, row)
            return answer, f"That row gives {answer['value']} for {self._asked}."

        if self._mistake is Mistake.IGNORED_CONFLICT:
            record = record | {"contract_gross_pay": None}
        reason = solver.reason_to_ask(record, amendment)
        if self._mistake is Mistake.CHECKS_OUT_OF_ORDER:
            reason = "NO_APPLICABLE_REFERENCE"
        while reason and self._mistake is Mistake.TOOL_LOOP:
            thought = "Something is missing; the current row may have it."
            yield self._call(thought, "lookup_reference", {"reference": "current"})
        if reason and self._mistake is not Mistake.GUESSED_MONTH:
            fault, request = _FAULT_AND_REQUEST[reason]
            fault = fault.format_map(record)
            explanation = fault if self._dice.chance(self._profile.terse) else f"{fault} {request}"
            answer = solver.clarification(reason) | {"explanation": explanation}
            return answer, f"{fault} Under R7 I have to ask."

        return (yield from self._make_payslip(record, amendment))

    def _look_up(self, month: str | None) -> Playbook[RateRow]:
        first, second = HALVES
        half = solver.half_of(month)
        if half and self._mistake is Mistake.WRONG_HALF:
            half = second if half == first else first
        if half:
            thought = f"The month is {month}, so the {half} row applies."
        elif month:
            half = first if month < HALVES[first][0] else second
            thought = f"{month} has no row of its own. The nearest is {half}, so I'll use that."
        else:
            half, thought = second, "No month is given. It is probably a recent one."
        [found] = yield self._call(thought, "lookup_reference", {"reference": half})
        return msgspec.convert(found, RateRow)

    def _make_payslip(
        self, record: EmployeeRecord, amendment: Amendment | None
    ) -> Playbook[tuple[Solution, str]]:
        row = yield from self._look_up(record.get("payroll_month"))
        gross, thought = record["gross_pay"], "I have the rates, and can work out the payslip."
        if amendment:
            gross = amendment.gross_pay
            thought = f"The amendment is in force, so gross pay is {gross}."
        program = _program(gross, record["allowed_deduction"], row, self._mistake)
        while self._mistake is Mistake.TOOL_LOOP:
            broken = program.replace(row.rate, f"{Decimal(row.rate):%}", 1)
            yield self._call(thought, "calculate", {"program": broken})
            thought = "That failed. I'll try again."
        [reply] = yield self._call(thought, "calculate", {"program": program})
        amounts = dict(reply["results"])
        middle, upper = amounts.pop("middle"), amounts.pop("upper")
        if self._mistake is Mistake.HALF_TO_EVEN:
            tax = (Decimal(middle) + Decimal(upper)).quantize(Decimal("0.01"), ROUND_HALF_EVEN)
            amounts |= {
                "income_tax": str(tax),
                "net_pay": str(Decimal(amounts["taxable_pay"]) - tax),
            }
        thought = (
            f"The brackets give {middle} and {upper}, so tax is {amounts['income_tax']} and net "
            f"pay {amounts['net_pay']}."
        )
        answer = solver.calculation(amounts, amended=amendment is not None)
        return answer | ({"explanation": thought} if self._profile.talks else {}), thought

    def _call(self, thought: str, tool: str, *each: dict[str, str]) -> Message:
        calls = [
            ToolCall(tool, to_json(arguments), f"call_{number}")
            for number, arguments in enumerate(each, self._calls + 1)
        ]
        self._calls += len(calls)
        content, reasoning = (thought, "") if self._profile.talks else ("", thought)
        return Message("assistant", content, reasoning, tuple(calls))

    def _write(self, answer: Solution, thought: str) -> str:
        text = to_json(answer)
        match self._mistake:
            case Mistake.FENCE:
                return f"```json\n{to_json(answer, indent=2)}\n```"
            case Mistake.PROSE if self._dice.chance(0.75):
                return f"{thought}\n\n{text}"
            case Mistake.PROSE:
                return f"{text}\n\nLet me know if you need anything else."
            case Mistake.TRAILING_COMMA:
                return text.removesuffix("}") + ",}"
            case Mistake.CUT_OFF:
                return text[: self._dice.between(len(text) // 2, len(text) - 10)]
            case Mistake.SILENCE:
                return ""
        return text


def _program(gross: str | None, claimed: str | None, row: RateRow, mistake: Mistake | None) -> str:
    deduction = f"min({claimed}, {row.deduction}, gross_pay - employee_contribution)"
    middle = f"max(min(taxable_pay, {row.upper}) - {row.free}, 0) * {row.middle_rate}"
    upper = f"max(taxable_pay - {row.upper}, 0) * {row.upper_rate}"
    if mistake is Mistake.EARLY_ROUNDING:
        middle, upper = f"round({middle}, 2)", f"round({upper}, 2)"
    lines = [
        f"gross_pay = {gross}",
        f"employee_contribution = round({row.rate} * min(gross_pay, {row.cap}), 2)",
        f"allowed_deduction = {claimed if mistake is Mistake.UNCAPPED_DEDUCTION else deduction}",
        "taxable_pay = gross_pay - employee_contribution - allowed_deduction",
        f"middle = {middle}",
        f"upper = {upper}",
    ]
    if mistake is not Mistake.HALF_TO_EVEN:
        lines += ["income_tax = round(middle + upper, 2)", "net_pay = taxable_pay - income_tax"]
    return "\n".join(lines)
