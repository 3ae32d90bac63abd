"""What a tau2-bench simulation was graded by: its task's criteria, and the verdicts on them."""

from typing import Any

from ..actions.departures import STATE
from ..jsontext import encode
from ..rollout import Check, ExpectedCall, ToolCall
from ..transcript import call_text
from .tau_actions import said_check, state_check
from .values import as_dict, as_list, as_text, dig


class Tasks:
    """The header's tasks. Some submissions number their simulations in another order."""

    def __init__(self, tasks: list[Any]) -> None:
        self._by_name = {as_text(dig(task, "id")): as_dict(task) for task in tasks}
        self._by_criteria: dict[str, list[dict[str, Any]]] = {}
        for task in self._by_name.values():
            self._by_criteria.setdefault(_listed(task), []).append(task)

    def graded_as(self, name: str, grades: dict[str, Any]) -> dict[str, Any]:
        """The task of this name, unless the verdicts are on the criteria of just one other."""
        actions = [dig(it, "action") for it in as_list(grades.get("action_checks"))]
        claims = [dig(it, "nl_assertion") for it in as_list(grades.get("nl_assertions"))]
        fitting = self._by_criteria.get(_signature(actions, claims), [])
        if (actions or claims) and len(fitting) == 1:
            return fitting[0]
        return self._by_name.get(name, {})


def _listed(task: dict[str, Any]) -> str:
    criteria = as_dict(task.get("evaluation_criteria"))
    return _signature(as_list(criteria.get("actions")), as_list(criteria.get("nl_assertions")))


def _signature(actions: list[Any], claims: list[Any]) -> str:
    return encode([[(dig(it, "action_id"), dig(it, "name")) for it in actions], claims])


def expected_calls(criteria: dict[str, Any], grades: dict[str, Any]) -> list[ExpectedCall]:
    graded = as_list(grades.get("action_checks"))
    actions: list[ExpectedCall] = []
    for entry in graded or [{"action": action} for action in as_list(criteria.get("actions"))]:
        action = as_dict(dig(entry, "action"))
        if name := as_text(action.get("name")):
            compared, kind = action.get("compare_args"), entry.get("tool_type")
            actions.append(
                ExpectedCall(
                    name,
                    as_dict(action.get("arguments")),
                    writes=kind == "write" if kind else None,
                    by_user=action.get("requestor") == "user",
                    compared=list(map(str, compared)) if isinstance(compared, list) else None,
                    matched=_flag(entry.get("action_match")),
                    graded="ACTION" in _basis(grades),
                )
            )
    return actions


def other_checks(criteria: dict[str, Any], grades: dict[str, Any]) -> list[Check]:
    basis = _basis(grades)
    checks = state_check(_flag(dig(grades, "db_check", "db_match")), graded="DB" in basis)
    said = {
        str(dig(entry, "info")): _flag(dig(entry, "met"))
        for entry in as_list(grades.get("communicate_checks"))
    }
    for text in said or dict.fromkeys(map(str, as_list(criteria.get("communicate_info")))):
        checks.append(said_check(text, said.get(text), graded="COMMUNICATE" in basis))
    for number, entry in enumerate(_verdicts("env_assertion", criteria, grades), 1):
        assertion = as_dict(dig(entry, "env_assertion"))
        name = as_text(assertion.get("func_name")) or "assertion"
        claim = call_text(ToolCall(name, encode(as_dict(assertion.get("arguments")))))
        claim += " is false" if assertion.get("assert_value") is False else ""
        checks.append(_assertion(f"{STATE} {number}", claim, name, entry, "ENV_ASSERTION" in basis))
    for number, entry in enumerate(_verdicts("nl_assertion", criteria, grades), 1):
        claim, graded = as_text(dig(entry, "nl_assertion")), "NL_ASSERTION" in basis
        checks.append(_assertion(f"assertion {number}", claim, "assertion", entry, graded))
    return checks


def _basis(grades: dict[str, Any]) -> list[Any]:
    """The kinds of check that decide the score; the others are informational."""
    return as_list(grades.get("reward_basis")) or list(as_dict(grades.get("reward_breakdown")))


def _verdicts(kind: str, criteria: dict[str, Any], grades: dict[str, Any]) -> list[Any]:
    """The graded assertions of a kind; where none was graded, those that the task lists."""
    return as_list(grades.get(f"{kind}s")) or [{kind: x} for x in as_list(criteria.get(f"{kind}s"))]


def _assertion(name: str, claim: str | None, subject: str, entry: Any, graded: bool) -> Check:
    met = _flag(dig(entry, "met"))
    if met is None:
        return Check(name, claim, "not graded", None, subject)
    if met:
        return Check(name, claim, "met", True, subject)
    reason = as_text(dig(entry, "justification")) or f"Not met: {claim}"
    given = "not met" if graded else "not met, but does not count"
    return Check(name, claim, given, False if graded else None, subject, reason)


def _flag(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None
