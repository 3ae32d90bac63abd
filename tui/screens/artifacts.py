"""What a rollout left besides its transcript: its patch, and the files of its trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from rich.filesize import decimal
from rich.text import Text

from ...db.limits import TRIAL_FILES
from ...db.queries.calls import read_call
from ...db.queries.rollouts import Summary
from ...db.queries.trial_files import FileText, TrialFile, files_of, patch_of, text_of
from ...db.store.store import Store
from ...db.transcript import Step
from ..render.figures import counted
from ..render.text import joined, styled
from ..state.script import FileScript
from ..widgets.transcript import FilePane
from .picker import Choice, Picker
from .reading import TranscriptPage

_FIRST_CALLS = 200


@dataclass(frozen=True)
class Artifacts:
    has_patch: bool = False
    files: int = 0

    @classmethod
    def of(cls, store: Store, rollout: Summary, steps: Sequence[Step]) -> "Artifacts":
        """What a rollout left. A patch is sought only if it may have worked on files."""
        files = len(files_of(rollout.source))
        exchanges = islice((it for step in steps for it in step.exchanges), _FIRST_CALLS)
        calls = (read_call(it.call) for it in exchanges)
        may_patch = files or not steps or any(it.command_key or it.path for it in calls)
        return cls(bool(may_patch and patch_of(store, rollout.id)), files)

    @property
    def hint(self) -> Text:
        patch = styled(("p", "key"), " patch") if self.has_patch else ""
        files = styled(("D", "key"), " ", counted(self.files, "file")) if self.files else ""
        return joined([patch, files])


def read_patch(page: TranscriptPage, rollout: Summary) -> None:
    async def show(patch: str | None) -> None:
        if patch:
            await page.read("Submitted patch", FilePane(), FileScript(patch, "diff"))
        else:
            page.say("No patch was saved with this rollout.")

    page.run_query("file", lambda store: patch_of(store, rollout.id), show)


def pick_file(page: TranscriptPage, rollout: Summary) -> None:
    def read(names: list[str]) -> None:
        async def show(file: FileText) -> None:
            await page.read(names[0], FilePane(), FileScript(file.text, names[0], file.left_out))

        page.run_query("file", lambda _: text_of(rollout.source, names[0]), show)

    async def offer(files: list[TrialFile]) -> None:
        if files:
            choices = [Choice(it.name, it.name, [decimal(it.size)]) for it in files]
            is_cut = len(files) >= TRIAL_FILES
            title = f"{len(files):,} of the trial's files" if is_cut else "The trial's files"
            await Picker(title, choices, read).open()
        else:
            page.say("This rollout has no folder of its own, or the folder is not on this machine.")

    page.run_query("file", lambda _: files_of(rollout.source), offer)
