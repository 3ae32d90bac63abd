"""A Harbor trial's checks: the tests in its verifier's report, or else in what that printed."""

import re
from functools import cached_property
from pathlib import Path

from ..rollout import Check
from .graded import numbered
from .source import Source
from .tracebacks import OUTPUT_BYTES, Printed, ResultOfTest, assertion_in, end_of
from .values import as_dict, as_list, as_text, dig

_VERDICTS = {"passed": True, "failed": False, "error": False}
_COMPLAINT = re.compile(r"\b(?:\w*error|fail(?:ed|ure)?|not found|no such file)\b", re.IGNORECASE)
_LAST_LINES = 10


def checks_of(tests: list[ResultOfTest], printed: Printed, prefix: str = "") -> list[Check]:
    names = numbered(prefix + test.name.split("::", 1)[-1] for test in tests)
    checks: list[Check] = []
    for test, name in zip(tests, names, strict=True):
        status = test.status.lower()
        check = Check(name, "passed", status, _VERDICTS.get(status), "tests")
        if check.matches is False:
            trace = test.trace or printed.trace_of(test.name) or ""
            check.reason = assertion_in(trace) or test.message or f"{name} failed."
            check.actual = end_of(trace) if "\n" in trace.strip() else status
        checks.append(check)
    return checks


class Verifier:
    def __init__(self, source: Source, folder: Path) -> None:
        self._source, self._folder = source, folder

    def tests(self, prefix: str) -> list[Check]:
        return checks_of(self._reported() or self._printed.outcomes(), self._printed, prefix)

    def last_words(self, score: float) -> list[Check]:
        """A failed check with the end of the verifier's output, for when it named no tests."""
        lines = [line for line in self._printed.lines if line]
        if not lines:
            return []
        complaints = filter(_COMPLAINT.search, reversed(lines[-_LAST_LINES:]))
        said = assertion_in("\n".join(lines[-_LAST_LINES:])) or next(complaints, lines[-1])
        reason = f"verifier scored {score:g} and printed: {said.strip()}"
        return [Check("verifier", "passed", end_of("\n".join(lines)), False, None, reason)]

    def _reported(self) -> list[ResultOfTest]:
        report = self._source.companion_json(self._folder / "ctrf.json")
        return [
            ResultOfTest(
                as_text(test.get("name")) or "test",
                as_text(test.get("status")) or "unknown",
                as_text(test.get("message")),
                as_text(test.get("trace")),
            )
            for test in map(as_dict, as_list(dig(report, "results", "tests")))
        ]

    @cached_property
    def _printed(self) -> Printed:
        return Printed(self._source.companion_end(self._folder / "test-stdout.txt", OUTPUT_BYTES))
