"""A place in the explorer, as `--at` writes it: `failures`, or `rollout?id=3f9a&step=4`."""

import shlex
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from ...db.errors import RollscopeError
from ...db.filters.syntax import Filter
from ...db.ingest.request import Request


@dataclass(frozen=True)
class TabEntry:
    name: str
    """The tab's name, as `--at` takes it."""
    title: str
    module: str
    """Its module in `tui/tabs/`, loaded when the tab is first shown to keep start-up short."""
    widget: str
    shows_findings: bool = False
    """Whether the findings stand above it, as on any tab that can be the first screen."""


TABS = {
    tab.name: tab
    for tab in (
        TabEntry("heatmap", "Heatmap", "heatmap", "HeatmapTab", shows_findings=True),
        TabEntry("failures", "Failures", "failures", "FailuresTab"),
        TabEntry("report", "Report", "report", "ReportTab"),
        TabEntry("compare", "Compare", "compare", "CompareTab"),
        TabEntry("rules", "Rules", "rules", "RulesTab"),
        TabEntry("training", "Training", "training", "TrainingTab", shows_findings=True),
    )
}
"""The tabs, in the order of the bar and of the digit keys."""
FIRST_TAB = next(iter(TABS))
_PAGES = ("findings", "rollout", "sides", "list", "check")


@dataclass(frozen=True)
class Place:
    name: str = ""
    """A tab or page. Empty where the data is to decide."""
    details: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Place":
        name, _, query = text.partition("?")
        if name and name.lower() not in (*TABS, *_PAGES):
            raise RollscopeError(
                f"--at takes {', '.join(TABS)}, findings or rollout?id=ID, not {name!r}"
            )
        return cls(name.lower(), dict(parse_qsl(query)))

    def take_number(self, name: str) -> int | None:
        """Remove a detail and return it as a number. After that, the user's own moves count."""
        text = self.details.pop(name, "")
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None

    def __str__(self) -> str:
        return f"{self.name}?{urlencode(self.details)}" if self.details else self.name


@dataclass(frozen=True)
class Invocation:
    """How the explorer was called."""

    words: tuple[str, ...] = ()
    """The arguments that say which files are read."""
    place: Place = field(default_factory=Place)

    def reopening(self, request: Request, filter: Filter, place: Place) -> str:
        options = request.options
        given = [
            ("--pass-at", options.pass_at),
            *(("--weights", f"{name}={weight}") for name, weight in options.weights),
            ("--rows", options.rows),
            *(("--map", "=".join(pair)) for pair in options.mapping),
            *(("--set", "=".join(pair)) for pair in options.overrides),
        ]
        reading = [f"{option}={value}" for option, value in given if value is not None]
        where = [f"--where={filter}"] if filter else []
        return shlex.join(["rollscope", *self.words, *reading, *where, f"--at={place}"])
