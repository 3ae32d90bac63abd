"""The figures of the page, as the blocks that the terminal shows too."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from ...db.filters.syntax import parse, quoted
from ...db.queries.audit import SuspectGroup, suspect_ids
from ...db.queries.comparison import Flip, Pairing
from ...db.queries.courses import has_training_run
from ...db.queries.labels import LabelCount, Note, label_counts
from ...db.queries.report import Overview, detail, overview
from ...db.queries.rules import ClauseLoss, clause_losses, system_prompts
from ...db.queries.selection import Selection, Slice
from ...db.queries.sides import Pair, useful_pair
from ...db.queries.training.alerts import Alert
from ...db.queries.training.histories import trend
from ...db.queries.training.ranking import rankings
from ...db.queries.training.review import review
from ...db.store.store import Store
from ..findings import sentences_of
from ..render.blocks import Block, Heading
from ..render.changes import Behind
from ..render.comparison import Hints, comparison, side_names
from ..render.figures import Scale, slice_name
from ..render.findings import Sentence, finding_blocks
from ..render.report import ReportSections
from ..render.rules import entry_text, rules_index
from ..render.tables import Layout
from ..render.training.curves import Sheet
from ..render.training.figure_names import figure_name, stretch_name
from ..render.training.trend_page import alert_blocks, bin_tables, rankings_blocks
from .folds import Fold, PagePart, folded
from .leading import Leading, leading_from
from .links import Lead, Links, address

_WIDTH = 160
"""The room, in a terminal's cells, by which tables choose their shape."""
_MOST_ROWS, _MOST_FLIPS = 60, 10
_TITLES = {
    "labels": "Labels",
    "failures": "Failures",
    "audit": "Audit of the grader",
    "answers": "A judge's answers",
}


@dataclass
class Section:
    name: str
    """Its address."""
    title: str
    parts: list[PagePart]
    scoped: dict[Slice, list[PagePart]] = field(default_factory=dict)
    """The same for each choice of the filter. Empty where it is always about the whole run."""


@dataclass
class Figures:
    store: Store
    selection: Selection
    scale: Scale
    links: Links
    clauses: dict[tuple[str | None, str], str] = field(default_factory=dict)
    """The address of each clause of the rules, by its env and name."""
    _pair: Pair | None = None

    def findings(self, clean: Callable[[str], str]) -> Section:
        found = sentences_of(self.store, self.selection, self.scale)
        return self._section(
            "findings", "Findings", finding_blocks([it.cleaned(clean) for it in found])
        )

    def leading(self) -> list[Section]:
        found = leading_from(self.store, self.selection, self.layout, self._overview, self._labels)
        titles = _TITLES | {"scores": f"{self.scale.noun.title()}s"}
        return [self._section(name, titles[name], blocks) for name, blocks in found.items()]

    def add_scope(self, sections: Iterable[Section], scope: Slice, found: Leading) -> None:
        for it in sections:
            it.scoped[scope] = self._section(it.name, it.title, found.get(it.name, [])).parts

    def training(self) -> Iterator[Section]:
        store, selection = self.store, self.selection
        found = trend(store, selection)
        if found.histories and found.first < found.last:
            reviewed = review(store, selection, found)
            sheet = Sheet(reviewed.drawn_on(found), self.scale, _WIDTH, reviewed.alerts)
            last = found.histories[0].bins()[-1]
            blocks = [
                *alert_blocks(found, reviewed, self.scale),
                Heading(
                    "Curves", f"smoothed; each figure is for {stretch_name(last)}; ! marks an alert"
                ),
                *(sheet.curve(it, last) for it in sheet.trend.figures),
                *rankings_blocks(found, rankings(store, selection, found)),
            ]
            section = self._section("training", "Training", blocks)
            section.parts.append(
                Fold("The figures behind the curves", [*bin_tables(found, None, self.scale)])
            )
            yield section

    def comparison(self) -> Iterator[Section]:
        self._pair = pair = useful_pair(self.store, self.selection)
        if pair:
            pairing = Pairing(self.store, *pair.within(self.selection))
            found = pairing.comparison(_MOST_FLIPS, None)
            rest = pairing.particulars(found)
            phrases = pairing.phrases(found, rest)
            blocks = comparison(
                replace(found, change_map={}), rest, phrases, pair, self.layout, Hints()
            )
            section = self._section("comparison", "Comparison", blocks)
            headings = [at for at, it in enumerate(section.parts) if isinstance(it, Heading)]
            if headings[2:]:
                rest_of_it = Fold("More of the comparison", section.parts[headings[2] :])
                section.parts[headings[2] :] = [rest_of_it]
            yield section

    def change(self) -> Iterator[Section]:
        """A training run's curves, or else the obvious pair compared."""
        return self.training() if has_training_run(self.store) else self.comparison()

    def details(self) -> Iterator[Section]:
        if (found := self._overview).groups:
            it = ReportSections(found, self.layout)
            blocks = [*it.details(detail(self.store, self.selection, found))]
            blocks += [*it.pass_k(), *it.spread(), *it.expenses()]
            yield from [self._section("details", "Details", blocks)] if blocks else []

    def rules(self) -> Iterator[Section]:
        store, selection = self.store, self.selection
        losses = clause_losses(store, selection)
        has_rulebook = any(loss.section.text for loss in losses)
        prompts = [] if has_rulebook else system_prompts(store, selection)
        folds: list[PagePart] = []
        for entry in (*losses, *prompts):
            heading, *text = entry_text(entry)
            assert isinstance(heading, Heading)
            folds.append(fold := Fold(heading.title, text, heading.remark))
            if isinstance(entry, ClauseLoss) and (clause := entry.section.clause):
                fold.address = self.clauses[entry.env, clause] = address(
                    "rule", (entry.env, clause)
                )
        if folds:
            lost = [it for it in losses if it.lost]
            index = rules_index(lost, [], []) if lost else []
            section = self._section("rules", "Rules", index)
            section.parts += folds
            yield section

    @cached_property
    def _overview(self) -> Overview:
        return overview(self.store, self.selection)

    @cached_property
    def _labels(self) -> list[LabelCount]:
        return label_counts(self.store, self.selection)

    @cached_property
    def _notes(self) -> dict[tuple[str, str], Note]:
        return {(it.label, it.text): it for label in self._labels for it in label.notes}

    @property
    def layout(self) -> Layout:
        return Layout(self.scale, _WIDTH, most_rows=_MOST_ROWS, is_cut=False)

    def _section(self, name: str, title: str, blocks: Iterable[Block]) -> Section:
        return Section(name, title, folded(self.links.tie(blocks, self._lead, title)))

    def _lead(self, target: object) -> Lead | str | None:
        match target:
            case Selection():
                return Lead(target)
            case Sentence() if target.selection != self.selection:
                return Lead(target.selection, target.clauses[0])
            case Note(label, text):
                return Lead(self._notes[label, text].ids, label, (label, text), f"“{text}”")
            case SuspectGroup():
                if (known := address("list", str(target))) in self.links.leads:
                    return known
                return Lead(suspect_ids(self.store, self.selection, target, []), key=target)
            case Flip():
                return Lead(Selection(slice=target.slice), f"Task {target.task}")
            case Behind(selection, is_base, title) if self._pair:
                side = self._pair.base if is_base else self._pair.head
                part = slice_name(selection.slice) if selection.slice else title
                title = " · ".join(filter(None, [side_names(self._pair)[not is_base], part]))
                return Lead(side.also(selection.filter).within(selection.slice), title)
            case Alert():
                title = f"{figure_name(target.figure)} · {stretch_name(target.shift.peak)}"
                return Lead(target.evidence, title)
            case ClauseLoss(section, env) if section.clause:
                lost = Selection(parse(f"clause:{quoted(section.clause)}"))
                return Lead(
                    lost.within((("env", env),) if env else ()), f"Lost score on {section.clause}"
                )
        return None
