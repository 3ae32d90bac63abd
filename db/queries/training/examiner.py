"""Looking for each kind of alert in one course."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

from msgspec.structs import replace

from ...filters.syntax import parse, written
from ...store.store import Store
from ..catalog import count_of
from ..clustered_means import errors_needed
from ..phrases.sample import sample_of
from ..phrases.search import Search, filter_for
from ..phrases.usage import Usage, spread_in_errors
from ..selection import Query, Range, Selection
from .alerts import Alert, AlertKind, rank
from .histories import (
    CHARS,
    FLAT,
    SCORE,
    UNSCORED,
    Figure,
    History,
    Trend,
    curve_like,
    histories,
)
from .rewards import payoff
from .shifts import Shift, Track, WindowPair, pairs_of, ramp_of, windows_of

_PART_EDGES = (0, 0.03, 0.1, 0.25, 0.45, 0.65, 0.8, 0.9, 0.97, 1)
"""Where the run is cut to sample its text: finely at the ends, where a change may hide."""
_MOST_PHRASES_TESTED = 5
_MOST_OF_A_KIND = 3
_ERRORS_AT_KNOWN_STEPS = 3
_LEAST_OF_RANGE = 0.04
_LEAST_SHARE = 0.02
_LONGER, _SHORTER = 1.5, 1 / 3
_LARGE_RISE, _MANY_FLAT = 0.15, 0.3
_USUAL = 0.5
_MOSTLY = 2 / 3

Holds = Callable[[float, float], bool]
"""A test of an earlier and a later mean."""


def _has_risen(was: float, now: float) -> bool:
    return now - was >= _LEAST_SHARE and (now >= 2 * was or now - was >= _LARGE_RISE)


_WATCHED: tuple[tuple[AlertKind, Figure, Holds], ...] = (
    ("scores-missing", UNSCORED, _has_risen),
    ("gradient-fading", FLAT, lambda was, now: now >= max(was + _LARGE_RISE, _MANY_FLAT)),
    ("length-collapsing", CHARS, lambda was, now: now < _SHORTER * was),
    ("length-growing", CHARS, lambda was, now: now > _LONGER * was),
)


def _clearest(errors: dict[WindowPair, float], needed: float) -> WindowPair | None:
    best = max(errors, key=errors.__getitem__, default=None)
    return best if best and errors[best] >= needed else None


class Examiner:
    def __init__(
        self, store: Store, selection: Selection, trend: Trend, history: History, courses: int
    ) -> None:
        self._store, self._trend, self._history = store, trend, history
        self._whole, self._selection = selection, selection.within(history.course.slice)
        self.phrases: list[History] = []
        self.share_read = 1.0
        watched = (it for it in history.sums if it.kind not in ("filter", "column"))
        self._tracks = {it: Track(history.steps, history.sums[it]) for it in watched}
        self._windows = windows_of(len(history.steps))
        self._pairs = pairs_of(self._windows)
        self._tests = len(self._pairs) * courses
        self._needed = errors_needed(self._tests * len(self._tracks))
        self._components = trend.of_kind("component")
        self._turning_points: list[WindowPair] = []
        """The windows on either side of each change that has been shown to be real."""

    def alerts(self) -> Iterator[Alert]:
        signals = list(self._rising_signals())
        phrases: list[Alert] = []
        for phrase in self._rising_phrases():
            told = (at for at, it in enumerate(signals) if self._goes_with(phrase, it))
            if phrase.reward != 1 and (at := next(told, None)) is not None:
                signals[at] = replace(signals[at], words=signals[at].words or phrase.figure.name)
            else:
                phrases.append(phrase)
        yield from sorted(phrases, key=rank)[:_MOST_OF_A_KIND]
        parted = list(self._parting_components())[:_MOST_OF_A_KIND]
        fallen = list(self.falling_score())
        named = {it.figure for it in parted} | {part for it in fallen for part, _ in it.beside}
        unnamed = [it for it in self._falling_components if it.figure not in named]
        yield from (*parted, *fallen, *unnamed[:_MOST_OF_A_KIND])
        yield from sorted(signals, key=lambda it: it.shift.before - it.shift.after)
        for kind, figure, holds in _WATCHED:
            yield from self._simple(kind, figure, holds)

    def falling_score(self) -> Iterator[Alert]:
        for alert in self._falling("score-falling", SCORE):
            since = (
                it
                for it in self._falling_components
                if (it.shift.peak.high or 0) > alert.shift.began
            )
            yield replace(
                alert, beside=tuple((it.figure, it.shift) for it in since)[:_MOST_OF_A_KIND]
            )

    @cached_property
    def _falling_components(self) -> list[Alert]:
        return [it for part in self._components for it in self._falling("component-falling", part)]

    def _falling(self, kind: AlertKind, figure: Figure) -> Iterator[Alert]:
        least = self._least_changes[figure]
        return self._simple(kind, figure, lambda was, now: was - now > least)

    def _simple(self, kind: AlertKind, figure: Figure, holds: Holds) -> Iterator[Alert]:
        track = self._tracks[figure]
        errors = {it: abs(track.rise(it)) for it in track.moves(self._pairs, holds)}
        if pair := _clearest(errors, self._needed):
            shift = track.shift(pair)
            yield Alert(kind, self._history.course, figure, shift, self._at_peak(figure, shift))

    def _rising_signals(self) -> Iterator[Alert]:
        for signal in self._trend.of_kind("signal"):
            for alert in self._simple("signal-rising", signal, _has_risen):
                yield self._with_payoff(alert, [SCORE])

    def _rising_phrases(self) -> Iterator[Alert]:
        course, steps, lengths = self._history.course, self._history.steps, self._tracks[CHARS]
        if not lengths.whole.total:
            return
        edges = sorted({round(share * len(steps)) for share in _PART_EDGES})
        parts = [self._during(Range(steps[a], steps[b - 1] + 1)) for a, b in pairwise(edges)]
        search = Search(sample_of(self._store, parts))
        self.share_read = search.share_read
        found = [Figure("phrase", it, filter_for(it)) for it in search.rising(_MOST_PHRASES_TESTED)]
        if not found:
            return
        Query(self._store).search_at_once(it.filter for it in found)
        self.phrases = histories(self._store, self._whole, found)
        needed = errors_needed(self._tests * search.considered)
        for figure in found:
            track = self._tracks[figure] = Track(
                steps, curve_like(self.phrases, self._history, figure)
            )
            uses = {it: Usage(track.over(it), lengths.mean(it)) for it in self._windows}
            risen = track.moves(self._pairs, lambda was, now: now - was >= _LEAST_SHARE)
            errors = {it: spread_in_errors(uses[it[0]], uses[it[1]]) / track.wobble for it in risen}
            if pair := _clearest(errors, needed):
                self._note_turn(track, pair)
                shift = track.shift(pair)
                evidence = self._at_peak(figure, shift)
                alert = Alert("phrase-rising", course, figure, shift, evidence)
                alert = self._with_payoff(alert, [SCORE, *self._components])
                # Learning the format that was asked for is no fault.
                is_format = shift.before > _USUAL or search.is_prompted(figure.name)
                if alert.components(-1) or not is_format:
                    yield alert

    def _parting_components(self) -> Iterator[Alert]:
        """Components that fall as another rises. Around a known change, less evidence will do."""
        if len(self._components) < 2:
            return
        pairs = [*self._pairs, *self._turning_points]
        needed = dict.fromkeys(self._pairs, self._needed)
        needed |= dict.fromkeys(self._turning_points, _ERRORS_AT_KNOWN_STEPS)
        falls = {it: self._clear_moves(it, pairs, needed, -1) for it in self._components}
        fallen = list({pair: None for found in falls.values() for pair in found})
        rises = {it: self._clear_moves(it, fallen, needed, 1) for it in self._components}
        for falling, fell in falls.items():
            together = (
                (min(fell[pair], rose[pair]), pair, rising)
                for rising, rose in rises.items()
                for pair in rose
                if pair in fell
            )
            if best := max(together, key=lambda it: it[0], default=None):
                yield from self._parting(falling, best[2], best[1])

    def _parting(self, falling: Figure, rising: Figure, pair: WindowPair) -> Iterator[Alert]:
        """The alert for two components, unless one had done moving when the other began."""
        down, up = self._tracks[falling], self._tracks[rising]
        ramps = down.ramp(pair), up.ramp(pair)
        began = max(start for start, _ in ramps)
        since = (max(began - (pair[0][1] - pair[0][0]), 0), began), (began, pair[1][1])
        if min(-down.rise(since), up.rise(since)) < _ERRORS_AT_KNOWN_STEPS:
            return
        parted, _ = ramp_of([down, up], pair)  # what moves both alike cancels out
        fall, rise = down.shift(pair, parted), up.shift(pair, parted)
        low, high = (written(it.column or "") for it in (falling, rising))
        apart = parse(f"{low}<{fall.before:.3g} {high}>{rise.before:.3g}")
        evidence = self._during(rise.peak).also(apart)
        course = self._history.course
        yield Alert("components-part", course, falling, fall, evidence, ((rising, rise),))

    def _clear_moves(
        self, figure: Figure, pairs: list[WindowPair], needed: dict[WindowPair, float], sign: int
    ) -> dict[WindowPair, float]:
        track, least = self._tracks[figure], self._least_changes[figure]
        moved = track.moves(pairs, lambda was, now: sign * (now - was) > least)
        return {it: errors for it in moved if (errors := sign * track.rise(it)) >= needed[it]}

    def _note_turn(self, track: Track, pair: WindowPair) -> None:
        began, ended = track.ramp(pair)
        count = len(self._history.steps)
        for size in {max(count // 12, 1), max(count // 6, 1)}:
            start = min(ended - 1, max(count - size, (began + ended) // 2))
            windows = (max(began - size, 0), began), (start, min(start + size, count))
            self._turning_points.append(windows)

    def _with_payoff(self, alert: Alert, figures: list[Figure]) -> Alert:
        since = self._during(Range(alert.shift.began, None))
        return replace(alert, payoff=payoff(self._store, since, alert.figure.filter, figures))

    def _goes_with(self, phrase: Alert, signal: Alert) -> bool:
        """Whether the two are mostly found in the same rollouts."""
        fewer, more = sorted(self._tracks[it.figure].whole.total for it in (phrase, signal))
        both = self._selection.also(phrase.figure.filter & signal.figure.filter)
        return fewer >= _MOSTLY * more and count_of(self._store, both) >= _MOSTLY * more

    def _during(self, stretch: Range) -> Selection:
        return self._selection.within((("checkpoint", stretch),))

    def _at_peak(self, figure: Figure, shift: Shift) -> Selection:
        return self._during(shift.peak).also(figure.filter)

    @cached_property
    def _least_changes(self) -> dict[Figure, float]:
        """Each figure's least change worth telling: a 25th of its range, or less with outliers."""
        query, figures = Query(self._store), [SCORE, *self._components]
        values = (it.as_number(query.bind) for it in figures)
        named = ", ".join(f"{sql} AS v{at}" for at, sql in enumerate(values))
        least = ", ".join(
            f"least({_LEAST_OF_RANGE} * (max(v{at}) - min(v{at})), stddev_pop(v{at}) / 4)"
            for at in range(len(figures))
        )
        row = query.row(f"SELECT {least} FROM (SELECT {named} {query.source(self._selection)})")
        return {
            figure: _LEAST_OF_RANGE if it is None else it
            for figure, it in zip(figures, row, strict=True)
        }
