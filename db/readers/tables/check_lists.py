"""A row's list of tests or criteria, each with its verdict."""

import re
from typing import Any

from ...rollout import Check
from ..values import as_text
from .names import folded

_LISTS = re.compile(r"test|check|assert|criteri|rubric")
_VERDICTS = ("passed", "pass", "ok", "success", "met", "correct")
_NAMES = ("name", "description", "criterion", "check", "test", "assertion", "id", "case_id", "type")
_REASONS = ("reason", "message", "detail", "details", "explanation", "error", "errors")


def verdict_key_in(key: str, value: Any) -> str | None:
    """The key under which every item has its verdict, if this is such a list."""
    if not (value and isinstance(value, list) and _LISTS.search(folded(key))):
        return None
    if not all(isinstance(it, dict) for it in value):
        return None
    return next((k for k in _VERDICTS if all(type(it.get(k)) is bool for it in value)), None)


def checks_in(key: str, value: Any) -> list[Check]:
    checks: dict[str, Check] = {}
    verdict = verdict_key_in(key, value)
    for number, item in enumerate(value if verdict else (), 1):
        name = _first(item, _NAMES) or str(number)
        name += f" ({number})" if name in checks else ""
        expected, actual = _first(item, ("expected",)), _first(item, ("actual", "got"))
        reason = None if item[verdict] else _first(item, _REASONS)
        checks[name] = Check(name, expected, actual, item[verdict], reason=reason)
    return list(checks.values())


def _first(item: dict[str, Any], names: tuple[str, ...]) -> str | None:
    return next((as_text(item[it]) for it in names if item.get(it) not in (None, "", [])), None)
