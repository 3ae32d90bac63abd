"""Intervals, verdicts and pass@k, from sums that SQL can give. docs/statistics.md explains them."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import covariance, fmean, pvariance
from typing import Literal, NamedTuple

from msgspec import Struct

from .rollout import LARGEST_SHARE

Verdict = Literal["better", "worse", "unclear"]

FEWEST_TASKS = 5
"""Below this many tasks, shared or on either side, there is no verdict."""
LARGEST_K = 1024

_ALPHA = 0.05
_Z = 1.959964
_Z_WITH_POWER = 2.8  # 5% two-sided, and 80% power
_SUMMING_ERROR = 1e-12
_MOST_DEGREES = 1000  # past this, t is within 0.003 of the normal, and errs on the wide side


class Interval(NamedTuple):
    low: float
    high: float

    def joined(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def clipped(self, bounds: "Interval") -> "Interval":
        return Interval(max(self.low, bounds.low), min(self.high, bounds.high))


class _Test(NamedTuple):
    """A figure whose error follows Student's t."""

    mean: float
    stderr: float | None
    degrees: int

    def interval(self) -> Interval:
        if self.stderr is None:
            return Interval(-math.inf, math.inf)
        reach = t_critical(self.degrees) * self.stderr
        return Interval(self.mean - reach, self.mean + reach)

    def p_value(self) -> float:
        if self.stderr is None or self.mean == 0:
            return 1
        return t_tails(abs(self.mean) / self.stderr, self.degrees) if self.stderr else 0


class Sample(Struct, frozen=True):
    """One value for each task, summed up."""

    count: float
    mean: float
    squares: float
    """The sum of squared distances from the mean."""

    @property
    def stderr(self) -> float | None:
        return math.sqrt(self.squares / self.count / (self.count - 1)) if self.count > 1 else None

    def plus(self, value: float, weight: float = 1) -> "Sample":
        count, gap = self.count + weight, value - self.mean
        added = gap * gap * weight * self.count / count
        return Sample(count, self.mean + gap * weight / count, self.squares + added)

    def t_interval(self) -> Interval:
        return _test(self).interval()

    def p_value(self) -> float:
        """The two-sided p-value against a mean of zero."""
        return _test(self).p_value()


class Estimate(Struct, frozen=True):
    mean: float
    stderr: float | None
    ci95: Interval


class Difference(Estimate, frozen=True):
    p_value: float
    verdict: Verdict
    detectable: float
    """The smallest true difference that these tasks would show four times in five."""


class PassK(Struct, frozen=True):
    k: int
    any_passes: float
    """pass@k"""
    all_pass: float
    """pass^k"""
    tasks: int
    """How many tasks have at least k scored repeats. The others are left out."""


def score_range(lowest: float | None, highest: float | None) -> Interval:
    """The scale of the scores: 0 to 1, widened to fit, or their own range if that lies far off."""
    low, high = lowest or 0.0, highest or 0.0
    if low < high and (high < -LARGEST_SHARE or low > LARGEST_SHARE):
        return Interval(low, high)
    return Interval(min(low, 0.0), max(high, 1.0))


def estimate(task_means: Sample, bounds: Interval) -> Estimate:
    """The mean over tasks, with its interval.

    An imaginary task at each end of the range keeps a small perfect run from looking certain.
    """
    interval = task_means.plus(bounds.low).plus(bounds.high).t_interval()
    return Estimate(task_means.mean, task_means.stderr, interval.clipped(bounds))


def difference(changes: Sample, largest: float, bounds: Interval) -> Difference:
    """The paired difference, from each task's change and the size of the largest.

    The direction is judged on the scale of the changes seen, so that a small steady gain counts.
    How far it may go is judged on the scale of the scores, as an unseen task may flip wholly.
    """
    span = bounds.high - bounds.low
    as_seen, at_most = (_test(_padded(changes, reach)) for reach in (largest or span, span))
    return _difference(_test(changes), as_seen, at_most, changes.count, span)


def unpaired_difference(base: Sample, head: Sample, seen: Interval, bounds: Interval) -> Difference:
    """The unpaired difference, from each side's task means and the range that all those span.

    Each side gains an imaginary task at each end of a range: as in `difference`, that of what was
    seen for the direction, and that of the scores for how far it may go.
    """
    if math.isclose(*seen, rel_tol=_SUMMING_ERROR, abs_tol=_SUMMING_ERROR):
        seen, head = bounds, Sample(head.count, base.mean, head.squares)
    tasks = min(base.count, head.count)
    as_seen, at_most = (
        _welch(base.plus(low).plus(high), head.plus(low).plus(high))
        for low, high in (seen if tasks >= FEWEST_TASKS else bounds, bounds)
    )
    return _difference(_welch(base, head), as_seen, at_most, tasks, bounds.high - bounds.low)


def corrected_verdicts(differences: Sequence[Difference]) -> list[Verdict]:
    """The verdicts after Holm's correction, which keeps the chance of any false one at 5%."""
    verdicts: list[Verdict] = ["unclear"] * len(differences)
    ranked = sorted(range(len(differences)), key=lambda at: differences[at].p_value)
    for rank, at in enumerate(ranked):
        if differences[at].p_value > _ALPHA / (len(ranked) - rank):
            break
        verdicts[at] = differences[at].verdict
    return verdicts


def pass_k(tasks: Mapping[tuple[int, int], int]) -> list[PassK]:
    """pass@k for every k, from the number of tasks with each count of (scored, passed) repeats."""
    most = min(max((scored for scored, _ in tasks), default=0), LARGEST_K)
    some, every, counted = [0.0] * most, [0.0] * most, [0] * most
    for (scored, passed), count in tasks.items():
        all_fail = all_pass = 1.0
        for drawn in range(min(scored, most)):
            all_fail *= max(scored - passed - drawn, 0) / (scored - drawn)
            all_pass *= max(passed - drawn, 0) / (scored - drawn)
            some[drawn] += count * (1 - all_fail)
            every[drawn] += count * all_pass
            counted[drawn] += count
    return [PassK(at + 1, some[at] / n, every[at] / n, n) for at, n in enumerate(counted)]


def wilson(hits: int, trials: int) -> Interval:
    """Wilson's interval for a share of independent yes-or-no results."""
    share, pull = hits / trials, _Z * _Z / trials
    reach = math.sqrt(pull * share * (1 - share) + pull * pull / 4)
    centre = share + pull / 2
    interval = Interval((centre - reach) / (1 + pull), (centre + reach) / (1 + pull))
    return interval.clipped(Interval(0.0, 1.0))


def corrected_share(checks: Sequence[tuple[bool, bool]], yes: int, others: int) -> Estimate:
    """The share of yeses that a person would find, by prediction-powered inference.

    `checks` are random rollouts, each with the person's answer and the judge's. Of the `others`,
    which only the judge read, it said `yes` of so many.
    """
    count = len(checks)
    own, judged = ([float(check[side]) for check in checks] for side in (0, 1))
    hits, both = sum(judged) + yes, count + others
    spread = hits * (both - hits) / (both * (both - 1))
    weight, share = 0.0, 0.0
    if spread and others:
        together = covariance(own, judged) * (count - 1) / count
        weight, share = min(max(together / ((1 + count / others) * spread), 0), 1), yes / others
    gaps = [mine - weight * its for mine, its in zip(own, judged, strict=True)]
    mean = min(max(weight * share + fmean(gaps), 0), 1)
    stderr = math.sqrt(weight**2 * share * (1 - share) / max(others, 1) + pvariance(gaps) / count)
    # So many checks cannot rule out a judge that errs this often, even if they show no error.
    reach = max(_Z * stderr, wilson(0, count).high)
    return Estimate(mean, stderr, Interval(mean - reach, mean + reach).clipped(Interval(0.0, 1.0)))


def t_tails(t: float, degrees: int) -> float:
    """P(|T| > t), by the finite series that whole degrees of freedom allow."""
    degrees = min(degrees, _MOST_DEGREES)
    angle, is_odd = math.atan(t / math.sqrt(degrees)), degrees % 2
    cosine = math.cos(angle)
    total, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, degrees - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    within = math.sin(angle) * total
    return max(1 - ((angle + within) * 2 / math.pi if is_odd else within), 0)


def t_critical(degrees: int) -> float:
    """The t that leaves 5% in the two tails."""
    return _t_critical(min(degrees, _MOST_DEGREES))


@cache
def _t_critical(degrees: int) -> float:
    low, high = _Z, 13.0
    while high - low > 1e-7:
        middle = (low + high) / 2
        low, high = (middle, high) if t_tails(middle, degrees) > _ALPHA else (low, middle)
    return high


def _difference(
    plain: _Test, as_seen: _Test, at_most: _Test, tasks: float, span: float
) -> Difference:
    interval = plain.interval().joined(as_seen.interval())
    p_value, verdict = 1.0, "unclear"
    if tasks >= FEWEST_TASKS:
        p_value = max(plain.p_value(), as_seen.p_value())
        wide = interval.joined(at_most.interval())
        if interval.low > 0:
            verdict, interval = "better", Interval(interval.low, wide.high)
        elif interval.high < 0:
            verdict, interval = "worse", Interval(wide.low, interval.high)
        else:
            interval = wide
    detectable = min((interval.high - interval.low) / 2 * _Z_WITH_POWER / _Z, span)
    interval = interval.clipped(Interval(-span, span))
    return Difference(plain.mean, plain.stderr, interval, p_value, verdict, detectable)


def _test(sample: Sample) -> _Test:
    return _Test(sample.mean, sample.stderr, round(sample.count) - 1)


def _welch(base: Sample, head: Sample) -> _Test:
    """Welch's test of head minus base, with no assumption that they vary alike."""
    gap = head.mean - base.mean
    if base.stderr is None or head.stderr is None:
        return _Test(gap, None, 0)
    stderr = math.hypot(base.stderr, head.stderr)
    share = (base.stderr / stderr) ** 2 if 0 < stderr < math.inf else 0.5
    degrees = 1 / (share**2 / (base.count - 1) + (1 - share) ** 2 / (head.count - 1))
    return _Test(gap, stderr, max(round(degrees), 1))


def _padded(changes: Sample, reach: float) -> Sample:
    """The changes with two imaginary tasks: one tied, and half a one moved by `reach` each way."""
    return changes.plus(0).plus(reach, 0.5).plus(-reach, 0.5)
