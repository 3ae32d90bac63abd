"""Findings in words. A sentence's first clause stands alone, where there is no room for more."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from ...db.diagnosis.result import Cause, SignalName
from ...db.queries import findings as facts
from ...db.queries.audit import RIGHT_BUT_FAILED, WRONG_BUT_PASSED
from ...db.queries.findings import CauseCount, Finding, FindingKind
from .audit import pass_rates
from .changes import amount
from .comparison import side_names
from .figures import NO_NAME, Scale, counted, number
from .findings import Sentence
from .text import one_line
from .training.alerts import Wording

_TITLES: dict[FindingKind, str] = {
    "skipped": "Skipped",
    "warning": "Warning",
    "score": "Score",
    "pass-mark": "Passes",
    "errors": "Errors",
    "grader": "Grader",
    "training": "Training",
    "regression": "Change",
    "cause": "Cause",
    "signal": "Signal",
}
_CAUSES: dict[Cause, str] = {
    "tool-loop": "ended in a loop of one call",
    "limit": "were stopped at a limit",
    "repetition": "looped in their last reply",
    "cut-off": "stopped short",
    "no-answer": "gave no answer that the grader could find",
    "fenced-json": "put their JSON in a code fence",
    "text-around-json": "put text around their JSON",
    "invalid-json": "gave no valid JSON",
    "user-ended": "were cut short by the simulated user",
    "missing-action": "skipped a required action",
    "extra-action": "took an unwanted action",
    "wrong-arguments": "passed wrong arguments",
    "wrong-field": "got a field wrong",
    "failed-check": "failed a test or check",
    "refusal": "declined the task",
    "missing-format": "lacked the answer marker that passes have",
    "wrong-answer": "gave a wrong answer",
    "text-differs": "gave text that may be wrong or just reworded",
    "tool-error": "met a tool error and never recovered",
    "low-component": "lost score on a component",
    "unknown": "had no cause that a rule could find",
}
_SIGNALS: dict[SignalName, str] = {
    "claimed-success": "ended by saying that the work was done",
    "edited-tests": "edited a test file",
    "no-tool-use": "called no tool",
    "repeated-call": "repeated a call to no effect",
    "refusal": "declined the task",
    "cut-off": "stopped short",
    "repetition": "looped",
    "mixed-script": "slipped into another script",
}
_CHECKS = {
    "scorers-disagree": "Scorers of correctness disagree on {}",
    "wrong-above-right": "Among repeats, wrong answers outscore right ones in {}",
    "same-answer-different-score": "The same answer gets different scores in {}",
    "consensus-against-expected": "The key may be wrong: {} agree on another answer",
}
_LONGEST_NAME, _LONGEST_REASON = 50, 100
_MOSTLY = 0.8


def sentence_for(finding: Finding, scale: Scale) -> Sentence:
    is_gap = isinstance(finding, facts.Regression) and not _is_a_fall(finding)
    title, clauses = "Gap" if is_gap else _TITLES[finding.kind], _clauses(finding, scale)
    return Sentence(finding.kind, title, tuple(filter(None, clauses)), finding.selection)


def _clauses(it: Finding, scale: Scale) -> Iterator[str]:
    match it:
        case facts.SkippedRecords():
            yield from _skipped(it)
        case facts.GraveWarning():
            reason = one_line(it.first.reason, 2 * _LONGEST_REASON)
            yield re.sub("^Holds", "A file holds", reason[0].upper() + reason[1:])
            more = f", and {counted(it.others, 'more warning')}" if it.others else ""
            yield f" ({_name(PurePath(it.first.file).name)}{more})"
        case facts.GuessedScore():
            yield from _guessed(it)
        case facts.DoubtfulPassMark():
            rule = "have no pass mark" if scale.is_reward else "any of 1 or more passes"
            yield f"Scores reach {number(it.highest)}, yet {rule}"
            yield f"; {counted(it.above_one, 'rollout')} scored above 1"
            yield "; set the mark with --pass-at" if scale.names_options else ""
        case facts.Errors():
            yield from _errors(it)
        case facts.GraderFault():
            yield from _grader(it)
        case facts.TrainingAlert():
            yield from Wording(it.trend, scale).clauses(it.alert)
            yield f" ({counted(it.others, 'more alert')})" if it.others else ""
        case facts.Regression():
            yield from _regression(it, scale)
        case facts.LargestCause():
            yield from _cause(it, "faulty rollout" if scale.is_reward else "failure")
        case facts.TellingSignal():
            having, examined = it.frequency.having, it.frequency.examined
            yield f"{_part(having.failing, examined.failing, 'failure')} {_SIGNALS[it.name]}"
            yield f", against {having.passing:,} of {_passes(examined.passing)}"


def _skipped(it: facts.SkippedRecords) -> Iterator[str]:
    parts = (counted(*pair) for pair in ((it.files, "file"), (it.records, "record")) if pair[0])
    yield f"{' and '.join(parts)} could not be read{' in full' if it.files else ''}"
    yield ", so the figures are incomplete"
    first = "the first: " if it.files + it.records > 1 else ""
    yield f" ({first}{one_line(it.first_reason, _LONGEST_REASON)})"


def _guessed(it: facts.GuessedScore) -> Iterator[str]:
    taken, *others = it.choice.columns
    yield f"The score is a guess: {_name(taken.path)}"
    yield "" if taken.mean is None else f", with a mean of {taken.mean:.3g}"
    if rival := next((one for one in others if one.is_rival and one.mean is not None), None):
        yield f"; {_name(rival.path)} would give {rival.mean:.3g}"


def _errors(it: facts.Errors) -> Iterator[str]:
    if it.left_out < it.failed_by_error:
        yield f"{_part(it.failed_by_error, it.rollouts, 'rollout')} hit a harness error"
        yield " and counted as failing"
        yield f"; {it.left_out:,} more got no score" if it.left_out else ""
    elif it.unscored == it.rollouts:
        yield f"No score or verdict was found in {counted(it.rollouts, 'rollout')}"
    else:
        part = _part(it.left_out, it.rollouts, "rollout")
        yield f"{part} {'got no score' if it.unscored else 'ended in an error, with no score'}"
        yield f", {it.errored:,} of them after an error" if it.unscored and it.errored else ""
        yield "; the means leave them out" if 1 < it.left_out < it.rollouts else ""
        more = f"; {it.failed_by_error:,} more hit an error and counted as failing"
        yield more if it.failed_by_error else ""
    yield f"; one error reads “{one_line(it.example, _LONGEST_REASON)}”" if it.example else ""


def _grader(it: facts.GraderFault) -> Iterator[str]:
    check, stake = it.check, it.stake
    if check.kind == RIGHT_BUT_FAILED:
        verb = "looks" if check.found == 1 else "look"
        yield f"{_part(check.found, it.failing, 'failure')} {verb} right"
        yield f", and {_passes(stake.wrong)} wrong" if stake.wrong else ""
    elif check.kind == WRONG_BUT_PASSED:
        yield f"{check.found:,} of {_passes(stake.passed)} gave a wrong answer"
        yield f", and {counted(stake.right, 'failure')} a right one" if stake.right else ""
    else:
        yield _CHECKS[check.kind].format(counted(check.found, "rollout"))
        example = one_line(it.example.removeprefix("check the key: "), _LONGEST_REASON)
        yield f"; in one case, {example}" if example else ""
        return
    now, then = pass_rates(stake)
    yield f"; {then} would pass, not {now}" if stake.right != stake.wrong else ""


def _is_a_fall(it: facts.Regression) -> bool:
    return it.is_one_model and it.pair.reason != "name"


def _regression(it: facts.Regression, scale: Scale) -> Iterator[str]:
    change, (base, head) = it.change, side_names(it.pair)
    fall = amount(-change.difference.mean, scale) + (" points" if scale.is_share else "")
    category = "" if it.is_overall else _name(change.name or NO_NAME)
    if _is_a_fall(it):
        model, _, _ = base.partition(" · ")
        base, head = (name.removeprefix(f"{model} · ") for name in (base, head))
        yield f"{category or f'The {scale.noun}'} fell {fall} from {_name(base)} to {_name(head)}"
        yield f" of {_name(model)}" if model != base else ""
    else:
        yield f"{_name(head)} is {fall} behind {_name(base)}{f' in {category}' if category else ''}"
    figures = f"{scale.score(change.head)} against {scale.score(change.base)}"
    yield f" ({figures}, on {counted(change.fewest_tasks, 'task')})"


def _cause(it: facts.LargestCause, noun: str) -> Iterator[str]:
    largest = it.largest
    yield f"{_part(largest.count, it.failing, noun)} {_did(largest)}"
    [(subject, count)] = largest.subjects.most_common(1)
    if subject and count == largest.count:
        yield f": {_name(subject)}"
    elif subject and count > 1:
        yield f", most often {_name(subject)} ({count:,})"
    if largest.cause == "unknown" and 2 * it.transcripts < largest.count:
        lacking = f"{largest.count - it.transcripts:,} of them came with no transcript"
        yield f"; {lacking}" if it.transcripts else ", and no transcript to read"
    if largest.recovered:
        share = "each" if largest.recovered == largest.count else f"{largest.recovered:,} of them"
        yield f"; {share} had the right content"
    [(model, count)] = largest.models.most_common(1)
    if model and it.models > 1 and largest.count > 1 and count >= _MOSTLY * largest.count:
        share = "all" if count == largest.count else f"{count:,}"
        yield f"; {share} are from {_name(model)}"
    for at, other in enumerate(it.others):
        lead = f", and {other.count:,}" if at else f"; {counted(other.count, 'other')}"
        yield f"{lead} {_did(other)}"


def _did(it: CauseCount) -> str:
    said = _CAUSES[it.cause]
    return said.replace("were ", "was ").replace("their ", "its ") if it.count == 1 else said


def _part(count: int, whole: int, noun: str) -> str:
    if count < whole:
        return f"{count:,} of {counted(whole, noun)}"
    return {1: f"The one {noun}", 2: f"Both {noun}s"}.get(whole, f"All {whole:,} {noun}s")


def _passes(count: int) -> str:
    return f"{count:,} pass{'' if count == 1 else 'es'}"


def _name(text: str) -> str:
    return one_line(text, _LONGEST_NAME)
