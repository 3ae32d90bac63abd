"""Why SWE-bench did not accept a patch, from the logs that it keeps of each instance."""

from pathlib import Path

from ..rollout import Check
from .harbor_folders import inside
from .source import Source
from .tracebacks import OUTPUT_BYTES, Printed, assertion_in, end_of
from .values import as_list, dig

_REASONS = {
    "unresolved": "The patch did not pass, and no log here says which tests failed.",
    "empty patch": "No patch was submitted.",
    "evaluation error": "SWE-bench could not apply or test the patch.",
}
_GROUPS = {"FAIL_TO_PASS": "still fails", "PASS_TO_PASS": "no longer passes"}
_NOT_APPLIED = ">>>>> Patch Apply Failed"
_TESTS_SHOWN = 10


def check_of(source: Source, instance: str, outcome: str, report: Path | None) -> Check:
    is_resolved = outcome == "resolved"
    check = Check("SWE-bench", "resolved", outcome, is_resolved, outcome, _REASONS.get(outcome))
    if report and outcome in ("unresolved", "evaluation error"):
        for logs in _log_folders(report):
            if add_logs(check, source, inside(logs, instance)):
                break
    return check


def add_logs(check: Check, source: Source, folder: Path) -> bool:
    """Explain a failed check from an instance's logs; say whether they had a reason."""
    return _add_failed_tests(check, source, folder) or _add_rejection(check, source, folder)


def _log_folders(report: Path) -> list[Path]:
    """Where the logs of `<model>.<run id>.json` may be. Either name may hold dots."""
    name, logs = report.stem, report.parent / "logs"
    dots = [at for at, character in enumerate(name) if character == "."]
    named = [logs / "run_evaluation" / name[at + 1 :] / name[:at] for at in dots]
    return named or [logs, report.parent / "eval_outputs"]  # where OpenHands moves them


def _add_failed_tests(check: Check, source: Source, folder: Path) -> bool:
    statuses = dig(source.companion_json(folder / "report.json"), folder.name, "tests_status")
    failed = [
        (str(test), verb)
        for group, verb in _GROUPS.items()
        for test in as_list(dig(statuses, group, "failure"))
    ]
    if not failed:
        return False
    printed = Printed(source.companion_end(folder / "test_output.txt", OUTPUT_BYTES))
    sentences: list[str] = []
    shown = [check.actual or ""]
    for test, verb in failed[:_TESTS_SHOWN]:
        trace = printed.trace_of(test) or printed.trace_of(test.partition("::")[0]) or ""
        words = (f"{test.split('::', 1)[-1]} {verb}", assertion_in(trace))
        sentences.append(": ".join(filter(None, words)))
        shown.append(f"{test} {verb}\n{end_of(trace)}".rstrip())
    if rest := failed[_TESTS_SHOWN:]:
        shown.append(f"… and {len(rest)} more")
    check.reason = sentences[0] + (f" (1 of {len(failed)} failed tests)" if failed[1:] else "")
    check.actual = "\n\n".join(shown)
    return True


def _add_rejection(check: Check, source: Source, folder: Path) -> bool:
    log = source.companion_end(folder / "run_instance.log", OUTPUT_BYTES)
    _, is_rejected, said = log.rpartition(_NOT_APPLIED)
    if is_rejected:
        check.reason = "The patch could not be applied."
        check.actual = f"{check.actual}\n\n{end_of(said.lstrip(':'))}"
    return bool(is_rejected)
