"""Labels in words: how many rollouts have each, and what a labelling did."""

from collections.abc import Iterator, Sequence

from ...db.annotations.labelling import Relabelled
from ...db.queries.labels import LabelCount
from ...db.queries.selection import Selection
from .blocks import Block, Paragraph, Tally
from .figures import counted
from .tables import left_out
from .text import joined, one_line, styled

_MOST_NOTES = 20
_LONGEST_NOTE = 5000


def label_tallies(labels: Sequence[LabelCount]) -> Iterator[Block]:
    """A tally for each label, with its notes. A note's target is the note itself."""
    for it in labels:
        through = f"{it.through_tasks:,} by a label on their task" if it.through_tasks else ""
        notes = [Paragraph(joined([(f"{it.failing:,} failing", "quiet"), (through, "quiet")]))]
        notes += [
            Paragraph(
                styled(f"“{one_line(note.text, _LONGEST_NOTE)}”"),
                lead=(f"{len(note.ids):,} × ", "quiet"),
                target=note,
            )
            for note in it.notes[:_MOST_NOTES]
        ]
        notes += left_out(len(it.notes) - _MOST_NOTES, "more notes")
        having = Selection(slice=(("label", it.label),))
        yield Tally(it.rollouts, one_line(it.label), notes, having)


def relabelled(done: Relabelled, *, remove: bool, of_tasks: bool, for_tasks: str) -> str:
    """What a labelling did, in words. `for_tasks` is the key or option that labels tasks."""
    verb = f"removed {done.label} from" if remove else f"gave {done.label} to"
    rollouts = counted(done.rollouts, "rollout")
    text = f"{verb} {rollouts}"
    if of_tasks:
        text = f"{verb} {counted(len(done.undo), 'task')} in every run ({rollouts} here)"
    if done.kept:
        how = "as their own" if of_tasks else f"through their task, for {for_tasks} to remove"
        text += f"; {done.kept:,} still have it {how}"
    if of_tasks and not remove and any(change.env is None for change in done.undo):
        text += "; with no env, that is any task of the same name in a file that names no env"
    return text
