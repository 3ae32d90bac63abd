"""What a labelling did, in words."""

from ...db.annotations.labelling import Relabelled
from .figures import counted


def relabelled(done: Relabelled, *, remove: bool, of_tasks: bool, for_tasks: str) -> str:
    """`for_tasks` is the key or option that labels tasks."""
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
