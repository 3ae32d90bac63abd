"""The alerts of all the courses in view, and what could not be examined."""

from functools import partial
from threading import Lock

from msgspec import Struct
from msgspec.structs import replace

from ...store.store import Store
from ..catalog import tallies
from ..courses import Course
from ..selection import Selection
from .alerts import Alert, rank
from .examiner import Examiner
from .histories import MOST_COURSES, History, Trend, curve_like

FEWEST_STEPS = 4
_reviewing = Lock()


class Review(Struct):
    alerts: list[Alert]
    """The alerts, the gravest first."""
    phrases: list[History]
    """The curves of the phrases that were tested, in every course."""
    examined: list[Course]
    passed_over: list[Course]
    """The courses with too few checkpoints, or beyond the most that are examined."""
    groups: int
    """How many groups the largest examined course has."""
    share_read: float
    """How much of the sampled replies' text was read for phrases, in the course with the least."""
    categories: int
    """How many categories there are, counted only where there is no alert."""

    def drawn_on(self, trend: Trend) -> Trend:
        """The trend with a curve for each rising phrase. It may have grown since its review."""
        figures = list(dict.fromkeys(it.figure for it in self.alerts if it.kind == "phrase-rising"))

        def with_phrases(history: History) -> History:
            curves = {it: curve_like(self.phrases, history, it) for it in figures}
            return replace(history, sums=history.sums | curves)

        place = sum(it.kind in ("score", "component") for it in trend.figures)
        drawn = [*trend.figures[:place], *figures, *trend.figures[place:]]
        return replace(trend, histories=list(map(with_phrases, trend.histories)), figures=drawn)


def review(store: Store, selection: Selection, trend: Trend) -> Review:
    if selection != Selection() or any(it.kind in ("filter", "column") for it in trend.figures):
        return _review(store, selection, trend)
    # The findings and the Training tab both ask as a run opens, and one can wait for the other.
    with _reviewing:
        work_out = partial(_review, store, selection, trend)
        return store.remembered("review", work_out, of=trend.rollouts)


def _review(store: Store, selection: Selection, trend: Trend) -> Review:
    examined = [it for it in trend.histories if len(it.steps) >= FEWEST_STEPS][:MOST_COURSES]
    has_training = any(not it.course.is_validation for it in examined)
    alerts: list[Alert] = []
    phrases: list[History] = []
    share_read = 1.0
    for history in examined:
        examiner = Examiner(store, selection, trend, history, len(examined))
        is_beside = has_training and history.course.is_validation
        alerts += examiner.falling_score() if is_beside else examiner.alerts()
        phrases += examiner.phrases
        share_read = min(share_read, examiner.share_read)
    alerts.sort(key=rank)
    return Review(
        alerts,
        phrases,
        [it.course for it in examined],
        [it.course for it in trend.histories if all(it is not other for other in examined)],
        max((it.groups for it in examined), default=0),
        share_read,
        0 if alerts else len(tallies(store, selection, "category")),
    )
