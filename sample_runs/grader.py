"""The strict grader: from a final message to a score, a status and their components."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from ..db.rollout import Component, Status
from .solver import Solution

MALFORMED_SCORE = -0.5
WEIGHTS = {"decision": 0.2, "exact": 0.4, "field accuracy": 0.2, "citations": 0.2}
EXPLANATION_WEIGHT = 0.1

_ABSENT = r"missing|null|absent|lacks|\bno\b|\bnot\b"
_INPUT_AND_FAULT = {
    "MISSING_GROSS_PAY": ("gross", _ABSENT),
    "MISSING_PAYROLL_MONTH": ("month", _ABSENT),
    "NO_APPLICABLE_REFERENCE": ("month", r"cover|outside|\bno\b.{0,30}(row|reference)"),
    "UNRESOLVED_CONFLICT": ("contract", "conflict|differ|disagree|match"),
}
_REQUEST = r"\b(please|provide|supply|confirm|send)\b|\?"


class Grade(Struct):
    score: float
    status: Status
    components: list[Component]


def grade(text: str, expected: Solution) -> Grade:
    clauses = tuple(expected["clauses"])
    try:
        answer = msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, RecursionError):
        return Grade(MALFORMED_SCORE, "malformed", [Component(n, 0.0, clauses) for n in WEIGHTS])

    cited = answer.get("clauses")
    cited = {str(clause) for clause in cited} if isinstance(cited, list) else set()
    right = {name: answer.get(name) == value for name, value in expected.items()}
    right["clauses"] = cited == set(clauses)
    extra = sorted(answer.keys() - expected.keys() - {"explanation"})
    is_exact = all(right.values()) and not extra
    remark = f"keys not asked for: {', '.join(extra)}" if extra else None
    components = [
        Component("decision", float(right["decision"]), clauses),
        Component("exact", float(is_exact), clauses, remark),
        Component("field accuracy", sum(right.values()) / len(right), clauses),
        Component("citations", len(cited & set(clauses)) / len(cited | set(clauses)), clauses),
    ]
    score = sum(WEIGHTS[part.name] * (part.score or 0) for part in components)

    if right["decision"] and expected["decision"] == "clarify":
        lacks = _lacking(answer.get("explanation"), expected["reason_code"])
        share = (3 - len(lacks)) / 3
        remark = f"does not {' or '.join(lacks)}" if lacks else None
        components.append(Component("explanation", share, clauses, remark))
        score += EXPLANATION_WEIGHT * (share - score)
    return Grade(round(score, 6), "passed" if is_exact else "failed", components)


def _lacking(explanation: Any, reason: str) -> list[str]:
    """Which of R7's three points an explanation leaves out, judged by its words."""
    text = explanation.lower() if isinstance(explanation, str) else ""
    subject, fault = _INPUT_AND_FAULT[reason]
    points = {"name the input": subject, "say what is wrong": fault, "ask for anything": _REQUEST}
    return [point for point, words in points.items() if not re.search(words, text)]
