"""Getting text out of a remote terminal: to the clipboard, a file, or a pager."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from ...db.errors import RollscopeError
from ..render.text import inert, joined, styled
from ..shell import Shell
from ..widgets.prompt import InputRequest
from .page import Page

# Terminals drop a longer clipboard sequence without a word.
_MOST_BYTES = 74_000
_TO_FILE = "file, of the last copy"


async def ask_copy(page: Page) -> None:
    shell = page.shell
    texts: dict[str, Callable[[], str]] = page.copies()
    if place := page.place():
        view = (shell.results.request, shell.filter, place)
        texts["command that reopens this"] = lambda: shell.invocation.reopening(*view)
    names = [*texts, *([_TO_FILE] if shell.copied else [])]

    async def copy(name: str) -> None:
        if name == _TO_FILE:
            await _offer_file(page, "")
        elif name in texts:
            shell.copied = inert(texts[name]())
            if obstacle := _to_clipboard(shell, shell.copied):
                await _offer_file(page, f"{obstacle}. ")
            else:
                sent = f"Sent {len(shell.copied):,} characters to the clipboard. Not there? "
                page.say(styled(sent, ("y f", "key"), " saves them."))

    if names:
        hint = joined([styled((name[0], "key"), " ", name) for name in names], "  ")
        await page.question(
            InputRequest("Copy", copy, hint=hint, shortcuts={n[0]: n for n in names})
        )


def page_through(shell: Shell, text: str) -> None:
    pager = os.environ.get("PAGER") or "less"
    with shell.suspend():
        status = subprocess.run(pager, shell=True, input=text.encode(), check=False).returncode
    if status:
        shell.say((f"The pager, {pager}, ended with status {status}; set PAGER.", "bad"))


def _to_clipboard(shell: Shell, text: str) -> str | None:
    """Copy text to the clipboard, and return what stood in the way, if anything."""
    if len(text.encode()) > _MOST_BYTES:
        return "Too long for a terminal's clipboard"
    if os.environ.get("TERM") == "linux":
        return "This console has no clipboard"
    shell.copy_to_clipboard(text)
    if os.environ.get("TMUX"):
        # As installed, tmux drops a program's clipboard sequence but passes on its own buffer.
        command = ["tmux", "load-buffer", "-w", "-"]
        try:
            subprocess.run(command, input=text.encode(), capture_output=True, timeout=2, check=True)
        except (OSError, subprocess.SubprocessError):
            return "tmux would not take it"
    return None


async def _offer_file(page: Page, reason: str) -> None:
    def save(name: str) -> None:
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on ~nobody)
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(page.shell.copied)
        except OSError as error:
            raise RollscopeError(f"cannot write {path}: {error.strerror}") from None
        page.say(f"Saved to {path.absolute()}")

    hint = styled(reason, ("enter saves · esc cancels", "quiet"))
    await page.question(InputRequest("Save to", save, "rollscope-copy.txt", hint))
