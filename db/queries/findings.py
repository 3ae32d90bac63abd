"""Findings: the few things to know first about a run, drawn from the queries of the tabs."""

from collections import Counter
from collections.abc import Iterator
from typing import ClassVar, Literal

from msgspec import Struct

from ..diagnosis.result import Cause, SignalName
from ..file_notes import FileNotes, Problem, ScoreChoice
from ..rollout import LARGEST_SHARE
from ..stats import wilson
from ..store.store import Store
from .audit import OF_VERDICTS, RIGHT_BUT_FAILED, Examined, Stake, audit_of, suspicions
from .catalog import Totals, count_of, totals
from .changes import Change
from .comparison import Pairing
from .courses import has_training_run
from .failures import FailureGroup, at_fault, failure_groups
from .selection import Selection
from .sides import Pair, useful_pair
from .signals import Frequency, signal_figures
from .training.alerts import Alert
from .training.histories import Trend, trend
from .training.review import review

FindingKind = Literal[
    "skipped", "warning", "score", "pass-mark", "errors", "grader", "training", "regression",
    "cause", "signal",
]  # fmt: skip
"""The kinds of finding, in the order of their rank."""

MOST_FINDINGS = 5
_SLIGHT_SHARE = 0.01
_FEWEST_WITH_A_SIGNAL = 3
_LEAD = "consensus-against-expected"
_TOLD_ELSEWHERE: tuple[Cause, ...] = ("harness-error", RIGHT_BUT_FAILED)


class Finding(Struct, kw_only=True):
    kind: ClassVar[FindingKind]
    selection: Selection
    """The rollouts behind it."""
    is_slight: bool = False
    """Whether it touches so little that it ranks after all others."""


class SkippedRecords(Finding):
    kind = "skipped"
    records: int
    files: int
    """The files that were left out whole, or from some place on."""
    first_reason: str


class GraveWarning(Finding):
    kind = "warning"
    first: Problem
    others: int


class GuessedScore(Finding):
    kind = "score"
    choice: ScoreChoice


class DoubtfulPassMark(Finding):
    kind = "pass-mark"
    highest: float
    above_one: int


class Errors(Finding):
    kind = "errors"
    rollouts: int
    errored: int
    """The rollouts with an error and no score."""
    unscored: int
    """The rollouts with neither an error nor a score."""
    failed_by_error: int
    """The rollouts with a harness error, and a score that counts them as failures."""
    example: str

    @property
    def left_out(self) -> int:
        return self.errored + self.unscored


class GraderFault(Finding):
    kind = "grader"
    check: Examined
    stake: Stake
    failing: int
    example: str
    """The detail of one suspect, for a check that does not bear on the pass rate."""


class TrainingAlert(Finding):
    kind = "training"
    alert: Alert
    others: int
    trend: Trend


class Regression(Finding):
    kind = "regression"
    pair: Pair
    change: Change
    is_overall: bool
    """Whether the change is of all the tasks, and not of one category."""
    is_one_model: bool


class CauseCount(Struct):
    cause: Cause
    count: int
    recovered: int
    subjects: Counter[str | None]
    models: Counter[str | None]


class LargestCause(Finding):
    kind = "cause"
    largest: CauseCount
    others: list[CauseCount]
    """The next largest, and one more if it is half as large as the first."""
    failing: int
    models: int
    transcripts: int
    """How many of those with the largest cause have one."""


class TellingSignal(Finding):
    kind = "signal"
    name: SignalName
    frequency: Frequency


class PassRule(Struct, frozen=True):
    """How the user's options and the run's scores settle what a pass is."""

    is_given: bool = False
    is_absent: bool = False
    """Whether the scores are rewards, of which none passes or fails."""


def findings_of(
    store: Store, selection: Selection, notes: FileNotes, rule: PassRule
) -> list[Finding]:
    """The top few findings, led by the one that should most change the user's next step."""

    def work_out() -> list[Finding]:
        return _in_rollouts(store, selection, rule)

    is_lasting = selection == Selection() and not store.has_rows_in("label_data")
    found = store.remembered(("findings", rule), work_out) if is_lasting else work_out()
    ranked = sorted([*_in_files(selection, notes), *found], key=lambda it: it.is_slight)
    return ranked[:MOST_FINDINGS]


def _in_files(selection: Selection, notes: FileNotes) -> Iterator[Finding]:
    if skipped := [it for it in notes.problems if it.skipped]:
        files = sum(not (it.place or it.kind) for it in skipped)
        yield SkippedRecords(notes.skipped - files, files, skipped[0].reason, selection=selection)
    if grave := [it for it in notes.problems if it.is_grave]:
        yield GraveWarning(grave[0], len(grave) - 1, selection=selection)
    if guess := next((it for it in notes.scores if it.is_guess and it.taken), None):
        yield GuessedScore(guess, selection=selection)


def _in_rollouts(store: Store, selection: Selection, rule: PassRule) -> list[Finding]:
    counts = totals(store, selection)
    if not counts.rollouts:
        return []
    groups = failure_groups(store, at_fault(selection) if rule.is_absent else selection)
    alert, cause = (
        _training_alert(store, selection),
        _largest_cause(store, selection, counts, groups),
    )
    tells_of_fall = alert and alert.alert.kind == "score-falling"
    found = (
        _pass_mark(store, selection, counts, rule),
        _errors(store, selection, counts, groups),
        _grader_fault(store, selection, counts, rule),
        alert,
        None if tells_of_fall else _regression(store, selection, rule),
        cause,
        None if rule.is_absent else _telling_signal(store, selection, cause),
    )
    return [it for it in found if it]


def _pass_mark(
    store: Store, selection: Selection, counts: Totals, rule: PassRule
) -> Finding | None:
    """A finding if the default pass mark judged scores on a wider scale, such as 1 to 5."""
    needs_one = not rule.is_absent or any(it.is_graded for it in store.file_notes.scores)
    highest = counts.highest_by_default or 0
    if rule.is_given or not needs_one or highest <= LARGEST_SHARE:
        return None
    above = selection.also("score>1")
    return DoubtfulPassMark(highest, count_of(store, above), selection=above)


def _errors(
    store: Store, selection: Selection, counts: Totals, groups: list[FailureGroup]
) -> Finding | None:
    of_errors = [it for it in groups if dict(it.slice)["cause"] == "harness-error"]
    left_out = counts.rollouts - counts.judged
    if not (left_out or of_errors):
        return None
    counted = selection.also("cause=harness-error -status=error")
    errored, failed = count_of(store, selection.also("status=error")), count_of(store, counted)
    return Errors(
        counts.rollouts,
        errored,
        left_out - errored,
        failed,
        of_errors[0].example if of_errors else "",
        selection=selection.also("status=error,unscored") if left_out >= failed else counted,
        is_slight=left_out + failed < _SLIGHT_SHARE * counts.rollouts,
    )


def _grader_fault(
    store: Store, selection: Selection, counts: Totals, rule: PassRule
) -> Finding | None:
    """The check that suspects the most. One that bears on the pass rate goes before the rest."""
    audit = audit_of(store, selection)
    audit = audit.without_verdicts() if rule.is_absent else audit

    def is_slight(check: Examined) -> bool:
        is_weak_lead = check.kind == _LEAD and 2 * check.found < counts.failing
        return is_weak_lead or check.found < _SLIGHT_SHARE * counts.rollouts

    check = max(
        (it for it in audit.checks if it.found),
        key=lambda it: (not is_slight(it), it.kind in OF_VERDICTS, it.kind != _LEAD, it.found),
        default=None,
    )
    if check is None:
        return None
    first = (
        None
        if check.kind in OF_VERDICTS
        else next(suspicions(store, selection, [check.kind]), None)
    )
    return GraderFault(
        check,
        audit.overall,
        counts.failing,
        first.detail if first else "",
        selection=selection.also(f"audit:{check.kind}"),
        is_slight=is_slight(check),
    )


def _training_alert(store: Store, selection: Selection) -> TrainingAlert | None:
    if not has_training_run(store):
        return None
    found = trend(store, selection)
    if not (alerts := review(store, selection, found).alerts):
        return None
    return TrainingAlert(alerts[0], len(alerts) - 1, found, selection=alerts[0].evidence)


def _regression(store: Store, selection: Selection, rule: PassRule) -> Finding | None:
    """A fall from base to head. One model that trails another has not regressed, so ranks last."""
    if not (pair := useful_pair(store, selection)) or pair.reason == "other":
        return None
    base, head = pair.within(selection)
    is_one_model = pair.base.slice[:2] == pair.head.slice[:2]  # and one mode
    if not is_one_model and (pair.reason == "name" or pair.among > 2):
        return None
    found = Pairing(store, base, head).comparison(0, None)
    head = head if rule.is_absent else head.also("is:failing")
    change = found.overall
    if found.verdict != "worse":
        worse = (it for it in found.categories if it.verdict == "worse")
        change = min(worse, key=lambda it: it.difference.mean, default=None)
        head = head.within(((found.dimension, change and change.name),))
    return change and Regression(
        pair,
        change,
        change is found.overall,
        is_one_model,
        selection=head,
        is_slight=not is_one_model,
    )


def _largest_cause(
    store: Store, selection: Selection, counts: Totals, groups: list[FailureGroup]
) -> LargestCause | None:
    causes: dict[Cause, CauseCount] = {}
    for group in groups:
        keys = dict(group.slice)
        it = causes.setdefault(keys["cause"], CauseCount(keys["cause"], 0, 0, Counter(), Counter()))
        it.count += group.count
        it.recovered += group.recovered
        it.subjects[keys["subject"]] += group.count
        it.models += group.models
    ranked = [it for it in causes.values() if it.cause not in _TOLD_ELSEWHERE]
    ranked.sort(key=lambda it: (-it.count, it.cause == "unknown"))
    if not ranked:
        return None
    having = selection.within((("cause", ranked[0].cause),))
    return LargestCause(
        ranked[0],
        ranked[1:2] + [it for it in ranked[2:3] if 2 * it.count >= ranked[0].count],
        sum(it.count for it in groups),
        counts.models,
        count_of(store, having.also("turns>=0")),
        selection=having,
    )


def _telling_signal(
    store: Store, selection: Selection, cause: LargestCause | None
) -> Finding | None:
    """The signal that the most failures have, of those that clearly go with failing."""
    told = cause and cause.largest.cause
    telling = (
        it
        for it in signal_figures(store, selection)
        if it.name != told and _goes_with_failing(it.overall)
    )
    found = max(telling, key=lambda it: it.overall.having.failing, default=None)
    return found and TellingSignal(
        found.name, found.overall, selection=selection.also(f"signal:{found.name} is:failing")
    )


def _goes_with_failing(frequency: Frequency) -> bool:
    """Whether its share of failures is above that of passes, with the 95% intervals apart."""
    having, examined = frequency.having, frequency.examined
    if having.failing < _FEWEST_WITH_A_SIGNAL or not examined.passing:
        return False
    of_failing = wilson(having.failing, examined.failing)
    return of_failing.low > wilson(having.passing, examined.passing).high
