"""Asking for a label, saving it, and taking it back."""

from collections.abc import Callable, Sequence

from ...db.annotations.labelling import Relabelled, apply, relabel
from ...db.store.store import Store
from ...db.suspects import ACCEPTED, DISMISSED
from ..render.figures import counted
from ..render.labelling import relabelled
from ..render.text import joined, one_line, styled
from ..shell import Shell
from ..widgets.prompt import InputRequest
from .page import Page

_SUGGESTED = ("model-error", ACCEPTED, "bad-task", "harness-fault")
_SHORTCUTS = 9


async def ask_label(
    page: Page, count: int, ids_in: Callable[[Store], Sequence[str]], *, of_tasks: bool = False
) -> None:
    """Ask for a label, and give it to `count` rollouts or to their tasks."""
    shell = page.shell
    offered = _offered(shell)

    def save(typed: str) -> None:
        name, has_note, note = typed.strip().partition(":")
        if not name.strip("- "):
            return
        label, remove = name.removeprefix("-"), name.startswith("-")

        def work(store: Store) -> Relabelled:
            text = note.strip() if has_note else None
            file, ids = shell.results.labels, ids_in(store)
            return relabel(file, store, ids, label, text, remove=remove, of_tasks=of_tasks)

        _change(shell, work, remove=remove, of_tasks=of_tasks)

    def complete(typed: str) -> str | None:
        name = typed.removeprefix("-")
        whole = next((label for label in offered if label.startswith(name)), None)
        return whole and typed.removesuffix(name) + whole

    recent = [
        styled((str(at), "key"), " ", one_line(name, 24)) for at, name in enumerate(offered, 1)
    ]
    how = ("or type a label · LABEL: NOTE adds a note · -LABEL removes it · tab completes", "quiet")
    await page.question(
        InputRequest(
            _title(count, of_tasks=of_tasks),
            save,
            hint=styled(joined([*recent], "  "), "\n", how),
            complete=complete,
            shortcuts={str(at): name for at, name in enumerate(offered, 1)},
        )
    )


def rule_on(shell: Shell, ids: Sequence[str], *, is_accepted: bool) -> None:
    """Accept or dismiss what the audit says of these rollouts."""
    label, other = (ACCEPTED, DISMISSED) if is_accepted else (DISMISSED, ACCEPTED)

    def work(store: Store) -> Relabelled:
        taken = relabel(shell.results.labels, store, ids, other, remove=True)
        done = relabel(shell.results.labels, store, ids, label)
        done.undo += taken.undo
        return done

    _change(shell, work)


def _change(
    shell: Shell,
    work: Callable[[Store], Relabelled],
    *,
    remove: bool = False,
    of_tasks: bool = False,
) -> None:
    def saved(done: Relabelled) -> None:
        said = relabelled(done, remove=remove, of_tasks=of_tasks, for_tasks="@")
        said = f"{said[0].upper()}{said[1:]}. "
        if done.undo:
            shell.undoable.append(done.undo)
        shell.say(styled(said, ("u", "key"), " undoes it.") if done.undo else said)
        shell.reload_screens()

    shell.queries.change(shell, work, saved)


def undo_label(shell: Shell) -> None:
    if not shell.undoable:
        return shell.say("Nothing to undo.")
    changes = shell.undoable[-1]

    def undone(_: None) -> None:
        shell.undoable = [it for it in shell.undoable if it is not changes]
        noun = "rollout" if changes[0].task is None else "task"
        count = sum(it.label.lower() == changes[0].label.lower() for it in changes)
        shell.say(f"Undid {changes[0].label} on {counted(count, noun)}.")
        shell.reload_screens()

    return shell.queries.change(shell, lambda s: apply(shell.results.labels, s, changes), undone)


def _title(count: int, *, of_tasks: bool) -> str:
    if of_tasks:
        return "Label the task" if count == 1 else f"Label the tasks of {count:,} rollouts"
    return "Label" if count == 1 else f"Label {count:,} rollouts"


def _offered(shell: Shell) -> list[str]:
    """The labels that have a digit. Each keeps it while the explorer is open, to be learnt."""
    recent, offered = shell.results.labels.recent, shell.offered_labels
    if not offered:
        offered += list(dict.fromkeys([*recent[: _SHORTCUTS - 2], *_SUGGESTED]))[: _SHORTCUTS - 2]
    if recent and recent[0] not in offered:
        offered[_SHORTCUTS - 1 :] = []
        offered.append(recent[0])
    return offered
