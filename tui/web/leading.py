"""The figures that come first in the page, for the whole run or for one choice of the filter."""

from ...db.queries.audit import audit_of
from ...db.queries.courses import has_training_run
from ...db.queries.failures import failures_of
from ...db.queries.labels import LabelCount, label_counts
from ...db.queries.report import Overview, overview
from ...db.queries.selection import Selection
from ...db.store.store import Store
from ..render.audit import audit_summary
from ..render.blocks import Block, Heading, Table
from ..render.failures import failure_report
from ..render.figures import score_advice
from ..render.labelling import label_tallies
from ..render.report import ReportSections
from ..render.tables import Layout

_MOST_CAUSES = 25

Leading = dict[str, list[Block]]
"""The blocks of each section that has any, by its name."""


def leading(store: Store, selection: Selection, layout: Layout) -> Leading:
    found, labels = overview(store, selection), label_counts(store, selection)
    return leading_from(store, selection, layout, found, labels)


def leading_from(
    store: Store, selection: Selection, layout: Layout, found: Overview, labels: list[LabelCount]
) -> Leading:
    """Like `leading`, for a caller that already has the selection's overview and labels."""
    scale = layout.scale
    if not found.groups:
        return {}
    report = ReportSections(found, layout)
    scores, curves = [*report.scores(), *report.disagreements()], [*report.curves()]
    if curves and has_training_run(store):
        at = next((at for at, it in enumerate(scores) if isinstance(it, Table)), len(scores))
        scores[at:at] = [*curves, Heading("By stretch of steps")]
    else:
        scores += curves
    audit, advice = audit_of(store, selection, is_one_of_many=True), ""
    if scale.is_reward:
        audit, advice = audit.without_verdicts(), score_advice(found.totals, scale)
    failures = failures_of(store, selection, are_rewards=scale.is_reward)
    sections = {
        "scores": [*scores, *report.outcomes()],
        "labels": [*label_tallies(labels)],
        "failures": [*failure_report(failures, scale, _MOST_CAUSES)],
        "audit": [*audit_summary(audit, advice, with_groups=True)],
        "answers": [*report.answers()],
    }
    return {name: blocks for name, blocks in sections.items() if blocks}
