"""The findings of a selection, as the explorer, the commands and the page all tell them."""

from ..db.file_notes import FileNotes
from ..db.queries.selection import Selection
from ..db.store.store import Store
from .render.figures import Scale
from .render.findings import Sentence


def sentences_of(
    store: Store, selection: Selection, scale: Scale, notes: FileNotes | None = None
) -> list[Sentence]:
    # These load the queries of every tab, which the first frame should not wait for.
    from ..db.queries.findings import PassRule, findings_of
    from .render.finding_words import sentence_for

    rule = PassRule(scale.has_pass_mark, scale.is_reward)
    found = findings_of(store, selection, notes or store.file_notes, rule)
    return [sentence_for(it, scale) for it in found]
