"""Alerts in words: one line that says what happened, and the figures behind it."""

import re
from collections.abc import Iterator, Sequence

from ....db.queries.training.alerts import Alert
from ....db.queries.training.histories import CHARS, MOST_COURSES, SCORE, Figure, Trend
from ....db.queries.training.review import FEWEST_STEPS, Review
from ....db.queries.training.shifts import Shift
from ..blocks import Block, Line, Paragraph
from ..figures import Scale, counted, percent
from ..text import one_line, styled
from .figure_names import course_names, figure_name, rounded, share, stretch_name, writer_for

_FEW_GROUPS = 150
_PHRASE_START = 27
_MOSTLY_READ = 0.9
_WORTH_TELLING = 0.15
_REWARDS = {1: "rewarded", -1: "penalised", 0: "not clearly rewarded"}


class Wording:
    def __init__(self, trend: Trend, scale: Scale) -> None:
        self._trend, self._scale = trend, scale
        self._names = course_names(trend)

    def headline(self, alert: Alert) -> str:
        figure = alert.figure
        name, move = figure_name(figure), self._move(figure, alert.shift)
        reward = _reward(alert)
        if alert.shift.has_passed:
            move += ", since undone"
        match alert.kind:
            case "phrase-rising":
                said = f"A phrase spreads {move}{reward}: {name}"
            case "signal-rising":
                words = f': "{one_line(alert.words)}"' if alert.words else ""
                said = f"{name} rises {move}{reward if alert.reward == 1 else ''}{words}"
            case "components-part":
                [(other, rise)] = alert.beside
                said = f"{name} falls {move} while {figure_name(other)} rises "
                said += self._move(other, rise)
            case "score-falling":
                others = " and ".join(figure_name(it) for it, _ in alert.beside)
                said = f"Reward falls {move}{f', with {others}' if others else ''}"
            case "component-falling":
                said = f"{name} falls {move}"
            case "scores-missing":
                said = f"Rollouts with no score rise {move}"
            case "gradient-fading":
                said = f"Flat groups, which teach nothing, rise {move}"
            case "length-growing":
                said = f"Characters written rise {move}"
            case "length-collapsing":
                said = f"Characters written fall {move}"
        return self._in_course(alert, said)

    def clauses(self, alert: Alert) -> list[str]:
        """The headline as a finding tells it, with a phrase first so that a short line has it."""
        shift = alert.shift
        if alert.kind != "phrase-rising":
            said = re.sub(r"(\S+) → ", r"from \1 to ", self.headline(alert))
            return [said, f", starting at step {shift.began}"]
        whole, before, after = one_line(alert.figure.name), shift.before, shift.after
        phrase = whole
        if whole[_PHRASE_START:]:
            phrase = f"{whole[:_PHRASE_START].rsplit(' ', 1)[0]}…"
        noun = "Rewarded phrase" if alert.reward == 1 else "Phrase"
        said = f'{noun} "{phrase}" rose from {share(before)} to {share(after)}'
        lower = alert.components(-1)
        return [
            self._in_course(alert, said),
            f" of replies, starting at step {shift.began}",
            ", since undone" if shift.has_passed else "",
            f"; replies with it score lower on {figure_name(lower[0])}" if lower else "",
            f'; it reads "{whole}"' if phrase != whole else "",
        ]

    def _in_course(self, alert: Alert, said: str) -> str:
        is_first = alert.course == self._trend.histories[0].course
        is_alone = sum(not it.course.is_validation for it in self._trend.histories) == 1
        is_alone = is_alone or len(self._names) == 1
        return said if is_first and is_alone else f"{self._names[alert.course.slice]}: {said}"

    def particulars(self, alert: Alert) -> str:
        shift, write = alert.shift, writer_for(alert.figure, self._trend, self._scale)
        peak = stretch_name(shift.peak)
        when = f"{'Highest' if shift.after > shift.before else 'Lowest'} in {peak}"
        if abs(shift.now - shift.after) > _WORTH_TELLING * abs(shift.after - shift.before):
            when += f"; {write(shift.now)} in {stretch_name(shift.latest)}"
        fallen = alert.beside if alert.kind == "score-falling" else ()
        others = (
            f"{figure_name(it)} falls {self._move(it, its)} from step {its.began}."
            for it, its in fallen
        )
        return " ".join(filter(None, [self._payoff(alert), f"{when}.", *others]))

    def sentence(self, alert: Alert) -> str:
        return f"{self.headline(alert)}. {self.particulars(alert)}"

    def blocks(self, review: Review, opened: Sequence[Alert]) -> Iterator[Block]:
        """The alerts, and what was not examined. An alert that is not `opened` takes one line."""
        digits = max((len(str(it.shift.began)) for it in review.alerts), default=0)
        for alert in review.alerts:
            lead = styled(("! ", "signal"), (f"step {alert.shift.began:<{digits}}  ", "bad"))
            if alert in opened:
                yield Paragraph(self.headline(alert), lead=lead, target=alert)
                yield Paragraph((self.particulars(alert), "quiet"), 2)
            else:
                yield Line(styled(lead, self.headline(alert)), alert)
        yield from self._coverage(review)

    def _coverage(self, review: Review) -> Iterator[Paragraph]:
        """Notes on what was and was not examined, lest silence read as "all is well"."""
        if review.examined and not review.alerts:
            kinds = {figure.kind for figure in self._trend.figures}
            looked = {
                "reward": "score", "components": "component", "flat groups": "flat",
                "length, signals and phrases": "chars",
            }  # fmt: skip
            seen = [name for name, kind in looked.items() if kind in kinds]
            yield Paragraph(f"No clear turn for the worse in {', '.join(seen) or 'anything'}.")
        if review.categories > 1:
            yield Paragraph(
                ("Categories are taken together; filter on one to examine it.", "quiet")
            )
        if review.share_read < _MOSTLY_READ:
            read = (
                f"Replies are long: phrases were sought in {percent(review.share_read, 0)} of each"
            )
            yield Paragraph((f"{read} that was sampled.", "quiet"))
        if review.examined and review.groups < _FEW_GROUPS:
            few = f"In {counted(review.groups, 'group')}, only a very large change could show."
            yield Paragraph((few, "quiet"))
        if review.examined and CHARS not in self._trend.figures:
            yield Paragraph(("With no transcripts, no phrase or signal was looked for.", "quiet"))
        if review.passed_over:
            names = ", ".join(self._names[it.slice] for it in review.passed_over)
            why = f"alerts need {counted(FEWEST_STEPS, 'checkpoint')}"
            if len(review.examined) == MOST_COURSES:
                why = f"alerts are sought in {MOST_COURSES} runs at most"
            yield Paragraph((f"Not examined: {names}; {why}.", "quiet"))

    def _move(self, figure: Figure, shift: Shift) -> str:
        write = writer_for(figure, self._trend, self._scale)
        return f"{write(shift.before)} → {write(shift.after)}"

    def _payoff(self, alert: Alert) -> str:
        if alert.payoff is None:
            return ""
        if alert.payoff.advantage is None:
            return "With no scored repeats, whether it is rewarded cannot be told."
        advantage = round(alert.payoff.advantage, 9)
        said = f"Mean advantage {'+' if advantage > 0 else ''}{rounded(advantage, 2)}."
        contrasts = [
            f"{figure_name(figure)} {write(it.having)} vs {write(it.lacking)}"
            for figure, it in alert.payoff.contrasts.items()
            for write in [writer_for(figure, self._trend, self._scale)]
        ]
        if SCORE not in alert.payoff.contrasts:
            return f"{said} Too few groups have repeats with and without it to say more."
        return f"{said} Repeats with it vs without: {', '.join(contrasts)}."


def _reward(alert: Alert) -> str:
    """A clause on whether it is rewarded, with what it costs or, if nothing, what it gains."""
    if alert.reward is None:
        return ""
    higher, lower = ([figure_name(it) for it in alert.components(sign)[:2]] for sign in (1, -1))
    if alert.reward == 0 and higher and lower:
        return f", with higher {higher[0]} but lower {lower[0]}"
    said = f", {_REWARDS[alert.reward]}"
    if alert.reward != 1 or not (higher or lower):
        return said
    return (
        f"{said} despite lower {lower[0]}"
        if lower
        else f"{said} with higher {' and '.join(higher)}"
    )
