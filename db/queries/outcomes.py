"""How a tool call ended, in a few words taken from its result."""

import re
from typing import Any

from msgspec import Struct

from ..jsontext import decode_or, encode
from ..transcript import Exchange
from .calls import Call
from .nesting import shallow_value

NO_OUTPUT = "no output"

_OUTPUT_KEYS = ("stdout", "output", "stderr")
_PREAMBLE = re.compile(
    r"""<returncode>-?\d{1,9}</returncode>\s{1,9}<output>\n?
      | (?:(?:Exit\ code|Wall\ time|Chunk\ ID|Process\ exited|Original\ token|Total\ output)
           [^\n]{0,60}(?:\n|\Z)){1,6} (?:Output:\n?)?""",
    re.VERBOSE,
)
_CUT_OUTPUT = re.compile(r'\{\s{0,9}"(?:stdout|output)": ?"((?:[^"\\]++|\\.)*+)("?)')
_TRACEBACK = "Traceback (most recent call last)"
_CLOSING = re.compile(r"(?:</output>|^\[[\w ]{0,30}exit code -?\d{1,9}\])\Z", re.MULTILINE)
_COUNT = r"\d{1,9} (?:failed|passed|errors?|skipped|xfailed|xpassed|deselected|warnings?)"
_TEST_COUNTS = re.compile(
    rf"^(?:=* ?{_COUNT}(?:, {_COUNT}){{0,8}} in \d|Tests: +\d|test result: ).*", re.MULTILINE
)
_TESTS_RAN = re.compile(r"^Ran (\d{1,9} tests?) in \S+\s+((?:OK|FAILED)\b.*)", re.MULTILINE)
_TELLING_COUNT = re.compile(r"\b[1-9]\d{0,8} (?:failed|passed|errors?)\b")
_EXCEPTION = re.compile(r"(?:E +)?(?:\w+\.)*+(\w*(?:Error|Exception)\b.*)")
_COMPLAINT = re.compile(r"error\b|fatal\b|not found|no such|denied|cannot|timed out", re.IGNORECASE)
_TAIL = 2000
_LONGEST = 300
_LONGEST_DECODED = 500_000
_MOST_FIELDS = 12


class CallOutcome(Struct):
    words: str
    went_wrong: bool = False
    """The tool gave an error, or its output ends with failed tests or a traceback."""


def outcome_of(call: Call, exchange: Exchange) -> CallOutcome:
    result = exchange.result
    if result is None:
        return CallOutcome("(no result)")
    if len(result) > _LONGEST_DECODED and result.lstrip().startswith(("{", "[")):
        return CallOutcome(f"{len(result):,} characters", exchange.is_error)
    value = shallow_value(result)
    if call.command_key and value is None and (cut := _CUT_OUTPUT.match(result)):
        words = _of_text(decode_or(f'"{cut[1]}"', cut[1]))
        return CallOutcome(words if cut[2] else f"{words}, cut short", exchange.is_error)
    if call.command_key or result.startswith(_TRACEBACK):
        return _of_command(_output(result, value), exchange)
    if isinstance(value, dict | list):
        return CallOutcome(_of_value(value, call.arguments or {}), exchange.is_error)
    if call.path and not (call.edited or exchange.is_error):
        return CallOutcome(_of_text(result))
    return CallOutcome(result[:_LONGEST].strip() or "(empty)", exchange.is_error)


def unwrapped(result: str) -> tuple[str, str, str]:
    """What a harness put before a command's output, that output, and what it put after."""
    opening = found[0] if (found := _PREAMBLE.match(result)) else ""
    found = _CLOSING.search(result, max(len(opening), len(result) - _LONGEST))
    closing = found[0] if found and (opening or found[0].startswith("[")) else ""
    return opening, result[len(opening) : len(result) - len(closing)], closing


def line_count(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n")) if text else 0


def _output(result: str, value: Any) -> str:
    if isinstance(value, dict):
        streams = [it for key in _OUTPUT_KEYS if isinstance(it := value.get(key), str)]
        if streams:
            return "\n".join(it.removesuffix("\n") for it in streams if it)
    return unwrapped(result)[1]


def _of_command(output: str, exchange: Exchange) -> CallOutcome:
    tail = output[-_TAIL:].rstrip()
    if (tests := _of_tests(tail)) and (tests.went_wrong or not exchange.is_error):
        return tests
    lines = [it.strip()[:_LONGEST] for it in reversed(tail.splitlines()) if it.strip()]
    raised = _EXCEPTION.match(lines[0]) if lines else None
    if raised and (exchange.is_error or lines[0][:2] == "E " or _TRACEBACK in output):
        return CallOutcome(raised[1], went_wrong=True)
    if not exchange.is_error:
        return CallOutcome(_of_text(output))
    if complaint := next(filter(_COMPLAINT.search, lines[:5]), None):
        return CallOutcome(complaint, went_wrong=True)
    code = f"exit {exchange.exit_code}, " if exchange.exit_code else ""
    return CallOutcome(code + _of_text(output), went_wrong=True)


def _of_tests(tail: str) -> CallOutcome | None:
    """The totals of a test run, if the output ends with just one: several would mislead."""
    counted, ran = _TEST_COUNTS.findall(tail), _TESTS_RAN.findall(tail)
    if len(counted) + len(ran) != 1:
        return None
    if ran:
        return CallOutcome(f"{ran[0][0]}, {ran[0][1]}", ran[0][1].startswith("FAILED"))
    counts = sorted(_TELLING_COUNT.findall(counted[0]), key=lambda it: "passed" in it)
    return CallOutcome(", ".join(counts), "passed" not in counts[0]) if counts else None


def _of_text(text: str) -> str:
    words = text.strip()
    if "\n" not in words:
        return words[:_LONGEST] or NO_OUTPUT
    return f"{line_count(text):,} lines"


def _of_value(value: dict[str, Any] | list[Any], arguments: dict[str, Any]) -> str:
    """A JSON result in brief, without the fields that only repeat the call's arguments."""
    if isinstance(value, list) or not value:
        return _briefly(value)
    news = [(key, it) for key, it in value.items() if key not in arguments or arguments[key] != it]
    fields = (news or list(value.items()))[:_MOST_FIELDS]
    return ", ".join(f"{key[:_LONGEST]}: {_briefly(it)}" for key, it in fields)


def _briefly(value: Any) -> str:
    if isinstance(value, list) and any(isinstance(it, dict | list) for it in value):
        return "1 item" if len(value) == 1 else f"{len(value):,} items"
    return (value if isinstance(value, str) else encode(value))[:_LONGEST]
