"""Tests as pytest and unittest print them, and the part of a traceback that says what failed."""

import re
from collections.abc import Iterator

from msgspec import Struct

OUTPUT_BYTES = 1024 * 1024
"""How much of the end of a test run's output is read."""
_SHOWN_LINES = 40
_SHOWN_CHARACTERS = 3000
_LONGEST_LINE = 400

_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_SUMMARY = re.compile(r"(PASSED|FAILED|ERROR) (\S+::[^\s\[]+(?:\[.*?\])?|\S+\.py)(?: - (.*))?")
_PROGRESS = re.compile(r"(\S+\.py::\S.*?) (PASSED|FAILED|ERROR)(?: +\[ *\d+%\])?")
_TOTALS = re.compile(r"=* ?\d+ (?:passed|failed|error).* in \d")
_PYTEST_HEADING = re.compile(r"_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*?|_\S+) _+")
_UNITTEST_HEADING = re.compile(r"(FAIL|ERROR): (\w+) \(([\w.]+)\).*")
_SECTION_END = re.compile(r"={3,}|-+ (?:Captured|generated|coverage)|Ran \d+ tests? in ")
_RAISED = re.compile(r"(?:[\w.]*(?:Error|Exception|Exit|Failed|Failure|Expired))(?:: .*)?")
_SAYS_NOTHING = re.compile(r"(?:AssertionError:? ?)?(?:assert (?:False|None|not True))?")
_FALSE_CALL = re.compile(r"E +\+  where (?:False|None) = ([\w.]+\([^<>]+\))")


class ResultOfTest(Struct):
    """How one test ended, with its message and traceback if it failed."""

    name: str
    status: str
    message: str | None = None
    trace: str | None = None


class Printed:
    """The output of a test run."""

    def __init__(self, text: str) -> None:
        self.lines = [line[:_LONGEST_LINE].rstrip() for line in _COLOUR.sub("", text).splitlines()]
        self._traces: dict[str, list[list[str]]] = {}
        section: list[str] | None = None
        for line in self.lines:
            if heading := _heading(line):
                self._traces.setdefault(heading, []).append(section := [])
            elif _SECTION_END.match(line):
                section = None
            elif section is not None and line.strip("-"):
                section.append(line)

    def trace_of(self, test: str) -> str | None:
        """The traceback of a test, which is named as in its runner's summary."""
        name, bracket, parameters = test.partition("[")
        within_file = name.split("::", 1)[-1].replace("::", ".") + bracket + parameters
        found = self._traces.get(test) or self._traces.get(within_file, [])
        file = name.partition("::")[0].rpartition("/")[2]
        # Tests in several files may have one name.
        own = (it for it in found if len(found) == 1 or any(f"{file}:" in line for line in it))
        return "\n".join(next(own, ())) or None

    def outcomes(self) -> list[ResultOfTest]:
        summary = dict.fromkeys(it.groups() for it in self._matching(_SUMMARY))
        found = [ResultOfTest(name, status, message) for status, name, message in summary]
        # The summary may list only the failures. A run that broke off has not shown its last one.
        if any(map(_TOTALS.match, self.lines)):
            listed = {test.name for test in found}
            statuses = {it[1]: it[2] for it in self._matching(_PROGRESS) if it[1] not in listed}
            found += [ResultOfTest(name, status) for name, status in statuses.items()]
        for heading in self._matching(_UNITTEST_HEADING):
            status = "failed" if heading[1] == "FAIL" else "error"
            found.append(ResultOfTest(_heading(heading[0]) or "", status))
        for test in found:
            test.trace = self.trace_of(test.name)
        return sorted(found, key=lambda test: test.name)

    def _matching(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        return filter(None, map(pattern.fullmatch, self.lines))


def assertion_in(trace: str) -> str | None:
    """The first line of the last exception, or the failing statement where that says nothing."""
    raised = statement = None
    is_within = False
    for line in (line[:_LONGEST_LINE].rstrip() for line in trace.splitlines()):
        is_marked = line == "E" or line.startswith("E  ")
        if is_marked and not is_within:
            raised = line[1:].strip()
        elif (
            is_marked
            and raised
            and raised.startswith("File ")
            and _RAISED.fullmatch(line[1:].strip())
        ):
            raised = line[1:].strip()  # a syntax error opens with its place
        elif call := _FALSE_CALL.fullmatch(line):
            # pytest's account of the call has the values where the statement has their names.
            if statement and statement.startswith(f"assert {call[1].partition('(')[0]}("):
                statement = f"assert {call[1]}" if statement.endswith(")") else statement
        elif _RAISED.fullmatch(line):
            raised = line
        elif line.lstrip("> ").startswith(("assert ", "raise ")):
            statement = line.lstrip("> ") if "assert " in line else None
        is_within = is_marked
    return (statement or raised) if raised and _SAYS_NOTHING.fullmatch(raised) else raised


def end_of(trace: str) -> str:
    """The lines around the last exception, few enough to store with each failed test."""
    lines = [line[:_LONGEST_LINE] for line in trace.strip("\n").splitlines()]
    marked = [at for at, line in enumerate(lines) if line.startswith("E  ")]
    starts = sorted(set(marked) - {at + 1 for at in marked})
    end = min(len(lines), starts[-1] + _SHOWN_LINES // 2) if starts else len(lines)
    start = max(0, end - _SHOWN_LINES)
    while sum(map(len, lines[start:end])) > _SHOWN_CHARACTERS:
        if starts and end > starts[-1] + 2:
            end -= 1
        else:
            start += 1
    before, after = ["…"] if start else [], ["…"] if end < len(lines) else []
    return "\n".join([*before, *lines[start:end], *after])


def _heading(line: str) -> str | None:
    if found := _UNITTEST_HEADING.fullmatch(line):
        return f"{found[2]} ({found[3].removesuffix(f'.{found[2]}')})"
    found = _PYTEST_HEADING.fullmatch(line) if line.endswith("_") else None
    # SymPy's runner writes `file.py:test`.
    return found and found[1].rpartition(".py:")[2]
